use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use burn_dataset::{Dataset, DatasetError};
use stoker_core::context::Context;
use stoker_store::{Tree, in_parallel, is_remote};
use stoker_vision::internal::{JpegIndexes, opens_by_windows};

use super::kept::KeptImages;
use super::source::{Decoding, Files};
use super::targets::Targets;
use crate::dataset::keys::{self, Keys};
use crate::dataset::labelled::numbered_classes;
use crate::dataset::options::Options;
use crate::dataset::{Blocks, Labelled, Sample, Sharded, assert_in_range};
use crate::failure::argument;
use crate::target::Target;
use crate::{DecodeOptions, Image, Layout, Result, Size, Storage};

/// Image files with a target each, read when they are asked for. Clones share the index.
///
/// A [`DataPath`](crate::dataset::DataPath) makes one. A file whose content changes between two reads is an error.
/// Data whose pixels fit in [`jpeg_index_bytes`](DecodeOptions::jpeg_index_bytes) keeps them for later epochs.
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let files = ImageFiles::new([("scans/1.tif", 36.6f32), ("scans/2.tif", 38.2)]);
/// let files = files.decode_options(DecodeOptions::new().color(ColorMode::Unchanged));
/// let Sample { image, target, .. } = files.get(0)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ImageFiles<T = usize> {
    pub(super) files: Files,
    pub(super) targets: Arc<Targets<T>>,
    pub(super) classes: Arc<[String]>,
    pub(super) options: DecodeOptions,
    axes: Option<Layout>,
    ignored: Arc<[PathBuf]>,
    jpeg_indexes: Arc<JpegIndexes>,
    kept: Arc<KeptImages>,
}

impl ImageFiles<()> {
    pub(in crate::dataset) fn of(files: Files, options: &Options, ignored: Arc<[PathBuf]>) -> Self {
        Self {
            targets: Targets::Whole(vec![(); files.len()]).into(),
            classes: Arc::default(),
            options: options.decoding(),
            axes: options.layout,
            ignored,
            jpeg_indexes: JpegIndexes::new(files.len()).into(),
            kept: KeptImages::new(&files, &options.decoding()).into(),
            files,
        }
    }

    pub(crate) fn open_one(tree: &Tree, path: &Path, options: &Options) -> Result<Image> {
        Self::of(Files::of_paths(tree, [path]), options, Arc::default()).image(0)
    }
}

impl<T> ImageFiles<T> {
    /// A dataset of the given paths, or URLs, and targets. Nothing is read yet.
    pub fn new(entries: impl IntoIterator<Item = (impl AsRef<Path>, T)>) -> Self {
        let tree = Tree::new(&Storage::new());
        let enter = |path: &Path| if is_remote(path) { tree.enter(path) } else { path.into() };
        let (paths, targets): (Vec<_>, _) =
            entries.into_iter().map(|(path, target)| (enter(path.as_ref()), target)).unzip();
        ImageFiles::of(Files::of_paths(&tree, paths), &Options::default(), Arc::default())
            .holding(Targets::Whole(targets), Arc::default())
    }

    /// The same files, with other `targets` and the names that go with those.
    pub(in crate::dataset) fn holding<U>(
        &self,
        targets: impl Into<Arc<Targets<U>>>,
        classes: Arc<[String]>,
    ) -> ImageFiles<U> {
        let Self { files, options, axes, ignored, jpeg_indexes, kept, .. } = self.clone();
        ImageFiles {
            files,
            targets: targets.into(),
            classes,
            options,
            axes,
            ignored,
            jpeg_indexes,
            kept,
        }
    }

    /// The same files, with other targets.
    ///
    /// # Errors
    /// Unless there is one target for each file.
    pub fn with_targets<U>(&self, targets: impl IntoIterator<Item = U>) -> Result<ImageFiles<U>> {
        let (targets, len) = (Vec::from_iter(targets), self.targets.len());
        if targets.len() != len {
            let found = targets.len();
            return Err(argument(format!(
                "there are {len} images but {found} targets; give one target for each image"
            )));
        }
        Ok(self.holding(Targets::Whole(targets), self.classes.clone()))
    }

    /// How the files are read: their channels, orientation and limits. Only the settings that were
    /// made in `options` change.
    #[must_use]
    pub fn decode_options(self, options: DecodeOptions) -> Self {
        let options = self.options.clone().merged(&options);
        self.read_with(options)
    }

    pub(super) fn upright_by_default(self, is_upright: bool) -> Self {
        let options = self.options.clone().upright_by_default(is_upright);
        self.read_with(options)
    }

    fn read_with(self, options: DecodeOptions) -> Self {
        Self { kept: KeptImages::new(&self.files, &options).into(), options, ..self }
    }

    /// The file of the sample at `index`. One in an archive or a shard has a path through that, such as
    /// `train.tar/0001.jpg`, or for the row 17 of a column, `train.parquet/image/17`.
    ///
    /// # Panics
    /// If `index` is out of range.
    pub fn path(&self, index: usize) -> PathBuf {
        assert_in_range(index, self.targets.len());
        self.files.path(index)
    }

    /// Each sample's target, in order. One of `build_multi_label` is held as its labels alone until this
    /// reaches it, and takes four bytes for each class from then on.
    ///
    /// # Panics
    /// If shards have too many labels to hold, and those can no longer be read.
    pub fn targets(&self) -> impl ExactSizeIterator<Item = &T> {
        self.targets.iter()
    }

    /// The files of its folder that its layout does not explain, such as images outside every class. Hidden
    /// files, and those that were excluded, are not listed.
    pub fn ignored(&self) -> impl ExactSizeIterator<Item = PathBuf> {
        self.ignored.iter().cloned()
    }

    /// Each image's size, from its header.
    pub fn sizes(&self) -> Result<Vec<Size>> {
        self.sizes_unless(|_| None)
    }

    /// Each image's size. Only the headers of those whose size is not `known` are read.
    pub(super) fn sizes_unless(
        &self,
        known: impl Fn(usize) -> Option<Size> + Sync,
    ) -> Result<Vec<Size>> {
        let files = self.holding(Targets::Whole(Vec::<()>::new()), Arc::default());
        let size = |index| known(index).map_or_else(|| files.size(index), Ok);
        let threads = self.files.paths().next().map_or(1, |first| Tree::listings_at_once(&first));
        in_parallel(0..self.files.len(), threads, size)
    }

    pub(super) fn size(&self, index: usize) -> Result<Size> {
        self.files.size(index, &self.options, self.axes)
    }

    pub(in crate::dataset) fn image(&self, index: usize) -> Result<Image> {
        // Tiles keep what they need in their own way.
        Context::with(|context| match self.kept.get(index, context) {
            Some(image) => {
                context.next_index.get().inspect(|&next| self.targets.prefetch(next));
                Ok(image)
            }
            None if opens_by_windows() => self.image_as(index, &self.options),
            None => Ok(self.kept.offer(index, self.image_as(index, &self.options)?, context)),
        })
    }

    pub(super) fn image_as(&self, index: usize, options: &DecodeOptions) -> Result<Image> {
        let path = self.path(index);
        let decoding = Decoding { options, axes: self.axes, indexes: &self.jpeg_indexes };
        Context::with(|context| self.files.read(index, &path, decoding, context))
            .map_err(|error| error.with_path(path))
    }
}

impl ImageFiles<Vec<f32>> {
    /// What each position of a target stands for: a class, or a column.
    pub fn target_names(&self) -> &[String] {
        &self.classes
    }

    /// The labels of all its samples, if they have several each.
    pub(crate) fn all_labels(&self) -> impl Iterator<Item = usize> {
        let labels =
            if let Targets::MultiHot { labels, .. } = &*self.targets { &labels[..] } else { &[] };
        labels.iter().flatten().copied()
    }
}

impl<T: Target + Clone + Send + Sync + 'static> Dataset<Sample<T>> for ImageFiles<T> {
    fn get(&self, index: usize) -> Result<Sample<T>, DatasetError> {
        let image = self.image(index).map_err(|error| error.with_samples([index]))?;
        let target = self.targets.cloned(index).map_err(|error| error.with_samples([index]))?;
        Ok(Sample::new(image, target))
    }

    fn len(&self) -> usize {
        keys::answer(self.targets.len(), || {
            let (files, targets) = (self.files.clone(), self.targets.clone());
            Keys::new(move |index| match &*targets {
                Targets::MultiHot { .. } => files.key(index),
                // A label that cannot be read is unknown here, and an error when its sample is read.
                targets => match targets.get(index) {
                    Ok(target) => files.key(index).with_target(target),
                    Err(_) => files.key(index),
                },
            })
        })
    }
}

impl Labelled for ImageFiles<usize> {
    fn labels(&self) -> Vec<usize> {
        self.targets().copied().collect()
    }

    fn try_labels(&self) -> Result<Vec<usize>> {
        (0..self.targets.len()).map(|index| self.targets.cloned(index)).collect()
    }

    fn classes(&self) -> Vec<String> {
        match &*self.classes {
            [] => numbered_classes(self.targets()),
            names => names.to_vec(),
        }
    }
}

impl<T> Sharded for ImageFiles<T> {
    fn blocks(&self) -> Result<Blocks> {
        self.files.blocks()
    }
}

impl<T> Clone for ImageFiles<T> {
    fn clone(&self) -> Self {
        Self {
            files: self.files.clone(),
            targets: self.targets.clone(),
            classes: self.classes.clone(),
            options: self.options.clone(),
            axes: self.axes,
            ignored: self.ignored.clone(),
            jpeg_indexes: self.jpeg_indexes.clone(),
            kept: self.kept.clone(),
        }
    }
}

impl<T> fmt::Debug for ImageFiles<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ImageFiles")
            .field("root", &self.files.root())
            .field("len", &self.targets.len())
            .finish_non_exhaustive()
    }
}
