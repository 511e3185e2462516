//! From pixels to quantised coefficients, which is the half of saving as JPEG that loses something.
//!
//! The integer arithmetic rounds as libjpeg's does. A coefficient that rounded the other way would
//! move a whole block by several grey levels.

#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "aarch64")]
mod neon;

use stoker_core::cpu::{Level, level, truncate_within, vectorized};

#[cfg(target_arch = "x86_64")]
use self::avx2 as vector;
#[cfg(target_arch = "aarch64")]
use self::neon as vector;
use crate::idct::COSINES;

pub(crate) type Block = [[i32; 8]; 8];

/// The example tables of T.81, annex K.
#[rustfmt::skip]
pub(crate) const LUMA_TABLE: Block = [
    [16, 11, 10, 16, 24, 40, 51, 61], [12, 12, 14, 19, 26, 58, 60, 55],
    [14, 13, 16, 24, 40, 57, 69, 56], [14, 17, 22, 29, 51, 87, 80, 62],
    [18, 22, 37, 56, 68, 109, 103, 77], [24, 35, 55, 64, 81, 104, 113, 92],
    [49, 64, 78, 87, 103, 121, 120, 101], [72, 92, 95, 98, 112, 100, 103, 99],
];
#[rustfmt::skip]
pub(crate) const CHROMA_TABLE: Block = [
    [17, 18, 24, 47, 99, 99, 99, 99], [18, 21, 26, 66, 99, 99, 99, 99],
    [24, 26, 56, 99, 99, 99, 99, 99], [47, 66, 99, 99, 99, 99, 99, 99],
    [99; 8], [99; 8], [99; 8], [99; 8],
];

pub(crate) const TRANSPOSED_COSINES: Block = {
    let (mut transposed, mut at) = (COSINES, 0);
    while at < 64 {
        transposed[at / 8][at % 8] = COSINES[at % 8][at / 8];
        at += 1;
    }
    transposed
};

/// The matrix product, rounded to `bits` fewer bits.
#[inline(always)]
pub(crate) fn product(left: &Block, right: &Block, bits: i32, level: Level) -> Block {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    if level > Level::Plain {
        // SAFETY: the caller's `level` found the instructions on this processor.
        return unsafe { vector::product(left, right, bits) };
    }
    let _ = level;
    let cell = |factors: &[i32; 8], lane: usize| {
        factors.iter().zip(right).fold(1i32 << (bits - 1), |sum, (factor, row)| {
            sum.wrapping_add(factor.wrapping_mul(row[lane]))
        })
    };
    left.map(|factors| std::array::from_fn(|lane| cell(&factors, lane) >> bits))
}

/// A plane whose sides are rounded up to whole blocks.
pub(crate) struct Plane {
    pub values: Vec<u8>,
    pub stride: usize,
}

impl Plane {
    /// Repeats the last of `height` rows, which `write_row` fills to the stride.
    #[inline(always)]
    fn new(height: usize, width: usize, mut write_row: impl FnMut(usize, &mut [u8])) -> Self {
        let stride = width.next_multiple_of(8);
        let mut values = vec![0; height.next_multiple_of(8) * stride];
        for (y, row) in values.chunks_exact_mut(stride).enumerate() {
            write_row(y.min(height - 1), row);
        }
        Self { values, stride }
    }

    #[inline(always)]
    pub fn row(&self, y: usize) -> &[u8] {
        &self.values[y * self.stride..][..self.stride]
    }

    /// The luma plane of one plane or three, and for three the chroma planes, at half size both ways.
    pub fn all_of(input: &[u8], [height, width]: [usize; 2]) -> (Self, Option<[Self; 2]>) {
        let is_gray = input.len() == height * width;
        vectorized(
            #[inline(always)]
            || {
                let luma = Self::new(
                    height,
                    width,
                    #[inline(always)]
                    |y, row| {
                        if is_gray {
                            row[..width].copy_from_slice(&input[y * width..][..width]);
                            let last = row[width - 1];
                            row[width..].fill(last);
                        } else {
                            mix_row(input, y, width, [19595, 38470, 7471], 1 << 15, row);
                        }
                    },
                );
                let chroma = match is_gray {
                    true => None,
                    false => Some([
                        halve(input, [height, width], [-11059, -21709, 32768]),
                        halve(input, [height, width], [32768, -27439, -5329]),
                    ]),
                };
                (luma, chroma)
            },
        )
    }
}

/// The steps of a quantisation table at `quality`, 1 to 100.
pub(crate) fn steps_of(table: &Block, quality: u8) -> Block {
    let percent =
        if quality < 50 { 5000 / i32::from(quality) } else { 200 - 2 * i32::from(quality) };
    table.map(|row| row.map(|step| ((step * percent + 50) / 100).clamp(1, 255)))
}

/// Turns a plane's bands of eight rows into coefficients. A band goes through each stage in turn, which gives each
/// stage a long, simple loop.
pub(crate) struct Quantizer {
    /// The last band's coefficients, as multiples of their steps.
    pub blocks: Vec<Block>,
    /// One for each of those coefficients.
    pub steps: Vec<i32>,
    reciprocals: Vec<f32>,
    level: Level,
}

impl Quantizer {
    pub fn new(plane: &Plane, steps: &Block) -> Self {
        let blocks = vec![[[0; 8]; 8]; plane.stride / 8];
        // The forward transform leaves its results eight times too large.
        let reciprocals = steps.map(|row| row.map(|step| 1.0 / (8 * step) as f32));
        Self {
            steps: steps.as_flattened().repeat(blocks.len()),
            reciprocals: reciprocals.as_flattened().repeat(blocks.len()),
            blocks,
            level: level(),
        }
    }

    #[inline(always)]
    pub fn take(&mut self, band: &[u8], line: &mut [i32]) {
        for (y, row) in band.chunks_exact(8 * self.blocks.len()).enumerate() {
            line.iter_mut().zip(row).for_each(|(value, &byte)| *value = i32::from(byte) - 128);
            let parts = self.blocks.iter_mut().zip(line.as_chunks().0);
            parts.for_each(|(block, &part)| block[y] = part);
        }
        for block in &mut self.blocks {
            let across = product(block, &TRANSPOSED_COSINES, 11, self.level);
            *block = product(&COSINES, &across, 15, self.level);
        }
        let values = self.blocks.as_flattened_mut().as_flattened_mut();
        for (value, (step, reciprocal)) in
            values.iter_mut().zip(self.steps.iter().zip(&self.reciprocals))
        {
            let multiple =
                truncate_within(((value.abs() + 4 * step) as f32 + 0.5) * reciprocal, 4096.0);
            *value = if *value < 0 { -multiple } else { multiple };
        }
    }
}

/// A weighted sum of row `y` of three planes, in 16-bit fixed point, with its last value repeated.
#[inline(always)]
fn mix_row(rgb: &[u8], y: usize, width: usize, [r, g, b]: [i32; 3], offset: i32, row: &mut [u8]) {
    let [red, green, blue] =
        [0, 1, 2].map(|plane| &rgb[plane * (rgb.len() / 3) + y * width..][..width]);
    for (value, ((&red, &green), &blue)) in row.iter_mut().zip(red.iter().zip(green).zip(blue)) {
        *value = ((r * i32::from(red) + g * i32::from(green) + b * i32::from(blue) + offset) >> 16)
            as u8;
    }
    let last = row[width - 1];
    row[width..].fill(last);
}

#[inline(always)]
fn halve(rgb: &[u8], [height, width]: [usize; 2], weights: [i32; 3]) -> Plane {
    let mut lines = [(); 2].map(|()| vec![0; width.next_multiple_of(16)]);
    Plane::new(
        height.div_ceil(2),
        width.div_ceil(2),
        #[inline(always)]
        |y, row| {
            for (line, y) in lines.iter_mut().zip([2 * y, (2 * y + 1).min(height - 1)]) {
                mix_row(rgb, y, width, weights, (128 << 16) + (1 << 15) - 1, line);
            }
            let pairs = lines[0].as_chunks::<2>().0.iter().zip(lines[1].as_chunks::<2>().0);
            for (x, (value, (upper, lower))) in row.iter_mut().zip(pairs).enumerate() {
                // The rounding alternates, so that it leans neither way.
                *value = ((u16::from(upper[0])
                    + u16::from(upper[1])
                    + u16::from(lower[0])
                    + u16::from(lower[1])
                    + 1
                    + (x as u16 & 1))
                    >> 2) as u8;
            }
        },
    )
}
