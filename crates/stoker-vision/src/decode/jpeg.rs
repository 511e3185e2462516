//! JPEG: the header now, and the needed pixels later.

use std::ops::Range;

use image::metadata::Orientation;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;
use zune_jpeg::{JpegDecoder, JpegScale, ScanlineReadStatus};

use super::{DecodeOptions, damaged, exif_orientation, guard, unsupported};
use crate::image::{Buffer, Extent, Raster, Scratch};
use crate::{Depth, Image, Layout, Result};

const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];
/// Every block of 8x8 takes at least one bit.
const MAX_PIXELS_PER_BYTE: usize = 8 * 8 * 8;

/// A file whose header has been read.
#[derive(Clone)]
pub(crate) struct Jpeg {
    pub file: Buffer,
    pub height: usize,
    pub width: usize,
    pub is_gray: bool,
    /// Whether rows can be had without decoding the whole file first.
    streams: bool,
    pub may_reduce: bool,
}

/// A rectangle of the image as it is when shrunk by `shrink`, which is 1, 2, 4 or 8.
pub(crate) struct Region {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    pub shrink: usize,
}

/// Pixels that cover a region, and the row and column at which they start.
pub(crate) type Decoded = (Raster, [usize; 2]);

pub(super) fn open(file: Buffer, options: &DecodeOptions) -> Result<(Image, Orientation)> {
    let bytes = file.bytes();
    let mut decoder = read_header(bytes, lenient())?;
    let header = decoder.info().ok_or_else(|| damaged("JPEG", "it has no frame"))?;
    let (height, width) = (usize::from(header.height), usize::from(header.width));
    let is_gray = match header.components {
        1 => true,
        3 | 4 => false,
        other => return Err(unsupported("JPEG", format!("{other} components"))),
    };
    options.check_claim([height, width, if is_gray { 1 } else { 4 }], Depth::U8)?;
    if height * width / MAX_PIXELS_PER_BYTE > bytes.len() {
        return Err(damaged(
            "JPEG",
            format!("{} bytes cannot hold {height}x{width} pixels", bytes.len()),
        ));
    }
    let orientation = exif_orientation(header.exif_data.as_deref());
    let streams = decoder.buffers_all_coefficients() == Some(false);
    // A thumbnail in the header has an end marker of its own.
    let scans = decoder
        .inner_reader()
        .position()
        .ok()
        .and_then(|start| bytes.get(start as usize..))
        .unwrap_or_default();
    let has_end = scans.windows(2).rev().any(|marker| marker == END_OF_IMAGE);
    if !has_end && !streams {
        return Err(damaged("JPEG", "it has no end marker"));
    }

    let may_reduce = options.reduced_scale && !header.sof.is_lossless();
    let file = if has_end { file.clone() } else { with_end_marker(bytes) };
    let jpeg = Jpeg { file, height, width, is_gray, streams, may_reduce };
    if !has_end {
        // Some cameras leave the marker out. Only decoding every row tells that from a file cut short.
        jpeg.decode_in_rust(&Region { rows: 0..height, columns: 0..width, shrink: 1 })?;
    }
    Ok((Image::from_jpeg(jpeg), orientation))
}

/// A download that stopped early can end in zeros, which would decode as pixels.
fn with_end_marker(bytes: &[u8]) -> Buffer {
    let last = bytes.iter().rposition(|&byte| byte != 0).unwrap_or(0);
    // In a scan, a zero follows each 0xff that is data.
    let kept = &bytes[..bytes.len().min(last + 1 + usize::from(bytes[last] == 0xff))];
    Buffer::new([kept, &END_OF_IMAGE].concat())
}

fn lenient() -> DecoderOptions {
    DecoderOptions::default()
        .set_strict_mode(false)
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX)
}

fn read_header(bytes: &[u8], options: DecoderOptions) -> Result<JpegDecoder<ZCursor<&[u8]>>> {
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(|cause| damaged("JPEG", cause))?;
    Ok(decoder)
}

impl Jpeg {
    /// Grey takes one byte a pixel. Colour takes four, of which the last is padding, since those
    /// resize faster than three.
    pub fn decode(&self, region: &Region) -> Result<Decoded> {
        // Whatever one decoder balks at gets a second opinion, so that every build takes the same files.
        if let Some(decoded) = super::baseline::decode(self, region) {
            return Ok(decoded);
        }
        #[cfg(feature = "turbojpeg")]
        if let Some(decoded) = super::turbojpeg::decode(self, region) {
            return Ok(decoded);
        }
        guard(|| self.decode_in_rust(region))
    }

    fn decode_in_rust(&self, region: &Region) -> Result<Decoded> {
        let failed = |cause| damaged("JPEG", cause);
        let color = if self.is_gray { ColorSpace::Luma } else { ColorSpace::RGBA };
        let mut decoder = read_header(self.file.bytes(), lenient().jpeg_set_out_colorspace(color))?;
        // Files that store RGB itself cannot be padded to four bytes.
        let color = if decoder.input_colorspace() == Some(ColorSpace::RGB) {
            ColorSpace::RGB
        } else {
            color
        };
        let scale = [(2, JpegScale::Half), (4, JpegScale::Quarter), (8, JpegScale::Eighth)]
            .into_iter()
            .find(|scale| scale.0 == region.shrink);
        // Stray bytes in a header harm nothing, but a lenient decoder paints over damaged pixels.
        decoder.set_options(
            lenient()
                .set_strict_mode(true)
                .jpeg_set_out_colorspace(color)
                .jpeg_set_scale(scale.map(|scale| scale.1)),
        );

        let (height, width) =
            (self.height.div_ceil(region.shrink), self.width.div_ceil(region.shrink));
        let by_rows = self.streams && scale.is_none() && region.rows.len() < height;
        let rows = if by_rows { region.rows.clone() } else { 0..height };
        let extent = Extent {
            height: rows.len(),
            width,
            channels: color.num_components(),
            order: Layout::Hwc,
        };
        let mut pixels = Scratch::<u8>::new(extent.values());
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
                return Err(damaged("JPEG", "it ends before its last row"));
            }
        }
        Ok((Raster::new(pixels, extent), [rows.start, 0]))
    }
}
