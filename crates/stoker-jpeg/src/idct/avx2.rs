//! The inverse transform with AVX2. Each half of a vector takes one block of a pair.

use std::arch::x86_64::*;

use super::{Axis, Block, ZIGZAG};

type Rows = [__m256i; 8];

#[target_feature(enable = "avx2")]
pub fn inverse_transform<const SIDE: usize>(
    pairs: &[[Block; 2]],
    table: &Block,
    samples: &mut [u8],
) {
    let table: [__m128i; 8] = bytemuck::cast(*table);
    let output = samples.as_chunks_mut::<SIDE>().0.as_chunks_mut::<2>().0;
    for (number, pair) in pairs.iter().enumerate() {
        let [left, right]: [[__m128i; 8]; 2] = bytemuck::cast(*pair);
        let mut rows = [_mm256_setzero_si256(); 8];
        for y in 0..8 {
            rows[y] = _mm256_mullo_epi16(
                _mm256_set_m128i(right[y], left[y]),
                _mm256_broadcastsi128_si256(table[y]),
            );
        }
        let rows = [
            row::<0>(&rows),
            row::<1>(&rows),
            row::<2>(&rows),
            row::<3>(&rows),
            row::<4>(&rows),
            row::<5>(&rows),
            row::<6>(&rows),
            row::<7>(&rows),
        ];
        let columns = pass::<SIDE, 1>(transpose(pass::<SIDE, 0>(rows)));
        // Each holds two columns as bytes, which take half the shuffles to transpose.
        let mut bytes = [columns[0]; 4];
        for x in 0..4 {
            bytes[x] = _mm256_packs_epi16(columns[x], columns[x + 4]);
        }
        let (ends, middles) = (weave_bytes(bytes[0], bytes[2]), weave_bytes(bytes[1], bytes[3]));
        let (lefts, rights) = (weave_bytes(ends[0], middles[0]), weave_bytes(ends[1], middles[1]));
        for y in 0..SIDE / 2 {
            let two_rows = match y % 2 {
                0 => _mm256_unpacklo_epi32(lefts[y / 2], rights[y / 2]),
                _ => _mm256_unpackhi_epi32(lefts[y / 2], rights[y / 2]),
            };
            let signed = _mm256_permute4x64_epi64::<0b11_01_10_00>(two_rows);
            let halves: [__m128i; 2] =
                bytemuck::cast(_mm256_xor_si256(signed, _mm256_set1_epi8(i8::MIN)));
            for (y, row) in (2 * y..).zip(halves) {
                let close_up = bytemuck::cast(const { closing_up(SIDE) });
                let row: [u8; 16] = bytemuck::cast(_mm_shuffle_epi8(row, close_up));
                output[y * pairs.len() + number]
                    .as_flattened_mut()
                    .copy_from_slice(&row[..2 * SIDE]);
            }
        }
    }
}

/// The shuffle that keeps the first `side` of each eight bytes.
const fn closing_up(side: usize) -> [u8; 16] {
    let (mut picks, mut at) = ([0; 16], 0);
    while at < 2 * side {
        picks[at] = (at / side * 8 + at % side) as u8;
        at += 1;
    }
    picks
}

#[target_feature(enable = "avx2")]
#[inline]
fn weave_bytes(first: __m256i, second: __m256i) -> [__m256i; 2] {
    [_mm256_unpacklo_epi8(first, second), _mm256_unpackhi_epi8(first, second)]
}

/// For each row of a block, the shuffle that takes its values from each eighth of the zigzag.
const PICKS: [[[i16; 8]; 8]; 8] = {
    let (mut picks, mut at) = ([[[-1; 8]; 8]; 8], 0);
    while at < 64 {
        let place = ZIGZAG[at] as usize;
        picks[place / 8][at / 8][place % 8] = 0x0100 + 0x0202 * (at % 8) as i16;
        at += 1;
    }
    picks
};

/// The shuffles are constants, so the compiler drops those that take nothing.
#[target_feature(enable = "avx2")]
#[inline]
fn row<const Y: usize>(zigzag: &Rows) -> __m256i {
    let mut row = _mm256_setzero_si256();
    for (&eighth, picks) in zigzag.iter().zip(PICKS[Y]) {
        row = _mm256_or_si256(row, _mm256_shuffle_epi8(eighth, bytemuck::cast([picks; 2])));
    }
    row
}

/// Transforms each lane. The first pass is number 0.
#[target_feature(enable = "avx2")]
#[inline]
fn pass<const SIDE: usize, const NUMBER: usize>(rows: Rows) -> Rows {
    const PAIRS: [[usize; 2]; 4] = [[0, 4], [2, 6], [1, 3], [5, 7]];
    let (weights, shift) = (Axis::<SIDE>::WEIGHTS, Axis::<SIDE>::SHIFTS[NUMBER]);
    let (rounding, shift) = (_mm256_set1_epi32(1 << (shift - 1)), _mm_cvtsi32_si128(shift));
    let mut halves = [[_mm256_setzero_si256(); 8]; 2];
    let lanes = if NUMBER == 0 { 8 } else { SIDE };
    for (half, sums) in halves[..lanes.div_ceil(4)].iter_mut().enumerate() {
        let weigh = |pair: usize, place: usize| {
            let [a, b] = PAIRS[pair];
            let woven = if half == 0 {
                _mm256_unpacklo_epi16(rows[a], rows[b])
            } else {
                _mm256_unpackhi_epi16(rows[a], rows[b])
            };
            _mm256_madd_epi16(
                woven,
                _mm256_set1_epi32(weights[b][place] << 16 | weights[a][place] & 0xffff),
            )
        };
        for place in 0..SIDE.div_ceil(4) {
            let base = match SIDE {
                // In 16 bits, its weight of 32,768 is negative.
                2 => _mm256_sub_epi32(rounding, weigh(0, place)),
                _ => _mm256_add_epi32(rounding, weigh(0, place)),
            };
            let turn = weigh(1, place);
            for (place, even) in [
                (place, _mm256_add_epi32(base, turn)),
                (SIDE / 2 - 1 - place, _mm256_sub_epi32(base, turn)),
            ] {
                let odd = _mm256_add_epi32(weigh(2, place), weigh(3, place));
                sums[place] = _mm256_sra_epi32(_mm256_add_epi32(even, odd), shift);
                sums[SIDE - 1 - place] = _mm256_sra_epi32(_mm256_sub_epi32(even, odd), shift);
            }
        }
    }
    let mut rows = rows;
    for place in 0..8 {
        rows[place] = _mm256_packs_epi32(halves[0][place], halves[1][place]);
    }
    rows
}

/// Weaving the first four rows with the last four, three times over, does it.
#[target_feature(enable = "avx2")]
#[inline]
fn transpose(mut rows: Rows) -> Rows {
    for _ in 0..3 {
        let before = rows;
        for y in 0..4 {
            rows[2 * y] = _mm256_unpacklo_epi16(before[y], before[y + 4]);
            rows[2 * y + 1] = _mm256_unpackhi_epi16(before[y], before[y + 4]);
        }
    }
    rows
}
