use std::path::{Path, PathBuf};

use stoker_store::Tree;
use stoker_store::shards::{Choice, Format, Repository, Split};

use super::ShardsBuilder;
use super::opened::Opened;
use crate::dataset::files::segmentation::MaskSettings;
use crate::dataset::{DetectionFiles, ImageFiles, SegmentationFolder};
use crate::target::BoxFormat;
use crate::{Result, Storage};

impl ShardsBuilder {
    pub(crate) fn new(source: &Path, format: Option<Format>) -> Self {
        Self {
            source: source.into(),
            format,
            storage: Storage::new(),
            config: None,
            split: None,
            choice: Choice::default(),
            label_column: None,
            classes: None,
            drop_unlabelled: false,
            masks: MaskSettings::default(),
            box_format: None,
            drop_bad_boxes: false,
            keep_crowds: false,
        }
    }

    /// The split of a folder or a repository. The default is `train`, or the only one. `val`, `valid`,
    /// `dev` and `validation` all mean the same.
    pub fn split(self, name: impl Into<String>) -> Self {
        Self { split: Some(name.into()), ..self }
    }

    /// The configuration of a repository that has several.
    pub fn config(self, name: impl Into<String>) -> Self {
        Self { config: Some(name.into()), ..self }
    }

    /// The column of images.
    pub fn image_column(mut self, name: impl Into<String>) -> Self {
        self.choice.image = Some(name.into());
        self
    }

    /// The column of masks.
    pub fn mask_column(mut self, name: impl Into<String>) -> Self {
        self.choice.mask = Some(name.into());
        self
    }

    /// The column of classes. The default is the one called `label`, `cls` or the like, or else the
    /// only one that the data calls a `ClassLabel`.
    pub fn label_column(self, name: impl Into<String>) -> Self {
        Self { label_column: Some(name.into()), ..self }
    }

    /// The classes in label order. By default they are those that the data declares. With none, whole
    /// numbers are their own labels, and names are sorted. Every split has those of the training split beside it.
    pub fn classes(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { classes: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Whether to leave out the samples whose target is null or missing, or whose class is -1, with a
    /// warning that counts them. By default one is an error.
    pub fn drop_unlabelled(self, drop_unlabelled: bool) -> Self {
        Self { drop_unlabelled, ..self }
    }

    /// See [`Mask::fill`](crate::target::Mask::fill).
    pub fn fill(mut self, fill: u16) -> Self {
        self.masks.fill = fill;
        self
    }

    /// See [`SegmentationFolderBuilder::colors`](crate::dataset::SegmentationFolderBuilder::colors).
    pub fn colors(mut self, classes: impl IntoIterator<Item = ([u8; 3], u16)>) -> Self {
        self.masks.colors = Some(classes.into_iter().collect());
        self
    }

    /// How a column of objects writes its boxes, which no data set says. By default it is the one format in
    /// which they fit their images, and building fails if there is no such one. Whether they are pixels or
    /// fractions of the image is always told from the numbers.
    pub fn box_format(self, box_format: BoxFormat) -> Self {
        Self { box_format: Some(box_format), ..self }
    }

    /// See [`CocoDetectionBuilder::drop_bad_boxes`](crate::dataset::CocoDetectionBuilder::drop_bad_boxes).
    pub fn drop_bad_boxes(self, drop_bad_boxes: bool) -> Self {
        Self { drop_bad_boxes, ..self }
    }

    /// See [`CocoDetectionBuilder::keep_crowds`](crate::dataset::CocoDetectionBuilder::keep_crowds).
    pub fn keep_crowds(self, keep_crowds: bool) -> Self {
        Self { keep_crowds, ..self }
    }

    /// How a URL is reached, and what is kept of it on disk.
    pub fn storage(self, storage: Storage) -> Self {
        Self { storage, ..self }
    }

    /// Opens the data, with one class for each image.
    pub fn build(&self) -> Result<ImageFiles> {
        self.open()?.labelled()
    }

    /// Opens the data, with a list of classes for each image. A target has a 1 for each class that the
    /// image has, and a 0 for the others.
    pub fn build_multi_label(&self) -> Result<ImageFiles<Vec<f32>>> {
        self.open()?.multi_label()
    }

    /// Opens the data, with the numbers in `columns` as each image's target. A column of lists gives all of theirs.
    pub fn build_values(
        &self,
        columns: impl IntoIterator<Item: Into<String>>,
    ) -> Result<ImageFiles<Vec<f32>>> {
        self.open()?.values(&columns.into_iter().map(Into::into).collect::<Vec<_>>())
    }

    /// Opens the data, with the text in `column`, such as a caption, as each image's target.
    pub fn build_text(&self, column: impl AsRef<str>) -> Result<ImageFiles<String>> {
        self.open()?.text(column.as_ref())
    }

    /// Opens the data, with a mask for each image.
    pub fn build_masks(&self) -> Result<SegmentationFolder> {
        self.open()?.masks()
    }

    /// Opens the data, with the objects in its column `objects`, or in the [`label_column`](Self::label_column):
    /// a `bbox` and a `category` for each, and any `id`, `iscrowd` and COCO `segmentation`.
    pub fn build_instances(&self) -> Result<DetectionFiles> {
        self.open()?.instances()?.judged(self.drop_bad_boxes)
    }

    /// Opens the images alone, for inference.
    pub fn build_unlabelled(&self) -> Result<ImageFiles<()>> {
        self.open()?.unlabelled()
    }

    /// The path as messages show it, and what lies there.
    pub(crate) fn find(&self, tree: &Tree) -> Result<(PathBuf, Vec<Split>)> {
        let repository = Repository { tree, format: self.format, config: self.config.as_deref() };
        Ok((tree.enter(&self.source), repository.splits(&tree.expand(&self.source)?)?))
    }

    pub(crate) fn open(&self) -> Result<Opened<'_>> {
        let tree = Tree::new(&self.storage);
        let (origin, splits) = self.find(&tree)?;
        Opened::new(self, tree, origin, splits)
    }
}
