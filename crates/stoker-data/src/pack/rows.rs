//! From a split's samples to the rows of its shards.

use burn_dataset::Dataset;
use stoker_core::random::Generator;
use stoker_core::random::scope::Key;
use stoker_store::Object;
use stoker_store::shards::write::{IMAGE, Row, RowFile, Rows, stamp_of};
use stoker_vision::internal::{is_in_windows, little_endian_bytes, unheeded_orientation};

use super::image_file::{extension_of, is_lossy, is_told_by_start, without_orientation};
use super::source::Source;
use super::targets;
use crate::dataset::Sample;
use crate::dataset::options::Options;
use crate::dataset::table::packed::{KEY, PackedTarget};
use crate::transform::{Resize, Transform};
use crate::{Error, ErrorKind, FileFormat, Image, Layout, Result, Setting, Size, random};

/// What decides the rows, beside the data.
#[derive(Debug, Clone, Copy)]
pub(super) struct Settings {
    pub max_side: Option<usize>,
    pub quality: Option<u8>,
    pub seed: u64,
    pub shuffle: bool,
    pub skip_bad_files: bool,
}

pub(super) struct SplitRows<'a> {
    source: &'a Source,
    settings: Settings,
    /// The index of the sample at each position.
    order: Vec<usize>,
    warn: fn(&Error),
}

/// `None` if `size` is within `max_side` already.
fn shrunk(Size { height, width, .. }: Size, max_side: usize) -> Option<Size> {
    let longer = height.max(width);
    let scaled =
        |side: usize| ((side as f64 * max_side as f64 / longer as f64).round() as usize).max(1);
    (longer > max_side).then(|| Size::new(scaled(height), scaled(width)))
}

fn whole(file: &dyn Object) -> Result<Vec<u8>> {
    file.read(0..file.size())
}

impl<'a> SplitRows<'a> {
    pub fn new(source: &'a Source, settings: Settings, warn: fn(&Error)) -> Self {
        let mut order = Vec::from_iter(0..source.dataset.len());
        if settings.shuffle {
            Generator::new(settings.seed).shuffle(&mut order);
        }
        Self { source, settings, order, warn }
    }

    fn read(&self, index: usize) -> Result<Row> {
        let seed = Key::new(self.settings.seed).with(index as u64).value();
        let Sample { mut image, mut target } =
            random::with_seed(seed, || self.source.dataset.get(index))?;
        let file = self.source.files.as_ref().map(|files| files.stored.image(index)).transpose()?;
        let copy = match (self.settings.max_side.and_then(|side| shrunk(image.size(), side)), &file)
        {
            (Some(size), _) => {
                (image, target) = Resize::new(size).apply_with(image, target)?;
                None
            }
            (None, Some(file)) => self.copy(&mut image, whole(&**file)?)?,
            (None, None) => None,
        };
        let image = copy.map_or_else(|| self.encode(image, file.as_deref()), Ok)?;
        let values = [(KEY.into(), self.source.key(index).into())].into_iter().collect();
        let mut row = Row { number: index, files: vec![image], values };
        targets::put(target, &self.source.declaration, &mut row)?;
        Ok(row)
    }

    /// The `file` of `image`, unless no reader would get the same pixels from it.
    fn copy(&self, image: &mut Image, file: Vec<u8>) -> Result<Option<RowFile>> {
        // A damaged file is easily replaced now, and hardly once it is in a shard.
        if self.source.options.verify != Some(false) && !is_in_windows(image) {
            image.load()?;
        }
        let Some(extension) = extension_of(&file) else { return Ok(None) };
        let bytes = match extension != "npy" && self.ignores_orientation(image, &file)? {
            true => without_orientation(&file),
            false => Some(file),
        };
        Ok(bytes.map(|bytes| RowFile { column: IMAGE, extension, bytes }))
    }

    /// Whether `file` says that it is to be turned, and `image` is as it is stored. Readers differ in whether they turn
    /// such a photo, which would part it from its mask or its boxes.
    fn ignores_orientation(&self, image: &Image, file: &[u8]) -> Result<bool> {
        let Source { options, declaration, .. } = self.source;
        let has_places = matches!(declaration.target, PackedTarget::Mask | PackedTarget::Objects);
        if options.exif_orientation.unwrap_or(!has_places) || is_in_windows(image) {
            return Ok(false);
        }
        let unstated = Options { exif_orientation: None, ..Options::clone(options) }.decoding();
        let stored = unstated.upright_by_default(false).decode(file.to_vec())?;
        Ok(unheeded_orientation(&stored).is_some()
            && stored.shape() == image.shape()
            && little_endian_bytes(&stored)? == little_endian_bytes(image)?)
    }

    /// As JPEG only if a quality was given, or its own `file` was lossy.
    fn encode(&self, image: Image, file: Option<&dyn Object>) -> Result<RowFile> {
        const START: u64 = 16;
        let was_lossy = |file: &dyn Object| match file.read(0..file.size().min(START))? {
            start if is_told_by_start(&start) => Ok(is_lossy(&start)),
            _ => whole(file).map(|bytes| is_lossy(&bytes)),
        };
        let jpeg = match self.settings.quality {
            Some(quality) => Some(FileFormat::Jpeg(quality)),
            None => file.map_or(Ok(false), was_lossy)?.then_some(FileFormat::JPEG),
        };
        let format = jpeg.into_iter().chain([FileFormat::Png]).find(|format| format.holds(&image));
        let format = format.unwrap_or(FileFormat::Npy);
        let bytes =
            image.with_layout(self.source.options.layout.unwrap_or(Layout::Hwc)).encode(format)?;
        Ok(RowFile { column: IMAGE, extension: format.extension(), bytes })
    }

    fn stamp_of_file(&self, index: usize) -> Option<u64> {
        let version = self.source.files.as_ref()?.stored.version(index);
        Some(stamp_of(&[self.source.key(index).as_bytes(), version.as_bytes()]))
    }
}

/// Where there is no file, only the row itself tells whether it has changed.
fn stamp_of_row(row: &Result<Row>) -> u64 {
    let Ok(Row { files, values, .. }) = row else { return 0 };
    let values = serde_json::to_vec(values).expect("its keys are text");
    stamp_of(&Vec::from_iter(files.iter().map(|file| &file.bytes[..]).chain([&values[..]])))
}

impl Rows for SplitRows<'_> {
    fn count(&self) -> usize {
        self.order.len()
    }

    fn stamp(&self, position: usize) -> u64 {
        let index = self.order[position];
        self.stamp_of_file(index).unwrap_or_else(|| stamp_of_row(&self.read(index)))
    }

    fn row(&self, position: usize) -> Result<(u64, Option<Row>)> {
        let index = self.order[position];
        // The stamp comes first, so that a file which changes in between is not taken for the one that was read.
        let (stamp, row) = (self.stamp_of_file(index), self.read(index));
        let stamp = stamp.unwrap_or_else(|| stamp_of_row(&row));
        let error = match row {
            Ok(row) => return Ok((stamp, Some(row))),
            Err(error) => error.with_samples([index]),
        };
        let path = self.source.files.as_ref().map(|files| files.stored.path(index));
        match path.into_iter().fold(error, Error::with_path) {
            error if !matches!(error.kind(), ErrorKind::BadFile | ErrorKind::NotFound) => {
                Err(error)
            }
            error if self.settings.skip_bad_files => {
                (self.warn)(&error.with_context("it is left out"));
                Ok((stamp, None))
            }
            error if error.settings().is_empty() => {
                Err(error.with_fix("or leave it out with {}", [Setting::SkipBadFiles]))
            }
            error => Err(error),
        }
    }
}
