//! The inverse transform with WebAssembly's SIMD128.

use std::arch::wasm32::*;

use super::{Axis, Block, ZIGZAG};

type Rows = [v128; 8];
/// For each of [`PAIRS`], its two weights at each place.
type Weights = [[v128; 4]; 4];

/// The frequencies that one dot product weighs.
const PAIRS: [[usize; 2]; 4] = [[0, 4], [2, 6], [1, 3], [5, 7]];

/// For each row of a block, where its values lie in the zigzag.
const PICKS: [[usize; 8]; 8] = {
    let (mut picks, mut at) = ([[0; 8]; 8], 0);
    while at < 64 {
        picks[ZIGZAG[at] as usize / 8][ZIGZAG[at] as usize % 8] = at;
        at += 1;
    }
    picks
};

#[target_feature(enable = "simd128")]
pub fn inverse_transform<const SIDE: usize>(
    pairs: &[[Block; 2]],
    table: &Block,
    samples: &mut [u8],
) {
    let weights = PAIRS.map(|[a, b]| {
        let weights = Axis::<SIDE>::WEIGHTS;
        std::array::from_fn(|place| {
            i32x4_splat(weights[b][place] << 16 | weights[a][place] & 0xffff)
        })
    });
    // Engines build a constant anew at each use, in three instructions. A load is one.
    let (weights, sign) = std::hint::black_box((&weights, i8x16_splat(i8::MIN)));
    let (table, output) = (in_rows(table), samples.as_chunks_mut::<SIDE>().0);
    for (number, block) in pairs.as_flattened().iter().enumerate() {
        let mut rows = in_rows(block);
        for y in 0..8 {
            rows[y] = i16x8_mul(rows[y], table[y]);
        }
        let rows = pass::<SIDE, 1>(pass::<SIDE, 0>(rows, weights), weights);
        for y in 0..SIDE / 2 {
            let signed = i8x16_narrow_i16x8(rows[2 * y], rows[2 * y + 1]);
            let two_rows: [[u8; 8]; 2] = bytemuck::cast(v128_xor(signed, sign));
            for (y, row) in (2 * y..).zip(two_rows) {
                output[2 * y * pairs.len() + number].copy_from_slice(&row[..SIDE]);
            }
        }
    }
}

/// Lane by lane, since a shuffle of constants would take more instructions than the lanes that it fills.
#[target_feature(enable = "simd128")]
#[inline]
fn in_rows(zigzag: &Block) -> Rows {
    let mut rows = [i16x8_splat(0); 8];
    for (row, picks) in rows.iter_mut().zip(PICKS) {
        let value = |x: usize| zigzag[picks[x]];
        *row =
            i16x8(value(0), value(1), value(2), value(3), value(4), value(5), value(6), value(7));
    }
    rows
}

#[target_feature(enable = "simd128")]
#[inline]
fn weave(first: v128, second: v128) -> [v128; 2] {
    [
        i16x8_shuffle::<0, 8, 1, 9, 2, 10, 3, 11>(first, second),
        i16x8_shuffle::<4, 12, 5, 13, 6, 14, 7, 15>(first, second),
    ]
}

/// Transforms each lane, and gives the result transposed. The first pass is number 0.
#[target_feature(enable = "simd128")]
#[inline]
fn pass<const SIDE: usize, const NUMBER: usize>(mut rows: Rows, weights: &Weights) -> Rows {
    let shift = Axis::<SIDE>::SHIFTS[NUMBER] as u32;
    let rounding = i32x4_splat(1 << (shift - 1));
    let mut halves = [[i32x4_splat(0); 8]; 2];
    let lanes = if NUMBER == 0 { 8 } else { SIDE };
    for (half, sums) in halves[..lanes.div_ceil(4)].iter_mut().enumerate() {
        let weigh = |pair: usize, place: usize| {
            let [a, b] = PAIRS[pair];
            i32x4_dot_i16x8(weave(rows[a], rows[b])[half], weights[pair][place])
        };
        for place in 0..SIDE.div_ceil(4) {
            let base = match SIDE {
                // In 16 bits, its weight of 32,768 is negative.
                2 => i32x4_sub(rounding, weigh(0, place)),
                _ => i32x4_add(rounding, weigh(0, place)),
            };
            let turn = weigh(1, place);
            for (place, even) in
                [(place, i32x4_add(base, turn)), (SIDE / 2 - 1 - place, i32x4_sub(base, turn))]
            {
                let odd = i32x4_add(weigh(2, place), weigh(3, place));
                sums[place] = i32x4_shr(i32x4_add(even, odd), shift);
                sums[SIDE - 1 - place] = i32x4_shr(i32x4_sub(even, odd), shift);
            }
        }
    }
    for (place, row) in rows.iter_mut().enumerate() {
        *row = i16x8_narrow_i32x4(halves[0][place], halves[1][place]);
    }
    // Weaving the first four rows with the last four, three times over, transposes them.
    for _ in 0..3 {
        let before = rows;
        for y in 0..4 {
            [rows[2 * y], rows[2 * y + 1]] = weave(before[y], before[y + 4]);
        }
    }
    rows
}
