//! BMP, GIF and PNM, through the `image` crate.

use std::io::Cursor;

use image::{ImageDecoder, ImageError, ImageFormat, ImageReader, Limits};

use super::orientation::Metadata;
use super::{
    DecodeOptions, MAX_LZW_RATIO, Opened, check_density, damaged, past_limit, unsupported,
};
use crate::image::{Extent, Raster, Scratch};
use crate::kernel::color::swap_red_and_blue;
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
    Ok(Opened::new(read(decoder, bytes, format, options)?, orientation))
}

/// `file` is what `decoder` reads.
pub(super) fn read(
    decoder: impl ImageDecoder,
    file: &[u8],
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
    check_density(
        &name(format),
        [height, width],
        file.len() as u64,
        max_pixels_per_byte(file, format, width),
    )?;
    let extent = Extent { height, width, channels, order: Layout::Hwc };
    if let Some(image) = (format == ImageFormat::Bmp).then(|| plain_bmp(file, extent)).flatten() {
        return Ok(image);
    }
    with_pixel!(depth, P => read_as::<P>(decoder, format, extent))
}

/// The usual kind: 24 bits, no compression, and the lowest row first. The crate takes it a pixel at a time.
fn plain_bmp(file: &[u8], extent: Extent) -> Option<Image> {
    let number = |at: usize| file.get(at..)?.first_chunk().map(|&bytes| i32::from_le_bytes(bytes));
    // These are the header's length, the height, the planes with the bits, and the compression.
    let fields = (number(14)?, number(22)?, number(26)?, number(30)?);
    matches!(fields, (40.., 1.., 0x0018_0001, 0)).then_some(())?;
    let stride = (3 * extent.width).next_multiple_of(4);
    let stored = file.get(usize::try_from(number(10)?).ok()?..)?.get(..stride * extent.height)?;
    let pixels = Raster::build(extent, |output: &mut [u8]| {
        for (row, stored) in
            output.chunks_exact_mut(3 * extent.width).zip(stored.rchunks_exact(stride))
        {
            swap_red_and_blue(stored, row);
        }
    });
    Some(Image::from_raster(pixels))
}

fn max_pixels_per_byte(file: &[u8], format: ImageFormat, width: usize) -> f64 {
    // The header's length is at byte 14. All but the oldest, of 12 bytes, give the compression at 30.
    let has_runs = || file.get(14) != Some(&12) && matches!(file.get(30), Some(1 | 2));
    match format {
        // Two bytes are a run of up to 255 pixels, or leave the rest of a row blank.
        ImageFormat::Bmp if has_runs() => width.max(255) as f64 / 2.0,
        ImageFormat::Gif => MAX_LZW_RATIO,
        _ => 8.0,
    }
}

fn read_as<P: Pixel>(
    decoder: impl ImageDecoder,
    format: ImageFormat,
    extent: Extent,
) -> Result<Image> {
    let mut values = Scratch::<P>::try_new(extent.values())?;
    // A BMP with runs may leave pixels out, and so does a GIF whose indices are past its palette. Those would
    // otherwise show an earlier image.
    if format != ImageFormat::Pnm {
        values.fill(P::zeroed());
    }
    decoder
        .read_image(bytemuck::cast_slice_mut(&mut values))
        .map_err(|error| failed(format, error))?;
    Ok(Image::from_raster(Raster::new(values, extent)))
}

fn name(format: ImageFormat) -> String {
    format!("{format:?}").to_uppercase()
}

pub(super) fn failed(format: ImageFormat, error: ImageError) -> Error {
    let name = name(format);
    match error {
        ImageError::Unsupported(cause) => unsupported(&name, cause, "convert it to TIFF"),
        ImageError::Limits(cause) => {
            past_limit(format!("it is past a limit ({cause})"), Setting::MaxBytes)
        }
        cause => damaged(&name, cause),
    }
}
