//! The instructions for resizes and blurs, with the weights and the rounding of the host's kernels.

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
use crate::kernel::resample::Weights;
use crate::kernel::resize::centres;

/// `fast_image_resize` holds the weights for bytes in i16, with at most this many bits of fraction.
const MAX_FRACTION_BITS: i32 = 21;

/// Each output's first source along one axis, and as many weights for each.
fn weights(
    from: usize,
    to: usize,
    interpolation: Interpolation,
    depth: Depth,
) -> (Vec<usize>, Vec<f32>) {
    if interpolation == Interpolation::Bilinear && depth == Depth::U8 {
        let filter = bilinear::Filter::new(from, to, 0..to);
        let weights = (0..to).flat_map(|output| &filter.weights_of(output)[..filter.most_taps]);
        let starts = filter.spans[..to].iter().map(|(first, _)| filter.reads.start + first);
        return (starts.collect(), weights.map(|&own| f32::from(own) * bilinear::UNIT).collect());
    }
    let exact = Weights::new(from, to, interpolation.curve());
    // Equal weights give equal bytes, which a later threshold cannot set further apart.
    let Weights { starts, weights, .. } =
        if depth == Depth::U8 { exact.in_fixed_point(16, MAX_FRACTION_BITS) } else { exact };
    (starts, weights.into_iter().map(|weight| weight as f32).collect())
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
        // Integers are clamped between the passes, so the order is the host's, which for 16 bits goes across first.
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
            let (starts, weights) = weights(sources.len(), len, interpolation, self.depth);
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
