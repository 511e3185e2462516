//! The IDX format of MNIST and its relatives: a type, the sides as big-endian u32, then bytes.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;

use crate::failure::{bad_file, failed_read};
use crate::{Error, Result};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const UNSIGNED_BYTES: u8 = 0x08;
/// Deflate cannot shrink anything by more than this factor.
const MAX_DEFLATE_RATIO: u64 = 1032;
/// A server that compresses what it sends can leave a `.gz` file gzipped twice.
const MAX_GZIP_LAYERS: usize = 2;

/// Finds `STEM-idxN-ubyte` in `folder`, under any of the names that people have it by.
pub(super) fn find(folder: &Path, stem: &str, axes: usize) -> Option<PathBuf> {
    let [dashed, dotted] = ['-', '.'].map(|separator| format!("{stem}{separator}idx{axes}-ubyte"));
    // Some unpackers make a folder named after the file.
    let folders = [folder.to_owned(), folder.join(&dashed)];
    let names = [dashed.clone(), dotted.clone(), dashed + ".gz", dotted + ".gz"];
    folders
        .iter()
        .flat_map(|folder| names.iter().map(|name| folder.join(name)))
        .find(|path| path.is_file())
}

/// An open file whose header has been read.
struct IdxFile<'a, const AXES: usize> {
    path: &'a Path,
    content: Box<dyn BufRead>,
    shape: [usize; AXES],
    len: u64,
}

impl<'a, const AXES: usize> IdxFile<'a, AXES> {
    fn open(path: &'a Path) -> Result<Self> {
        let failed = |error| failed_read(path, error);
        let file = File::open(path).map_err(failed)?;
        let mut capacity = file.metadata().map_err(failed)?.len();
        let mut content: Box<dyn BufRead> = Box::new(BufReader::new(file));
        for _ in 0..MAX_GZIP_LAYERS {
            if content.fill_buf().map_err(failed)?.starts_with(&GZIP_MAGIC) {
                content = Box::new(BufReader::new(MultiGzDecoder::new(content)));
                capacity = capacity.saturating_mul(MAX_DEFLATE_RATIO);
            }
        }

        let mut word = [0; 4];
        content.read_exact(&mut word).map_err(failed)?;
        if word != [0, 0, UNSIGNED_BYTES, AXES as u8] {
            return Err(bad_file(
                path,
                format!(
                    "it is not an IDX file of bytes with {AXES} axes: it starts with {word:02x?}; replace it with the right file"
                ),
            ));
        }
        let mut shape = [0; AXES];
        for side in &mut shape {
            content.read_exact(&mut word).map_err(failed)?;
            *side = u32::from_be_bytes(word) as usize;
        }
        let len = shape.iter().fold(1u64, |product, &side| product.saturating_mul(side as u64));
        let file = Self { path, content, shape, len };
        match len {
            0 => Err(bad_file(
                path,
                format!("its header gives the empty shape {shape:?}; replace it with a whole copy"),
            )),
            _ if len > capacity => Err(file.mismatch("less")),
            _ => Ok(file),
        }
    }

    fn mismatch(&self, amount: &str) -> Error {
        bad_file(
            self.path,
            format!(
                "its header claims the shape {:?}, but the file holds {amount}; replace it with a whole copy",
                self.shape
            ),
        )
    }

    /// Memory grows with what the file really holds, not with what its header says.
    fn read(mut self) -> Result<Vec<u8>> {
        let mut values = Vec::new();
        let past_the_end = (|| -> io::Result<_> {
            self.content.by_ref().take(self.len).read_to_end(&mut values)?;
            // Reading on to the end also makes gzip verify its checksum.
            Ok(self.content.fill_buf()?.len())
        })();
        if past_the_end.map_err(|error| failed_read(self.path, error))? > 0 {
            return Err(self.mismatch("more"));
        }
        if (values.len() as u64) < self.len {
            return Err(self.mismatch("less"));
        }
        values.shrink_to_fit();
        Ok(values)
    }
}

/// Grey images with a class each.
pub(super) struct Pair {
    pub pixels: Vec<u8>,
    /// The count, height and width.
    pub shape: [usize; 3],
    /// Counted from 0.
    pub labels: Vec<usize>,
}

/// Reads an image file and a label file whose stored labels lie in `valid`.
pub(super) fn read_pair(images: &Path, labels: &Path, valid: RangeInclusive<u8>) -> Result<Pair> {
    let (image_file, label_file) = (IdxFile::<3>::open(images)?, IdxFile::<1>::open(labels)?);
    let (shape, [label_count]) = (image_file.shape, label_file.shape);
    if shape[0] != label_count {
        return Err(bad_file(
            images,
            format!(
                "it has {} images, but {} has {label_count} labels; use two files of the same split",
                shape[0],
                labels.display()
            ),
        ));
    }
    let stored = label_file.read()?;
    if let Some(index) = stored.iter().position(|label| !valid.contains(label)) {
        let message = format!(
            "its label is {}, outside {} to {}; check that the file belongs to this dataset",
            stored[index],
            valid.start(),
            valid.end()
        );
        return Err(bad_file(labels, message).with_samples([index]));
    }
    let labels = stored.into_iter().map(|label| usize::from(label - valid.start())).collect();
    Ok(Pair { pixels: image_file.read()?, shape, labels })
}

impl Pair {
    pub fn into_dataset(
        self,
        classes: impl IntoIterator<Item: Into<String>>,
    ) -> Result<super::ArrayDataset> {
        let [count, height, width] = self.shape;
        let images =
            crate::ImageStack::new(self.pixels, [count, height, width, 1], crate::Layout::Hwc)?;
        super::ArrayDataset::new(images, self.labels)?.with_classes(classes)
    }
}
