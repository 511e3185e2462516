use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use burn_dataset::{Dataset, DatasetError};
use stoker_core::warn;
use stoker_store::{Tree, extension_of};
use stoker_vision::internal::is_in_windows;

use super::{ImageFiles, ImageFolder, Index};
use crate::dataset::{Blocks, Sample, Sharded};
use crate::failure::{argument, bad_file};
use crate::target::Mask;
use crate::{ColorMode, DecodeOptions, Error, ErrorKind, Result, Setting, Storage};

/// Each colour, with its class id.
type ColorTable = Arc<[([u8; 3], u16)]>;

/// How the files of masks become class ids.
#[derive(Debug, Clone, Default)]
pub(super) struct MaskSettings {
    pub fill: u16,
    pub colors: Option<ColorTable>,
}

/// A folder of images and a folder of their masks, paired by path: `images/a/1.jpg` goes with
/// `masks/a/1.png`. [`ShardsBuilder::build_masks`](super::ShardsBuilder::build_masks) makes one of two columns.
///
/// A mask is a grey or palette file whose values are class ids, or a picture in the
/// [`colors`](SegmentationFolderBuilder::colors) of the classes. EXIF orientations are ignored by
/// default, as by the tools that most masks were drawn and checked with.
#[derive(Debug, Clone)]
pub struct SegmentationFolder {
    /// Each image's target is its position in `masks`.
    images: ImageFiles,
    masks: ImageFiles<()>,
    settings: MaskSettings,
}

impl SegmentationFolder {
    /// Starts to describe the two folders, which may be one if the masks have a suffix.
    pub fn builder(images: impl AsRef<Path>, masks: impl AsRef<Path>) -> SegmentationFolderBuilder {
        SegmentationFolderBuilder {
            images: images.as_ref().to_owned(),
            masks: masks.as_ref().to_owned(),
            suffixes: Default::default(),
            settings: MaskSettings::default(),
            storage: Storage::new(),
            allow_unpaired: false,
        }
    }

    /// Each image's target is its position in `masks`.
    pub(super) fn new(
        images: ImageFiles,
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
        Ok(Self { images, masks, settings }
            .decode_options(DecodeOptions::new().exif_orientation(false)))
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
        (self.images.path(index), self.masks.path(self.images.targets[index]))
    }

    fn read(&self, index: usize) -> Result<Sample<Mask>> {
        let Sample { image, target } = self.images.get(index).map_err(Error::other)?;
        let mut mask = self.masks.get(target).map_err(Error::other)?.image;
        if !is_in_windows(&mask) {
            mask.load()?;
        }
        if mask.size() != image.size() {
            let cause = format!("it is {}, but its image is {}", mask.size(), image.size());
            let error = bad_file(&self.masks.path(target), cause);
            return Err(super::with_fix_for_size(error, [mask.size(), image.size()]));
        }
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

/// The settings of a [`SegmentationFolder`].
#[derive(Debug, Clone)]
#[must_use]
pub struct SegmentationFolderBuilder {
    images: PathBuf,
    masks: PathBuf,
    suffixes: [String; 2],
    settings: MaskSettings,
    storage: Storage,
    allow_unpaired: bool,
}

impl SegmentationFolderBuilder {
    /// What ends the names of images and of masks before the extension, such as `""` and `"_mask"`.
    /// Files with neither ending are passed over.
    pub fn suffixes(self, images: impl Into<String>, masks: impl Into<String>) -> Self {
        Self { suffixes: [images.into(), masks.into()], ..self }
    }

    /// See [`Mask::fill`].
    pub fn fill(mut self, fill: u16) -> Self {
        self.settings.fill = fill;
        self
    }

    /// Reads the masks as pictures, in which each `[red, green, blue]` stands for a class id. Any
    /// other colour is an error. `[([0; 3], 0), ([255; 3], 1)]` suits masks of black and white.
    pub fn colors(mut self, classes: impl IntoIterator<Item = ([u8; 3], u16)>) -> Self {
        self.settings.colors = Some(classes.into_iter().collect());
        self
    }

    /// Whether to pass over images that have no mask, and masks that have no image. By default
    /// either is an error.
    pub fn allow_unpaired(self, allow_unpaired: bool) -> Self {
        Self { allow_unpaired, ..self }
    }

    /// How a URL is reached, and what is kept of it on disk.
    pub fn storage(self, storage: Storage) -> Self {
        Self { storage, ..self }
    }

    /// Pairs the files, without opening them.
    pub fn build(&self) -> Result<SegmentationFolder> {
        let pairs = self.pair()?;
        let masks = (0..pairs.len()).map(|index| pairs.paths(index).1);
        let lossy =
            Vec::from_iter(masks.filter(|path| matches!(&*extension_of(path), "jpg" | "jpeg")));
        if let Some(first) = lossy.first() {
            let cause = format!(
                "it is the first of {} mask(s) saved as JPEG, which changes class ids; save the originals as PNG",
                lossy.len()
            );
            warn(bad_file(first, cause));
        }
        Ok(pairs)
    }

    /// Warns of nothing.
    pub(crate) fn pair(&self) -> Result<SegmentationFolder> {
        let tree = Tree::new(&self.storage);
        let files_in =
            |folder| ImageFolder::builder(folder).storage(tree.storage()).build_unlabelled();
        let (images, masks) = (files_in(&self.images)?, files_in(&self.masks)?);
        let (image_folder, mask_folder) = (images.source.root(), masks.source.root());
        let mut masks_by_name = by_name(&masks, &self.suffixes[1], |_| true)?;
        let mask_paths: std::collections::HashSet<_> =
            masks_by_name.values().map(|&mask| masks.path(mask)).collect();
        let images_by_name =
            by_name(&images, &self.suffixes[0], |path| !mask_paths.contains(path))?;
        let unpaired = |path: PathBuf, other: &str, folder: &Path, suffix: Setting| {
            let error = Error::new(
                ErrorKind::NotFound,
                format!("it has no {other} in {}", folder.display()),
            );
            error
                .with_fix("add one, or set {} or {}", [suffix, Setting::AllowUnpaired])
                .with_path(path)
        };
        // An image whose name goes on past a mask's is the one with a suffix.
        let suffix_to_set = |image: &[u8], masks: &BTreeMap<Vec<u8>, usize>| {
            let has_suffix = (1..image.len()).any(|len| masks.contains_key(&image[..len]));
            if has_suffix { Setting::ImageSuffix } else { Setting::MaskSuffix }
        };
        let mut pairs = Vec::new();
        for (name, image) in images_by_name {
            match masks_by_name.remove(&name) {
                Some(mask) => pairs.push((images.source.names()[image].clone(), mask)),
                None if self.allow_unpaired => {}
                None => {
                    let suffix = suffix_to_set(&name, &masks_by_name);
                    return Err(unpaired(images.path(image), "mask", mask_folder, suffix));
                }
            }
        }
        if let Some(mask) = masks_by_name.into_values().next().filter(|_| !self.allow_unpaired) {
            return Err(unpaired(masks.path(mask), "image", image_folder, Setting::MaskSuffix));
        }
        if pairs.is_empty() {
            return Err(Error::new(ErrorKind::NotFound, "none of its images has a mask")
                .with_fix("check the folders, or set {}", [Setting::MaskSuffix])
                .with_path(image_folder));
        }
        let pairs =
            ImageFiles::from_index(Index { entries: pairs, ..Index::new(&tree, image_folder) });
        SegmentationFolder::new(pairs, masks, self.settings.clone())
    }
}

/// Each file's position, by its relative path without the suffix and the extension.
fn by_name(
    files: &ImageFiles<()>,
    suffix: &str,
    keep: impl Fn(&Path) -> bool,
) -> Result<BTreeMap<Vec<u8>, usize>> {
    let mut positions = BTreeMap::new();
    for (position, relative) in files.source.names().iter().enumerate() {
        let stem = OsString::from(relative.with_extension("")).into_encoded_bytes();
        let name = stem.strip_suffix(suffix.as_bytes()).filter(|_| keep(&files.path(position)));
        if let Some(twin) = name.and_then(|name| positions.insert(name.to_vec(), position)) {
            return Err(argument(format!("it differs from {} only in its extension; remove one, or give images and masks a folder each", files.path(twin).display())).with_path(files.path(position)));
        }
    }
    Ok(positions)
}
