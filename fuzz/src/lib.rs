//! What the fuzz targets share.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use stoker_data::FileFormat;
use stoker_data::prelude::*;

/// The folder that this process's inputs are written to.
pub fn folder() -> &'static Path {
    static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
    FOLDER.path()
}

/// Writes an input, since the readers take paths.
pub fn file(name: &str, content: &[u8]) -> PathBuf {
    let path = folder().join(name);
    std::fs::write(&path, content).unwrap();
    path
}

/// A refusal must name a file, and what opens must be readable to its last sample.
pub fn assert_whole_or_refused(opened: stoker_data::Result<ArrayDataset>) {
    match opened {
        Ok(dataset) => {
            let last = dataset.get(dataset.len() - 1).unwrap();
            assert!(last.target < dataset.classes().len());
            last.image.to_vec::<u8>().unwrap();
        }
        Err(error) => assert!(error.path().is_some(), "{error}"),
    }
}

/// It keeps nothing on disk.
pub fn storage() -> Storage {
    Storage::new().disk_cache(0)
}

/// A refusal must name a file, and so must each sample's that cannot be read.
pub fn read_some<T: Target + Clone + Send + Sync + 'static>(
    opened: stoker_data::Result<ImageFiles<T>>,
) {
    let files = match opened {
        Ok(files) => {
            files.decode_options(DecodeOptions::new().max_pixels(1 << 10).max_bytes(1 << 20))
        }
        Err(error) => return assert!(error.path().is_some(), "{error}"),
    };
    if let Ok(sampler) = BlockShuffleSampler::new(&files) {
        sampler.validate(files.len()).unwrap();
    }
    for index in (0..files.len()).rev().take(12) {
        if let Err(error) = files.get(index).map_err(stoker_data::Error::other) {
            assert!(error.path().is_some(), "{error}");
        }
    }
}

/// Likewise for objects, which are flipped, turned and drawn. Their image may be `a.ppm`.
pub fn move_some(opened: stoker_data::Result<DetectionFiles>) {
    let files = match opened {
        Ok(files) => files,
        Err(error) => return assert!(error.path().is_some(), "{error}"),
    };
    assert!(files.object_labels().flatten().all(|label| label < files.classes().len()));
    let steps = Compose::new().then(RandomHorizontalFlip::new(1.0)).then(Rotate::new(30.0));
    for sample in files.transform(steps.then(TightenBoxes::new())).iter().take(3).flatten() {
        for object in sample.target.objects() {
            assert!(object.coordinates(BoxFormat::Xyxy).iter().all(|value| value.is_finite()));
        }
    }
}

/// Writes `a.ppm`, of 9 rows and 7 columns.
pub fn image() {
    file("a.ppm", &[b"P6 7 9 255 ".as_slice(), &[0; 189]].concat());
}

/// zlib's format with no compression, so that the checksums do not stop the fuzzer.
pub fn stored_zlib(content: &[u8]) -> Vec<u8> {
    let sums = content.iter().fold((1, 0), |(low, high), &byte| {
        let low = (low + u32::from(byte)) % 65521;
        (low, (high + low) % 65521)
    });
    let (len, checksum) = (content.len() as u16, sums.1 << 16 | sums.0);
    [&[0x78, 1, 1][..], &len.to_le_bytes(), &(!len).to_le_bytes(), content, &checksum.to_be_bytes()]
        .concat()
}

/// A crop that is decoded by itself must be that part of the whole image, in each colour mode.
pub fn decode_in_parts(file: &[u8]) {
    for color in [ColorMode::Rgb, ColorMode::Unchanged, ColorMode::ClassIds] {
        let options = DecodeOptions::new().color(color).max_pixels(1 << 12).max_bytes(1 << 20);
        let decoded = || options.decode(file.to_vec());
        let Ok(mut whole) = decoded() else { continue };
        if whole.load().is_err() {
            continue;
        }
        let (top, left) = (whole.height() / 3, whole.width() / 2);
        let size = [(whole.height() - top).div_ceil(2), whole.width() - left];
        let crop = |image: Image| image.crop(top, left, size)?.encode(FileFormat::Npy);
        assert!(crop(decoded().unwrap()).unwrap() == crop(whole).unwrap());
    }
}
