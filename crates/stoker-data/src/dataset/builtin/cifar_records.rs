//! CIFAR's records: one or two label bytes, then three planes of 32x32.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use stoker_core::pages::prefer_huge_pages;

use super::ArrayDataset;
use super::pickle::Pickle;
use crate::failure::{bad_file, failed_read};
use crate::{ImageStack, Layout, Result};

pub(super) const IMAGE_BYTES: usize = 3 * 32 * 32;
/// No more than a real split is set aside on the word of an archive's header.
const TRUSTED_RECORDS: u64 = 50_000;

/// Six times the largest official one.
const MAX_PICKLE_BYTES: u64 = 1 << 30;

/// Which label to read, and what it may be.
#[derive(Clone, Copy)]
pub(super) struct Labelling {
    pub bytes: usize,
    pub chosen_byte: usize,
    pub pickle_key: &'static str,
    pub classes: &'static str,
}

/// The images of a split's files, kept in the files' order however the files arrive.
pub(super) struct Records {
    labelling: Labelling,
    pixels: Vec<u8>,
    labels: Vec<usize>,
    /// The number of records in each file, once it is read.
    counts: Vec<Option<usize>>,
}

impl Records {
    pub fn new(labelling: Labelling, files: usize) -> Self {
        Self { labelling, pixels: Vec::new(), labels: Vec::new(), counts: vec![None; files] }
    }

    /// The first file that has not been read.
    pub fn missing(&self) -> Option<usize> {
        self.counts.iter().position(Option::is_none)
    }

    /// Reads the `len` bytes of the split's `file`th file, which is binary if it is named so.
    pub fn read(&mut self, file: usize, path: &Path, len: u64, content: impl Read) -> Result<()> {
        match path.extension() {
            Some(_) => self.read_binary(file, path, len, content),
            None => self.read_pickle(file, path, content),
        }
    }

    fn read_binary(
        &mut self,
        file: usize,
        path: &Path,
        len: u64,
        mut content: impl Read,
    ) -> Result<()> {
        let Labelling { bytes, chosen_byte, .. } = self.labelling;
        let mut record = vec![0; bytes + IMAGE_BYTES];
        if len == 0 || !len.is_multiple_of(record.len() as u64) {
            return Err(bad_file(
                path,
                format!(
                    "its {len} bytes are not a whole number of {}-byte records; replace it with a whole copy",
                    record.len()
                ),
            ));
        }
        let count = len / record.len() as u64;
        self.make_room(count);
        for _ in 0..count {
            content.read_exact(&mut record).map_err(|error| failed_read(path, error))?;
            self.labels.push(record[chosen_byte].into());
            self.pixels.extend_from_slice(&record[bytes..]);
        }
        self.place(file, path, count as usize)
    }

    fn read_pickle(&mut self, file: usize, path: &Path, content: impl Read) -> Result<()> {
        let mut bytes = Vec::new();
        content
            .take(MAX_PICKLE_BYTES)
            .read_to_end(&mut bytes)
            .map_err(|error| failed_read(path, error))?;
        let key = self.labelling.pickle_key;
        let (labels, pixels, is_column_major) = unpickle(&bytes, key).ok_or_else(|| {
            bad_file(path, format!("it is not a whole pickle of CIFAR's `data` and `{key}`; replace it with the official file"))
        })?;
        let count = labels.len();
        self.labels.extend(labels);
        self.make_room(count as u64);
        if is_column_major {
            self.pixels.extend((0..count).flat_map(|image| pixels[image..].iter().step_by(count)));
        } else {
            self.pixels.extend_from_slice(&pixels);
        }
        self.place(file, path, count)
    }

    /// The files of a split are usually alike, so the first one makes room for all.
    fn make_room(&mut self, records: u64) {
        let files = if self.pixels.is_empty() { self.counts.len() } else { 1 };
        self.pixels.reserve_exact(
            records.saturating_mul(files as u64).min(TRUSTED_RECORDS) as usize * IMAGE_BYTES,
        );
        prefer_huge_pages(self.pixels.spare_capacity_mut());
    }

    /// Checks the last `count` records, and moves them to their file's place.
    fn place(&mut self, file: usize, path: &Path, count: usize) -> Result<()> {
        let classes = self.labelling.classes.split(' ').count();
        let added = &self.labels[self.labels.len() - count..];
        if let Some(record) = added.iter().position(|&label| label >= classes) {
            return Err(bad_file(
                path,
                format!(
                    "record {record} has the label {}, but there are {classes} classes; check that the file belongs to this dataset",
                    added[record]
                ),
            ));
        }
        if self.counts[file].replace(count).is_some() {
            return Err(bad_file(
                path,
                "the archive holds two files of this name; unpack it, and give the right folder",
            ));
        }
        let earlier: usize = self.counts[..file].iter().flatten().sum();
        self.labels[earlier..].rotate_right(count);
        self.pixels[earlier * IMAGE_BYTES..].rotate_right(count * IMAGE_BYTES);
        Ok(())
    }

    pub fn into_dataset(self) -> Result<ArrayDataset> {
        let images = ImageStack::new(self.pixels, [self.labels.len(), 3, 32, 32], Layout::Chw)?;
        ArrayDataset::new(images, self.labels)?.with_classes(self.labelling.classes.split(' '))
    }
}

/// The labels, the pixels, and whether those are in Fortran's order.
fn unpickle<'a>(bytes: &'a [u8], label_key: &str) -> Option<(Vec<usize>, Cow<'a, [u8]>, bool)> {
    let (pickle, root) = Pickle::parse(bytes)?;
    let numbers = |list| {
        pickle
            .items(list)?
            .iter()
            .map(|&id| usize::try_from(pickle.integer(id)?).ok())
            .collect::<Option<Vec<_>>>()
    };
    let labels = numbers(pickle.entry(root, label_key)?)?;
    let array = pickle.entry(root, "data")?;
    // NumPy describes an array in its state, or from protocol 5 in its arguments.
    let (shape, dtype, is_column_major, pixels) =
        match (pickle.arguments(array)?, pickle.state(array)) {
            (_, Some(&[_version, shape, dtype, flag, pixels])) => {
                (shape, dtype, pickle.integer(flag)? != 0, pixels)
            }
            (&[pixels, dtype, shape, order], None) => {
                (shape, dtype, *pickle.bytes(order)? == *b"F", pixels)
            }
            _ => return None,
        };
    // A `dtype`'s first argument is its name.
    let (dtype, pixels) =
        (pickle.bytes(*pickle.arguments(dtype)?.first()?)?, pickle.bytes(pixels)?);
    let is_cifar = *dtype == *b"u1"
        && numbers(shape)? == [labels.len(), IMAGE_BYTES]
        && pixels.len() == labels.len() * IMAGE_BYTES;
    (is_cifar && !labels.is_empty()).then_some((labels, pixels, is_column_major))
}
