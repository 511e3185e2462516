//! The inverse transform with AVX2. Each half of a vector takes one block of a pair.

use std::arch::x86_64::*;

use super::{Block, COSINES, FIRST_SHIFT, SECOND_SHIFT, ZIGZAG};

type Rows = [__m256i; 8];

#[target_feature(enable = "avx2")]
pub fn inverse_transform(pairs: &[[Block; 2]], table: &Block, samples: &mut [u8]) {
    let (table, output): ([__m128i; 8], _) =
        (bytemuck::cast(*table), samples.as_chunks_mut::<16>().0);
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
        let rows = pass::<SECOND_SHIFT>(pass::<FIRST_SHIFT>(rows));
        for y in 0..4 {
            let signed = _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packs_epi16(
                rows[2 * y],
                rows[2 * y + 1],
            ));
            let [upper, lower] =
                bytemuck::cast(_mm256_xor_si256(signed, _mm256_set1_epi8(i8::MIN)));
            output[2 * y * pairs.len() + number] = upper;
            output[(2 * y + 1) * pairs.len() + number] = lower;
        }
    }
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

#[target_feature(enable = "avx2")]
#[inline]
fn pass<const SHIFT: i32>(rows: Rows) -> Rows {
    const PAIRS: [[usize; 2]; 4] = [[0, 4], [2, 6], [1, 3], [5, 7]];
    let mut halves = [rows; 2];
    for (half, sums) in halves.iter_mut().enumerate() {
        let weigh = |pair: usize, place: usize| {
            let [a, b] = PAIRS[pair];
            let woven = if half == 0 {
                _mm256_unpacklo_epi16(rows[a], rows[b])
            } else {
                _mm256_unpackhi_epi16(rows[a], rows[b])
            };
            _mm256_madd_epi16(
                woven,
                _mm256_set1_epi32(COSINES[b][place] << 16 | COSINES[a][place] & 0xffff),
            )
        };
        for place in 0..2 {
            let (base, turn) = (
                _mm256_add_epi32(weigh(0, place), _mm256_set1_epi32(1 << (SHIFT - 1))),
                weigh(1, place),
            );
            for (place, even) in
                [(place, _mm256_add_epi32(base, turn)), (3 - place, _mm256_sub_epi32(base, turn))]
            {
                let odd = _mm256_add_epi32(weigh(2, place), weigh(3, place));
                sums[place] = _mm256_srai_epi32::<SHIFT>(_mm256_add_epi32(even, odd));
                sums[7 - place] = _mm256_srai_epi32::<SHIFT>(_mm256_sub_epi32(even, odd));
            }
        }
    }
    let mut rows = rows;
    for place in 0..8 {
        rows[place] = _mm256_packs_epi32(halves[0][place], halves[1][place]);
    }
    // Weaving the first four rows with the last four, three times over, transposes them.
    for _ in 0..3 {
        let before = rows;
        for y in 0..4 {
            rows[2 * y] = _mm256_unpacklo_epi16(before[y], before[y + 4]);
            rows[2 * y + 1] = _mm256_unpackhi_epi16(before[y], before[y + 4]);
        }
    }
    rows
}
