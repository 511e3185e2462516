//! Colour conversion with AVX-512.

use std::arch::x86_64::*;

use super::CHROMA_WEIGHTS;

pub const PIXELS: usize = 32;

/// The permutations that make pixels of the packed reds and blues, and of the packed greens and zeros.
const INTERLEAVING: [[u8; 64]; 2] = {
    let (mut picks, mut at) = ([[0; 64]; 2], 0);
    while at < 128 {
        let (pixel, channel) = (at / 4, at % 4);
        picks[at / 64][at % 64] =
            (channel % 2 * 64 + pixel / 8 * 16 + channel / 2 * 8 + pixel % 8) as u8;
        at += 1;
    }
    picks
};

#[target_feature(enable = "avx512bw,avx512vbmi,avx512vnni")]
pub fn convert_row(planes: [&[u8]; 3], output: &mut [[u8; 4]]) {
    let middle = _mm512_set1_epi16(128);
    for next in (0..output.len()).step_by(PIXELS) {
        // The last block steps back to overlap its neighbour.
        let at = next.min(output.len() - PIXELS);
        let load = |plane: usize| {
            _mm512_cvtepu8_epi16(bytemuck::pod_read_unaligned(&planes[plane][at..at + PIXELS]))
        };
        let (luma, cb, cr) =
            (load(0), _mm512_sub_epi16(load(1), middle), _mm512_sub_epi16(load(2), middle));
        // A weight is a whole number, which needs no rounding, plus a fraction that fits 16 bits.
        let channel = |channel: usize| {
            let [by_cb, by_cr] = CHROMA_WEIGHTS[channel];
            let whole = |plane, weight: i32| {
                _mm512_mullo_epi16(plane, _mm512_set1_epi16(((weight + (1 << 15)) >> 16) as i16))
            };
            let fraction = |woven| {
                let weights = _mm512_set1_epi32(by_cr << 16 | by_cb & 0xffff);
                _mm512_srai_epi32::<16>(_mm512_dpwssd_epi32(
                    _mm512_set1_epi32(1 << 15),
                    woven,
                    weights,
                ))
            };
            let fractions = _mm512_packs_epi32(
                fraction(_mm512_unpacklo_epi16(cb, cr)),
                fraction(_mm512_unpackhi_epi16(cb, cr)),
            );
            _mm512_add_epi16(
                _mm512_add_epi16(luma, fractions),
                _mm512_add_epi16(whole(cb, by_cb), whole(cr, by_cr)),
            )
        };
        let red_blue = _mm512_packus_epi16(channel(0), channel(2));
        let green = _mm512_packus_epi16(channel(1), _mm512_setzero_si512());
        let half = |half: usize| {
            _mm512_permutex2var_epi8(red_blue, bytemuck::cast(INTERLEAVING[half]), green)
        };
        let pixels: [[u8; 4]; PIXELS] = bytemuck::cast([half(0), half(1)]);
        output[at..at + PIXELS].copy_from_slice(&pixels);
    }
}
