use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use burn::data::dataset::{Dataset, DatasetError};

use super::{ImageFiles, ImageFolder};
use crate::dataset::Sample;
use crate::failure::{argument, bad_file};
use crate::target::Mask;
use crate::{ColorMode, DecodeOptions, Error, ErrorKind, Result};

/// A folder of images and a folder of their masks, paired by path: `images/a/1.jpg` goes with
/// `masks/a/1.png`.
///
/// A mask is a grey or palette file whose values are class ids. EXIF orientations are ignored by
/// default, as by the tools that most masks were drawn and checked with.
#[derive(Debug, Clone)]
pub struct SegmentationFolder {
    /// Each image's target is its position in `masks`.
    images: ImageFiles,
    masks: ImageFiles<()>,
    fill: u16,
}

impl SegmentationFolder {
    /// Starts to describe the two folders, which may be one if the masks have a suffix.
    pub fn builder(images: impl AsRef<Path>, masks: impl AsRef<Path>) -> SegmentationFolderBuilder {
        SegmentationFolderBuilder {
            images: images.as_ref().to_owned(),
            masks: masks.as_ref().to_owned(),
            suffixes: Default::default(),
            fill: 0,
            allow_unpaired: false,
        }
    }

    /// How the images are read. The masks follow it in all but their channels.
    #[must_use]
    pub fn decode_options(self, options: DecodeOptions) -> Self {
        Self {
            masks: self.masks.decode_options(options.clone().color(ColorMode::Unchanged)),
            images: self.images.decode_options(options),
            ..self
        }
    }

    /// The files of the image and of the mask at `index`.
    ///
    /// # Panics
    /// If `index` is out of range.
    pub fn paths(&self, index: usize) -> (PathBuf, PathBuf) {
        (self.images.path(index), self.masks.path(self.images.index.entries[index].1))
    }

    fn read(&self, index: usize) -> Result<Sample<Mask>> {
        let Sample { image, target } = self.images.get(index).map_err(Error::other)?;
        let mask = self.masks.get(target).map_err(Error::other)?.image;
        let refuse = |message: String| Err(bad_file(&self.masks.path(target), message));
        if mask.channels() != 1 {
            return refuse(format!(
                "it has {} channels, so it holds colours and not class ids; save it as a grey or palette PNG",
                mask.channels()
            ));
        }
        if mask.size() != image.size() {
            return refuse(format!(
                "it is {}, but its image is {}; make them alike, or set exif_orientation if the image is turned",
                mask.size(),
                image.size()
            ));
        }
        Ok(Sample::new(image, Mask::new(mask)?.fill(self.fill)))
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

/// The settings of a [`SegmentationFolder`].
#[derive(Debug, Clone)]
#[must_use]
pub struct SegmentationFolderBuilder {
    images: PathBuf,
    masks: PathBuf,
    suffixes: [String; 2],
    fill: u16,
    allow_unpaired: bool,
}

impl SegmentationFolderBuilder {
    /// What ends the names of images and of masks before the extension, such as `""` and `"_mask"`.
    /// Files with neither ending are passed over.
    pub fn suffixes(self, images: impl Into<String>, masks: impl Into<String>) -> Self {
        Self { suffixes: [images.into(), masks.into()], ..self }
    }

    /// See [`Mask::fill`].
    pub fn fill(self, fill: u16) -> Self {
        Self { fill, ..self }
    }

    /// Whether to pass over images that have no mask, and masks that have no image. By default
    /// either is an error.
    pub fn allow_unpaired(self, allow_unpaired: bool) -> Self {
        Self { allow_unpaired, ..self }
    }

    /// Pairs the files, without opening them.
    pub fn build(&self) -> Result<SegmentationFolder> {
        let (images, masks) = (
            ImageFolder::builder(&self.images).build_unlabelled()?,
            ImageFolder::builder(&self.masks).build_unlabelled()?,
        );
        let mut masks_by_name = by_name(&masks, &self.suffixes[1], |_| true)?;
        let mask_paths: std::collections::HashSet<_> =
            masks_by_name.values().map(|&mask| masks.path(mask)).collect();
        let unpaired = |path: PathBuf, other: &str, folder: &Path| {
            let message = format!(
                "it has no {other} in {}; add one, set the suffixes, or set allow_unpaired",
                folder.display()
            );
            if self.allow_unpaired {
                Ok(())
            } else {
                Err(Error::new(ErrorKind::NotFound, message).with_path(path))
            }
        };
        let mut pairs = Vec::new();
        for (name, image) in by_name(&images, &self.suffixes[0], |path| !mask_paths.contains(path))?
        {
            match masks_by_name.remove(&name) {
                Some(mask) => pairs.push((images.path(image), mask)),
                None => unpaired(images.path(image), "mask", &self.masks)?,
            }
        }
        masks_by_name
            .into_values()
            .try_for_each(|mask| unpaired(masks.path(mask), "image", &self.images))?;
        if pairs.is_empty() {
            return Err(Error::new(
                ErrorKind::NotFound,
                "none of its images has a mask; check the folders and the suffixes",
            )
            .with_path(&self.images));
        }
        let folder = SegmentationFolder { images: ImageFiles::new(pairs), masks, fill: self.fill };
        Ok(folder.decode_options(DecodeOptions::new().exif_orientation(false)))
    }
}

/// Each file's position, by its relative path without the suffix and the extension.
fn by_name(
    files: &ImageFiles<()>,
    suffix: &str,
    keep: impl Fn(&Path) -> bool,
) -> Result<BTreeMap<Vec<u8>, usize>> {
    let mut positions = BTreeMap::new();
    for (position, (relative, ())) in files.index.entries.iter().enumerate() {
        let stem = OsString::from(relative.with_extension("")).into_encoded_bytes();
        let name = stem.strip_suffix(suffix.as_bytes()).filter(|_| keep(&files.path(position)));
        if let Some(twin) = name.and_then(|name| positions.insert(name.to_vec(), position)) {
            return Err(argument(format!("it differs from {} only in its extension; remove one, or give images and masks a folder each", files.path(twin).display())).with_path(files.path(position)));
        }
    }
    Ok(positions)
}
