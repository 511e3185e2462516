//! Data sets of image files.

mod box_format;
pub(crate) mod coco;
pub(crate) mod detection;
pub(crate) mod folder;
mod id;
pub(crate) mod imagenet;
pub(crate) mod layout;
pub(crate) mod list;
pub(crate) mod metadata;
mod rotated;
mod segmentation;
pub(crate) mod shards;
mod source;
mod targets;
pub(crate) mod text;
mod training_split;
pub(crate) mod voc;
pub(crate) mod yolo;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use burn_dataset::{Dataset, DatasetError};
use stoker_core::context::Context;
use stoker_store::{Tree, is_remote};
use stoker_vision::internal::JpegIndexes;

pub use coco::{CocoDetection, CocoDetectionBuilder, CocoResults};
pub use detection::DetectionFiles;
pub use folder::{ImageFolder, ImageFolderBuilder};
pub use imagenet::{ImageNet, ImageNetBuilder, TinyImageNet};
pub use list::{ImageList, ImageListBuilder};
pub use rotated::RotatedFiles;
pub use segmentation::{SegmentationFolder, SegmentationFolderBuilder};
pub use shards::{HubDataset, Parquet, ShardsBuilder, WebDataset};
pub use voc::{Voc, VocBuilder};
pub use yolo::{Yolo, YoloBuilder};

use self::source::{Paths, Source};
use self::targets::Targets;
use super::keys::{self, Keys};
use super::labelled::ClassList;
use super::{Blocks, Labelled, Sample, Sharded, assert_in_range};
use crate::failure::bad_file;
use crate::target::Target;
use crate::{DecodeOptions, Error, Result, Setting, Size, Storage};

/// Image files with a target each, read when they are asked for. Clones share the index.
///
/// [`ImageFolder`], [`ImageList`], [`Parquet`], [`WebDataset`] and [`HubDataset`] make one. A file
/// whose content changes between two reads is an error.
pub struct ImageFiles<T = usize> {
    source: Arc<Source>,
    targets: Arc<Targets<T>>,
    classes: Arc<[String]>,
    options: DecodeOptions,
    jpeg_indexes: Arc<JpegIndexes>,
}

/// Files that are known by their paths, as they are being collected.
struct Index<T> {
    tree: Tree,
    root: PathBuf,
    /// The paths are relative to `root`, unless they are absolute.
    entries: Vec<(Box<Path>, T)>,
    classes: Vec<String>,
    ignored: Vec<Box<Path>>,
}

impl<T> Index<T> {
    fn new(tree: &Tree, root: impl Into<PathBuf>) -> Self {
        Self {
            tree: tree.clone(),
            root: root.into(),
            entries: Vec::new(),
            classes: Vec::new(),
            ignored: Vec::new(),
        }
    }
}

impl<T> ImageFiles<T> {
    /// A data set of the given paths, or URLs, and targets. Nothing is read yet.
    pub fn new(entries: impl IntoIterator<Item = (impl AsRef<Path>, T)>) -> Self {
        let tree = Tree::new(&Storage::new());
        let enter =
            |path: &Path| if is_remote(path) { tree.enter(path).into() } else { path.into() };
        let entries =
            entries.into_iter().map(|(path, target)| (enter(path.as_ref()), target)).collect();
        Self::from_index(Index { entries, ..Index::new(&tree, "") })
    }

    fn from_index(Index { tree, root, entries, classes, ignored }: Index<T>) -> Self {
        let (names, targets) = entries.into_iter().unzip();
        Self::from_source(Source::Paths(Paths::new(tree, root, names, ignored)), targets, classes)
    }

    fn from_source(source: Source, targets: Vec<T>, classes: Vec<String>) -> Self {
        let (source, options) = (source.into(), DecodeOptions::new());
        let jpeg_indexes = JpegIndexes::new(targets.len()).into();
        let targets = Targets::Whole(targets).into();
        Self { source, targets, classes: classes.into(), options, jpeg_indexes }
    }

    /// The same files, with other targets.
    fn with_targets<U>(&self, targets: Vec<U>) -> ImageFiles<U> {
        self.holding(Targets::Whole(targets))
    }

    fn holding<U>(&self, targets: Targets<U>) -> ImageFiles<U> {
        let Self { source, classes, options, jpeg_indexes, .. } = self.clone();
        ImageFiles { source, targets: targets.into(), classes, options, jpeg_indexes }
    }

    /// How the files are read: their channels, orientation and limits. Only the settings that were
    /// made in `options` change.
    #[must_use]
    pub fn decode_options(self, options: DecodeOptions) -> Self {
        Self { options: self.options.merged(&options), ..self }
    }

    /// The file of the sample at `index`. One in an archive or a shard has a path through that, such as
    /// `train.tar/0001.jpg`, or for the row 17 of a column, `train.parquet/image/17`.
    ///
    /// # Panics
    /// If `index` is out of range.
    pub fn path(&self, index: usize) -> PathBuf {
        assert_in_range(index, self.targets.len());
        self.source.path(index)
    }

    /// Each sample's target, in order. One of `build_multi_label` is held as its labels alone until this
    /// reaches it, and takes four bytes for each class from then on.
    pub fn targets(&self) -> impl ExactSizeIterator<Item = &T> {
        self.targets.iter()
    }

    /// The files of an [`ImageFolder`] that are not samples: those that are not images, or lie
    /// outside every class. Hidden files and those that a filter refused are not listed.
    pub fn ignored(&self) -> impl ExactSizeIterator<Item = PathBuf> {
        self.source.ignored()
    }
}

impl ImageFiles {
    /// The same samples, with labels that are positions in `classes`.
    fn relabelled(self, classes: Vec<String>) -> Result<Self> {
        let classes = ClassList::new(classes)?;
        let relabel = |(index, &label): (usize, &usize)| {
            let name = &self.classes[label];
            classes.position(name).ok_or_else(|| {
                bad_file(
                    &self.path(index),
                    format!("its class {name:?} is not one of the {} classes", classes.len()),
                )
                .with_fix("give the list of {}", [Setting::Classes])
            })
        };
        let targets = self.targets().enumerate().map(relabel).collect::<Result<Vec<_>>>()?;
        Ok(Self { classes: classes.into_names().into(), ..self.with_targets(targets) })
    }
}

impl ImageFiles<()> {
    pub(crate) fn open_one(
        tree: &Tree,
        path: &Path,
        options: &DecodeOptions,
    ) -> Result<crate::Image> {
        let source =
            Source::Paths(Paths::new(tree.clone(), PathBuf::new(), vec![path.into()], Vec::new()));
        Context::with(|context| source.read(0, path, options, &JpegIndexes::new(1), context))
            .map_err(|error| error.with_path(path))
    }
}

impl ImageFiles<Vec<usize>> {
    /// The same samples, with a 1 for each of their labels and a 0 for the other classes.
    fn multi_hot(self) -> ImageFiles<Vec<f32>> {
        self.holding(Targets::multi_hot(self.targets().cloned().collect(), self.classes.len()))
    }
}

impl ImageFiles<Vec<f32>> {
    /// What each position of a target stands for: a class, or a column of the list.
    pub fn target_names(&self) -> &[String] {
        &self.classes
    }
}

impl<T: Target + Clone + Send + Sync + 'static> Dataset<Sample<T>> for ImageFiles<T> {
    fn get(&self, index: usize) -> Result<Sample<T>, DatasetError> {
        let path = self.path(index);
        let image = Context::with(|context| {
            self.source.read(index, &path, &self.options, &self.jpeg_indexes, context)
        })
        .map_err(|error| error.with_path(path).with_samples([index]))?;
        Ok(Sample::new(image, self.targets.cloned(index)))
    }

    fn len(&self) -> usize {
        keys::answer(self.targets.len(), || {
            let (source, targets) = (self.source.clone(), self.targets.clone());
            Keys::new(move |index| match &*targets {
                Targets::Whole(targets) => source.key(index).with_target(&targets[index]),
                Targets::MultiHot { .. } => source.key(index),
            })
        })
    }
}

impl Labelled for ImageFiles<usize> {
    fn labels(&self) -> Vec<usize> {
        self.targets().copied().collect()
    }

    fn classes(&self) -> Vec<String> {
        match &*self.classes {
            [] => super::labelled::numbered_classes(self.targets()),
            names => names.to_vec(),
        }
    }
}

impl<T> Sharded for ImageFiles<T> {
    fn blocks(&self) -> Result<Blocks> {
        self.source.blocks()
    }
}

impl<T> Clone for ImageFiles<T> {
    fn clone(&self) -> Self {
        Self {
            source: self.source.clone(),
            targets: self.targets.clone(),
            classes: self.classes.clone(),
            options: self.options.clone(),
            jpeg_indexes: self.jpeg_indexes.clone(),
        }
    }
}

impl<T> fmt::Debug for ImageFiles<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ImageFiles")
            .field("root", &self.source.root())
            .field("len", &self.targets.len())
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
