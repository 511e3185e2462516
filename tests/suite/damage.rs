//! Damaged JPEG files in a loader.

use burn_stoker::prelude::*;
use stoker_tests::files::{IMAGE_KINDS, write};
use stoker_tests::*;

const FILES: usize = 12;

/// Every third file has lost its last rows, and has an end marker all the same.
fn photos(options: DecodeOptions) -> (tempfile::TempDir, ImageFiles) {
    let (root, whole) = (
        tempfile::tempdir().unwrap(),
        std::fs::read(format!("{IMAGE_KINDS}/baseline.jpg")).unwrap(),
    );
    let cut = [&whole[..whole.len() - 40], b"\xff\xd9"].concat();
    let path = |index: usize| {
        write(root.path().join(format!("{index}.jpg")), if index % 3 == 1 { &cut } else { &whole })
    };
    let files = ImageFiles::new((0..FILES).map(|index| (path(index), index)));
    (root, files.decode_options(options))
}

fn crop() -> Compose {
    Compose::new().then(RandomCrop::new(6)).then(ToTensor::new())
}

fn epochs(dataset: impl Dataset<Sample> + 'static, workers: usize) -> Vec<Vec<Seen>> {
    let loader =
        on_flex(dataset).batch_size(5).shuffle(true).num_workers(workers).skip_bad_files(true);
    let loader = loader.build().unwrap();
    (0..6).map(|_| epoch(&loader)).collect()
}

#[track_caller]
fn assert_only_the_whole_ones(epochs: &[Vec<Seen>]) {
    for batches in epochs {
        assert_eq!(
            sorted(indices(batches)),
            Vec::from_iter((0..FILES).filter(|index| index % 3 != 1))
        );
    }
}

#[test]
fn verifying_finds_what_a_crop_may_miss() {
    let (_root, files) = photos(DecodeOptions::new());
    assert!(
        epochs(files.transform_first(crop()), 0)
            .iter()
            .any(|batches| indices(batches).contains(&1))
    );
    let (_root, files) = photos(DecodeOptions::new().verify(true));
    assert_only_the_whole_ones(&epochs(files.transform_first(crop()), 0));
}

#[test]
fn the_budget_and_the_workers_change_no_batch() {
    let (_root, files) = photos(DecodeOptions::new());
    let with =
        |budget, workers| epochs(files.clone().cached(budget).transform_first(crop()), workers);
    let expected = with(usize::MAX, 0);
    assert_only_the_whole_ones(&expected);
    for (budget, workers) in [(0, 0), (20_000, 0), (20_000, 3)] {
        assert!(with(budget, workers) == expected, "{budget} bytes, {workers} workers");
    }
}

#[test]
fn damage_that_only_the_batcher_meets_is_skipped_too() {
    let (_root, files) = photos(DecodeOptions::new());
    let lazily = |sample: Sample| sample.map_image(|image| ToTensor::new().transform(image));
    assert_only_the_whole_ones(&epochs(files.transform(lazily), 2));
}

#[test]
fn skipping_ends_at_a_share_of_the_epoch() {
    let (root, files) = photos(DecodeOptions::new().verify(true));
    let builder =
        || on_flex(files.clone().transform_first(crop())).batch_size(3).skip_bad_files(true);
    let verdicts = |loader: Loader| Vec::from_iter(loader.iter().map(|batch| batch.is_ok()));
    assert_eq!(
        verdicts(builder().max_skipped_share(0.2).build().unwrap()),
        [true, true, false, false]
    );
    root.close().unwrap();
    assert_refused(
        builder().build().unwrap().iter().next().unwrap(),
        &["9 of the epoch's 12", "max_skipped_share"],
    );
    assert_eq!(verdicts(builder().max_skipped_share(1.0).build().unwrap()), [true; 0]);
}
