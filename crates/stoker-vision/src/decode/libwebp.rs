//! Lossy WebP photos through libwebp, which gives `image-webp`'s pixels in about half its time.

#![allow(unsafe_code)]

/// Fills `rgb`, of a photo of `[height, width]`. It does not say why it refuses a file, and the other decoder does.
pub(super) fn try_decode(bytes: &[u8], [height, width]: [usize; 2], rgb: &mut [u8]) -> bool {
    let mut size = [0; 2];
    // SAFETY: each pointer is given with the length of its memory, or is to one number.
    unsafe {
        libwebp_sys::WebPGetInfo(bytes.as_ptr(), bytes.len(), &mut size[0], &mut size[1]) != 0
            && size == [width as i32, height as i32]
            && !libwebp_sys::WebPDecodeRGBInto(
                bytes.as_ptr(),
                bytes.len(),
                rgb.as_mut_ptr(),
                rgb.len(),
                3 * size[0],
            )
            .is_null()
    }
}
