//! Small files in the formats of the well-known datasets.

use std::io::Write;
use std::path::{Path, PathBuf};

pub fn write(path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
    let path = path.as_ref();
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, content).unwrap();
    path.to_owned()
}

/// The names in a folder, sorted.
pub fn list(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

/// Every file below `folder`, by its path from there, sorted.
pub fn files_below(folder: &Path) -> Vec<String> {
    let below = |name: String| match folder.join(&name).is_dir() {
        true => {
            files_below(&folder.join(&name)).iter().map(|inner| format!("{name}/{inner}")).collect()
        }
        false => vec![name],
    };
    list(folder).into_iter().flat_map(below).collect()
}

/// Members are written as named, and deflated.
pub fn zip(members: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in members {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

pub fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

pub fn idx(shape: &[u32], values: &[u8]) -> Vec<u8> {
    let sides = shape.iter().flat_map(|side| side.to_be_bytes());
    [0, 0, 8, shape.len() as u8].into_iter().chain(sides).chain(values.iter().copied()).collect()
}

/// The planes of a CIFAR image that `seed` tells from the others.
pub fn cifar_pixels(seed: u8) -> Vec<u8> {
    (0..3072).map(|at| (at % 251) as u8 ^ seed).collect()
}

/// A record whose pixels follow from its last label.
pub fn cifar_record(labels: &[u8]) -> Vec<u8> {
    [labels, &cifar_pixels(labels[labels.len() - 1])].concat()
}

/// Members are written as named, even with `..`. A content that starts with `->` makes a link.
pub fn tar(members: &[(&str, Vec<u8>)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, content) in members {
        let mut header = tar::Header::new_old();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        let content = match content.strip_prefix(b"->") {
            Some(target) => {
                header.set_entry_type(tar::EntryType::Symlink);
                header.set_link_name_literal(target).unwrap();
                &[]
            }
            None => content.as_slice(),
        };
        header.set_size(content.len() as u64);
        header.set_cksum();
        builder.append(&header, content).unwrap();
    }
    builder.into_inner().unwrap()
}

/// A folder with a small image of every format and kind.
pub const IMAGE_KINDS: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/stoker-vision/tests/reference/images");

/// A 12x12 RGB image that `seed` tells from the others.
pub fn png(seed: u8) -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    let image = image::RgbImage::from_fn(12, 12, |x, y| [x as u8 * 20, y as u8 * 20, seed].into());
    image.write_to(&mut file, image::ImageFormat::Png).unwrap();
    file.into_inner()
}

/// A temporary folder with a PNG under each name.
pub fn image_folder<'a>(names: impl IntoIterator<Item = &'a str>) -> tempfile::TempDir {
    let root = tempfile::tempdir().unwrap();
    for (seed, name) in (0..).zip(names) {
        write(root.path().join(name), png(seed));
    }
    root
}

/// The file whose name ends so, from the sample of kinds that `stoker-vision` is tested on.
pub fn kind_of_file(ending: &str) -> Vec<u8> {
    let archive = std::fs::File::open(format!("{IMAGE_KINDS}/../kinds.zip")).unwrap();
    let mut archive = zip::ZipArchive::new(archive).unwrap();
    let name =
        archive.file_names().flatten().find(|name| name.ends_with(ending)).unwrap().into_owned();
    let mut content = Vec::new();
    std::io::copy(&mut archive.by_name(&name).unwrap(), &mut content).unwrap();
    content
}

/// The bytes that this thread reads from files during `work`.
#[cfg(target_os = "linux")]
pub fn bytes_read(work: impl FnOnce()) -> u64 {
    let so_far = || -> u64 {
        let counters = std::fs::read_to_string("/proc/thread-self/io").unwrap();
        counters.split_whitespace().nth(1).unwrap().parse().unwrap()
    };
    let before = so_far();
    work();
    so_far() - before
}

/// Baseline files that are indexed, optimised, in a scan for each component and with restart markers, and
/// a progressive one.
pub fn jpeg_kinds() -> [Vec<u8>; 5] {
    let indexed = |kind: &str| kind_of_file(&format!("indexed--sample{kind}.jpg"));
    let restarts = std::fs::read(format!("{IMAGE_KINDS}/restarts.jpg")).unwrap();
    [
        indexed("2x2"),
        indexed("1x1-optimize"),
        indexed("1x2-apart"),
        restarts,
        indexed("2x2-progressive"),
    ]
}

/// A `.npy` file. `shape` is what stands between its parentheses.
pub fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({shape}), }}");
    [b"\x93NUMPY\x01\0\x76\0", format!("{header:117}\n").as_bytes(), data].concat()
}

/// A folder with one table as `houses.csv`, `.jsonl` and `.parquet`, and what pandas and scikit-learn make of it.
pub fn houses() -> (tempfile::TempDir, serde_json::Value) {
    let (folder, archive) =
        (tempfile::tempdir().unwrap(), include_bytes!("../fixtures/tables.zip"));
    zip::ZipArchive::new(std::io::Cursor::new(archive)).unwrap().extract(&folder).unwrap();
    let expected = std::fs::read(folder.path().join("expected.json")).unwrap();
    (folder, serde_json::from_slice(&expected).unwrap())
}
