//! BMP, GIF, PNM and some WebP, through the `image` crate.

use std::io::Cursor;

use image::{ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};

use super::orientation::Metadata;
use super::{DecodeOptions, Opened, damaged, past_limit, unsupported};
use crate::image::{Extent, Raster, Scratch};
use crate::{Depth, Error, Image, Layout, Pixel, Result, Setting};

/// Decodes the first frame.
pub(super) fn decode(bytes: &[u8], format: ImageFormat, options: &DecodeOptions) -> Result<Opened> {
    let mut limits = Limits::no_limits();
    limits.max_alloc = Some(options.max_bytes);
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(|error| failed(format, error))?;

    let [exif, xmp] = [decoder.exif_metadata(), decoder.xmp_metadata()].map(|block| block.ok()?);
    let orientation = Metadata { exif: exif.as_deref(), xmp: xmp.as_deref() }.orientation();
    Ok(Opened::new(read(decoder, format, options)?, orientation))
}

pub(super) fn read(
    decoder: impl ImageDecoder,
    format: ImageFormat,
    options: &DecodeOptions,
) -> Result<Image> {
    let ((width, height), color) = (decoder.dimensions(), decoder.color_type());
    let depth = match color.bytes_per_pixel() / color.channel_count() {
        1 => Depth::U8,
        2 => Depth::U16,
        _ => Depth::F32,
    };
    let shape @ [height, width, channels] =
        [height as usize, width as usize, color.channel_count().into()];
    options.check_claim(shape, depth)?;
    let extent = Extent { height, width, channels, order: Layout::Hwc };
    with_pixel!(depth, P => read_as::<P>(decoder, format, extent))
}

fn read_as<P: Pixel>(
    decoder: impl ImageDecoder,
    format: ImageFormat,
    extent: Extent,
) -> Result<Image> {
    let mut values = Scratch::<P>::try_new(extent.values())?;
    // A BMP with runs may leave pixels out.
    values.fill(P::zeroed());
    decoder
        .read_image(bytemuck::cast_slice_mut(&mut values))
        .map_err(|error| failed(format, error))?;
    Ok(Image::from_raster(Raster::new(values, extent)))
}

pub(super) fn failed(format: ImageFormat, error: ImageError) -> Error {
    let name = format!("{format:?}").to_uppercase();
    match error {
        ImageError::Unsupported(cause) => unsupported(&name, cause, "convert it to TIFF"),
        ImageError::Limits(cause) => {
            past_limit(format!("it is past a limit ({cause})"), Setting::MaxBytes)
        }
        cause => damaged(&name, cause),
    }
}
