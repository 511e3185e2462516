//! The inverse transform with NEON.

use std::arch::aarch64::*;

use super::{Axis, Block, ZIGZAG};

type Rows = [int16x8_t; 8];

/// For each row of a block, the bytes of the zigzag that it takes.
const PICKS: [[u16; 8]; 8] = {
    let (mut picks, mut at) = ([[0; 8]; 8], 0);
    while at < 64 {
        picks[ZIGZAG[at] as usize / 8][ZIGZAG[at] as usize % 8] = 0x0100 + 0x0202 * at as u16;
        at += 1;
    }
    picks
};

#[target_feature(enable = "neon")]
pub fn inverse_transform<const SIDE: usize>(
    pairs: &[[Block; 2]],
    table: &Block,
    samples: &mut [u8],
) {
    let (table, output): (Rows, _) = (bytemuck::cast(*table), samples.as_chunks_mut::<SIDE>().0);
    for (number, block) in pairs.as_flattened().iter().enumerate() {
        let mut rows: Rows = bytemuck::cast(*block);
        for y in 0..8 {
            rows[y] = vmulq_s16(rows[y], table[y]);
        }
        let [front, back]: [uint8x16x4_t; 2] = bytemuck::cast(rows);
        for (row, picks) in rows.iter_mut().zip(PICKS) {
            let picks = bytemuck::cast(picks);
            *row = bytemuck::cast(vqtbx4q_u8(
                vqtbl4q_u8(front, picks),
                back,
                vsubq_u8(picks, vdupq_n_u8(64)),
            ));
        }
        let rows = pass::<SIDE, 1>(pass::<SIDE, 0>(rows));
        for (y, &row) in rows[..SIDE].iter().enumerate() {
            let bytes: [u8; 8] = bytemuck::cast(veor_s8(vqmovn_s16(row), vdup_n_s8(i8::MIN)));
            output[2 * y * pairs.len() + number].copy_from_slice(&bytes[..SIDE]);
        }
    }
}

/// Transforms each lane, and gives the result transposed. The first pass is number 0.
#[target_feature(enable = "neon")]
#[inline]
fn pass<const SIDE: usize, const NUMBER: usize>(rows: Rows) -> Rows {
    let (weights, shift) = (Axis::<SIDE>::WEIGHTS, Axis::<SIDE>::SHIFTS[NUMBER]);
    let narrow = |sums| vqmovn_s32(vshlq_s32(sums, vdupq_n_s32(-shift)));
    let mut halves = [[vdup_n_s16(0); 8]; 2];
    let lanes = if NUMBER == 0 { 8 } else { SIDE };
    for (half, results) in halves[..lanes.div_ceil(4)].iter_mut().enumerate() {
        let add = |sums, frequency: usize, place: usize| {
            let values = if half == 0 {
                vget_low_s16(rows[frequency])
            } else {
                vget_high_s16(rows[frequency])
            };
            match weights[frequency][place] {
                0 => sums,
                32768 => vmlsl_n_s16(sums, values, i16::MIN),
                weight => vmlal_n_s16(sums, values, weight as i16),
            }
        };
        let add_pair = |sums, [a, b]: [usize; 2], place| add(add(sums, a, place), b, place);
        for place in 0..SIDE.div_ceil(4) {
            let base = add_pair(vdupq_n_s32(1 << (shift - 1)), [0, 4], place);
            let turn = add_pair(vdupq_n_s32(0), [2, 6], place);
            for (place, even) in
                [(place, vaddq_s32(base, turn)), (SIDE / 2 - 1 - place, vsubq_s32(base, turn))]
            {
                let odd = add_pair(add_pair(vdupq_n_s32(0), [1, 3], place), [5, 7], place);
                results[place] = narrow(vaddq_s32(even, odd));
                results[SIDE - 1 - place] = narrow(vsubq_s32(even, odd));
            }
        }
    }
    let mut rows = rows;
    for place in 0..8 {
        rows[place] = vcombine_s16(halves[0][place], halves[1][place]);
    }
    // Weaving the first four rows with the last four, three times over, transposes them.
    for _ in 0..3 {
        let before = rows;
        for y in 0..4 {
            rows[2 * y] = vzip1q_s16(before[y], before[y + 4]);
            rows[2 * y + 1] = vzip2q_s16(before[y], before[y + 4]);
        }
    }
    rows
}
