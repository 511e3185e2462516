//! Lossy WebP photos through libwebp, which gives `image-webp`'s pixels in about half its time.

#![allow(unsafe_code)]

use libwebp_sys::{VP8StatusCode, WEBP_CSP_MODE, WebPDecode, WebPDecoderConfig, WebPRGBABuffer};

use crate::Layout;
use crate::image::{Covering, Extent, Raster, Region, Scratch};

/// Colours are interpolated from samples this many pixels away, and so are wrong that near a crop's edge.
const MARGIN: usize = 2;

/// Pixels that cover a region of a photo of `[height, width]`. Nothing below the region is read. It does not say why
/// it refuses a file, and the other decoder does.
pub(super) fn try_decode(
    bytes: &[u8],
    [height, width]: [usize; 2],
    region: &Region,
) -> Option<Covering> {
    // libwebp would move an odd start back.
    let [rows, columns] =
        [(&region.rows, height), (&region.columns, width)].map(|(wanted, len)| {
            wanted.start.saturating_sub(MARGIN) / 2 * 2..len.min(wanted.end + MARGIN)
        });
    let extent =
        Extent { height: rows.len(), width: columns.len(), channels: 3, order: Layout::Hwc };
    let (mut rgb, mut config) =
        (Scratch::<u8>::try_new(extent.values()).ok()?, WebPDecoderConfig::new().ok()?);
    let options = &mut config.options;
    (options.use_cropping, options.crop_top, options.crop_left) =
        (1, rows.start as _, columns.start as _);
    (options.crop_height, options.crop_width) = (rows.len() as _, columns.len() as _);
    (config.output.colorspace, config.output.is_external_memory) = (WEBP_CSP_MODE::MODE_RGB, 1);
    config.output.u.RGBA = WebPRGBABuffer {
        rgba: rgb.as_mut_ptr(),
        stride: 3 * columns.len() as i32,
        size: rgb.len(),
    };
    // SAFETY: each pointer is given with the length of its memory, which libwebp checks against the crop.
    let status = unsafe { WebPDecode(bytes.as_ptr(), bytes.len(), &mut config) };
    let is_sound = status == VP8StatusCode::VP8_STATUS_OK
        && [config.input.height, config.input.width] == [height as i32, width as i32];
    is_sound.then(|| (Raster::new(rgb, extent), [rows.start, columns.start]))
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;
    use crate::random::Generator;

    /// Noise over a slope, so that every block has edges to filter.
    fn encoded(rng: &mut Generator, [height, width]: [usize; 2]) -> Vec<u8> {
        let rgb =
            Vec::from_iter((0..3 * height * width).map(|at| (at % 190 + rng.below(60)) as u8));
        let ([height, width], mut file) =
            ([height, width].map(|side| side as i32), std::ptr::null_mut());
        // SAFETY: `rgb` has the size that is stated, and libwebp gives the length of what it has allocated.
        unsafe {
            let len =
                libwebp_sys::WebPEncodeRGB(rgb.as_ptr(), width, height, 3 * width, 40.0, &mut file);
            let bytes = std::slice::from_raw_parts(file, len).to_vec();
            libwebp_sys::WebPFree(file.cast());
            bytes
        }
    }

    #[test]
    fn a_region_has_the_pixels_that_the_other_decoder_gives_the_whole() {
        let mut rng = Generator::new(26);
        for _ in 0..20 {
            let size @ [height, width] = [(); 2].map(|()| 1 + rng.below(90));
            let (file, mut whole) = (encoded(&mut rng, size), vec![0; 3 * height * width]);
            image_webp::WebPDecoder::new(Cursor::new(&file))
                .unwrap()
                .read_image(&mut whole)
                .unwrap();
            for _ in 0..20 {
                let [rows, columns] = size.map(|len| {
                    let start = rng.below(len);
                    start..start + 1 + rng.below(len - start)
                });
                let region = Region { rows: rows.clone(), columns: columns.clone(), shrink: 1 };
                let (part, [top, left]) = try_decode(&file, size, &region).unwrap();
                for y in rows {
                    let found =
                        &part.bytes()[3 * ((y - top) * part.extent.width + columns.start - left)..];
                    assert_eq!(
                        found[..3 * columns.len()],
                        whole[3 * (y * width + columns.start)..][..3 * columns.len()]
                    );
                }
            }
        }
    }
}
