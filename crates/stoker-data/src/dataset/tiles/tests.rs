//! Files that do not fit in memory, which takes a smaller budget than users can set.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use burn_dataset::Dataset;

use super::{Grid, Tiles};
use crate::dataset::{ImageFiles, ImageFolder};
use crate::random::Generator;
use crate::{Size, Storage};

const FILES: usize = 10;
const HEIGHT: usize = 200;
const WIDTH: usize = 150;
const TILE: usize = 50;

fn pixel(file: usize, y: usize, x: usize) -> [u8; 3] {
    [file, y, x].map(|value| value as u8)
}

/// Two of the files fit in memory.
fn tiles(root: &Path, disk_cache: u64) -> Tiles<ImageFiles<()>, ()> {
    std::fs::create_dir(root.join("images")).unwrap();
    for file in 0..FILES {
        let mut content = format!("P6 {WIDTH} {HEIGHT} 255\n").into_bytes();
        content.extend((0..HEIGHT * WIDTH).flat_map(|at| pixel(file, at / WIDTH, at % WIDTH)));
        std::fs::write(root.join(format!("images/{file}.ppm")), content).unwrap();
    }
    let storage = Storage::new().cache_dir(root.join("cache")).disk_cache(disk_cache);
    let files = ImageFolder::builder(root.join("images")).storage(storage).build_unlabelled();
    let grid = Grid { size: Size::new(TILE, TILE), overlap: 0 };
    Tiles::new(files.unwrap(), grid, (2 * 3 * HEIGHT * WIDTH) as u64).unwrap()
}

/// Checks every tile, on so many threads, and gives how many decodes that took.
fn read_all(tiles: &Tiles<ImageFiles<()>, ()>, is_shuffled: bool, threads: usize) -> usize {
    let (before, mut order) = (tiles.decoded.decodes.load(Relaxed), Vec::from_iter(0..tiles.len()));
    if is_shuffled {
        Generator::new(0).shuffle(&mut order);
    }
    let check = |index: usize| {
        let (file, top, left) = (index / 12, index % 12 / 3 * TILE, index % 3 * TILE);
        let expected =
            (0..TILE * TILE).flat_map(|at| pixel(file, top + at / TILE, left + at % TILE));
        assert!(tiles.get(index)?.image.to_vec::<u8>()?.into_iter().eq(expected), "tile {index}");
        Ok(())
    };
    stoker_store::in_parallel(order, threads, check).unwrap();
    tiles.decoded.decodes.load(Relaxed) - before
}

#[test]
fn files_beyond_the_memory_are_decoded_once_and_again_only_if_the_disk_cache_loses_them() {
    let root = tempfile::tempdir().unwrap();
    let tiles = tiles(root.path(), 1 << 30);
    assert_eq!(tiles.decoded.decodes.load(Relaxed), FILES);
    assert_eq!(read_all(&tiles, true, 4), 0);
    std::fs::remove_dir_all(root.path().join("cache")).unwrap();
    assert_eq!(read_all(&tiles, true, 4), FILES - 2);
    assert_eq!(read_all(&tiles, true, 4), 0);
}

#[test]
fn with_no_disk_cache_tiles_in_order_decode_each_file_once_and_shuffled_ones_are_right() {
    let root = tempfile::tempdir().unwrap();
    let tiles = tiles(root.path(), 0);
    assert!((FILES - 2..=FILES).contains(&read_all(&tiles, false, 1)));
    assert!(read_all(&tiles, true, 4) <= tiles.len());
    assert!(!root.path().join("cache").exists());
}
