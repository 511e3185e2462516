use std::path::{Path, PathBuf};
use std::sync::Arc;

use burn::data::dataset::Dataset;

use super::any::{AnyDataset, Source};
use super::kind::{Kind, extension_of, folders_in, likely_image_folders};
use crate::dataset::npy::probe;
use crate::dataset::{
    CocoDetection, ImageFolder, ImageList, ImageListBuilder, Npy, NpyBuilder, SegmentationFolder,
};
use crate::failure::argument;
use crate::paths::expand_home;
use crate::{ColorMode, DecodeOptions, Image, Layout, Result};

/// A path whose kind of data is detected, with settings for what cannot be. A setting that the kind
/// has no use for is ignored.
///
/// | the path | is read as |
/// |---|---|
/// | a folder of IDX files or of CIFAR's, the one above it, or CIFAR's archive | that data set |
/// | a folder of `train/`, `test/` and the like | splits, each of the next two kinds |
/// | a folder with `images/` and `masks/` | a [`SegmentationFolder`] |
/// | any other folder | an [`ImageFolder`], with no classes if it has no folders |
/// | `.csv`, `.tsv`, `.txt` | an [`ImageList`] |
/// | `.json` | a [`CocoDetection`] |
/// | `.npy`, `.npz` | an [`Npy`] |
#[derive(Debug, Clone)]
#[must_use]
pub struct DataPath {
    path: PathBuf,
    split: Option<String>,
    root: Option<PathBuf>,
    classes: Option<Vec<String>>,
    color: ColorMode,
    layout: Option<Layout>,
    unlabelled: bool,
    list: ImageListBuilder,
    targets_file: Option<PathBuf>,
}

impl DataPath {
    /// Nothing is read yet.
    pub fn new(path: impl AsRef<Path>) -> Self {
        let path = expand_home(path.as_ref());
        // A missing file is then one bad sample among others.
        let list = ImageList::builder(&path).allow_missing(true);
        Self {
            path,
            split: None,
            root: None,
            classes: None,
            color: ColorMode::Rgb,
            layout: None,
            unlabelled: false,
            list,
            targets_file: None,
        }
    }

    /// The split to open. The default is the training split, or the first if there is none.
    pub fn split(self, split: impl Into<String>) -> Self {
        Self { split: Some(split.into()), ..self }
    }

    /// The folder that the paths in a list or a COCO file start from.
    pub fn root(self, root: impl AsRef<Path>) -> Self {
        Self { root: Some(root.as_ref().into()), list: self.list.root(root), ..self }
    }

    /// The classes of a folder or a list, in label order.
    pub fn classes(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        Self { list: self.list.classes(&names), classes: Some(names), ..self }
    }

    /// Whether to read a folder, a list or an array with no targets, whatever it has.
    pub fn unlabelled(self, unlabelled: bool) -> Self {
        Self { unlabelled, ..self }
    }

    /// See [`DecodeOptions::color`].
    pub fn color(self, color: ColorMode) -> Self {
        Self { color, ..self }
    }

    /// See [`ImageListBuilder::path_column`].
    pub fn path_column(self, name: impl Into<String>) -> Self {
        Self { list: self.list.path_column(name), ..self }
    }

    /// See [`ImageListBuilder::label_column`].
    pub fn label_column(self, name: impl Into<String>) -> Self {
        Self { list: self.list.label_column(name), ..self }
    }

    /// See [`ImageListBuilder::encoding`].
    pub fn encoding(self, name: impl Into<String>) -> Self {
        Self { list: self.list.encoding(name), ..self }
    }

    /// See [`NpyBuilder::layout`].
    pub fn layout(self, layout: Layout) -> Self {
        Self { layout: Some(layout), ..self }
    }

    /// See [`NpyBuilder::targets_file`].
    pub fn targets_file(self, path: impl AsRef<Path>) -> Self {
        Self { targets_file: Some(path.as_ref().into()), ..self }
    }

    /// Opens one split.
    ///
    /// # Errors
    /// If the path is missing or of no known kind, or its data cannot be indexed.
    pub fn open(&self) -> Result<AnyDataset> {
        let kind = Kind::of(&self.path)?;
        let splits = kind.splits();
        let Some(wanted) = &self.split else { return self.open_split(&kind, splits.first()) };
        match splits.iter().find(|split| split.eq_ignore_ascii_case(wanted)) {
            Some(split) => self.open_split(&kind, Some(split)),
            None if splits.is_empty() && wanted == "train" => self.open_split(&kind, None),
            None if splits.is_empty() => {
                Err(argument(format!("{} has no splits; leave the split out", self.path.display())))
            }
            None => Err(argument(format!(
                "{} has no split {wanted:?}; choose from {}",
                self.path.display(),
                splits.join(", ")
            ))),
        }
    }

    /// Opens every split, unless one is [chosen](Self::split).
    pub fn open_all(&self) -> Result<Vec<AnyDataset>> {
        let kind = Kind::of(&self.path)?;
        match kind.splits() {
            splits if splits.is_empty() || self.split.is_some() => Ok(vec![self.open()?]),
            splits => splits.iter().map(|split| self.open_split(&kind, Some(split))).collect(),
        }
    }

    /// Opens the path as one image, channels last: an image file, or a `.npy` array of two or three axes.
    pub fn open_image(&self) -> Result<Image> {
        let image = match extension_of(&self.path).as_str() {
            "npy" | "npz" => probe::single_image(&self.path, self.layout)?.with_path(&self.path),
            _ => self.decode_options().open(&self.path)?,
        };
        Ok(image.with_layout(Layout::Hwc))
    }

    fn decode_options(&self) -> DecodeOptions {
        DecodeOptions::new().color(self.color)
    }

    fn open_split(&self, kind: &Kind, split: Option<&String>) -> Result<AnyDataset> {
        let options = self.decode_options();
        let source = match kind {
            Kind::Builtin(found) => {
                Source::Array(found.open(split.is_some_and(|split| split == "train"))?)
            }
            Kind::Arrays { has_targets, .. }
                if !self.unlabelled && (*has_targets || self.targets_file.is_some()) =>
            {
                Source::Array(self.npy(split).build()?)
            }
            Kind::Arrays { .. } => Source::UnlabelledArray(self.npy(split).build_unlabelled()?),
            Kind::List if self.unlabelled => {
                Source::UnlabelledFiles(self.list.build_unlabelled()?.decode_options(options))
            }
            Kind::List => Source::Files(self.list.build()?.decode_options(options)),
            Kind::Coco => {
                Source::Boxes(self.coco()?.decode_options(options.exif_orientation(false)))
            }
            Kind::Folder { .. } => self.folder(split, &kind.splits())?,
        };
        Ok(AnyDataset {
            source: Arc::new(source),
            split: split.cloned(),
            origin: self.path.clone(),
        })
    }

    fn npy(&self, split: Option<&String>) -> NpyBuilder {
        let npy = split.into_iter().fold(Npy::builder(&self.path), NpyBuilder::split);
        let npy = self.layout.into_iter().fold(npy, NpyBuilder::layout);
        self.targets_file.iter().fold(npy, NpyBuilder::targets_file)
    }

    fn coco(&self) -> Result<CocoDetection> {
        if let Some(root) = &self.root {
            return CocoDetection::open(root, &self.path);
        }
        let (relative, folders) =
            (CocoDetection::open("", &self.path)?, likely_image_folders(&self.path));
        let holds_some = |folder: &&PathBuf| {
            (0..relative.len().min(100))
                .any(|index| folder.join(relative.files().path(index)).is_file())
        };
        let root = folders.iter().find(holds_some).ok_or_else(|| {
            argument("its images are not beside it, or in the usual folders; set the root")
                .with_path(&self.path)
        })?;
        CocoDetection::open(root, &self.path)
    }

    fn folder(&self, split: Option<&String>, splits: &[String]) -> Result<Source> {
        let root = split.map_or(self.path.clone(), |split| self.path.join(split));
        let (folders, options) = (folders_in(&root)?, self.decode_options());
        if self.unlabelled || folders.is_empty() {
            return Ok(Source::UnlabelledFiles(
                ImageFolder::builder(root).build_unlabelled()?.decode_options(options),
            ));
        }
        let named = |name: &str| {
            folders
                .iter()
                .find(|folder| folder.eq_ignore_ascii_case(name))
                .map(|folder| root.join(folder))
        };
        if let Some((images, masks)) = named("images").zip(named("masks")) {
            let pairs = SegmentationFolder::builder(images, masks).build()?;
            return Ok(Source::Masks(pairs.decode_options(options.exif_orientation(false))));
        }
        // The splits share their labels, and a listed class may be empty.
        let mut classes = if splits.is_empty() { folders } else { Vec::new() };
        for split in splits {
            let known: std::collections::HashSet<_> = classes.iter().cloned().collect();
            classes.extend(
                folders_in(&self.path.join(split))?
                    .into_iter()
                    .filter(|name| !known.contains(name)),
            );
        }
        let files =
            ImageFolder::builder(root).classes(self.classes.clone().unwrap_or(classes)).build()?;
        Ok(Source::Files(files.decode_options(options)))
    }
}
