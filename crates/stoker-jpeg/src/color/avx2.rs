//! Colour conversion with AVX2.

use std::arch::x86_64::*;

use super::CHROMA_WEIGHTS;

pub const PIXELS: usize = 16;

#[target_feature(enable = "avx2")]
pub fn convert_row(planes: [&[u8]; 3], output: &mut [[u8; 4]]) {
    let (zero, middle) = (_mm256_setzero_si256(), _mm256_set1_epi16(128));
    for next in (0..output.len()).step_by(PIXELS) {
        // The last block steps back to overlap its neighbour.
        let at = next.min(output.len() - PIXELS);
        let load = |plane: usize| {
            _mm256_cvtepu8_epi16(bytemuck::pod_read_unaligned(&planes[plane][at..at + PIXELS]))
        };
        let (luma, cb, cr) =
            (load(0), _mm256_sub_epi16(load(1), middle), _mm256_sub_epi16(load(2), middle));
        // A weight is a whole number, which needs no rounding, plus a fraction that fits 16 bits.
        let channel = |channel: usize| {
            let [by_cb, by_cr] = CHROMA_WEIGHTS[channel];
            let whole = |plane, weight: i32| {
                _mm256_mullo_epi16(plane, _mm256_set1_epi16(((weight + (1 << 15)) >> 16) as i16))
            };
            let fraction = |woven| {
                let products =
                    _mm256_madd_epi16(woven, _mm256_set1_epi32(by_cr << 16 | by_cb & 0xffff));
                _mm256_srai_epi32::<16>(_mm256_add_epi32(products, _mm256_set1_epi32(1 << 15)))
            };
            let fractions = _mm256_packs_epi32(
                fraction(_mm256_unpacklo_epi16(cb, cr)),
                fraction(_mm256_unpackhi_epi16(cb, cr)),
            );
            _mm256_add_epi16(
                _mm256_add_epi16(luma, fractions),
                _mm256_add_epi16(whole(cb, by_cb), whole(cr, by_cr)),
            )
        };
        let (red_blue, green) =
            (_mm256_packus_epi16(channel(0), channel(2)), _mm256_packus_epi16(channel(1), zero));
        let (front, back) =
            (_mm256_unpacklo_epi8(red_blue, green), _mm256_unpackhi_epi8(red_blue, green));
        let (low, high) = (_mm256_unpacklo_epi16(front, back), _mm256_unpackhi_epi16(front, back));
        let pixels: [[u8; 4]; PIXELS] = bytemuck::cast([
            _mm256_permute2x128_si256::<0x20>(low, high),
            _mm256_permute2x128_si256::<0x31>(low, high),
        ]);
        output[at..at + PIXELS].copy_from_slice(&pixels);
    }
}
