//! The inverse cosine transform, with the rounding of libjpeg's default one.

#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
mod plain;

/// Coefficients or a quantisation table, in the zigzag order of a file.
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

/// Turns a row of blocks, times their table, into eight rows of samples that are as wide as the blocks.
pub(crate) fn inverse_transform(pairs: &[[Block; 2]], table: &Block, samples: &mut [u8]) {
    assert_eq!(samples.len(), 128 * pairs.len());
    match stoker_core::cpu::level() {
        stoker_core::cpu::Level::Plain => plain::inverse_transform(pairs, table, samples),
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every other level has AVX2.
        _ => unsafe { avx2::inverse_transform(pairs, table, samples) },
    }
}
