//! Reading image files, whose format is told by their content.

mod baseline;
mod common;
mod jpeg;
mod options;
mod png;
mod tiff;
#[cfg(feature = "turbojpeg")]
mod turbojpeg;

use std::fs::File;
use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use image::ImageFormat;
use image::metadata::Orientation;

pub(crate) use jpeg::{Jpeg, Region};
pub use options::{ColorMode, DecodeOptions};

use crate::image::{Buffer, Scratch};
use crate::transform::{Grayscale, Rgb, Transform};
use crate::{Error, ErrorKind, Image, Result, Setting};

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
        let (image, orientation) = guard(|| match image::guess_format(file.bytes()) {
            Ok(ImageFormat::Jpeg) => jpeg::open(file, self),
            Ok(ImageFormat::Png) => png::decode(file.bytes(), self),
            Ok(ImageFormat::Tiff) => tiff::decode(file.bytes(), self),
            _ if tiff::is_big_tiff(file.bytes()) => tiff::decode(file.bytes(), self),
            Ok(
                format @ (ImageFormat::WebP
                | ImageFormat::Bmp
                | ImageFormat::Gif
                | ImageFormat::Pnm),
            ) => common::decode(file.bytes(), format, self),
            _ => Err(unknown_format(file.bytes())),
        })?;
        let image = if self.exif_orientation { turn_upright(image, orientation)? } else { image };
        match self.color {
            ColorMode::Unchanged => Ok(image),
            _ if image.channels() > 4 => Err(Error::incompatible(format!(
                "it has {} channels, so it is neither grey nor RGB",
                image.channels()
            ))
            .with_fix("open it with {}", [Setting::ColorUnchanged])),
            ColorMode::Rgb => Rgb::new().transform(image),
            ColorMode::Gray => Grayscale::new().transform(image),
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
        let mut bytes = Scratch::new(metadata.len() as usize);
        File::open(path).and_then(|mut file| file.read_exact(&mut bytes)).map_err(failed)?;
        Ok(bytes)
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

fn turn_upright(mut image: Image, orientation: Orientation) -> Result<Image> {
    use Orientation::*;
    if matches!(orientation, Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH) {
        image.transpose_whole()?;
    }
    Ok(match orientation {
        NoTransforms | Rotate90FlipH => image,
        FlipHorizontal | Rotate90 => image.flip_horizontal(),
        FlipVertical | Rotate270 => image.flip_vertical(),
        Rotate180 | Rotate270FlipH => image.flip_horizontal().flip_vertical(),
    })
}

fn exif_orientation(exif: Option<&[u8]>) -> Orientation {
    let chunk = exif.map(|exif| exif.strip_prefix(b"Exif\0\0").unwrap_or(exif));
    chunk.and_then(Orientation::from_exif_chunk).unwrap_or(Orientation::NoTransforms)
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

fn unsupported(format: &str, cause: impl ToString) -> Error {
    bad_file(format!(
        "this kind of {format} file is not supported ({}); convert it to PNG",
        cause.to_string()
    ))
}

fn unknown_format(bytes: &[u8]) -> Error {
    bad_file(match bytes.trim_ascii_start() {
        [] => "it is empty; replace or remove it",
        [b'<', ..] => "it holds HTML or XML, not an image; download it again, or remove it",
        text if text.starts_with(b"version https://git-lfs") => {
            "it is a Git LFS pointer, not an image; run `git lfs pull`"
        }
        _ => "it is not a JPEG, PNG, WebP, TIFF, BMP, GIF or PNM image; convert or remove it",
    })
}
