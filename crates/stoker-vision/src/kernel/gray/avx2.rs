//! Grey with AVX2.

use std::arch::x86_64::*;

use stoker_core::cpu::{READ_AHEAD, prefetch};

use crate::kernel::color::PILLOW_WEIGHTS;

/// Gives the number of pixels done.
#[target_feature(enable = "avx2")]
pub fn from_interleaved<const STRIDE: usize>(rgb: &[u8], gray: &mut [u8]) -> usize {
    // Each half of a vector holds four pixels. A shuffle zeroes the bytes whose top bit is set.
    let picks: [__m256i; 3] = bytemuck::cast::<[[i32; 8]; 3], _>(std::array::from_fn(|channel| {
        std::array::from_fn(|lane| (lane % 4 * STRIDE + channel) as i32 | !0xff)
    }));
    let eight = |low: &[u8], high: &[u8]| {
        let bytes = _mm256_set_m128i(
            bytemuck::pod_read_unaligned(&high[..16]),
            bytemuck::pod_read_unaligned(&low[..16]),
        );
        let weighted = |channel: usize| {
            let values = _mm256_cvtepi32_ps(_mm256_shuffle_epi8(bytes, picks[channel]));
            _mm256_mul_ps(values, _mm256_set1_ps(PILLOW_WEIGHTS[channel]))
        };
        let luma = _mm256_add_ps(_mm256_add_ps(weighted(0), weighted(1)), weighted(2));
        _mm256_cvttps_epi32(_mm256_add_ps(luma, _mm256_set1_ps(0.5)))
    };
    let mut done = 0;
    for result in gray.as_chunks_mut::<16>().0 {
        let Some(block) = rgb.get(done * STRIDE..(done + 12) * STRIDE + 16) else { break };
        prefetch(rgb, done * STRIDE + READ_AHEAD);
        let from = |pixel: usize| &block[pixel * STRIDE..];
        let words = _mm256_packus_epi32(eight(from(0), from(8)), eight(from(4), from(12)));
        let [low, high]: [__m128i; 2] = bytemuck::cast(words);
        *result = bytemuck::cast(_mm_packus_epi16(low, high));
        done += 16;
    }
    done
}
