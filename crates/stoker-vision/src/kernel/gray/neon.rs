//! Grey with NEON.

use std::arch::aarch64::*;

use crate::kernel::color::PILLOW_WEIGHTS;

/// Gives the number of pixels done.
#[target_feature(enable = "neon")]
pub fn from_interleaved<const STRIDE: usize>(rgb: &[u8], gray: &mut [u8]) -> usize {
    // A look-up zeroes the bytes whose index is past 15.
    let picks: [uint8x16_t; 3] =
        bytemuck::cast::<[[i32; 4]; 3], _>(std::array::from_fn(|channel| {
            std::array::from_fn(|lane| (lane * STRIDE + channel) as i32 | !0xff)
        }));
    let four = |pixels: &[u8]| {
        let bytes = bytemuck::pod_read_unaligned(&pixels[..16]);
        let weighted = |channel: usize| {
            let values = vcvtq_f32_u32(vreinterpretq_u32_u8(vqtbl1q_u8(bytes, picks[channel])));
            vmulq_n_f32(values, PILLOW_WEIGHTS[channel])
        };
        let luma = vaddq_f32(vaddq_f32(weighted(0), weighted(1)), weighted(2));
        vmovn_u32(vcvtq_u32_f32(vaddq_f32(luma, vdupq_n_f32(0.5))))
    };
    let mut done = 0;
    for result in gray.as_chunks_mut::<8>().0 {
        let Some(block) = rgb.get(done * STRIDE..(done + 4) * STRIDE + 16) else { break };
        *result = bytemuck::cast(vqmovn_u16(vcombine_u16(four(block), four(&block[4 * STRIDE..]))));
        done += 8;
    }
    done
}
