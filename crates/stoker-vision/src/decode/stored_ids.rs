//! The numbers that a mask's file stores, where a decoder would make shades or colours of them.

use std::io::Cursor;

use image::ImageFormat;
use image::codecs::bmp::BmpDecoder;
use image::codecs::pnm::PnmDecoder;

use super::{DecodeOptions, MAX_LZW_RATIO, check_density, common, damaged};
use crate::image::{Extent, Raster};
use crate::{Depth, Image, Layout, Pixel, Result};

/// The first frame's indices. What it leaves of the screen is 0.
pub(super) fn of_gif(bytes: &[u8], options: &DecodeOptions) -> Result<Image> {
    let failed = |cause| damaged("GIF", cause);
    let mut decoder = gif::DecodeOptions::new().read_info(bytes).map_err(failed)?;
    let screen = [decoder.height(), decoder.width()].map(usize::from);
    let frame = decoder.next_frame_info().map_err(failed)?;
    let frame = frame.ok_or_else(|| damaged("GIF", "it has no frame"))?;
    let [top, left, rows, columns] =
        [frame.top, frame.left, frame.height, frame.width].map(usize::from);
    let [height, width] = [screen[0].max(top + rows), screen[1].max(left + columns)];
    options.check_claim([height, width, 1], Depth::U8)?;
    check_density("GIF", [height, width], bytes.len() as u64, MAX_LZW_RATIO)?;
    let mut indices = vec![0; rows * columns];
    decoder.read_into_buffer(&mut indices).map_err(failed)?;
    let extent = Extent { height, width, channels: 1, order: Layout::Hwc };
    Ok(Image::from_raster(Raster::build(extent, |ids: &mut [u8]| {
        ids.fill(0);
        for (y, row) in (top..).zip(indices.chunks_exact(columns.max(1))) {
            ids[y * width + left..][..columns].copy_from_slice(row);
        }
    })))
}

/// The decoder gives indices only from some kinds of BMP. With a palette whose colours are their
/// own indices, it gives them from all.
pub(super) fn of_bmp(bytes: &[u8], options: &DecodeOptions) -> Result<Image> {
    const FILE_HEADER_BYTES: usize = 14;
    const OLDEST_HEADER_BYTES: usize = 12;
    let open = |file| {
        BmpDecoder::new(Cursor::new(file)).map_err(|error| common::failed(ImageFormat::Bmp, error))
    };
    let decoder = open(bytes.to_vec())?;
    let Some(colors) = decoder.get_palette().map(<[_]>::len) else {
        return common::read(decoder, bytes, ImageFormat::Bmp, options);
    };
    let number =
        |at: usize| u32::from_le_bytes(std::array::from_fn(|byte| bytes[at + byte])) as usize;
    let (pixels_start, header_bytes) = (number(10), number(FILE_HEADER_BYTES));
    let entry_bytes = if header_bytes == OLDEST_HEADER_BYTES { 3 } else { 4 };
    let mut file = bytes.to_vec();
    let palette = file.get_mut(FILE_HEADER_BYTES + header_bytes..pixels_start).unwrap_or_default();
    for (index, entry) in palette.chunks_exact_mut(entry_bytes).take(colors).enumerate() {
        entry.fill(index as u8);
    }
    let mut image = common::read(open(file)?, bytes, ImageFormat::Bmp, options)?;
    image.keep_channels(1);
    Ok(image)
}

/// The decoder stretches the file's stated maximum to white, which this undoes.
pub(super) fn of_pnm(bytes: &[u8], options: &DecodeOptions) -> Result<Image> {
    fn shrink<P: Pixel>(image: &mut Image, maximum: u32) -> Result<()> {
        image.map_points(|value: P| P::nearest(value.to_f32() * (maximum as f32 / P::WHITE)))
    }

    let decoder =
        PnmDecoder::new(bytes).map_err(|error| common::failed(ImageFormat::Pnm, error))?;
    let maximum = decoder.header().maximal_sample();
    let mut image = common::read(decoder, bytes, ImageFormat::Pnm, options)?;
    with_pixel!(image.depth(), P => shrink::<P>(&mut image, maximum))?;
    Ok(image)
}
