//! The inverse cosine transform, with the rounding of libjpeg's default one.

#![allow(unsafe_code)]
#![cfg_attr(target_arch = "wasm32", allow(unused_unsafe, reason = "SIMD128 is safe to call"))]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "aarch64")]
mod neon;
mod plain;
#[cfg(target_arch = "wasm32")]
mod simd128;

#[cfg(target_arch = "x86_64")]
use self::avx2 as vector;
#[cfg(target_arch = "aarch64")]
use self::neon as vector;
#[cfg(target_arch = "wasm32")]
use self::simd128 as vector;

/// Coefficients or a quantisation table, in the zigzag order of a file.
pub(crate) type Block = [i16; 64];

/// Where each coefficient of the zigzag order lies in its block.
pub(crate) const ZIGZAG: [u8; 64] = [
    0, 1, 8, 16, 9, 2, 3, 10, 17, 24, 32, 25, 18, 11, 4, 5, 12, 19, 26, 33, 40, 48, 41, 34, 27, 20,
    13, 6, 7, 14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23, 30, 37, 44, 51, 58, 59,
    52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63,
];

/// The cosine transform in 13-bit fixed point, a frequency to a row.
pub(crate) const COSINES: [[i32; 8]; 8] = [
    [8192, 8192, 8192, 8192, 8192, 8192, 8192, 8192],
    [11363, 9633, 6437, 2260, -2260, -6437, -9633, -11363],
    [10703, 4433, -4433, -10703, -10703, -4433, 4433, 10703],
    [9633, -2259, -11362, -6436, 6436, 11362, 2259, -9633],
    [8192, -8192, -8192, 8192, 8192, -8192, -8192, 8192],
    [6437, -11362, 2261, 9633, -9633, -2261, 11362, -6437],
    [4433, -10704, 10704, -4433, -4433, 10704, -10704, 4433],
    [2260, -6436, 9633, -11363, 11363, -9633, 6436, -2260],
];

/// The transform of one axis to `SIDE` samples. For fewer than eight, it takes their means.
struct Axis<const SIDE: usize>;

impl<const SIDE: usize> Axis<SIDE> {
    /// What each frequency adds at the first half of the places. At their mirrors, odd frequencies take away.
    const WEIGHTS: [[i32; 4]; 8] = {
        const HALVED: [[i32; 2]; 8] = [
            [16384; 2],
            [20995, 8697],
            [15137, -15137],
            [7373, -17799],
            [0; 2],
            [-4926, 11893],
            [-6270, 6270],
            [-4176, -1730],
        ];
        const QUARTERED: [i32; 8] = [32768, 29692, 0, -10426, 0, 6967, 0, -5906];
        let (mut weights, mut at) = ([[0; 4]; 8], 0);
        while at < 8 * SIDE / 2 {
            let (frequency, place) = (at % 8, at / 8);
            weights[frequency][place] = match SIDE {
                8 => COSINES[frequency][place],
                4 => HALVED[frequency][place],
                _ => QUARTERED[frequency],
            };
            at += 1;
        }
        weights
    };
    /// The bits dropped after the pass down the columns, and after the one along the rows.
    const SHIFTS: [i32; 2] = [14 - SIDE.ilog2() as i32, 21 - SIDE.ilog2() as i32];
}

/// Turns a row of blocks, times their table, into `side` rows of samples, with `side` from each block.
pub(crate) fn inverse_transform(
    side: usize,
    pairs: &[[Block; 2]],
    table: &Block,
    samples: &mut [u8],
) {
    assert_eq!(samples.len(), 2 * side * side * pairs.len());
    match side {
        8 => to_side::<8>(pairs, table, samples),
        4 => to_side::<4>(pairs, table, samples),
        2 => to_side::<2>(pairs, table, samples),
        _ => {
            for (sample, block) in samples.iter_mut().zip(pairs.as_flattened()) {
                *sample = (((i32::from(block[0]) * i32::from(table[0]) + 4) >> 3) + 128)
                    .clamp(0, 255) as u8;
            }
        }
    }
}

fn to_side<const SIDE: usize>(pairs: &[[Block; 2]], table: &Block, samples: &mut [u8]) {
    match stoker_core::cpu::level() {
        stoker_core::cpu::Level::Plain => plain::inverse_transform::<SIDE>(pairs, table, samples),
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `level` found AVX-512 on this processor.
        stoker_core::cpu::Level::Avx512 if SIDE == 8 => unsafe {
            avx512::inverse_transform(pairs, table, samples)
        },
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "wasm32"))]
        // SAFETY: every other level has the instructions.
        _ => unsafe { vector::inverse_transform::<SIDE>(pairs, table, samples) },
    }
}
