//! Damaged JPEG files in a loader.

use burn_stoker::prelude::*;
use stoker_tests::files::{IMAGE_KINDS, jpeg_kinds, write};
use stoker_tests::*;

const FILES: usize = 12;

/// Every third file has lost its last rows, and has an end marker all the same.
fn photos() -> (tempfile::TempDir, ImageFiles) {
    let (root, whole) = (
        tempfile::tempdir().unwrap(),
        std::fs::read(format!("{IMAGE_KINDS}/baseline.jpg")).unwrap(),
    );
    let cut = [&whole[..whole.len() - 40], b"\xff\xd9"].concat();
    let path = |index: usize| {
        write(root.path().join(format!("{index}.jpg")), if index % 3 == 1 { &cut } else { &whole })
    };
    let files = ImageFiles::new((0..FILES).map(|index| (path(index), index)));
    (root, files)
}

fn crop() -> Compose {
    Compose::new().then(RandomCrop::new(6)).then(ToTensor::new())
}

fn epochs(dataset: impl Dataset<Sample> + 'static, workers: usize) -> Vec<Vec<Seen>> {
    let loader =
        on_flex(dataset).batch_size(5).shuffle(true).num_workers(workers).skip_bad_files(true);
    let loader = loader.max_skipped_share(0.5).build().unwrap();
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
fn a_file_that_is_cut_short_is_bad_for_every_crop_unless_verifying_is_off() {
    let (_root, files) = photos();
    assert_only_the_whole_ones(&epochs(files.clone().transform_first(crop()), 0));
    let top = || Crop::new(0, 0, 7);
    assert_refused(files.clone().transform_first(top()).get(1), &["1.jpg", "verify(false)"]);
    let unverified = files.decode_options(DecodeOptions::new().verify(false));
    assert_eq!(unverified.transform_first(top()).get(1).unwrap().image.height(), 7);
}

#[test]
fn a_file_with_zeroed_bytes_is_read_with_the_setting_that_its_error_names() {
    let [mut file, ..] = jpeg_kinds();
    file[2000..6096].fill(b'\x00');
    let extra = file[7000..9000].to_vec();
    file.splice(7000..7000, extra.repeat(3));
    let read = |options: DecodeOptions| options.decode(file.clone())?.to_vec::<u8>();
    assert_refused(read(DecodeOptions::new()), &["left over", "verify(false)"]);
    assert_eq!(read(DecodeOptions::new().verify(false)).unwrap().len(), 101 * 150 * 3);
}

#[test]
fn padding_before_the_end_marker_is_no_damage() {
    // Among these are flat images whose scans end in a zero of their own.
    let flat = (8..80).step_by(8).map(|width| {
        let mut file = Vec::new();
        let image = image::RgbImage::from_pixel(width, 8, [128; 3].into());
        image.write_with_encoder(image::codecs::jpeg::JpegEncoder::new(&mut file)).unwrap();
        file
    });
    let files = Vec::from_iter(flat.chain(jpeg_kinds()));
    assert!(files.iter().any(|file| file.ends_with(b"\0\xff\xd9")));
    for file in files {
        let read = |file: Vec<u8>| Image::decode(file).unwrap().to_vec::<u8>().unwrap();
        for padding in [&b"\0"[..], b"\xff", b"\xff\0", b"\xaa"] {
            let padded = [&file[..file.len() - 2], &padding.repeat(500), b"\xff\xd9"].concat();
            assert!(read(padded) == read(file.clone()));
        }
    }
}

#[test]
fn a_damaged_file_can_be_repaired_under_its_data_set() {
    let (_root, files) = photos();
    let read = |index| files.get(index).unwrap().image.to_vec::<u8>();
    assert_refused(read(1), &["cut short"]);
    std::fs::copy(files.path(0), files.path(1)).unwrap();
    assert_eq!(read(1).unwrap(), read(0).unwrap());
}

#[test]
fn the_budget_and_the_workers_change_no_batch() {
    let (_root, files) = photos();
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
    let (_root, files) = photos();
    let lazily = |sample: Sample| sample.map_image(|image| ToTensor::new().transform(image));
    assert_only_the_whole_ones(&epochs(files.transform(lazily), 2));
}

#[test]
fn skipping_ends_at_a_share_of_the_epoch() {
    let (root, files) = photos();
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
