//! Blending pixels of four bytes with AVX2.

use std::arch::x86_64::*;

use super::plain::{CUBIC_BITS, CUBIC_WEIGHTS, ROW_SHIFT, WEIGHT_BITS};

const LANES: usize = 8;

/// The shuffle that puts each channel of a pixel beside that of its right neighbour, as 16 bits.
#[target_feature(enable = "avx2")]
fn first_pair() -> __m256i {
    _mm256_broadcastsi128_si256(_mm_setr_epi8(
        0, -1, 4, -1, 1, -1, 5, -1, 2, -1, 6, -1, 3, -1, 7, -1,
    ))
}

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
    let first_pair = first_pair();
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

/// Does the work of the plain `curve` for whole vectors, and gives the number of pixels done.
#[target_feature(enable = "avx2")]
pub fn curve(
    source: &[[u8; 4]],
    width: usize,
    pixels: &[u32],
    phases: [&[u32]; 2],
    output: &mut [[u8; 4]],
) -> usize {
    let (nearest, furthest) =
        pixels.iter().fold((u32::MAX, 0), |(low, high), &at| (at.min(low), at.max(high)));
    assert!(nearest as usize > width && furthest as usize + 2 * width + 3 <= source.len());
    let (weights, first_pair) = (&*CUBIC_WEIGHTS, first_pair());
    let second_pair = _mm256_add_epi8(first_pair, _mm256_set1_epi16(8));
    let [across, down] = phases.map(|phases| phases.as_chunks::<LANES>().0);
    let blocks = (output.as_chunks_mut::<LANES>().0.iter_mut())
        .zip(pixels.as_chunks::<LANES>().0)
        .zip(across.iter().zip(down));
    for ((result, pixels), (across, down)) in blocks {
        // Pixels `first` and `first + 4`, one in each half of the vector.
        let curve = |first: usize| {
            let pairs_of_weights = |phases: &[u32; LANES]| {
                let of =
                    |at: usize| _mm256_set1_epi64x(bytemuck::cast(weights[phases[at] as usize]));
                let both = _mm256_blend_epi32::<0xf0>(of(first), of(first + 4));
                [_mm256_shuffle_epi32::<0>(both), _mm256_shuffle_epi32::<0x55>(both)]
            };
            let weigh = |values: [__m256i; 2], weights: [__m256i; 2]| {
                let near = _mm256_madd_epi16(values[0], weights[0]);
                _mm256_add_epi32(near, _mm256_madd_epi16(values[1], weights[1]))
            };
            let across = pairs_of_weights(across);
            let row = |row: usize| {
                // SAFETY: the assertion keeps the sixteen sources of each pixel in bounds.
                let bytes = unsafe {
                    let start = |at: usize| {
                        source.as_ptr().add(pixels[at] as usize + row * width - width - 1).cast()
                    };
                    _mm256_loadu2_m128i(start(first + 4), start(first))
                };
                let near = _mm256_shuffle_epi8(bytes, first_pair);
                weigh([near, _mm256_shuffle_epi8(bytes, second_pair)], across)
            };
            let pair_of_rows = |upper: usize| {
                _mm256_blend_epi16::<0xaa>(
                    _mm256_srai_epi32::<{ ROW_SHIFT as i32 }>(row(upper)),
                    _mm256_slli_epi32::<{ 16 - ROW_SHIFT as i32 }>(row(upper + 1)),
                )
            };
            let sums = weigh([pair_of_rows(0), pair_of_rows(2)], pairs_of_weights(down));
            _mm256_srai_epi32::<{ (2 * CUBIC_BITS - ROW_SHIFT) as i32 }>(sums)
        };
        *result = bytemuck::cast(_mm256_packus_epi16(
            _mm256_packs_epi32(curve(0), curve(1)),
            _mm256_packs_epi32(curve(2), curve(3)),
        ));
    }
    output.len() / LANES * LANES
}
