//! Data sets of image files.

pub(crate) mod coco;
pub(crate) mod folder;
pub(crate) mod image_names;
pub(crate) mod layout;
pub(crate) mod list;
mod segmentation;
mod text;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use burn::data::dataset::{Dataset, DatasetError};
use stoker_store::{FirstReads, Object};
use stoker_vision::internal::{decodes_lazily, room_for_file};

pub use coco::{CocoDetection, CocoDetectionBuilder};
pub use folder::{ImageFolder, ImageFolderBuilder};
pub use list::{ImageList, ImageListBuilder};
pub use segmentation::{SegmentationFolder, SegmentationFolderBuilder};

use super::{Labelled, Sample, assert_in_range};
use crate::{DecodeOptions, Error, Image, Result, Setting, Size, seat};

/// Image files with a target each, read when they are asked for. Clones share the index.
///
/// [`ImageFolder`] and [`ImageList`] make one. A file whose content changes between two reads is an error.
pub struct ImageFiles<T = usize> {
    index: Arc<Index<T>>,
    options: DecodeOptions,
    first_reads: Arc<FirstReads>,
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
        let first_reads = Arc::new(FirstReads::new(index.entries.len()));
        Self { index: Arc::new(index), options: DecodeOptions::new(), first_reads }
    }

    fn open(&self, index: usize, path: &Path) -> Result<Image> {
        seat::begin_reading(path);
        let file = Object::at(path)?;
        seat::reserve(file.size());
        let mut bytes = room_for_file(&self.options, file.size())?;
        file.read_into(&mut bytes)?;
        let checksum = FirstReads::checksum(&bytes);
        let image = match decodes_lazily(&self.options, &bytes) {
            true => self.options.decode(bytes),
            false => seat::on_core(|| self.options.decode(bytes)),
        }?;
        // A file that was caught half written has not been read yet.
        self.first_reads.require_same(index, path, checksum)?;
        Ok(image.with_path(path))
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
        let path = self.path(index);
        let image =
            self.open(index, &path).map_err(|error| error.with_path(path).with_samples([index]))?;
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
            first_reads: self.first_reads.clone(),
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
