//! Blending pixels of four bytes with AVX2.

use std::arch::x86_64::*;

use super::plain::WEIGHT_BITS;

const LANES: usize = 8;

/// Does the work of the plain `blend` for whole vectors, and gives the number of pixels done.
#[target_feature(enable = "avx2")]
pub fn blend(
    source: &[[u8; 4]],
    width: usize,
    pixels: &[u32],
    weights: [&[u32]; 2],
    output: &mut [[u8; 4]],
) -> usize {
    let furthest = pixels.iter().fold(0, |furthest, &at| at.max(furthest)) as usize;
    assert!(furthest + width + 2 <= source.len());
    // Each channel of a pixel beside that of its right neighbour, as 16 bits.
    let first_pair = _mm256_broadcastsi128_si256(_mm_setr_epi8(
        0, -1, 4, -1, 1, -1, 5, -1, 2, -1, 6, -1, 3, -1, 7, -1,
    ));
    let [upper, lower] = weights.map(|weights| weights.as_chunks::<LANES>().0);
    let blocks = (output.as_chunks_mut::<LANES>().0.iter_mut())
        .zip(pixels.as_chunks::<LANES>().0)
        .zip(upper.iter().zip(lower));
    for ((result, pixels), (&upper, &lower)) in blocks {
        // Pixels `first` and `first + 4`, one in each half of the vector, where their weights are.
        let weighted = |first: usize, row: usize, weights: [u32; LANES]| {
            // SAFETY: the assertion keeps each pixel, its right neighbour and the two below in bounds.
            let load = |at: usize| unsafe {
                let pair = source.as_ptr().add(row).add(pixels[at] as usize);
                _mm256_set1_epi64x(pair.cast::<i64>().read_unaligned())
            };
            let pairs = _mm256_blend_epi32::<0xf0>(load(first), load(first + 4));
            let own = _mm256_set1_epi32(0x0302_0100 + 0x0404_0404 * first as i32);
            let weights = _mm256_shuffle_epi8(bytemuck::cast(weights), own);
            _mm256_madd_epi16(_mm256_shuffle_epi8(pairs, first_pair), weights)
        };
        let blend = |first| {
            let sums = _mm256_add_epi32(weighted(first, 0, upper), weighted(first, width, lower));
            _mm256_srli_epi32::<{ WEIGHT_BITS as i32 }>(_mm256_add_epi32(
                sums,
                _mm256_set1_epi32(1 << (WEIGHT_BITS - 1)),
            ))
        };
        *result = bytemuck::cast(_mm256_packus_epi16(
            _mm256_packus_epi32(blend(0), blend(1)),
            _mm256_packus_epi32(blend(2), blend(3)),
        ));
    }
    output.len() / LANES * LANES
}
