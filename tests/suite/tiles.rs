//! Windows on large images, and joining what is predicted for them.

use burn::data::dataset::InMemDataset;
use burn_stoker::prelude::*;
use ndarray::Array2;
use stoker_tests::{assert_close, assert_refused, epoch, on_flex};

fn ramp() -> Array2<u8> {
    Array2::from_shape_fn((10, 23), |(y, x)| (23 * y + x) as u8)
}

fn first_pixel<T>(sample: Sample<T>) -> u8 {
    sample.image.to_vec::<u8>().unwrap()[0]
}

#[test]
fn a_grid_covers_each_image_and_its_target() {
    let pair = |pixels: Array2<u8>| (pixels.clone(), Mask::new(pixels).unwrap());
    let tiles =
        Tiles::grid(InMemDataset::new(vec![pair(ramp()), pair(Array2::ones((3, 4)))]), 8, 2)
            .unwrap();
    assert_eq!(
        Vec::from_iter(tiles.iter().map(|tile| first_pixel(tile.unwrap()))),
        [0, 6, 12, 15, 46, 52, 58, 61, 1]
    );
    assert_eq!(
        (tiles.tiles_of(0), tiles.image_of(8), tiles.get(8).unwrap().image.size()),
        (0..8, 1, Size::new(3, 4))
    );
    for Sample { image, target, .. } in tiles.iter().map(Result::unwrap) {
        assert_eq!(image.to_vec::<u8>().unwrap(), target.image().to_vec::<u8>().unwrap());
    }
    assert_refused(Tiles::grid(InMemDataset::new(vec![pair(ramp())]), 8, 8), &["overlap"]);
}

#[test]
fn random_windows_follow_the_seed_and_change_with_the_epoch() {
    let loader = |workers| {
        let windows = Tiles::random(InMemDataset::new(vec![(ramp(), 0usize)]), 4).unwrap();
        on_flex(windows.transform(ToTensor::new()))
            .batch_size(6)
            .num_workers(workers)
            .build()
            .unwrap()
    };
    let (serial, parallel) = (loader(0), loader(3));
    let epochs = [epoch(&serial), epoch(&serial)];
    assert!(
        epochs[0].len() == 3
            && epochs[0] != epochs[1]
            && epochs == [epoch(&parallel), epoch(&parallel)]
    );
}

#[test]
fn dense_predictions_are_stitched_whatever_turned_their_tiles() {
    let tiles = Tiles::grid(InMemDataset::new(vec![(ramp(), ())]), 8, 3)
        .unwrap()
        .transform(RandomQuarterTurn::new());
    let mut stitcher = Stitcher::new([10, 23], 1).unwrap();
    for Sample { image, .. } in tiles.iter().map(Result::unwrap) {
        stitcher.add(&image.origin(), image.to_array::<u8>().unwrap()).unwrap();
    }
    assert_close(
        &stitcher.finish().unwrap().to_vec::<f32>().unwrap(),
        ramp().as_slice().unwrap(),
        1e-3,
    );
}

#[test]
fn an_object_that_several_tiles_see_is_one_again() {
    let corners = [[1.0, 1.0, 4.0, 4.0], [5.0, 3.0, 10.0, 9.0], [16.0, 4.0, 19.0, 7.0]];
    let objects = Instances::new(
        corners.map(|each| Instance::new(each, BoxFormat::Xyxy, 0).unwrap()),
        [10, 23],
    )
    .unwrap();
    let tiles = Tiles::grid(InMemDataset::new(vec![(ramp(), objects)]), 8, 4).unwrap();
    let restored = Vec::from_iter(
        tiles
            .iter()
            .map(Result::unwrap)
            .map(|tile| tile.image.origin().restore(tile.target).unwrap()),
    );
    assert!(restored.iter().map(Instances::len).sum::<usize>() > 8);
    let mut found = Instances::stitch(restored, 0.5).unwrap().boxes().coordinates();
    found.sort_by(|one, other| one[0].total_cmp(&other[0]));
    assert_eq!(found, corners);
}

#[test]
fn windows_of_a_tiff_file_are_those_of_the_whole_and_pass_its_limit() {
    let archive =
        std::fs::File::open(format!("{}/../kinds.zip", stoker_tests::files::IMAGE_KINDS)).unwrap();
    let folder = tempfile::tempdir().unwrap();
    zip::ZipArchive::new(archive).unwrap().extract(folder.path()).unwrap();
    let mut compared = 0;
    for name in
        stoker_tests::files::files_below(folder.path()).iter().filter(|name| name.ends_with(".tif"))
    {
        let files = ImageFiles::new([(folder.path().join(name), ())]);
        let options = DecodeOptions::new().color(ColorMode::Unchanged);
        let Ok(whole) = files.clone().decode_options(options.clone()).get(0) else { continue };
        let half = [whole.image.height(), whole.image.width()].map(|side| side.div_ceil(2));
        let limited = files.decode_options(
            options.max_pixels((whole.image.height() * whole.image.width() - 1) as u64),
        );
        assert_refused(limited.get(0), &["limit"]);
        let (windows, crops) = (
            Tiles::grid(limited, half, 0).unwrap(),
            Tiles::grid(InMemDataset::new(vec![whole]), half, 0).unwrap(),
        );
        for (window, crop) in windows.iter().zip(crops.iter()) {
            let [window, crop] = [window, crop].map(|tile| {
                let floats = ToDtype::new(Depth::F32)
                    .apply(tile.expect(name).image)
                    .unwrap()
                    .to_vec::<f32>()
                    .unwrap();
                Vec::from_iter(floats.into_iter().map(f32::to_bits))
            });
            assert!(window == crop, "{name}");
        }
        compared += 1;
    }
    assert!(compared > 50, "{compared}");
}

/// A grey page in one tile of 256 x 256 sevens, at which the entries of all its tiles point.
fn repeated_tile(side: u32) -> Vec<u8> {
    const TILE: u32 = 256;
    let (count, pixels) = (side.div_ceil(TILE).pow(2), TILE * TILE);
    let (offsets, sizes, directory) = (8 + pixels, 8 + pixels + 4 * count, 8 + pixels + 8 * count);
    let single = [(256, side), (257, side), (258, 8), (262, 1), (322, TILE), (323, TILE)];
    let entries = (single.map(|(tag, value)| (tag, 1, value)).into_iter())
        .chain([(324, count, offsets), (325, count, sizes)])
        .flat_map(|(tag, count, value)| [tag | 4 << 16, count, value]);
    let mut file = [*b"II*\0", directory.to_le_bytes()].concat();
    file.resize(offsets as usize, 7);
    file.extend([8, pixels].iter().flat_map(|value| value.to_le_bytes().repeat(count as usize)));
    file.extend(8_u16.to_le_bytes());
    file.extend(entries.chain([0]).flat_map(u32::to_le_bytes));
    file
}

#[test]
fn a_tiff_file_of_ten_gigapixels_has_windows_and_is_past_a_limit_as_a_whole() {
    let file = tempfile::Builder::new().suffix(".tif").tempfile().unwrap();
    std::fs::write(&file, repeated_tile(100_000)).unwrap();
    let files = ImageFiles::new([(file.path(), ())]);
    assert_refused(files.get(0), &["100000x100000", "limit"]);
    let tiles = Tiles::grid(files, 500, 0).unwrap();
    assert_eq!(tiles.len(), 200 * 200);
    assert!(
        tiles.get(tiles.len() - 1).unwrap().image.to_vec::<u8>().unwrap() == [7; 500 * 500 * 3]
    );
}
