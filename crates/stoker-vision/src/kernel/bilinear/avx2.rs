//! The two passes with AVX2.

use std::arch::x86_64::*;

use super::filter::{BITS, Filter, GROUP, HALF, LOAD_BYTES, PIXELS};
use stoker_core::cpu::prefetch;

pub const BLOCK: usize = 32;

#[target_feature(enable = "avx2")]
fn narrow(low: __m256i, high: __m256i) -> __m256i {
    _mm256_packus_epi32(
        _mm256_srli_epi32::<{ BITS as i32 }>(low),
        _mm256_srli_epi32::<{ BITS as i32 }>(high),
    )
}

#[target_feature(enable = "avx2")]
pub fn blend_rows(rows: &[u8], row_stride: usize, weights: &[i16], line: &mut [u8]) {
    assert!(line.len() >= BLOCK && (weights.len() - 1) * row_stride + line.len() <= rows.len());
    let zero = _mm256_setzero_si256();
    let (pairs, odd) = weights.as_chunks::<2>();
    let ahead = rows.get((weights.len() + 1) * row_stride..).unwrap_or_default();
    let mut next = 0;
    while next < line.len() {
        // The last block steps back to overlap its neighbour.
        let at = next.min(line.len() - BLOCK);
        prefetch(ahead, at);
        prefetch(ahead, at + row_stride);
        // SAFETY: the assertion keeps a whole line of each weighted row in bounds.
        let load = |tap: usize| unsafe {
            _mm256_loadu_si256(rows.as_ptr().add(tap * row_stride + at).cast())
        };
        let mut sums = [_mm256_set1_epi32(HALF); 4];
        let mut add = |upper, lower, weights: [i16; 2]| {
            let (low, high) =
                (_mm256_unpacklo_epi8(upper, lower), _mm256_unpackhi_epi8(upper, lower));
            let words = [
                _mm256_unpacklo_epi8(low, zero),
                _mm256_unpackhi_epi8(low, zero),
                _mm256_unpacklo_epi8(high, zero),
                _mm256_unpackhi_epi8(high, zero),
            ];
            for quarter in 0..4 {
                sums[quarter] = _mm256_add_epi32(
                    sums[quarter],
                    _mm256_madd_epi16(words[quarter], _mm256_set1_epi32(bytemuck::cast(weights))),
                );
            }
        };
        for (pair, &weights) in pairs.iter().enumerate() {
            add(load(2 * pair), load(2 * pair + 1), weights);
        }
        if let [weight] = *odd {
            add(load(weights.len() - 1), zero, [weight, 0]);
        }
        let bytes: [u8; BLOCK] =
            bytemuck::cast(_mm256_packus_epi16(narrow(sums[0], sums[1]), narrow(sums[2], sums[3])));
        line[at..][..BLOCK].copy_from_slice(&bytes);
        next += BLOCK;
    }
}

/// Each half of a vector takes one of the two rows. `ENLARGES` leaves out all taps but the first two.
#[target_feature(enable = "avx2")]
pub fn blend_columns<const ENLARGES: bool>(
    [upper_line, lower_line]: &[Vec<u8>; 2],
    stride: usize,
    filter: &Filter,
    [upper, lower]: [&mut [u8]; 2],
) {
    let furthest = filter.spans.iter().fold(0, |furthest, span| span.0.max(furthest));
    assert!(
        (furthest + filter.taps - GROUP) * stride + LOAD_BYTES
            <= upper_line.len().min(lower_line.len())
    );
    // Each channel of two neighbouring pixels side by side, as 16 bits.
    let s = stride as i8;
    let first_pair = _mm256_broadcastsi128_si256(_mm_setr_epi8(
        0,
        -1,
        s,
        -1,
        1,
        -1,
        s + 1,
        -1,
        2,
        -1,
        s + 2,
        -1,
        3,
        -1,
        s + 3,
        -1,
    ));
    let second_pair = _mm256_add_epi8(first_pair, _mm256_set1_epi16(2 * i16::from(s)));
    let weigh = |first: usize, weights: [[i16; 2]; 2]| {
        // SAFETY: `first` is at most the last group of the furthest output, which the assertion covers.
        let bytes = unsafe {
            _mm256_loadu2_m128i(
                lower_line.as_ptr().add(first * stride).cast(),
                upper_line.as_ptr().add(first * stride).cast(),
            )
        };
        let near = _mm256_madd_epi16(
            _mm256_shuffle_epi8(bytes, first_pair),
            _mm256_set1_epi32(bytemuck::cast(weights[0])),
        );
        if ENLARGES {
            return near;
        }
        _mm256_add_epi32(
            near,
            _mm256_madd_epi16(
                _mm256_shuffle_epi8(bytes, second_pair),
                _mm256_set1_epi32(bytemuck::cast(weights[1])),
            ),
        )
    };
    let groups: &[[[i16; 2]; 2]] = bytemuck::cast_slice(&filter.weights);
    let per_output = if ENLARGES { 1 } else { filter.taps / GROUP };
    let blocks =
        filter.spans.as_chunks::<PIXELS>().0.iter().zip(groups.chunks_exact(PIXELS * per_output));
    for (block, (spans, groups)) in blocks.enumerate() {
        let mut sums = [_mm256_set1_epi32(HALF); PIXELS];
        for group in 0..per_output {
            for pixel in 0..PIXELS {
                sums[pixel] = _mm256_add_epi32(
                    sums[pixel],
                    weigh(spans[pixel].0 + group * GROUP, groups[pixel * per_output + group]),
                );
            }
        }
        let halves: [[u8; 4 * PIXELS]; 2] =
            bytemuck::cast(_mm256_packus_epi16(narrow(sums[0], sums[1]), narrow(sums[2], sums[3])));
        for (row, half) in [&mut *upper, &mut *lower].into_iter().zip(halves) {
            match row[block * half.len()..].split_first_chunk_mut() {
                Some((whole, _)) => *whole = half,
                None => row[block * half.len()..]
                    .iter_mut()
                    .zip(half)
                    .for_each(|(byte, value)| *byte = value),
            }
        }
    }
}
