//! A dataset that is small enough keeps its decoded pixels, and gives the same batches.

#![cfg(target_os = "linux")]

use burn_stoker::DecodeOptions;
use burn_stoker::prelude::*;
use stoker_tests::files::{IMAGE_KINDS, bytes_read, jpeg_kinds, write};
use stoker_tests::shards::{assert_samples, numbers, write_shards};
use stoker_tests::*;

/// Reading the count itself takes a few bytes.
const NOTHING: u64 = 1000;

fn pass(files: &ImageFiles) -> u64 {
    bytes_read(|| files.iter().for_each(|sample| sample.unwrap().image.load().unwrap()))
}

fn with_budget(files: &ImageFiles, bytes: u64) -> ImageFiles {
    files.clone().decode_options(DecodeOptions::new().jpeg_index_bytes(bytes))
}

/// Files of `side` that hold their pixels as they are.
fn bitmaps(folder: &std::path::Path, sides: impl IntoIterator<Item = usize>) -> ImageFiles {
    ImageFiles::new(sides.into_iter().enumerate().map(|(number, side)| {
        let header = format!("P6 {side} {side} 255\n").into_bytes();
        (
            write(
                folder.join(format!("{number}.ppm")),
                [header, vec![7; 3 * side * side]].concat(),
            ),
            number,
        )
    }))
}

#[test]
fn small_images_are_read_once() {
    let folder = tempfile::tempdir().unwrap();
    write_shards(folder.path(), 2, 20, 0);
    let files = WebDataset::open(folder.path()).unwrap();
    assert!(pass(&files) > NOTHING && pass(&files) < NOTHING);
    assert_samples(&files, 0..40);
    // That reads the storage, and this the kept pixels.
    assert_eq!(numbers(&files), Vec::from_iter(0..40));
    assert!(files.get(3).unwrap().image.path().unwrap().ends_with("0.tar/3.png"));
    let unkept = with_budget(&files, 0);
    assert!(pass(&unkept) > NOTHING && pass(&unkept) > NOTHING);
}

#[test]
fn larger_images_are_kept_at_their_second_reading() {
    let folder = tempfile::tempdir().unwrap();
    let files = bitmaps(folder.path(), [200; 3]);
    assert_eq!([(); 3].map(|()| pass(&files) / (3 * 200 * 200)), [3, 3, 0]);
}

#[test]
fn data_is_kept_if_it_fits_on_average_and_otherwise_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let files = bitmaps(folder.path(), [100, 20, 20, 20]);
    let third_pass = |budget| {
        let files = with_budget(&files, budget);
        [(); 3].map(|()| pass(&files))[2]
    };
    assert!(third_pass(40_000) < NOTHING);
    assert!(third_pass(30_000) > 3 * (100 * 100 + 3 * 20 * 20));
}

#[test]
fn keeping_changes_no_batch() {
    let folder = tempfile::tempdir().unwrap();
    let read = |name| std::fs::read(format!("{IMAGE_KINDS}/{name}")).unwrap();
    let contents = jpeg_kinds().into_iter().chain(["lossy.webp", "orientation_6.jpg"].map(read));
    let files = ImageFiles::new(
        contents
            .enumerate()
            .map(|(number, own)| (write(folder.path().join(number.to_string()), own), number)),
    );
    let epochs = |files: ImageFiles| {
        let steps = Compose::new().then(RandomResizedCrop::new(17)).then(ToTensor::new());
        let loader =
            on_flex(files.transform_first(steps)).batch_size(3).shuffle(true).build().unwrap();
        [(); 4].map(|()| images(&epoch(&loader)))
    };
    assert_eq!(epochs(files.clone()), epochs(with_budget(&files, 0)));
    assert!(pass(&files) < NOTHING);
}

#[test]
fn other_options_do_not_get_the_kept_pixels() {
    let folder = tempfile::tempdir().unwrap();
    let files = bitmaps(folder.path(), [4]);
    assert_eq!(files.get(0).unwrap().image.channels(), 3);
    let gray = files.decode_options(DecodeOptions::new().color(burn_stoker::ColorMode::Gray));
    assert_eq!(gray.get(0).unwrap().image.channels(), 1);
}
