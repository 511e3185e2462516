//! zune-jpeg, for what `stoker-jpeg` leaves: reduced scales, and colours other than grey and YCbCr.

use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, JpegScale, ScanlineReadStatus};

use super::jpeg::Jpeg;
use super::unsupported;
use crate::image::{Covering, Extent, Raster, Region, Scratch};
use crate::{Error, ErrorKind, Layout, Result};

/// The file has been verified, so a refusal is no sign of damage.
fn failed(cause: DecodeErrors) -> Error {
    match cause.to_string() {
        // The crate has no error of its own for this.
        cause if cause.contains("allocate") => Error::new(ErrorKind::Io, cause.trim()),
        cause => unsupported("JPEG", cause, "convert it to PNG"),
    }
}

pub(super) fn decode(jpeg: &Jpeg, region: &Region) -> Result<Covering> {
    let options = DecoderOptions::default()
        .set_strict_mode(false)
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX);
    let color = if jpeg.is_gray { ColorSpace::Luma } else { ColorSpace::RGBA };
    let file = ZCursor::new(jpeg.file.bytes());
    let mut decoder = JpegDecoder::new_with_options(file, options.jpeg_set_out_colorspace(color));
    decoder.decode_headers().map_err(failed)?;
    // Files that store RGB itself cannot be padded to four bytes.
    let color = decoder.input_colorspace().filter(|&own| own == ColorSpace::RGB).unwrap_or(color);
    let scale = [(2, JpegScale::Half), (4, JpegScale::Quarter), (8, JpegScale::Eighth)]
        .into_iter()
        .find_map(|(shrink, scale)| (shrink == region.shrink).then_some(scale));
    decoder.set_options(options.jpeg_set_out_colorspace(color).jpeg_set_scale(scale));

    let (height, width) = (jpeg.height.div_ceil(region.shrink), jpeg.width.div_ceil(region.shrink));
    let by_rows = jpeg.has_one_scan && scale.is_none() && region.rows.len() < height;
    let rows = if by_rows { region.rows.clone() } else { 0..height };
    let extent =
        Extent { height: rows.len(), width, channels: color.num_components(), order: Layout::Hwc };
    let mut pixels = Scratch::<u8>::try_new(extent.values())?;
    if !by_rows {
        decoder.decode_into(&mut pixels).map_err(failed)?;
        return Ok((Raster::new(pixels, extent), [0, 0]));
    }

    let (mut session, stride) = (decoder.scanline_output(), width * extent.channels);
    session.start().map_err(failed)?;
    while session.output_scanline() < rows.end {
        let status = match session.output_scanline().checked_sub(rows.start) {
            Some(done) => session.read_scanlines(&mut pixels[done * stride..], stride),
            None => session.skip_scanlines(rows.start - session.output_scanline()),
        };
        if !matches!(status.map_err(failed)?, ScanlineReadStatus::RowsProcessed { rows: 1.. }) {
            return Err(failed(DecodeErrors::ExhaustedData));
        }
    }
    Ok((Raster::new(pixels, extent), [rows.start, 0]))
}
