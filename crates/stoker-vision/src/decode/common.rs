//! The formats for which the `image` crate's own decoders do all that is needed.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};

use super::{DecodeOptions, damaged, past_limit, unsupported};
use crate::{Depth, Image, IntoImage, Result, Setting};

/// Decodes the first frame or page.
pub(super) fn decode(
    bytes: &[u8],
    format: ImageFormat,
    options: &DecodeOptions,
) -> Result<(Image, Orientation)> {
    let name = format!("{format:?}").to_uppercase();
    let failed = |error| match error {
        ImageError::Unsupported(cause) => unsupported(&name, cause),
        ImageError::Limits(cause) => {
            past_limit(format!("it is past a limit ({cause})"), Setting::MaxBytes)
        }
        cause => damaged(&name, cause),
    };
    let mut limits = Limits::no_limits();
    limits.max_alloc = Some(options.max_bytes);
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(failed)?;

    let ((width, height), color) = (decoder.dimensions(), decoder.color_type());
    let depth = match color.bytes_per_pixel() / color.channel_count() {
        1 => Depth::U8,
        2 => Depth::U16,
        _ => Depth::F32,
    };
    options.check_claim([height as usize, width as usize, color.channel_count().into()], depth)?;
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    Ok((DynamicImage::from_decoder(decoder).map_err(failed)?.into_image()?, orientation))
}
