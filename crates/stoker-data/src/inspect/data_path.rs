use std::path::Path;

use stoker_store::shards::is_same_split;
use stoker_store::{Tree, expand_home, extension_of};

use super::formats::{self, Place, WrittenIndex};
use super::{AnyDataset, DataPath};
use crate::dataset::ImageFiles;
use crate::dataset::npy::probe;
use crate::failure::argument;
use crate::target::BoxFormat;
use crate::{ColorMode, DecodeOptions, Image, Layout, Result, Setting, Storage};

impl DataPath {
    /// Nothing is read yet.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self {
            path: expand_home(path.as_ref()),
            storage: Storage::new(),
            config: None,
            image_column: None,
            mask_column: None,
            drop_unlabelled: false,
            split: None,
            unlabelled: false,
            classes: None,
            excluded: Vec::new(),
            root: None,
            encoding: None,
            path_column: None,
            label_column: None,
            path_template: None,
            header: None,
            layout: None,
            images_array: None,
            targets_array: None,
            targets_file: None,
            suffixes: Default::default(),
            allow_unpaired: false,
            mask_colors: None,
            drop_bad_boxes: false,
            keep_crowds: false,
            box_format: None,
            flip_order: None,
            instances: false,
            class_masks: false,
            decoding: DecodeOptions::new(),
            exif_orientation: None,
        }
    }

    /// The split to open. The default is the training split, or the first if there is none.
    pub fn split(self, split: impl Into<String>) -> Self {
        Self { split: Some(split.into()), ..self }
    }

    /// The configuration of a repository that has several.
    pub fn config(self, name: impl Into<String>) -> Self {
        Self { config: Some(name.into()), ..self }
    }

    /// How a URL is reached, and what is kept of it on disk.
    pub fn storage(self, storage: Storage) -> Self {
        Self { storage, ..self }
    }

    /// The column of images in shards.
    pub fn image_column(self, name: impl Into<String>) -> Self {
        Self { image_column: Some(name.into()), ..self }
    }

    /// The column of masks in shards.
    pub fn mask_column(self, name: impl Into<String>) -> Self {
        Self { mask_column: Some(name.into()), ..self }
    }

    /// Whether to leave out the samples of shards that have no label.
    pub fn drop_unlabelled(self, drop_unlabelled: bool) -> Self {
        Self { drop_unlabelled, ..self }
    }

    /// Whether to read a folder, a list or an array with no targets, whatever it has.
    pub fn unlabelled(self, unlabelled: bool) -> Self {
        Self { unlabelled, ..self }
    }

    /// The classes of a folder, a list, or YOLO or VOC data, in label order.
    pub fn classes(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { classes: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Leaves out a folder or a file within a folder of images, by its path from there.
    pub fn exclude(mut self, path: impl AsRef<Path>) -> Self {
        self.excluded.push(path.as_ref().into());
        self
    }

    /// The folder that the paths in a list or a COCO file start from.
    pub fn root(self, root: impl AsRef<Path>) -> Self {
        Self { root: Some(root.as_ref().into()), ..self }
    }

    /// The text encoding of a list or of annotations, such as `"windows-1252"`.
    pub fn encoding(self, name: impl Into<String>) -> Self {
        Self { encoding: Some(name.into()), ..self }
    }

    /// A list's column of paths, by its name or its position from 1.
    pub fn path_column(self, name: impl Into<String>) -> Self {
        Self { path_column: Some(name.into()), ..self }
    }

    /// A list's column of classes, likewise, or that of shards.
    pub fn label_column(self, name: impl Into<String>) -> Self {
        Self { label_column: Some(name.into()), ..self }
    }

    /// How a list's row becomes a path, such as `"images/{}.jpg"`.
    pub fn path_template(self, template: impl Into<String>) -> Self {
        Self { path_template: Some(template.into()), ..self }
    }

    /// Whether a list's first row names its columns.
    pub fn header(self, has_header: bool) -> Self {
        Self { header: Some(has_header), ..self }
    }

    /// The order of an array's axes.
    pub fn layout(self, layout: Layout) -> Self {
        Self { layout: Some(layout), ..self }
    }

    /// The name of a `.npz` file's array of images.
    pub fn images_array(self, name: impl Into<String>) -> Self {
        Self { images_array: Some(name.into()), ..self }
    }

    /// The name of a `.npz` file's array of labels.
    pub fn targets_array(self, name: impl Into<String>) -> Self {
        Self { targets_array: Some(name.into()), ..self }
    }

    /// Another file that holds an array's labels.
    pub fn targets_file(self, path: impl AsRef<Path>) -> Self {
        Self { targets_file: Some(path.as_ref().into()), ..self }
    }

    /// What ends the names of images and of their masks before the extension.
    pub fn suffixes(self, images: impl Into<String>, masks: impl Into<String>) -> Self {
        Self { suffixes: [images.into(), masks.into()], ..self }
    }

    /// Whether to pass over images that have no mask, and masks that have no image.
    pub fn allow_unpaired(self, allow_unpaired: bool) -> Self {
        Self { allow_unpaired, ..self }
    }

    /// The class id of each colour in the masks.
    pub fn mask_colors(self, classes: impl IntoIterator<Item = ([u8; 3], u16)>) -> Self {
        Self { mask_colors: Some(classes.into_iter().collect()), ..self }
    }

    /// Whether to leave out bad boxes, with a warning for each.
    pub fn drop_bad_boxes(self, drop_bad_boxes: bool) -> Self {
        Self { drop_bad_boxes, ..self }
    }

    /// Whether crowd regions are boxes like any other.
    pub fn keep_crowds(self, keep_crowds: bool) -> Self {
        Self { keep_crowds, ..self }
    }

    /// How a column of objects in shards writes its boxes. By default it is the one format that they fit.
    pub fn box_format(self, box_format: BoxFormat) -> Self {
        Self { box_format: Some(box_format), ..self }
    }

    /// See [`DetectionFiles::flip_order`](crate::dataset::DetectionFiles::flip_order).
    pub fn flip_order(self, order: impl Into<Vec<usize>>) -> Self {
        Self { flip_order: Some(order.into()), ..self }
    }

    /// Whether a COCO file gives whole objects, as the other formats do, in place of boxes alone.
    pub fn instances(self, instances: bool) -> Self {
        Self { instances, ..self }
    }

    /// Whether VOC data gives its masks of classes, in place of its boxes.
    pub fn class_masks(self, class_masks: bool) -> Self {
        Self { class_masks, ..self }
    }

    /// See [`DecodeOptions::color`].
    pub fn color(self, color: ColorMode) -> Self {
        Self { decoding: self.decoding.color(color), ..self }
    }

    /// See [`DecodeOptions::pages_as_bands`].
    pub fn pages_as_bands(self, pages_as_bands: bool) -> Self {
        Self { decoding: self.decoding.pages_as_bands(pages_as_bands), ..self }
    }

    /// See [`DecodeOptions::verify`].
    pub fn verify(self, verify: bool) -> Self {
        Self { decoding: self.decoding.verify(verify), ..self }
    }

    /// See [`DecodeOptions::max_pixels`].
    pub fn max_pixels(self, max_pixels: u64) -> Self {
        Self { decoding: self.decoding.max_pixels(max_pixels), ..self }
    }

    /// See [`DecodeOptions::max_bytes`].
    pub fn max_bytes(self, max_bytes: u64) -> Self {
        Self { decoding: self.decoding.max_bytes(max_bytes), ..self }
    }

    /// Whether to turn photos upright. By default they are, unless they have masks, or COCO's or VOC's boxes.
    pub fn exif_orientation(self, exif_orientation: bool) -> Self {
        Self { exif_orientation: Some(exif_orientation), ..self }
    }

    /// Opens one split.
    ///
    /// # Errors
    /// If the path is missing or of no known kind, or its data cannot be indexed.
    pub fn open(&self) -> Result<AnyDataset> {
        let (place, format, splits) = formats::detect(self)?;
        let dataset = place.open(format, self.chosen(&place.path, &splits)?)?;
        dataset.about().bad_targets.first().cloned().map_or(Ok(dataset), Err)
    }

    /// Opens every split, unless one is [chosen](Self::split), to check it. A
    /// sample with a bad box is then one that cannot be read.
    pub fn open_all(&self) -> Result<Vec<AnyDataset>> {
        let (place, format, splits) = formats::detect(self)?;
        if splits.is_empty() || self.split.is_some() {
            return Ok(vec![place.open(format, self.chosen(&place.path, &splits)?)?]);
        }
        let distinct = splits.iter().filter(|split| !format.is_repeat(split, &splits));
        distinct.map(|split| place.open(format, Some(split))).collect()
    }

    /// Reads the tar shards at the path whole, those of every split, and writes the `stoker.index` that
    /// lets them open at once: into each of their folders, or else to `output`.
    #[doc(hidden)]
    pub fn write_index(&self, output: Option<&Path>) -> Result<Vec<WrittenIndex>> {
        formats::write_index(&Place::of(self), output)
    }

    pub(super) fn tree(&self) -> Tree {
        Tree::new(&self.storage)
    }

    /// Opens the path as one image, channels last: an image file, or a `.npy` array of two or three axes.
    pub fn open_image(&self) -> Result<Image> {
        let image = match extension_of(&self.path).as_str() {
            "npy" | "npz" => probe::single_image(&self.path, self.layout)?.with_path(&self.path),
            _ => {
                let Place { tree, path, .. } = Place::of(self);
                ImageFiles::open_one(&tree, &path, &self.decode_options(true))?
            }
        };
        Ok(image.with_layout(Layout::Hwc))
    }

    pub(super) fn decode_options(&self, is_upright_by_default: bool) -> DecodeOptions {
        self.decoding
            .clone()
            .exif_orientation(self.exif_orientation.unwrap_or(is_upright_by_default))
    }

    fn chosen<'a>(&self, path: &Path, splits: &'a [String]) -> Result<Option<&'a String>> {
        let Some(wanted) = &self.split else { return Ok(splits.first()) };
        let path = path.display();
        let exact = splits.iter().find(|split| split.eq_ignore_ascii_case(wanted));
        match exact.or(splits.iter().find(|split| is_same_split(split, wanted))) {
            Some(split) => Ok(Some(split)),
            None if splits.is_empty() && wanted == "train" => Ok(None),
            None if splits.is_empty() => Err(argument(format!("{path} has no splits"))
                .with_fix("leave {} out", [Setting::Split])),
            None => Err(argument(format!(
                "{path} has no split {wanted:?}; choose from {}",
                splits.join(", ")
            ))),
        }
    }
}
