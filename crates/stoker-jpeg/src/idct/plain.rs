//! The inverse transform on any processor.

use super::{Block, COSINES, FIRST_SHIFT, SECOND_SHIFT, ZIGZAG};

pub fn inverse_transform(pairs: &[[Block; 2]], table: &Block, samples: &mut [u8]) {
    let stride = 16 * pairs.len();
    for (number, block) in pairs.as_flattened().iter().enumerate() {
        let mut scaled = [0; 64];
        for (at, place) in ZIGZAG.into_iter().enumerate() {
            scaled[usize::from(place)] = block[at].wrapping_mul(table[at]);
        }
        let rows = pass::<SECOND_SHIFT>(&pass::<FIRST_SHIFT>(&scaled));
        for (y, row) in rows.as_chunks::<8>().0.iter().enumerate() {
            let bytes = row.map(|value| (value.clamp(-128, 127) + 128) as u8);
            samples[y * stride + 8 * number..][..8].copy_from_slice(&bytes);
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
