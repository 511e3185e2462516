//! PNG, through the `png` crate, since `image` cannot give a palette's indices.

use std::io::Cursor;

use image::metadata::Orientation;
use png::{BitDepth, ColorType, Transformations};

use super::{ColorMode, DecodeOptions, damaged, exif_orientation};
use crate::image::{Extent, Raster, Scratch};
use crate::{Depth, Image, Layout, Result};

/// Deflate cannot shrink anything by more than this factor.
const MAX_DEFLATE_RATIO: u64 = 1032;

pub(super) fn decode(bytes: &[u8], options: &DecodeOptions) -> Result<(Image, Orientation)> {
    let failed = |cause| damaged("PNG", cause);
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let header = decoder.read_header_info().map_err(failed)?;
    let (height, width, color) = (header.height as usize, header.width as usize, header.color_type);
    let (bits, stored_bits) = (header.bit_depth, header.bits_per_pixel());
    let depth = if bits == BitDepth::Sixteen { Depth::U16 } else { Depth::U8 };
    let keeps_indices = color == ColorType::Indexed && options.color == ColorMode::Unchanged;
    let channels = if color == ColorType::Indexed && !keeps_indices { 3 } else { color.samples() };
    options.check_claim([height, width, channels], depth)?;
    if (height * width) as u64 / 8 * stored_bits as u64 > bytes.len() as u64 * MAX_DEFLATE_RATIO {
        return Err(damaged(
            "PNG",
            format!("{} bytes cannot hold {height}x{width} pixels", bytes.len()),
        ));
    }

    decoder.set_transformations(if keeps_indices {
        Transformations::IDENTITY
    } else {
        Transformations::EXPAND
    });
    let mut reader = decoder.read_info().map_err(failed)?;
    // A transparent colour adds an alpha channel, which is dropped below.
    let extent = Extent {
        height,
        width,
        channels: reader.output_color_type().0.samples(),
        order: Layout::Hwc,
    };
    let raster = if depth == Depth::U16 {
        let mut values = Scratch::<u16>::new(extent.values());
        reader.next_frame(bytemuck::cast_slice_mut(&mut values)).map_err(failed)?;
        values.iter_mut().for_each(|value| *value = u16::from_be(*value));
        Raster::new(values, extent)
    } else {
        let mut values = Scratch::<u8>::new(extent.values());
        let row_bytes = reader.next_frame(&mut values).map_err(failed)?.line_size;
        if keeps_indices && bits != BitDepth::Eight {
            Raster::build(extent, |indices| {
                unpack(&values, row_bytes, bits as usize, width, indices)
            })
        } else {
            Raster::new(values, extent)
        }
    };
    let mut image = Image::from_raster(raster);
    image.keep_channels(channels);
    Ok((image, exif_orientation(reader.info().exif_metadata.as_deref())))
}

fn unpack(packed: &[u8], row_bytes: usize, bits: usize, width: usize, indices: &mut [u8]) {
    for (row, packed) in indices.chunks_exact_mut(width).zip(packed.chunks(row_bytes)) {
        for (x, index) in row.iter_mut().enumerate() {
            *index = (packed[x * bits / 8] << (x * bits % 8)) >> (8 - bits);
        }
    }
}
