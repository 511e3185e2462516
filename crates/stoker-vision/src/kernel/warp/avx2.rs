//! Blending pixels of four bytes with AVX2.

use std::arch::x86_64::*;

use super::plain::WEIGHT_BITS;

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
    let [upper, lower] = weights.map(|weights| weights.as_chunks::<4>().0);
    let blocks = output
        .as_chunks_mut::<4>()
        .0
        .iter_mut()
        .zip(pixels.as_chunks::<4>().0)
        .zip(upper.iter().zip(lower));
    for ((result, pixels), (&upper, &lower)) in blocks {
        // Pixels `first` and `first + 2` of the four, one in each half of the vector.
        let weighted = |first: usize, row: usize, weights: [u32; 4]| {
            // SAFETY: the assertion keeps each pixel, its right neighbour and the two below in bounds.
            let load = |at: usize| unsafe {
                _mm_loadl_epi64(source.as_ptr().add(pixels[at] as usize + row).cast())
            };
            let (low, high) = (load(first), load(first + 2));
            let lanes = _mm256_add_epi32(
                _mm256_setr_epi32(0, 0, 0, 0, 2, 2, 2, 2),
                _mm256_set1_epi32(first as i32),
            );
            let weights =
                _mm256_permutevar8x32_epi32(_mm256_castsi128_si256(bytemuck::cast(weights)), lanes);
            _mm256_madd_epi16(_mm256_shuffle_epi8(_mm256_set_m128i(high, low), first_pair), weights)
        };
        let blend = |first| {
            let sums = _mm256_add_epi32(weighted(first, 0, upper), weighted(first, width, lower));
            _mm256_srli_epi32::<{ WEIGHT_BITS as i32 }>(_mm256_add_epi32(
                sums,
                _mm256_set1_epi32(1 << (WEIGHT_BITS - 1)),
            ))
        };
        let words = _mm256_packus_epi32(blend(0), blend(1));
        *result = bytemuck::cast(_mm_packus_epi16(
            _mm256_castsi256_si128(words),
            _mm256_extracti128_si256::<1>(words),
        ));
    }
    output.len() / 4 * 4
}
