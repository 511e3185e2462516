//! JPEG's inverse cosine transform, with the rounding of libjpeg's default one.

use super::jpeg::COSINES;

/// Coefficients or quantisation steps, in the zigzag order of a file.
pub(crate) type Block = [i16; 64];

/// Where each coefficient of the zigzag order lies in its block.
const ZIGZAG: [u8; 64] = [
    0, 1, 8, 16, 9, 2, 3, 10, 17, 24, 32, 25, 18, 11, 4, 5, 12, 19, 26, 33, 40, 48, 41, 34, 27, 20,
    13, 6, 7, 14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, 44, 51, 58, 59,
    52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63,
];

/// The bits dropped after the pass down the columns, and after the one along the rows.
const FIRST_SHIFT: i32 = 11;
const SECOND_SHIFT: i32 = 18;

/// Turns a row of blocks, times `steps`, into eight rows of pixels that are as wide as the blocks.
pub(crate) fn inverse_transform(pairs: &[[Block; 2]], steps: &Block, pixels: &mut [u8]) {
    let stride = 16 * pairs.len();
    assert_eq!(pixels.len(), 8 * stride);
    #[cfg(target_arch = "x86_64")]
    if super::cpu::level() >= super::cpu::Level::Avx2 {
        // SAFETY: `level` found AVX2 on this processor.
        return unsafe { avx2::inverse_transform(pairs, steps, pixels) };
    }
    for (number, block) in pairs.as_flattened().iter().enumerate() {
        let mut scaled = [0; 64];
        for (at, place) in ZIGZAG.into_iter().enumerate() {
            scaled[usize::from(place)] = block[at].wrapping_mul(steps[at]);
        }
        let rows = pass::<SECOND_SHIFT>(&pass::<FIRST_SHIFT>(&scaled));
        for (y, row) in rows.as_chunks::<8>().0.iter().enumerate() {
            let bytes = row.map(|value| (value.clamp(-128, 127) + 128) as u8);
            pixels[y * stride + 8 * number..][..8].copy_from_slice(&bytes);
        }
    }
}

/// Transforms each column, and gives the result transposed.
#[inline(always)]
fn pass<const SHIFT: i32>(block: &[i16; 64]) -> [i16; 64] {
    let mut output = [0; 64];
    for place in 0..4 {
        // Even frequencies are the same at mirrored places, and odd ones are opposite.
        let mut sums = [[1i32 << (SHIFT - 1); 8], [0; 8]];
        for (frequency, row) in block.as_chunks::<8>().0.iter().enumerate() {
            for (sum, &value) in sums[frequency % 2].iter_mut().zip(row) {
                *sum = sum.wrapping_add(i32::from(value) * COSINES[frequency][place]);
            }
        }
        let narrow = |sum: i32| (sum >> SHIFT).clamp(i16::MIN.into(), i16::MAX.into()) as i16;
        for column in 0..8 {
            output[8 * column + place] = narrow(sums[0][column].wrapping_add(sums[1][column]));
            output[8 * column + 7 - place] = narrow(sums[0][column].wrapping_sub(sums[1][column]));
        }
    }
    output
}

/// Each half of a vector takes one block of a pair.
#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::{Block, COSINES, FIRST_SHIFT, SECOND_SHIFT, ZIGZAG};

    type Rows = [__m256i; 8];

    #[target_feature(enable = "avx2")]
    pub fn inverse_transform(pairs: &[[Block; 2]], steps: &Block, pixels: &mut [u8]) {
        let (steps, output): ([__m128i; 8], _) =
            (bytemuck::cast(*steps), pixels.as_chunks_mut::<16>().0);
        for (number, pair) in pairs.iter().enumerate() {
            let [left, right]: [[__m128i; 8]; 2] = bytemuck::cast(*pair);
            let mut rows = [_mm256_setzero_si256(); 8];
            for y in 0..8 {
                rows[y] = _mm256_mullo_epi16(
                    _mm256_set_m128i(right[y], left[y]),
                    _mm256_broadcastsi128_si256(steps[y]),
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
                for (place, even) in [
                    (place, _mm256_add_epi32(base, turn)),
                    (3 - place, _mm256_sub_epi32(base, turn)),
                ] {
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
}
