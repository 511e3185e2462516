//! The two passes with WebAssembly's SIMD128.

use std::arch::wasm32::*;

use smallvec::SmallVec;

use super::filter::{BITS, Filter, GROUP, HALF, LOAD_BYTES, PIXELS};

pub const BLOCK: usize = 16;

#[target_feature(enable = "simd128")]
#[inline]
fn narrow(sums: [v128; 4]) -> [u8; 16] {
    let words = |low, high| u16x8_narrow_i32x4(u32x4_shr(low, BITS), u32x4_shr(high, BITS));
    bytemuck::cast(u8x16_narrow_i16x8(words(sums[0], sums[1]), words(sums[2], sums[3])))
}

/// Adds the pairs of `words`, each times its one of `weights`.
#[target_feature(enable = "simd128")]
#[inline]
fn add_weighted(sums: v128, words: v128, weights: v128) -> v128 {
    i32x4_add(sums, i32x4_dot_i16x8(words, weights))
}

#[target_feature(enable = "simd128")]
pub fn blend_rows(rows: &[u8], row_stride: usize, weights: &[i16], line: &mut [u8]) {
    assert!(line.len() >= BLOCK && (weights.len() - 1) * row_stride + line.len() <= rows.len());
    // An odd last row is paired with itself, at a weight of zero.
    let pair = |(number, weights): (usize, &[i16])| {
        let starts = [0, weights.len() - 1].map(|tap| (2 * number + tap) * row_stride);
        (starts, i32x4_splat(bytemuck::cast([weights[0], weights.get(1).copied().unwrap_or(0)])))
    };
    let pairs = SmallVec::<[_; 32]>::from_iter(weights.chunks(2).enumerate().map(pair));
    let pairs = pairs.as_slice();
    for next in (0..line.len()).step_by(BLOCK) {
        // The last block steps back to overlap its neighbour.
        let at = next.min(line.len() - BLOCK);
        let mut sums = [i32x4_splat(HALF); 4];
        for &([upper, lower], weights) in pairs {
            // SAFETY: the assertion keeps a whole line of each weighted row in bounds.
            let (upper, lower) = unsafe {
                let first = rows.as_ptr().add(at);
                (v128_load(first.add(upper).cast()), v128_load(first.add(lower).cast()))
            };
            let (low, high) = (
                u8x16_shuffle::<0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23>(
                    upper, lower,
                ),
                u8x16_shuffle::<8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31>(
                    upper, lower,
                ),
            );
            sums = [
                add_weighted(sums[0], u16x8_extend_low_u8x16(low), weights),
                add_weighted(sums[1], u16x8_extend_high_u8x16(low), weights),
                add_weighted(sums[2], u16x8_extend_low_u8x16(high), weights),
                add_weighted(sums[3], u16x8_extend_high_u8x16(high), weights),
            ];
        }
        line[at..][..BLOCK].copy_from_slice(&narrow(sums));
    }
}

/// `ENLARGES` leaves out all taps but the first two.
#[target_feature(enable = "simd128")]
pub fn blend_columns<const ENLARGES: bool>(
    lines: &[Vec<u8>; 2],
    stride: usize,
    filter: &Filter,
    rows: [&mut [u8]; 2],
) {
    let furthest = filter.spans.iter().fold(0, |furthest, span| span.0.max(furthest));
    let reach = (furthest + filter.taps - GROUP) * stride + LOAD_BYTES;
    assert!(lines.iter().all(|line| reach <= line.len()));
    // Each channel of two neighbouring pixels side by side, for two such pairs.
    let picks: v128 = bytemuck::cast(std::array::from_fn::<_, 16, _>(|at| {
        ((at / 8 * 2 + at % 2) * stride + at % 8 / 2) as u8
    }));
    let groups: &[[[i16; 2]; 2]] = bytemuck::cast_slice(&filter.weights);
    let per_output = if ENLARGES { 1 } else { filter.taps / GROUP };
    for (line, row) in lines.iter().zip(rows) {
        let spans = filter.spans.as_chunks::<PIXELS>().0;
        let blocks = spans.iter().zip(groups.chunks_exact(PIXELS * per_output));
        for (output, (spans, groups)) in row.chunks_mut(4 * PIXELS).zip(blocks) {
            let mut sums = [i32x4_splat(HALF); PIXELS];
            for group in 0..per_output {
                for (pixel, sums) in sums.iter_mut().enumerate() {
                    let first = (spans[pixel].0 + group * GROUP) * stride;
                    // SAFETY: this is at most the last group of the furthest output, which the assertion covers.
                    let bytes = unsafe { v128_load(line.as_ptr().add(first).cast()) };
                    let bytes = u8x16_swizzle(bytes, picks);
                    let [near, far] = groups[pixel * per_output + group];
                    *sums = add_weighted(
                        *sums,
                        u16x8_extend_low_u8x16(bytes),
                        i32x4_splat(bytemuck::cast(near)),
                    );
                    if !ENLARGES {
                        *sums = add_weighted(
                            *sums,
                            u16x8_extend_high_u8x16(bytes),
                            i32x4_splat(bytemuck::cast(far)),
                        );
                    }
                }
            }
            match output.as_mut_array() {
                Some(whole) => *whole = narrow(sums),
                None => output.copy_from_slice(&narrow(sums)[..output.len()]),
            }
        }
    }
}
