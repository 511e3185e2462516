//! Reading image files, whose format is told by their content.

mod class_ids;
mod common;
mod jpeg;
mod options;
mod orientation;
mod png;
mod tiff;
#[cfg(feature = "turbojpeg")]
mod turbojpeg;
mod zune;

use std::fs::File;
use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use image::ImageFormat;

pub(crate) use jpeg::{Jpeg, Region};
pub use options::{ColorMode, DecodeOptions};

use crate::image::{Buffer, FileNotes, Scratch};
use crate::transform::{Grayscale, Rgb, Transform};
use crate::{Error, ErrorKind, Image, Result, Setting};

/// What a format's decoder gives: the file's own channels, the way up that they are stored.
struct Opened {
    image: Image,
    /// As EXIF numbers it.
    orientation: Option<u32>,
    notes: FileNotes,
}

impl Opened {
    fn new(image: Image, orientation: Option<u32>) -> Self {
        Self { image, orientation, notes: FileNotes::default() }
    }
}

impl Image {
    /// Opens a JPEG, PNG, WebP, TIFF, BMP, GIF or PNM file as upright RGB. [`DecodeOptions`] has
    /// other choices.
    ///
    /// A JPEG's pixels are decoded when they are first needed, and then only those that a pending
    /// crop leaves. [`load`](Self::load) decodes them at once.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        DecodeOptions::new().open(path)
    }

    /// Like [`open`](Self::open), from a file's bytes.
    pub fn decode(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self> {
        DecodeOptions::new().decode(bytes)
    }
}

impl DecodeOptions {
    /// [`Image::open`] with these options.
    ///
    /// # Errors
    /// If the file is unreadable, of another format, damaged, cut short or past a limit.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Image> {
        open_with_checksum(self, path.as_ref()).map(|(image, _)| image)
    }

    /// [`Image::decode`] with these options.
    pub fn decode(&self, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Image> {
        let file = Buffer::new(bytes);
        self.check_file_size(file.bytes().len() as u64)?;
        let Opened { image, orientation, notes } = guard(|| self.decode_as_stored(file))?;
        let image = match orientation {
            Some(orientation) if self.exif_orientation => {
                orientation::turn_upright(image, orientation)?
            }
            _ => image,
        };
        let mut image = match self.color {
            ColorMode::Unchanged => image,
            ColorMode::ClassIds => class_ids::narrowed(image)?,
            _ if image.channels() > 4 => {
                let cause =
                    format!("it has {} channels, so it is neither grey nor RGB", image.channels());
                return Err(Error::incompatible(cause)
                    .with_fix("open it with {}", [Setting::ColorUnchanged]));
            }
            ColorMode::Rgb => Rgb::new().transform(image)?,
            ColorMode::Gray => Grayscale::new().transform(image)?,
        };
        // The upright image is the original.
        image.state.trail = crate::target::trail::Trail::new();
        image.state.notes = self.verify.then(|| Arc::new(notes));
        Ok(image)
    }

    fn decode_as_stored(&self, file: Buffer) -> Result<Opened> {
        use ImageFormat::*;
        let (bytes, wants_ids) = (file.bytes(), self.color == ColorMode::ClassIds);
        let upright = |image| Opened::new(image, None);
        match image::guess_format(bytes) {
            Ok(Jpeg) => jpeg::open(file, self),
            Ok(Png) => png::decode(bytes, self),
            Ok(Tiff) => tiff::decode(bytes, self),
            _ if tiff::is_big_tiff(bytes) => tiff::decode(bytes, self),
            Ok(Gif) if wants_ids => class_ids::of_gif(bytes, self).map(upright),
            Ok(Bmp) if wants_ids => class_ids::of_bmp(bytes, self).map(upright),
            Ok(Pnm) if wants_ids => class_ids::of_pnm(bytes, self).map(upright),
            Ok(format @ (WebP | Bmp | Gif | Pnm)) => common::decode(bytes, format, self),
            _ => Err(unknown_format(bytes)),
        }
    }

    fn read(&self, path: &Path) -> Result<Scratch<u8>> {
        let failed = |error| Error::io(path, error);
        // Opening a named pipe would wait for ever, so look first.
        let metadata = path.metadata().map_err(failed)?;
        if !metadata.is_file() {
            return Err(bad_file("it is not a regular file; give the path of an image file"));
        }
        self.check_file_size(metadata.len())?;
        let mut bytes = Scratch::try_new(metadata.len() as usize)?;
        match File::open(path).and_then(|mut file| file.read_exact(&mut bytes)) {
            Err(error) if error.kind() == std::io::ErrorKind::UnexpectedEof => {
                Err(bad_file("it shrank while it was read; leave it alone until training ends"))
            }
            outcome => outcome.map(|()| bytes).map_err(failed),
        }
    }
}

/// [`DecodeOptions::open`], and the CRC-32 of the file.
pub fn open_with_checksum(options: &DecodeOptions, path: &Path) -> Result<(Image, u32)> {
    let open = |bytes: Scratch<u8>| {
        let checksum = crc32fast::hash(&bytes);
        Ok((options.decode(bytes)?.with_path(path), checksum))
    };
    options.read(path).and_then(open).map_err(|error| error.with_path(path))
}

/// A decoder that panics has met a file that its authors did not foresee.
fn guard<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(decode))
        .unwrap_or_else(|_| Err(damaged("image", "the decoder gave up")))
}

fn bad_file(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::BadFile, message)
}

fn past_limit(cause: String, limit: Setting) -> Error {
    bad_file(cause).with_fix("raise {} if that is right", [limit])
}

fn damaged(format: &str, cause: impl ToString) -> Error {
    let cause = cause.to_string();
    bad_file(format!(
        "this {format} file is damaged or cut short ({}); replace or remove it",
        cause.trim()
    ))
}

fn unsupported(format: &str, cause: impl ToString, fix: &str) -> Error {
    let cause = cause.to_string();
    bad_file(format!("this kind of {format} file is not supported ({}); {fix}", cause.trim()))
}

fn unknown_format(bytes: &[u8]) -> Error {
    bad_file(match bytes.trim_ascii_start() {
        [] => "it is empty; replace or remove it",
        [b'<', ..] => "it holds HTML or XML, not an image; download it again, or remove it",
        text if text.starts_with(b"version https://git-lfs") => {
            "it is a Git LFS pointer, not an image; run `git lfs pull`"
        }
        [_, _, _, _, b'f', b't', b'y', b'p', ..] => {
            "HEIC, AVIF and video files are not supported; convert it to JPEG or PNG"
        }
        _ => "it is not a JPEG, PNG, WebP, TIFF, BMP, GIF or PNM image; convert or remove it",
    })
}
