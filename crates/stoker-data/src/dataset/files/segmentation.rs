use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use burn_dataset::{Dataset, DatasetError};
use stoker_vision::internal::is_in_windows;

use super::ImageFiles;
use super::orientation::{Doubts, require_size};
use crate::dataset::options::Colors;
use crate::dataset::{Blocks, Sample, Sharded};
use crate::failure::argument;
use crate::target::Mask;
use crate::{ColorMode, DecodeOptions, Result, Size};

/// How the files of masks become class ids.
#[derive(Debug, Clone, Default)]
pub(in crate::dataset) struct MaskSettings {
    pub fill: u16,
    pub colors: Option<Colors>,
    /// By id.
    pub classes: Arc<[String]>,
}

/// Images with a mask each. [`builder`](Self::builder) pairs two folders, and
/// [`DataPath::build_masks`](crate::dataset::DataPath::build_masks) makes one of any other layout.
///
/// A mask is a grey or palette file whose values are class ids, or a picture in the
/// [`colors`](crate::dataset::DataPath::colors) of the classes. A photo is read as it is stored, as by the tools
/// that most masks were drawn and checked with, unless only the upright one has its mask's size.
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let scenes = SegmentationFolder::builder("images", "masks").fill(255).build()?;
/// let train = scenes.transform(RandomCrop::new(512).pad_if_needed(true));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Files pair up by their paths, whatever their extensions, and usual endings such as `_mask` are found. An image with no mask, a mask
/// with no image, a colour with no class and a mask of another size are errors. The classes' names and any colours are read from
/// Roboflow's `_classes.csv`, CVAT's `labelmap.txt`, Labelme's `class_names.txt`, or a `class_dict.csv`. A warning counts the masks
/// that are JPEG files, whose ids are not exact.
#[derive(Debug, Clone)]
pub struct SegmentationFolder {
    pub(super) images: ImageFiles<()>,
    pub(super) masks: ImageFiles<()>,
    pub(in crate::dataset) settings: MaskSettings,
    doubts: Doubts,
}

impl SegmentationFolder {
    pub(in crate::dataset) fn new(
        images: ImageFiles<()>,
        masks: ImageFiles<()>,
        settings: MaskSettings,
    ) -> Result<Self> {
        let (colors, mut classes) =
            (settings.colors.as_deref().unwrap_or_default(), BTreeMap::new());
        let is_repeated = |(color, id): &&([u8; 3], u16)| {
            classes.insert(*color, *id).is_some_and(|other| other != *id)
        };
        if let Some((color, _)) = colors.iter().find(is_repeated) {
            return Err(argument(format!("the colour {color:?} has two classes; give it one")));
        }
        let [images, masks] = [images, masks].map(|files| files.upright_by_default(false));
        Ok(Self { images, masks, settings, doubts: Doubts::default() }
            .decode_options(DecodeOptions::new()))
    }

    /// How the images are read. The masks follow it in all but their channels.
    #[must_use]
    pub fn decode_options(self, options: DecodeOptions) -> Self {
        let color =
            if self.settings.colors.is_some() { ColorMode::Rgb } else { ColorMode::ClassIds };
        Self {
            masks: self.masks.decode_options(options.clone().color(color).pages_as_bands(false)),
            images: self.images.decode_options(options),
            ..self
        }
    }

    /// The files of the image and of the mask at `index`.
    ///
    /// # Panics
    /// If `index` is out of range.
    pub fn paths(&self, index: usize) -> (PathBuf, PathBuf) {
        (self.images.path(index), self.masks.path(index))
    }

    /// Each class's name, by its id. There are none unless the data or the user gives them.
    pub fn classes(&self) -> &[String] {
        &self.settings.classes
    }

    /// Each sample's size, from its mask's header.
    pub fn sizes(&self) -> Result<Vec<Size>> {
        self.masks.sizes()
    }

    fn read(&self, index: usize) -> Result<Sample<Mask>> {
        let mut mask = self.masks.image(index)?;
        if !is_in_windows(&mask) {
            mask.load()?;
        }
        let image = self.images.fitted(index, Some(mask.size()), &self.doubts)?;
        require_size(&self.masks.path(index), mask.size(), "its image is", image.size())?;
        let mask = match &self.settings.colors {
            Some(colors) => Mask::from_colors(mask, colors),
            None => Mask::new(mask),
        };
        Ok(Sample::new(image, mask?.fill(self.settings.fill)))
    }
}

impl Dataset<Sample<Mask>> for SegmentationFolder {
    fn get(&self, index: usize) -> Result<Sample<Mask>, DatasetError> {
        self.read(index).map_err(|error| DatasetError::new(error.with_samples([index])))
    }

    fn len(&self) -> usize {
        self.images.len()
    }
}

impl Sharded for SegmentationFolder {
    fn blocks(&self) -> Result<Blocks> {
        self.images.blocks()
    }
}
