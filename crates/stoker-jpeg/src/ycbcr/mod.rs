//! From planes of Y, Cb and Cr to RGB, with the interpolation and the rounding of libjpeg.

#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
mod plain;

use std::ops::Range;

#[cfg(target_arch = "x86_64")]
use stoker_core::cpu::has_avx2;
use stoker_core::cpu::vectorized;

/// What red, green and blue take of Cb and of Cr, in 16-bit fixed point.
const CHROMA_WEIGHTS: [[i32; 2]; 3] = [[0, 91881], [-22554, -46802], [116130, 0]];

#[derive(Clone, Copy)]
pub(crate) struct Plane<'a> {
    pub values: &'a [u8],
    pub stride: usize,
}

impl Plane<'_> {
    #[inline(always)]
    pub fn row(&self, y: usize, width: usize) -> &[u8] {
        &self.values[y * self.stride..][..width]
    }
}

/// libjpeg does not interpolate across chroma that has this many columns or fewer.
const NARROW: usize = 2;

/// Writes `rows` of an image of `[height, width]` as four bytes a pixel, the last of them spare.
/// A chroma sample covers `subsampling` rows and columns.
pub(crate) fn to_quads(
    luma: Plane,
    chroma: [Plane; 2],
    [height, width]: [usize; 2],
    subsampling @ [down, across]: [usize; 2],
    rows: Range<usize>,
    output: &mut [u8],
) {
    let chroma_width = width.div_ceil(across);
    let mut sums = vec![0; chroma_width + 2];
    let mut widened = [(); 2].map(|()| vec![0; chroma_width * across]);
    for (y, row) in rows.zip(output.as_chunks_mut::<4>().0.chunks_exact_mut(width)) {
        if subsampling == [1, 1] {
            convert_row(
                [luma.row(y, width), chroma[0].row(y, width), chroma[1].row(y, width)],
                row,
            );
            continue;
        }
        let further = match (down, y % 2) {
            (2, 0) => (y / 2).saturating_sub(1),
            (2, _) => (y / 2 + 1).min(height.div_ceil(2) - 1),
            _ => y / down,
        };
        for (plane, widened) in chroma.iter().zip(&mut widened) {
            let [near, far] = [y / down, further].map(|y| plane.row(y, chroma_width));
            match subsampling {
                [1 | 2, 2] if chroma_width > NARROW => {
                    let rounding = if down == 1 { [4, 8] } else { [8, 7] };
                    double_row([near, far], rounding, &mut sums, widened.as_chunks_mut().0);
                }
                [2, 1] => {
                    for (value, (&near, &far)) in widened.iter_mut().zip(near.iter().zip(far)) {
                        *value =
                            ((3 * u16::from(near) + u16::from(far) + 1 + y as u16 % 2) >> 2) as u8;
                    }
                }
                _ => widened.chunks_mut(across).zip(near).for_each(|(run, &value)| run.fill(value)),
            }
        }
        convert_row([luma.row(y, width), &widened[0][..width], &widened[1][..width]], row);
    }
}

/// A triangle filter: three parts of the nearer value to one of the further, down and then across.
fn double_row(
    [near, far]: [&[u8]; 2],
    rounding: [u16; 2],
    sums: &mut [u16],
    output: &mut [[u8; 2]],
) {
    vectorized(
        #[inline(always)]
        move || {
            for (sum, (&near, &far)) in sums[1..].iter_mut().zip(near.iter().zip(far)) {
                *sum = 3 * u16::from(near) + u16::from(far);
            }
            (sums[0], sums[near.len() + 1]) = (sums[1], sums[near.len()]);
            for (pair, ((left, middle), right)) in
                output.iter_mut().zip(sums.iter().zip(&sums[1..]).zip(&sums[2..]))
            {
                let (first, second) = (
                    (3 * middle + left + rounding[0]) >> 4,
                    (3 * middle + right + rounding[1]) >> 4,
                );
                *pair = (first | second << 8).to_le_bytes();
            }
        },
    );
}

fn convert_row(planes: [&[u8]; 3], output: &mut [[u8; 4]]) {
    #[cfg(target_arch = "x86_64")]
    if output.len() >= avx2::PIXELS && has_avx2() {
        // SAFETY: this processor has AVX2.
        return unsafe { avx2::convert_row(planes, output) };
    }
    plain::convert_row(planes, output);
}
