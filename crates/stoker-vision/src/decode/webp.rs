//! WebP. Lossy photos go through libwebp, which gives the `image` crate's pixels in about half its time.

#![allow(unsafe_code)]

use std::io::Cursor;

use image::ImageFormat;
use image_webp::WebPDecoder;

use super::orientation::Metadata;
use super::{DecodeOptions, Opened, check_density, common};
use crate::image::{Extent, Raster, Scratch};
use crate::{Depth, Image, Layout, Result};

/// The modes of a lossy block of 16x16 pixels take at least a bit, since their probabilities are fixed.
const MAX_LOSSY_PIXELS_PER_BYTE: f64 = 16.0 * 16.0 * 8.0;

pub(super) fn decode(bytes: &[u8], options: &DecodeOptions) -> Result<Opened> {
    let mut header = WebPDecoder::new(Cursor::new(bytes)).ok();
    let is_lossy = header.as_mut().is_some_and(WebPDecoder::is_lossy);
    let lossy_still = header.filter(|header| is_lossy && !header.is_animated());
    if let Some((width, height)) = lossy_still.as_ref().map(WebPDecoder::dimensions) {
        let size = [height as usize, width as usize];
        check_density("WEBP", size, bytes.len() as u64, MAX_LOSSY_PIXELS_PER_BYTE)?;
    }
    let photo = lossy_still.filter(|header| !header.has_alpha());
    let mut opened =
        match photo.map(|header| decode_photo(header, bytes, options)).transpose()?.flatten() {
            Some(opened) => opened,
            None => common::decode(bytes, ImageFormat::WebP, options)?,
        };
    opened.notes.is_lossy = is_lossy;
    Ok(opened)
}

/// `None` if libwebp refuses the file. It does not say why, and the other decoder does.
fn decode_photo(
    mut header: WebPDecoder<Cursor<&[u8]>>,
    bytes: &[u8],
    options: &DecodeOptions,
) -> Result<Option<Opened>> {
    let (width, height) = header.dimensions();
    let extent =
        Extent { height: height as usize, width: width as usize, channels: 3, order: Layout::Hwc };
    options.check_claim([extent.height, extent.width, 3], Depth::U8)?;
    let (mut values, mut size) = (Scratch::<u8>::try_new(extent.values())?, [0; 2]);
    // SAFETY: each pointer is given with the length of its memory, or is to one number.
    let is_whole = unsafe {
        libwebp_sys::WebPGetInfo(bytes.as_ptr(), bytes.len(), &mut size[0], &mut size[1]) != 0
            && size == [width as i32, height as i32]
            && !libwebp_sys::WebPDecodeRGBInto(
                bytes.as_ptr(),
                bytes.len(),
                values.as_mut_ptr(),
                values.len(),
                3 * size[0],
            )
            .is_null()
    };
    header.set_memory_limit(bytes.len());
    let [exif, xmp] = [header.exif_metadata(), header.xmp_metadata()].map(|block| block.ok()?);
    let orientation = Metadata { exif: exif.as_deref(), xmp: xmp.as_deref() }.orientation();
    Ok(is_whole.then(|| Opened::new(Image::from_raster(Raster::new(values, extent)), orientation)))
}
