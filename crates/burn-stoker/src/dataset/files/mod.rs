//! Data sets of image files.

pub(crate) mod coco;
pub(crate) mod folder;
pub(crate) mod layout;
pub(crate) mod list;
mod segmentation;
mod text;
pub(crate) mod walk;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use burn::data::dataset::{Dataset, DatasetError};
use stoker_vision::internal::open_with_checksum;

pub use coco::{CocoDetection, CocoDetectionBuilder};
pub use folder::{ImageFolder, ImageFolderBuilder};
pub use list::{ImageList, ImageListBuilder};
pub use segmentation::{SegmentationFolder, SegmentationFolderBuilder};

use super::{Labelled, Sample, assert_in_range};
use crate::failure::bad_file;
use crate::{DecodeOptions, Error, Image, Result, Setting, Size};

/// Image files with a target each, read when they are asked for. Clones share the index.
///
/// [`ImageFolder`] and [`ImageList`] make one. A file whose content changes between two reads is an error.
pub struct ImageFiles<T = usize> {
    index: Arc<Index<T>>,
    options: DecodeOptions,
    /// Of each file as it was first read, or 0.
    checksums: Arc<[AtomicU32]>,
}

struct Index<T> {
    root: PathBuf,
    /// The paths are relative to `root`, unless they are absolute.
    entries: Vec<(Box<Path>, T)>,
    classes: Vec<String>,
    ignored: Vec<Box<Path>>,
}

impl<T> ImageFiles<T> {
    /// A data set of the given paths and targets. Nothing is read yet.
    pub fn new(entries: impl IntoIterator<Item = (impl AsRef<Path>, T)>) -> Self {
        let entries =
            entries.into_iter().map(|(path, target)| (path.as_ref().into(), target)).collect();
        Self::from_index(Index {
            root: PathBuf::new(),
            entries,
            classes: Vec::new(),
            ignored: Vec::new(),
        })
    }

    fn from_index(mut index: Index<T>) -> Self {
        index.entries.shrink_to_fit();
        let checksums = index.entries.iter().map(|_| AtomicU32::new(0)).collect();
        Self { index: Arc::new(index), options: DecodeOptions::new(), checksums }
    }

    fn open(&self, index: usize) -> Result<Image> {
        let path = self.path(index);
        let (image, checksum) = open_with_checksum(&self.options, &path)?;
        match self.checksums[index].compare_exchange(0, checksum, Relaxed, Relaxed) {
            Err(first) if first != checksum => Err(bad_file(
                &path,
                "it has changed since it was first read; restore it, or open the data set again",
            )),
            _ => Ok(image),
        }
    }

    /// How the files are read: their channels, orientation and limits.
    #[must_use]
    pub fn decode_options(self, options: DecodeOptions) -> Self {
        Self { options, ..self }
    }

    /// The file of the sample at `index`.
    ///
    /// # Panics
    /// If `index` is out of range.
    pub fn path(&self, index: usize) -> PathBuf {
        assert_in_range(index, self.index.entries.len());
        self.index.root.join(&self.index.entries[index].0)
    }

    /// Each sample's target, in order.
    pub fn targets(&self) -> impl ExactSizeIterator<Item = &T> {
        self.index.entries.iter().map(|(_, target)| target)
    }

    /// The files of an [`ImageFolder`] that are not samples: those that are not images, or lie
    /// outside every class. Hidden files and those that a filter refused are not listed.
    pub fn ignored(&self) -> impl ExactSizeIterator<Item = PathBuf> {
        self.index.ignored.iter().map(|path| self.index.root.join(path))
    }
}

impl ImageFiles<Vec<f32>> {
    /// What each position of a target stands for: a class, or a column of the list.
    pub fn target_names(&self) -> &[String] {
        &self.index.classes
    }
}

impl<T: Clone + Send + Sync> Dataset<Sample<T>> for ImageFiles<T> {
    fn get(&self, index: usize) -> Result<Sample<T>, DatasetError> {
        let image =
            self.open(index).map_err(|error| DatasetError::new(error.with_samples([index])))?;
        Ok(Sample::new(image, self.index.entries[index].1.clone()))
    }

    fn len(&self) -> usize {
        self.index.entries.len()
    }
}

impl Labelled for ImageFiles<usize> {
    fn labels(&self) -> Vec<usize> {
        self.targets().copied().collect()
    }

    fn classes(&self) -> Vec<String> {
        match self.index.classes.as_slice() {
            [] => super::labelled::numbered_classes(self.targets()),
            names => names.to_vec(),
        }
    }
}

impl<T> Clone for ImageFiles<T> {
    fn clone(&self) -> Self {
        Self {
            index: self.index.clone(),
            options: self.options.clone(),
            checksums: self.checksums.clone(),
        }
    }
}

impl<T> fmt::Debug for ImageFiles<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ImageFiles")
            .field("root", &self.index.root)
            .field("len", &self.index.entries.len())
            .finish_non_exhaustive()
    }
}

/// For an image and a target of these two sizes.
fn with_fix_for_size(error: Error, [one, other]: [Size; 2]) -> Error {
    if (one.height, one.width) == (other.width, other.height) {
        return error.with_fix("if the photo is turned, switch {}", [Setting::ExifOrientation]);
    }
    error.with_fix("make them alike", [])
}
