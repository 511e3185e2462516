//! Files that vanish or change during an epoch.

use std::path::Path;

use burn_stoker::prelude::*;
use burn_stoker::{Error, ErrorKind};
use stoker_tests::files::{image_folder, png, write};
use stoker_tests::*;

/// The second and third batches of the second epoch, if the second's file changes just before it.
fn after(change: impl Fn(&Path)) -> [Result<Vec<usize>, Error>; 2] {
    let root = image_folder(["a/0.png", "a/1.png", "a/2.png"]);
    let files = ImageFolder::open(root.path()).unwrap();
    // A change within one tick of the file system's clock would leave the time as it is.
    let file = std::fs::File::options().write(true).open(files.path(1)).unwrap();
    file.set_modified(std::time::SystemTime::UNIX_EPOCH).unwrap();
    let loader =
        on_flex(files.clone().transform_first(ToTensor::new())).num_workers(0).build().unwrap();
    assert_eq!(epoch(&loader).len(), 3);
    let mut batches = loader.iter();
    batches.next().unwrap().unwrap();
    change(&files.path(1));
    [(); 2].map(|()| batches.next().unwrap().map(|batch| batch.indices).map_err(Error::other))
}

#[track_caller]
fn assert_fails_alone(change: impl Fn(&Path), kind: ErrorKind) {
    let [changed, next] = after(change);
    let error = changed.unwrap_err();
    assert!(error.kind() == kind && error.path().unwrap().ends_with("a/1.png"), "{error}");
    assert_eq!(next.unwrap(), [2]);
}

#[test]
fn a_file_that_vanishes_is_an_error() {
    assert_fails_alone(|path| std::fs::remove_file(path).unwrap(), ErrorKind::NotFound);
}

#[test]
fn a_file_that_is_being_rewritten_is_an_error() {
    for len in [0, 20, png(1).len() / 2] {
        assert_fails_alone(|path| drop(write(path, &png(1)[..len])), ErrorKind::BadFile);
    }
}

#[test]
fn a_file_that_becomes_a_folder_is_an_error() {
    let replace =
        |path: &Path| std::fs::remove_file(path).and_then(|()| std::fs::create_dir(path)).unwrap();
    assert_fails_alone(replace, ErrorKind::BadFile);
}

#[test]
fn a_file_that_is_replaced_by_another_image_is_an_error() {
    assert_fails_alone(|path| drop(write(path, png(200))), ErrorKind::BadFile);
}

#[test]
fn a_file_that_is_written_again_as_it_was_is_none() {
    assert_eq!(after(|path| drop(write(path, png(1)))).map(Result::unwrap), [[1], [2]]);
}
