//! The inverse transform on any processor.

use super::{Axis, Block, ZIGZAG};

pub fn inverse_transform<const SIDE: usize>(
    pairs: &[[Block; 2]],
    table: &Block,
    samples: &mut [u8],
) {
    let (stride, [first_shift, second_shift]) = (2 * SIDE * pairs.len(), Axis::<SIDE>::SHIFTS);
    for (number, block) in pairs.as_flattened().iter().enumerate() {
        let mut scaled = [0; 64];
        for (at, place) in ZIGZAG.into_iter().enumerate() {
            scaled[usize::from(place)] = block[at].wrapping_mul(table[at]);
        }
        let rows = pass::<SIDE>(&pass::<SIDE>(&scaled, first_shift), second_shift);
        for (y, row) in rows.as_chunks::<8>().0[..SIDE].iter().enumerate() {
            let bytes = row.map(|value| (value.clamp(-128, 127) + 128) as u8);
            samples[y * stride + SIDE * number..][..SIDE].copy_from_slice(&bytes[..SIDE]);
        }
    }
}

/// Transforms each column, and gives the result transposed.
#[inline(always)]
fn pass<const SIDE: usize>(block: &[i16; 64], shift: i32) -> [i16; 64] {
    let mut output = [0; 64];
    for place in 0..SIDE / 2 {
        let mut sums = [[1i32 << (shift - 1); 8], [0; 8]];
        for (frequency, row) in block.as_chunks::<8>().0.iter().enumerate() {
            for (sum, &value) in sums[frequency % 2].iter_mut().zip(row) {
                *sum = sum.wrapping_add(i32::from(value) * Axis::<SIDE>::WEIGHTS[frequency][place]);
            }
        }
        let narrow = |sum: i32| (sum >> shift).clamp(i16::MIN.into(), i16::MAX.into()) as i16;
        for column in 0..8 {
            output[8 * column + place] = narrow(sums[0][column].wrapping_add(sums[1][column]));
            output[8 * column + SIDE - 1 - place] =
                narrow(sums[0][column].wrapping_sub(sums[1][column]));
        }
    }
    output
}
