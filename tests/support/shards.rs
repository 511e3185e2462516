//! The shards and archives that `fixtures/make_shards.py` had real programs write, and larger ones.

use std::path::{Path, PathBuf};

use burn_stoker::prelude::*;
use burn_stoker::random::Generator;
use tempfile::TempDir;

use crate::files::{png, tar, write};
use crate::process::PATIENCE;

pub const CLASSES: [&str; 3] = ["bird", "cat", "dog"];
/// The samples of a fixture that is sorted by class.
pub const BY_CLASS: [usize; 12] = [0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11];

/// A folder with its own copy of some fixtures, and its own disk cache.
pub struct Fixtures(TempDir);

impl Fixtures {
    /// Those whose paths have this `start`.
    pub fn new(start: &str) -> Self {
        let file = std::fs::File::open(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/shards.zip"));
        let (mut archive, root) =
            (zip::ZipArchive::new(file.unwrap()).unwrap(), tempfile::tempdir().unwrap());
        for position in 0..archive.len() {
            let mut member = archive.by_index(position).unwrap();
            let name = member.name().unwrap().into_owned();
            if name.starts_with(start) && member.is_file() {
                let mut content = Vec::new();
                std::io::copy(&mut member, &mut content).unwrap();
                write(root.path().join(name), content);
            }
        }
        Self(root)
    }

    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        if name.is_empty() { self.0.path().into() } else { self.0.path().join(name) }
    }

    /// Its limits in time are so long that only a fault reaches them, however slow the machine.
    pub fn storage(&self) -> Storage {
        Storage::new().cache_dir(self.path("cache")).timeout(PATIENCE).retry_for(PATIENCE)
    }
}

/// The number of the sample that `image` is, once each of its pixels is seen to be right.
#[track_caller]
pub fn number_of(image: &Image) -> usize {
    let found = image.to_vec::<u8>().unwrap();
    let expected =
        (0..12).flat_map(|y| (0..12).flat_map(move |x| [20 * x, 20 * y])).collect::<Vec<u8>>();
    assert!(
        found
            .chunks(3)
            .zip(expected.chunks(2))
            .all(|(found_pixel, expected)| found_pixel == [expected[0], expected[1], found[2]])
    );
    assert_eq!(found.len(), 12 * 12 * 3);
    found[2].into()
}

/// Each sample's number. They are read from last to first, so that none relies on the one before.
#[track_caller]
pub fn numbers<T>(dataset: &impl Dataset<Sample<T>>) -> Vec<usize> {
    let mut numbers = Vec::from_iter(
        (0..dataset.len()).rev().map(|index| number_of(&dataset.get(index).unwrap().image)),
    );
    numbers.reverse();
    numbers
}

/// Small data keeps its pixels, which would hide what a second reading asks of the storage.
pub fn without_kept_pixels(dataset: &ImageFiles) -> ImageFiles {
    dataset.clone().decode_options(DecodeOptions::new().jpeg_index_bytes(0))
}

/// Its storage must have the samples `expected`, each with its own label.
#[track_caller]
pub fn assert_samples(dataset: &ImageFiles, expected: impl IntoIterator<Item = usize>) {
    let expected = Vec::from_iter(expected);
    assert_eq!(numbers(&without_kept_pixels(dataset)), expected, "{dataset:?}");
    assert_eq!(
        dataset.labels(),
        Vec::from_iter(expected.iter().map(|number| number % 3)),
        "{dataset:?}"
    );
}

/// Writes `0.tar` and so on, whose images have `padding` bytes of noise at their ends. Gives the bytes of all.
pub fn write_shards(folder: &Path, shards: usize, samples_in_each: usize, padding: usize) -> usize {
    let mut rng = Generator::new(0);
    let noise = Vec::from_iter((0..padding).map(|_| rng.below(256) as u8));
    let shard = |shard: usize| {
        let members = (shard * samples_in_each..).take(samples_in_each).flat_map(|number| {
            let (image, label) =
                ([png(number as u8), noise.clone()].concat(), (number % 3).to_string());
            [(format!("{number}.png"), image), (format!("{number}.cls"), label.into())]
        });
        let (names, contents): (Vec<_>, Vec<_>) = members.unzip();
        let content = tar(&Vec::from_iter(names.iter().map(String::as_str).zip(contents)));
        write(folder.join(format!("{shard}.tar")), &content);
        content.len()
    };
    (0..shards).map(shard).sum()
}
