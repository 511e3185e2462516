use super::{ArrayDataset, BuiltinBuilder, Location, Open, Split, idx, not_found};
use crate::Result;

/// Handwritten digits and letters, by Cohen, Afshar, Tapson and van Schaik, in six variants.
///
/// It is read from the IDX files of NIST's `gzip.zip`, unzipped, and is never downloaded. The
/// files store each image transposed; it comes out upright.
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let letters = Emnist::Letters.builder().root("data").train()?;
/// # Ok::<(), burn_stoker::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Emnist {
    /// 62 classes: digits, capitals and small letters.
    ByClass,
    /// 47 classes: small letters that look like their capitals count as those.
    ByMerge,
    /// The classes of `ByMerge`, with as many samples each.
    Balanced,
    /// 26 classes, either case. The files count from 1, but here `a` is label 0.
    Letters,
    /// 10 classes.
    Digits,
    /// 10 classes, as large as MNIST.
    Mnist,
}

impl Emnist {
    /// Starts to say where the files are.
    pub fn builder(self) -> BuiltinBuilder<Self> {
        BuiltinBuilder::new(self)
    }

    /// One character for each class.
    fn classes(self) -> &'static str {
        match self {
            Self::ByClass => "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz",
            Self::ByMerge | Self::Balanced => "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabdefghnqrt",
            Self::Letters => "abcdefghijklmnopqrstuvwxyz",
            Self::Digits | Self::Mnist => "0123456789",
        }
    }
}

impl Open for Emnist {
    fn open(&self, location: &Location, split: Split) -> Result<ArrayDataset> {
        let root = location.root()?;
        let stem = format!("emnist-{self:?}-{split:?}").to_lowercase();
        let find = |folder: &str| {
            let folder = root.join(folder);
            idx::find(&folder, &format!("{stem}-images"), 3).zip(idx::find(
                &folder,
                &format!("{stem}-labels"),
                1,
            ))
        };
        let folders = ["", "emnist", "emnist/gzip", "gzip", "EMNIST/raw", "raw"];
        let (images, labels) = folders.into_iter().find_map(find).ok_or_else(|| {
            not_found(&root, format!(
                "{stem}-images-idx3-ubyte.gz and its labels are not here or in emnist/, and EMNIST is not \
                 downloaded automatically; get gzip.zip from NIST's EMNIST page and unzip it here"
            ))
        })?;

        let first_label = u8::from(*self == Self::Letters);
        let mut pair = idx::read_pair(
            &images,
            &labels,
            first_label..=first_label + self.classes().len() as u8 - 1,
        )?;
        let [count, width, height] = pair.shape;
        let mut stored = vec![0; width * height];
        for image in pair.pixels.chunks_exact_mut(stored.len()) {
            stored.copy_from_slice(image);
            for (y, row) in image.chunks_exact_mut(width).enumerate() {
                for (pixel, column) in row.iter_mut().zip(stored.chunks_exact(height)) {
                    *pixel = column[y];
                }
            }
        }
        pair.shape = [count, height, width];
        pair.into_dataset(self.classes().chars())
    }
}
