//! Tiles of files that cannot be read by windows.

use std::path::{Path, PathBuf};

use burn::data::dataset::InMemDataset;
use burn_stoker::prelude::*;
use burn_stoker::random::Generator;
use stoker_tests::files::{IMAGE_KINDS, files_below, write};
use stoker_tests::{FromFn, assert_refused, floats, on_flex};

const SIDE: u32 = 192;
const TILE: usize = 24;

fn noise(seed: u64) -> image::RgbImage {
    let mut rng = Generator::new(seed);
    image::RgbImage::from_fn(SIDE, SIDE, |_, _| [(); 3].map(|()| rng.below(256) as u8).into())
}

/// Uncompressed RGB, in strips of so many rows.
fn striped_tiff(image: &image::RgbImage, rows: u32) -> Vec<u8> {
    let (strips, strip_bytes, bytes) = (SIDE / rows, 3 * SIDE * rows, 3 * SIDE * SIDE);
    let [offsets, sizes] =
        if strips == 1 { [8, bytes] } else { [8 + bytes, 8 + bytes + 4 * strips] };
    let single = [(256, SIDE), (257, SIDE), (258, 8), (262, 2), (277, 3), (278, rows)];
    let mut entries = Vec::from_iter(single.map(|(tag, value)| [tag, 1, value]));
    entries.extend([[273, strips, offsets], [279, strips, sizes]]);
    entries.sort_unstable();
    let mut file = [b"II*\0", &(8 + bytes + 8 * strips).to_le_bytes()[..], image.as_raw()].concat();
    file.extend((0..strips).flat_map(|strip| (8 + strip * strip_bytes).to_le_bytes()));
    file.extend(strip_bytes.to_le_bytes().repeat(strips as usize));
    file.extend(8_u16.to_le_bytes());
    let words = entries.into_iter().flat_map(|[tag, count, value]| [tag | 4 << 16, count, value]);
    file.extend(words.chain([0]).flat_map(u32::to_le_bytes));
    file
}

fn save(path: PathBuf, seed: u64, strip_rows: u32) -> PathBuf {
    match path.extension().unwrap() == "tif" {
        true => write(path, striped_tiff(&noise(seed), strip_rows)),
        false => {
            noise(seed).save(write(&path, "")).unwrap();
            path
        }
    }
}

/// Three images, each with a PNG mask that is a copy of its noise's red.
fn scenes(root: &Path, extension: &str, strip_rows: u32) -> SegmentationFolder {
    for seed in 0..3 {
        save(root.join(format!("images/{seed}.{extension}")), seed, strip_rows);
        let red = noise(seed).pixels().map(|pixel| pixel[0]).collect();
        let mask = image::GrayImage::from_raw(SIDE, SIDE, red).unwrap();
        mask.save(write(root.join(format!("masks/{seed}.png")), "")).unwrap();
    }
    let builder = SegmentationFolder::builder(root.join("images"), root.join("masks"));
    builder.storage(Storage::new().cache_dir(root.join("cache"))).build().unwrap()
}

/// The images and masks of a shuffled epoch, read on this thread.
fn shuffled(tiles: impl Dataset<Sample<Mask>> + 'static) -> Vec<(Vec<f32>, Vec<f32>)> {
    let loader =
        on_flex(tiles.transform(ToTensor::new())).batch_size(8).shuffle(true).num_workers(0);
    let values = |batch: ImageBatch<_>| {
        let ImageBatch { images, targets, .. }: ImageBatch<<Mask as Collate>::Batch> = batch;
        (floats(images), floats(targets.float()))
    };
    loader.build().unwrap().iter().map(|batch| values(batch.unwrap())).collect()
}

/// How many times over this thread reads the files below `root` during `work`. Each decode reads its file.
#[cfg(target_os = "linux")]
fn readings(root: &Path, work: impl FnOnce()) -> f64 {
    let bytes: u64 =
        files_below(root).iter().map(|name| root.join(name).metadata().unwrap().len()).sum();
    stoker_tests::files::bytes_read(work) as f64 / bytes as f64
}

#[cfg(target_os = "linux")]
#[test]
fn a_shuffled_epoch_decodes_each_file_once() {
    for (extension, strip_rows) in [("png", 0), ("tif", SIDE), ("tif", 8), ("jpg", 0), ("bmp", 0)] {
        let root = tempfile::tempdir().unwrap();
        let tiles = Tiles::grid(scenes(root.path(), extension, strip_rows), TILE, 0).unwrap();
        let readings = readings(root.path(), || assert_eq!(shuffled(tiles).len(), 3 * 64 / 8));
        assert!(readings < 1.5, "{extension} in strips of {strip_rows}: {readings}");
        assert!(!root.path().join("cache").exists());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_users_own_data_set_has_its_files_decoded_once() {
    let root = tempfile::tempdir().unwrap();
    let path = save(root.path().join("scene.png"), 0, 0);
    let tiles = Tiles::grid(FromFn(1, move |_| Ok((Image::open(&path)?, ()))), TILE, 0).unwrap();
    let readings = readings(root.path(), || assert_eq!(tiles.iter().flatten().count(), 64));
    assert!(readings < 1.5, "{readings}");
}

#[test]
fn a_seed_gives_the_batches_of_the_whole_images() {
    for (extension, strip_rows) in [("png", 0), ("tif", SIDE), ("jpg", 0)] {
        let root = tempfile::tempdir().unwrap();
        let files = scenes(root.path(), extension, strip_rows);
        let whole = InMemDataset::new(files.iter().map(Result::unwrap).collect());
        let size = [70, 45];
        assert!(
            shuffled(Tiles::random(files, size).unwrap())
                == shuffled(Tiles::random(whole, size).unwrap()),
            "{extension}"
        );
    }
}

#[test]
fn tiles_of_every_kind_of_file_are_crops_of_the_whole() {
    let mut compared = 0;
    for name in files_below(IMAGE_KINDS.as_ref()) {
        for color in [ColorMode::Rgb, ColorMode::Gray, ColorMode::Unchanged, ColorMode::ClassIds] {
            let files = ImageFiles::new([(format!("{IMAGE_KINDS}/{name}"), ())]);
            let files = files.decode_options(DecodeOptions::new().color(color));
            let Ok(whole) = files.get(0) else { continue };
            let side = whole.image.height().min(whole.image.width()).div_ceil(3);
            let bits = |tile: Result<Sample<()>, DatasetError>| {
                let image = tile.expect(&name).image;
                let floats =
                    ToDtype::new(Depth::F32).apply(&image).unwrap().to_vec::<f32>().unwrap();
                (image.shape(), image.depth(), Vec::from_iter(floats.into_iter().map(f32::to_bits)))
            };
            let crops = Tiles::grid(InMemDataset::new(vec![whole]), side, 0).unwrap();
            let tiles = Tiles::grid(files, side, 0).unwrap();
            assert!(tiles.iter().map(bits).eq(crops.iter().map(bits)), "{name} as {color:?}");
            compared += 1;
        }
    }
    assert!(compared > 60, "{compared}");
}

#[test]
fn a_file_that_changes_under_its_tiles_is_an_error() {
    let root = tempfile::tempdir().unwrap();
    let path = save(root.path().join("scene.png"), 0, 0);
    let tiles = Tiles::grid(ImageFiles::new([(&path, ())]), TILE, 0).unwrap();
    tiles.get(0).unwrap();
    image::RgbImage::new(SIDE, SIDE).save(&path).unwrap();
    assert_refused(tiles.get(1), &["scene.png", "changed"]);
}
