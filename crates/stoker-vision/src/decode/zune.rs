//! zune-jpeg, for what `stoker-jpeg` leaves: lossless files, and sampling that libjpeg refuses.

use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::unsupported;
use crate::image::{Extent, Raster, Scratch};
use crate::{Error, ErrorKind, Result};

/// The file has been verified, so a refusal is no sign of damage.
fn failed(cause: DecodeErrors) -> Error {
    match cause.to_string() {
        // The crate has no error of its own for this.
        cause if cause.contains("allocate") => Error::new(ErrorKind::Io, cause.trim()),
        cause => unsupported("JPEG", cause, "convert it to PNG"),
    }
}

pub(super) fn decode(file: &[u8], extent: Extent) -> Result<Raster> {
    let options = DecoderOptions::default()
        .set_strict_mode(false)
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX);
    let color = if extent.channels == 1 { ColorSpace::Luma } else { ColorSpace::RGBA };
    let file = ZCursor::new(file);
    let mut decoder = JpegDecoder::new_with_options(file, options.jpeg_set_out_colorspace(color));
    decoder.decode_headers().map_err(failed)?;
    // Files that store RGB itself cannot be padded to four bytes.
    let color = decoder.input_colorspace().filter(|&own| own == ColorSpace::RGB).unwrap_or(color);
    decoder.set_options(options.jpeg_set_out_colorspace(color));
    let extent = Extent { channels: color.num_components(), ..extent };
    let mut pixels = Scratch::<u8>::try_new(extent.values())?;
    decoder.decode_into(&mut pixels).map_err(failed)?;
    Ok(Raster::new(pixels, extent))
}
