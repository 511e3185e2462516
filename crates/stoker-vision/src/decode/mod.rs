//! Decoding the bytes of image files, whose format is told by their content.

mod class_ids;
#[cfg(feature = "formats")]
mod common;
mod format;
#[cfg(feature = "fs")]
mod header;
#[cfg(feature = "c-decoders")]
mod inflate;
mod jpeg;
mod jpeg_index;
#[cfg(feature = "c-decoders")]
mod libwebp;
mod options;
mod orientation;
#[cfg(feature = "fs")]
mod path;
mod png;
#[cfg(feature = "formats")]
mod stored_ids;
#[cfg(feature = "formats")]
mod tiff;
mod webp;
#[cfg(feature = "fs")]
mod windows;
#[cfg(feature = "formats")]
mod zune;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

pub use class_ids::narrowed as class_ids;
#[cfg(feature = "fs")]
pub use header::size_in_header;
pub use jpeg_index::JpegIndexes;
pub use options::{ColorMode, DecodeOptions};
use stoker_core::stopwatch::{Stage, in_stage};
#[cfg(feature = "fs")]
pub use windows::{
    WindowCache, WindowCost, by_windows, is_windowed, open_windows, opens_by_windows, window_cache,
    window_cost,
};

pub use self::format::Format;
use crate::failure::incompatible;
use crate::image::{Buffer, FileNotes, Inverse, Scratch};
use crate::{Error, ErrorKind, Image, Result, Setting};

/// Deflate cannot shrink anything by more than this factor.
const MAX_DEFLATE_RATIO: f64 = 1032.0;
/// Nor can LZW, whose codes of 12 bits stand for up to 4,096 values.
#[cfg(feature = "formats")]
const MAX_LZW_RATIO: f64 = 2731.0;

/// Each kind of file, and what decodes it in this build.
#[cfg(feature = "formats")]
pub const DECODERS: [(&str, &str); 7] = [
    ("JPEG", "stoker-jpeg"),
    ("lossless JPEG", "zune-jpeg"),
    ("PNG", if cfg!(feature = "c-decoders") { "png, libdeflate" } else { "png" }),
    (
        "TIFF",
        if cfg!(feature = "c-decoders") { "oxiarc-tiff, libdeflate, zstd" } else { "oxiarc-tiff" },
    ),
    ("lossy WebP", if cfg!(feature = "c-decoders") { "libwebp" } else { "image-webp" }),
    ("other WebP", "image-webp"),
    ("BMP, GIF, PNM", "image"),
];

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
    /// Like [`open`](Self::open), from a file's bytes.
    pub fn decode(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self> {
        DecodeOptions::new().decode(bytes)
    }
}

impl DecodeOptions {
    /// [`Image::decode`] with these options.
    pub fn decode(&self, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Image> {
        in_stage(Stage::Decode, || self.decode_upright(Buffer::new(bytes), None))
    }

    fn decode_upright(&self, file: Buffer, sample: Option<(&JpegIndexes, usize)>) -> Result<Image> {
        self.check_file_size(file.bytes().len() as u64)?;
        let Opened { image, orientation, notes } = guard(|| self.decode_as_stored(file, sample))?;
        let mut image = self.in_color_mode(self.upright(image, orientation)?)?;
        image.state.metadata.notes = self.takes_notes.then(|| Arc::new(notes));
        Ok(image)
    }

    fn upright(&self, mut image: Image, orientation: Option<u32>) -> Result<Image> {
        let Some(orientation @ 2..=8) = orientation else { return Ok(image) };
        if !self.exif_orientation {
            if !self.states_orientation() {
                image.state.metadata.unheeded_orientation = orientation as u8;
            }
            return Ok(image);
        }
        let mut image = orientation::turn_upright(image, orientation)?;
        // The upright image is the original.
        image.state.metadata.inverse = Inverse::new();
        Ok(image)
    }

    fn in_color_mode(&self, image: Image) -> Result<Image> {
        Ok(match self.color {
            ColorMode::Unchanged => image,
            ColorMode::ClassIds => class_ids::narrowed(image)?,
            _ if image.channels() > 4 => {
                let cause =
                    format!("it has {} channels, so it is neither grey nor RGB", image.channels());
                return Err(
                    incompatible(cause).with_fix("open it with {}", [Setting::ColorUnchanged])
                );
            }
            ColorMode::Rgb => image.into_rgb()?,
            ColorMode::Gray => image.into_gray()?,
        })
    }

    fn decode_as_stored(
        &self,
        file: Buffer,
        sample: Option<(&JpegIndexes, usize)>,
    ) -> Result<Opened> {
        let (bytes, slot) =
            (file.bytes(), || sample.map(|(indexes, sample)| indexes.slot(sample, self)));
        match Format::of(bytes).ok_or_else(|| unknown_format(bytes))? {
            Format::Jpeg => jpeg::open(file, self, slot()),
            Format::Png => png::decode(bytes, self),
            Format::WebP => webp::open(&file, self, slot),
            #[cfg(feature = "formats")]
            format => self.decode_rarer(&file, format),
            #[cfg(not(feature = "formats"))]
            format => Err(left_out(&format!("{format:?}").to_uppercase())),
        }
    }

    #[cfg(feature = "formats")]
    fn decode_rarer(&self, file: &Buffer, format: Format) -> Result<Opened> {
        use image::ImageFormat::{Bmp, Gif, Pnm};
        let (bytes, upright) = (file.bytes(), |image| Opened::new(image, None));
        match (format, self.color == ColorMode::ClassIds) {
            (Format::Bmp, true) => stored_ids::of_bmp(bytes, self).map(upright),
            (Format::Gif, true) => stored_ids::of_gif(bytes, self).map(upright),
            (Format::Pnm, true) => stored_ids::of_pnm(bytes, self).map(upright),
            (Format::Bmp, false) => common::decode(bytes, Bmp, self),
            (Format::Gif, false) => common::decode(bytes, Gif, self),
            (Format::Pnm, false) => common::decode(bytes, Pnm, self),
            _ => tiff::decode(file, self),
        }
    }
}

/// Memory to read a file of `size` bytes into, if `options` allow so large a file.
pub fn room_for_file(options: &DecodeOptions, size: u64) -> Result<Scratch<u8>> {
    options.check_file_size(size)?;
    Scratch::try_new(size as usize)
}

/// Decodes the file of one of a dataset's samples.
pub fn decode_sample(
    options: &DecodeOptions,
    file: Scratch<u8>,
    indexes: &JpegIndexes,
    sample: usize,
) -> Result<Image> {
    in_stage(Stage::Decode, || options.decode_upright(Buffer::new(file), Some((indexes, sample))))
}

/// Whether decoding `file` with `options` reads no more than its header for now.
pub fn decodes_lazily(options: &DecodeOptions, file: &[u8]) -> bool {
    Format::of(file) == Some(Format::Jpeg)
        && !options.takes_notes
        && options.color != ColorMode::Gray
}

/// Frees the memory that is kept from one sample for the next.
pub fn release_memory() {
    jpeg::release_decoders();
    crate::image::release_scratch();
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

/// Refuses a file of `bytes` that cannot hold the pixels that it claims, before memory is spent on them.
fn check_density(
    format: &str,
    [height, width]: [usize; 2],
    bytes: u64,
    max_pixels_per_byte: f64,
) -> Result<()> {
    // A small claim costs little to try, and a small frame may have a larger canvas.
    const ALWAYS_TRIED: f64 = (1 << 20) as f64;
    if height as f64 * width as f64 > ALWAYS_TRIED.max(bytes as f64 * max_pixels_per_byte) {
        return Err(damaged(format, format!("{bytes} bytes cannot hold {height}x{width} pixels")));
    }
    Ok(())
}

fn unsupported(format: &str, cause: impl ToString, fix: &str) -> Error {
    let cause = cause.to_string();
    bad_file(format!("this kind of {format} file is not supported ({}); {fix}", cause.trim()))
}

#[cfg(not(feature = "formats"))]
fn left_out(format: &str) -> Error {
    bad_file(format!(
        "this build does not read {format} files; convert it to PNG, or build with the feature `formats`"
    ))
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
        _ if cfg!(not(feature = "formats")) => "it is not a JPEG, PNG or WebP image; convert it",
        _ => "it is not a JPEG, PNG, WebP, TIFF, BMP, GIF or PNM image; convert or remove it",
    })
}
