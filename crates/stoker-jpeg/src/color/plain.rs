//! Colour conversion on any processor.

use super::CHROMA_WEIGHTS;

pub fn convert_row([luma, cb, cr]: [&[u8]; 3], output: &mut [[u8; 4]]) {
    for (pixel, (&luma, (&cb, &cr))) in output.iter_mut().zip(luma.iter().zip(cb.iter().zip(cr))) {
        let [red, green, blue] = CHROMA_WEIGHTS.map(|[by_cb, by_cr]| {
            let offset =
                (by_cb * (i32::from(cb) - 128) + by_cr * (i32::from(cr) - 128) + (1 << 15)) >> 16;
            (i16::from(luma) + offset as i16).clamp(0, 255) as u8
        });
        *pixel = [red, green, blue, 0];
    }
}
