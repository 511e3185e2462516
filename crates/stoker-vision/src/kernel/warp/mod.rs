//! Reading an image at arbitrary places.
//!
//! The source comes with a border of fill, and places are clamped into it, so no read needs a branch.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "aarch64")]
mod neon;
mod plain;

use std::ops::Range;

use stoker_core::cpu::{Level, clamp_to, level, truncate_within, vectorized};

#[cfg(target_arch = "x86_64")]
use self::avx2 as vector;
#[cfg(target_arch = "aarch64")]
use self::neon as vector;
use self::plain::{PHASES, WEIGHT_BITS, sharp_cubic};
use super::color::map_values;
use crate::{Depth, Pixel};

/// Wide enough for the four taps of a place that lies wholly outside.
pub(crate) const BORDER: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Taps {
    Nearest,
    Linear,
    /// Catmull-Rom.
    Cubic,
    /// The cubic of Pillow's warps, whose slope at each pixel is twice as steep. Like them, it rounds down.
    SharpCubic,
}

/// Where each pixel of one output row is read.
pub(crate) struct Places {
    /// The pixel at or before the place, counted through the bordered source.
    pixels: Vec<u32>,
    /// How far past that pixel the place is, across and down.
    fractions: [Vec<f32>; 2],
    /// For the upper and the lower neighbours, two 16-bit weights each. For a cubic, the phases across and down.
    weights: [Vec<u32>; 2],
    /// Across and down the part of the bordered source that is read.
    rulers: [Ruler; 2],
    width: usize,
    taps: Taps,
}

#[derive(Clone, Copy)]
struct Ruler {
    start: f32,
    limit: f32,
    rounding: f32,
}

impl Ruler {
    /// The pixel at or before a place, and how far past it the place is.
    #[inline(always)]
    fn split(self, place: f32) -> (u32, f32) {
        // Counted from the border's second pixel, since a cubic reads one before.
        let place = clamp_to(place + (BORDER - 1) as f32 + self.rounding - self.start, self.limit);
        let pixel = truncate_within(place, f32::MAX);
        (pixel as u32 + 1, place - pixel as f32)
    }
}

/// The rows or columns of a bordered source of `side` that places from `low` to `high` read.
pub(crate) fn reach([low, high]: [f64; 2], side: usize) -> Range<usize> {
    // The pixel to spare on either side covers the rounding of f32.
    let [first, last] = [low.floor() - 2.0, high.ceil() + 1.0]
        .map(|place| ((place + BORDER as f64) as usize).min(side - BORDER));
    first..last + BORDER
}

impl Places {
    /// The bordered source has fewer than 2^31 pixels.
    pub fn new(len: usize, [rows, columns]: &[Range<usize>; 2], taps: Taps) -> Self {
        Self {
            pixels: vec![0; len],
            fractions: [vec![0.0; len], vec![0.0; len]],
            weights: [vec![0; len], vec![0; len]],
            rulers: [columns, rows].map(|span| Ruler {
                start: span.start as f32,
                limit: (span.len() - BORDER) as f32,
                rounding: if taps == Taps::Nearest { 0.5 } else { 0.0 },
            }),
            width: columns.len(),
            taps,
        }
    }

    /// `xs` and `ys` are in the source without its border, whose first pixel's centre is 0.
    pub fn set(&mut self, xs: &[f32], ys: &[f32]) {
        let ([across, down], width) = (self.rulers, self.width as u32);
        let [x_fractions, y_fractions] = &mut self.fractions;
        let results = self.pixels.iter_mut().zip(x_fractions).zip(y_fractions);
        vectorized(
            #[inline(always)]
            || {
                for (((pixel, x_fraction), y_fraction), (x, y)) in results.zip(xs.iter().zip(ys)) {
                    let [(column, right), (row, below)] = [across.split(*x), down.split(*y)];
                    (*pixel, *x_fraction, *y_fraction) = (row * width + column, right, below);
                }
            },
        );
    }

    /// Moves places that lie in one row up or down, to `y`.
    pub fn move_to_row(&mut self, y: f32) {
        let ((row, below), width) = (self.rulers[1].split(y), self.width as u32);
        let step = (row * width).wrapping_sub(self.pixels[0] / width * width);
        self.pixels.iter_mut().for_each(|pixel| *pixel = pixel.wrapping_add(step));
        self.fractions[1].fill(below);
    }

    pub fn read_plane<P: Pixel>(&self, plane: &[P], output: &mut [P]) {
        let places = self
            .pixels
            .iter()
            .map(|&pixel| pixel as usize)
            .zip(self.fractions[0].iter().zip(&self.fractions[1]));
        let results = output.iter_mut().zip(places);
        match self.taps {
            Taps::Nearest => results.for_each(|(result, (at, _))| *result = plane[at]),
            Taps::Linear => results.for_each(|(result, (at, (x, y)))| {
                let across =
                    |at: usize| plane[at].to_f32() * (1.0 - x) + plane[at + 1].to_f32() * x;
                *result = P::nearest(across(at) * (1.0 - y) + across(at + self.width) * y);
            }),
            Taps::Cubic => results.for_each(|(result, place)| {
                *result = P::nearest(self.cubic(plane, place, catmull_rom));
            }),
            Taps::SharpCubic => results.for_each(|(result, place)| {
                *result = P::truncated(self.cubic(plane, place, sharp_cubic));
            }),
        }
    }

    #[inline(always)]
    fn cubic<P: Pixel>(
        &self,
        plane: &[P],
        (at, (&x, &y)): (usize, (&f32, &f32)),
        curve: impl Fn([f32; 4], f32) -> f32,
    ) -> f32 {
        let corner = at - self.width - 1;
        let across = |row: usize| {
            curve(std::array::from_fn(|tap| plane[corner + row * self.width + tap].to_f32()), x)
        };
        curve(std::array::from_fn(across), y)
    }

    /// Reads pixels of `stride` values: four bytes by any taps but Catmull-Rom's, or three or four wider values by
    /// the nearest or the linear ones.
    pub fn read_pixels<P: Pixel>(&mut self, source: &[P], stride: usize, output: &mut [P]) {
        use bytemuck::{cast_slice, cast_slice_mut};
        match (self.taps, P::DEPTH, stride) {
            (Taps::Nearest, _, 3) => self.pick::<P, 3>(source, output),
            (Taps::Nearest, ..) => self.pick::<P, 4>(source, output),
            (Taps::Linear, Depth::U8, _) => {
                self.blend_quads(cast_slice(source), cast_slice_mut(output))
            }
            (Taps::Linear, _, 3) => self.blend_wide::<P, 3>(source, output),
            (Taps::Linear, ..) => self.blend_wide::<P, 4>(source, output),
            _ => self.curve_quads(cast_slice(source), cast_slice_mut(output)),
        }
    }

    fn pick<P: Pixel, const C: usize>(&self, source: &[P], output: &mut [P]) {
        // Four values move in one instruction, and the next pixel covers the one too many.
        let (&last, others) = self.pixels.split_last().expect("a row has pixels");
        let furthest = vectorized(
            #[inline(always)]
            || others.iter().fold(0, |furthest, &at| at.max(furthest)),
        );
        assert!(furthest as usize * C + 4 <= source.len() && output.len() == self.pixels.len() * C);
        for (x, &at) in others.iter().enumerate() {
            // SAFETY: the assertion covers the furthest read, and a whole pixel follows each write.
            unsafe {
                source
                    .as_ptr()
                    .add(at as usize * C)
                    .copy_to_nonoverlapping(output.as_mut_ptr().add(x * C), 4)
            };
        }
        output[others.len() * C..].copy_from_slice(&source[last as usize * C..][..C]);
    }

    fn blend_wide<P: Pixel, const C: usize>(&self, source: &[P], output: &mut [P]) {
        let fractions = self.fractions.each_ref().map(Vec::as_slice);
        let done = match level() {
            #[cfg(target_arch = "x86_64")]
            // SAFETY: `level` found AVX-512 on this processor.
            Level::Avx512 => unsafe {
                avx512::blend_wide::<P, C>(source, self.width, &self.pixels, fractions, output)
            },
            _ => 0,
        };
        let (fractions, output) = (fractions.map(|own| &own[done..]), &mut output[done * C..]);
        plain::blend_wide::<P, C>(source, self.width, &self.pixels[done..], fractions, output);
    }

    fn curve_quads(&mut self, source: &[[u8; 4]], output: &mut [[u8; 4]]) {
        for (phases, fractions) in self.weights.iter_mut().zip(&self.fractions) {
            let last = (PHASES - 1) as f32;
            map_values(fractions, phases, |fraction| {
                truncate_within(fraction * last + 0.5, last) as u32
            });
        }
        let phases = self.weights.each_ref().map(Vec::as_slice);
        let done = match level() {
            Level::Plain => 0,
            #[cfg(target_arch = "wasm32")]
            Level::Simd128 => 0,
            #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
            // SAFETY: every other level has the instructions.
            _ => unsafe { vector::curve(source, self.width, &self.pixels, phases, output) },
        };
        let phases = phases.map(|phases| &phases[done..]);
        plain::curve(source, self.width, &self.pixels[done..], phases, &mut output[done..]);
    }

    fn blend_quads(&mut self, source: &[[u8; 4]], output: &mut [[u8; 4]]) {
        self.set_weights();
        let weights = self.weights.each_ref().map(Vec::as_slice);
        let done = match level() {
            Level::Plain => 0,
            #[cfg(target_arch = "wasm32")]
            Level::Simd128 => 0,
            #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
            // SAFETY: every other level has the instructions.
            _ => unsafe { vector::blend(source, self.width, &self.pixels, weights, output) },
        };
        let weights = weights.map(|weights| &weights[done..]);
        plain::blend(source, self.width, &self.pixels[done..], weights, &mut output[done..]);
    }

    fn set_weights(&mut self) {
        let [upper, lower] = &mut self.weights;
        let results =
            upper.iter_mut().zip(lower).zip(self.fractions[0].iter().zip(&self.fractions[1]));
        vectorized(
            #[inline(always)]
            || {
                for ((upper, lower), (x, y)) in results {
                    let whole = 1 << WEIGHT_BITS;
                    let [right, below, corner] = [*x, *y, x * y]
                        .map(|share| truncate_within(share * whole as f32 + 0.5, whole as f32));
                    // The four add up to the whole, but for rounding the smallest up from -1.
                    *upper =
                        ((whole - right - below + corner).max(0) | (right - corner) << 16) as u32;
                    *lower = ((below - corner) | corner << 16) as u32;
                }
            },
        );
    }
}

fn catmull_rom([a, b, c, d]: [f32; 4], t: f32) -> f32 {
    b + 0.5 * t * (c - a + t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a)))
}

/// The source places of row `y` under a projective map from output to source pixel centres.
pub(crate) fn project_row(matrix: &[[f64; 3]; 3], y: usize, xs: &mut [f32], ys: &mut [f32]) {
    let [[x_step, x_start], [y_step, y_start], [w_step, w_start]] =
        matrix.map(|[x, by_row, constant]| [x as f32, (by_row * y as f64 + constant) as f32]);
    vectorized(
        #[inline(always)]
        || {
            for ((x, y), column) in xs.iter_mut().zip(ys.iter_mut()).zip(0i32..i32::MAX) {
                let column = column as f32;
                let scale = if w_step == 0.0 && w_start == 1.0 {
                    1.0
                } else {
                    1.0 / (w_step * column + w_start)
                };
                (*x, *y) =
                    ((x_step * column + x_start) * scale, (y_step * column + y_start) * scale);
            }
        },
    );
}
