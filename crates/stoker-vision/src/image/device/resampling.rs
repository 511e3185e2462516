//! The instructions for resizes and blurs, with the weights and the rounding of the host's kernels.

use std::f64::consts::PI;
use std::ops::Range;

use super::lowering::Lowering;
use super::{Kind, Rounding};
use crate::Depth;
use crate::image::filter::BOX_PASSES;
use crate::image::resize::size_between_passes;
use crate::image::{Interpolation, Size};
use crate::kernel::axis::Axis;
use crate::kernel::bilinear;
use crate::kernel::filter::{extended_box, gaussian};
use crate::kernel::resize::centres;

/// `fast_image_resize` holds the weights for bytes in i16, with at most this many bits of fraction.
const MAX_FRACTION_BITS: i32 = 21;

/// A resize along one axis.
struct Weights {
    /// Each output's first source.
    starts: Vec<usize>,
    /// As many for each output.
    weights: Vec<f32>,
}

impl Weights {
    fn of_quick_triangle(from: usize, to: usize) -> Self {
        let filter = bilinear::Filter::new(from, to, 0..to);
        let taps = filter.spans.iter().fold(1, |most, &(_, count)| count.max(most));
        let mut weights = Vec::with_capacity(to * taps);
        for output in 0..to {
            weights.extend(
                filter.weights_of(output)[..taps]
                    .iter()
                    .map(|&weight| f32::from(weight) * bilinear::UNIT),
            );
        }
        let starts =
            filter.spans[..to].iter().map(|(first, _)| filter.reads.start + first).collect();
        Self { starts, weights }
    }

    /// `height` is 0 from `support` on. When shrinking it is stretched, which antialiases.
    fn of_filter(from: usize, to: usize, support: f64, height: impl Fn(f64) -> f64) -> Self {
        let scale = from as f64 / to as f64;
        let (reach, slope) = (support * scale.max(1.0), 1.0 / scale.max(1.0));
        let taps = ((2.0 * reach).ceil() as usize).min(from);
        let (mut starts, mut weights, mut heights) =
            (Vec::with_capacity(to), Vec::with_capacity(to * taps), vec![0.0; taps]);
        for output in 0..to {
            let centre = (output as f64 + 0.5) * scale - 0.5;
            let first = ((centre - reach + 1.0) as usize).min(from - taps);
            let nearest = first as f64 - centre;
            for (tap, each) in (0..).zip(&mut heights) {
                let distance = (nearest + f64::from(tap)).abs() * slope;
                *each = if distance < support { height(distance) } else { 0.0 };
            }
            let unit = 1.0 / heights.iter().sum::<f64>();
            starts.push(first);
            weights.extend(heights.iter().map(|height| (height * unit) as f32));
        }
        Self { starts, weights }
    }

    /// Equal weights give equal bytes, which a later threshold cannot set further apart.
    fn rounded_for_bytes(mut self) -> Self {
        let largest = self.weights.iter().copied().fold(0.0, f32::max);
        let fits = |&bits: &i32| (largest * 2f32.powi(bits)).round() <= f32::from(i16::MAX);
        let unit = 2f32.powi((0..=MAX_FRACTION_BITS).rfind(fits).unwrap_or(0));
        for weight in &mut self.weights {
            *weight = (*weight * unit + 0.5f32.copysign(*weight)) as i32 as f32 / unit;
        }
        self
    }

    fn new(from: usize, to: usize, interpolation: Interpolation, depth: Depth) -> Self {
        let sinc = |x: f64| if x == 0.0 { 1.0 } else { libm::sin(PI * x) / (PI * x) };
        let weights = match interpolation {
            Interpolation::Bilinear if depth == Depth::U8 => {
                return Self::of_quick_triangle(from, to);
            }
            Interpolation::Lanczos => Self::of_filter(from, to, 3.0, |x| sinc(x) * sinc(x / 3.0)),
            Interpolation::Bicubic => Self::of_filter(from, to, 2.0, |x| match x < 1.0 {
                true => (1.5 * x - 2.5) * x * x + 1.0,
                false => ((2.5 - 0.5 * x) * x - 4.0) * x + 2.0,
            }),
            _ => Self::of_filter(from, to, 1.0, |x| 1.0 - x),
        };
        if depth == Depth::U8 { weights.rounded_for_bytes() } else { weights }
    }
}

impl Lowering<'_> {
    /// Stretches some rows and columns to `size`, and keeps the ones that are `shown`, which have no fill.
    pub fn resize(
        &mut self,
        [rows, columns]: [Range<usize>; 2],
        size: Size,
        interpolation: Interpolation,
        shown: [&Axis; 2],
    ) {
        let from = Size::new(rows.len(), columns.len());
        let mut passes =
            [(false, rows, size.height, shown[0]), (true, columns, size.width, shown[1])];
        if interpolation == Interpolation::NearestExact {
            let table = self.gather(Size::new(shown[0].len(), shown[1].len()), |channel| {
                ([1.0, 0.0, 0.0], channel)
            });
            for (_, sources, len, shown) in passes {
                let nearest = Vec::from_iter(centres(sources, len));
                table.extend(shown.sources().flatten().map(|output| nearest[output] as u32));
            }
            return;
        }
        // Integers are clamped between the passes, so the order is the host's. `fast_image_resize` goes across first.
        let between = size_between_passes(from, size, interpolation, self.depth);
        if between.map_or(self.depth == Depth::U16, |between| {
            between == Size::new(from.height, size.width)
        }) {
            passes.reverse();
        }
        for (is_across, sources, len, shown) in passes {
            let side = if is_across { &mut self.size.width } else { &mut self.size.height };
            if [std::mem::replace(side, shown.len()), sources.len()] == [len; 2]
                && shown.window() == Some(0..len)
            {
                continue;
            }
            let Weights { starts, weights } =
                Weights::new(sources.len(), len, interpolation, self.depth);
            let (taps, weights) = (weights.len() / len, bytemuck::cast_slice(&weights));
            let table = self.push(
                Kind::Resample,
                Rounding::nearest(self.depth),
                [is_across.into(), 0, 0, taps as u32],
            );
            table.extend(
                shown.sources().flatten().map(|output| (sources.start + starts[output]) as u32),
            );
            shown
                .sources()
                .flatten()
                .for_each(|output| table.extend_from_slice(&weights[output * taps..][..taps]));
        }
    }

    pub fn gaussian(&mut self, kernel: Size, sigma: f64) {
        self.blur([&gaussian(kernel.height, sigma), &gaussian(kernel.width, sigma)], true);
    }

    pub fn box_blur(&mut self, sigma: f64) {
        let weights = extended_box(sigma * sigma / BOX_PASSES as f64);
        (0..BOX_PASSES).for_each(|_| self.blur([&weights; 2], false));
    }

    /// The weights go from the middle outwards.
    fn blur(&mut self, [down, across]: [&[f32]; 2], mirrors: bool) {
        let Size { height, width } = self.size;
        let passes = [
            (false, down, height, Rounding::NONE),
            (true, across, width, Rounding::nearest(self.depth)),
        ];
        for (is_across, weights, len, rounding) in passes {
            let reach = weights.len() as i32 - 1;
            let numbers = [is_across.into(), mirrors.into(), 1, 2 * reach as u32 + 1];
            let table = self.push(Kind::Resample, rounding, numbers);
            table.extend((-reach..len as i32 - reach).map(i32::cast_unsigned));
            table.extend(weights[1..].iter().rev().chain(weights).map(|weight| weight.to_bits()));
        }
    }
}
