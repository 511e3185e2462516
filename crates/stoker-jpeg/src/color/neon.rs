//! Colour conversion with NEON.

use std::arch::aarch64::*;

use super::CHROMA_WEIGHTS;

pub const PIXELS: usize = 8;

#[target_feature(enable = "neon")]
pub fn convert_row(planes: [&[u8]; 3], output: &mut [[u8; 4]]) {
    for next in (0..output.len()).step_by(PIXELS) {
        // The last block steps back to overlap its neighbour.
        let at = next.min(output.len() - PIXELS);
        let load = |plane: usize, middle: u8| {
            let bytes = bytemuck::pod_read_unaligned(&planes[plane][at..at + PIXELS]);
            vreinterpretq_s16_u16(vsubl_u8(bytes, vdup_n_u8(middle)))
        };
        let (luma, cb, cr) = (load(0, 0), load(1, 128), load(2, 128));
        // A weight is a whole number, which needs no rounding, plus a fraction that fits 16 bits.
        let channel = |channel: usize| {
            let [by_cb, by_cr] = CHROMA_WEIGHTS[channel];
            let add_whole = |sums, plane, weight: i32| {
                vmlaq_n_s16(sums, plane, ((weight + (1 << 15)) >> 16) as i16)
            };
            let fraction = |cb, cr| {
                vrshrn_n_s32::<16>(vmlal_n_s16(vmull_n_s16(cb, by_cb as i16), cr, by_cr as i16))
            };
            let fractions = vcombine_s16(
                fraction(vget_low_s16(cb), vget_low_s16(cr)),
                fraction(vget_high_s16(cb), vget_high_s16(cr)),
            );
            vqmovun_s16(add_whole(add_whole(vaddq_s16(luma, fractions), cb, by_cb), cr, by_cr))
        };
        let pixels = uint8x8x4_t(channel(0), channel(1), channel(2), vdup_n_u8(0));
        // SAFETY: it stores eight pixels of four bytes, which is the slice.
        unsafe { vst4_u8(output[at..at + PIXELS].as_mut_ptr().cast(), pixels) };
    }
}
