//! CIFAR's records: one or two label bytes, then three planes of 32x32.

use std::io::Read;
use std::path::Path;

use super::ArrayDataset;
use crate::failure::{bad_file, failed_read};
use crate::{ImageStack, Layout, Result};

pub(super) const IMAGE_BYTES: usize = 3 * 32 * 32;
/// No more than a real split is set aside on the word of an archive's header.
const TRUSTED_RECORDS: u64 = 50_000;

/// Which label to read, and what it may be.
#[derive(Clone, Copy)]
pub(super) struct Labelling {
    pub bytes: usize,
    pub chosen_byte: usize,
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

    /// Reads the `len` bytes of the split's `file`th binary file.
    pub fn read_binary(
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
        self.pixels.reserve_exact(count.min(TRUSTED_RECORDS) as usize * IMAGE_BYTES);
        for _ in 0..count {
            content.read_exact(&mut record).map_err(|error| failed_read(path, error))?;
            self.labels.push(record[chosen_byte].into());
            self.pixels.extend_from_slice(&record[bytes..]);
        }
        self.place(file, path, count as usize)
    }

    /// Checks the last `count` records, and moves them to their file's place.
    fn place(&mut self, file: usize, path: &Path, count: usize) -> Result<()> {
        let classes = self.labelling.classes.split(' ').count();
        let added = &self.labels[self.labels.len() - count..];
        if let Some(record) = added.iter().position(|&label| label >= classes) {
            return Err(bad_file(
                path,
                format!(
                    "record {record} has the label {}, but there are {classes} classes; check that the file belongs to this data set",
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
