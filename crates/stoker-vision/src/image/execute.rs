//! The host's executor, which gives each op of a plan to its kernel.

use super::plan::{Op, Plan, Sampling};
use super::{Image, Move, Raster, Scratch};
use crate::failure::incompatible;
use crate::kernel::color::{add_scaled, map_values};
use crate::pixel::Value;
use crate::{Layout, Result};

impl Image {
    /// Does `op`, and records it. Moves and rescalings also have methods of their own, which spare
    /// the cheapest pipelines the making of an op.
    pub(crate) fn run(mut self, op: Op) -> Result<Self> {
        if self.postpones_op() && self.try_to_postpone(&op)? {
            self.record(|| op);
            return Ok(self);
        }
        // The methods that an op is built from must not record it a second time.
        let recording = self.state.metadata.recording.take();
        let mut output = self.execute(&op)?;
        output.state.metadata.recording = recording;
        output.record(|| op);
        Ok(output)
    }

    fn execute(mut self, op: &Op) -> Result<Self> {
        match op {
            Op::Move(change, sampling) => return self.moved(change, sampling),
            Op::Color(color) => return self.recolored(color),
            Op::Layout(layout) => return Ok(self.with_layout(*layout)),
            Op::Filter(filter) => self.run_filter(filter)?,
            Op::Noise { draws, spread, clip } => self.add_noise(draws.clone(), *spread, *clip)?,
            Op::Erase(area, eraser) => self.erase(area.clone(), eraser)?,
            Op::Rescale(pairs) => self.rescale(|channel| pairs[channel.min(pairs.len() - 1)])?,
            Op::Normalized(change) => self.count_normalization(*change),
            Op::Convert(depth, scale) => self.convert_depth(*depth, *scale)?,
            Op::Linear(mean, matrix) => self.multiply(mean, matrix)?,
            Op::Mix(own, copies) => {
                let weights = Vec::from_iter(copies.iter().map(|(weight, _)| *weight));
                self.mix(*own, &weights, |number, copy| copies[number].1.apply(copy))?;
            }
            Op::Opaque => {
                return Err(incompatible(
                    "a step made a new image, so it cannot be repeated on another; \
                     build it from Image's own methods and built-in steps",
                ));
            }
        }
        Ok(self)
    }

    pub(crate) fn moved(mut self, change: &Move, sampling: &Sampling) -> Result<Self> {
        match *change {
            Move::Crop { top, left, size } => self.crop(top, left, size),
            Move::Pad(padding, mode) => self.pad(padding, mode, &sampling.fill).map(|()| self),
            Move::FlipHorizontal => Ok(self.flip_horizontal()),
            Move::FlipVertical => Ok(self.flip_vertical()),
            Move::Resize(size) => self.resize_later(size, sampling.interpolation),
            Move::Warp(ref warp) => self.warp_by(warp.clone(), sampling.clone()),
        }
    }

    fn multiply(&mut self, mean: &[f32], matrix: &[Vec<f32>]) -> Result<()> {
        let input = self.render_as(Layout::Chw)?;
        let output = Raster::build(input.extent, |output: &mut [f32]| {
            output.fill(0.0);
            for ((value, mean), row) in input.values::<f32>().iter().zip(mean).zip(matrix) {
                add_scaled(output, row, value - mean);
            }
        });
        self.replace(output);
        Ok(())
    }

    /// Makes the image `own` times itself, plus a copy that `change` has changed for each of `weights`.
    pub(crate) fn mix(
        &mut self,
        own: f32,
        weights: &[f32],
        mut change: impl FnMut(usize, Self) -> Result<Self>,
    ) -> Result<()> {
        self.leave_to_host()?;
        let extent = self.render_as(Layout::Chw)?.extent;
        let (mut sums, mut plans) = (Scratch::<f32>::new(extent.values()), Vec::new());
        sums.fill(0.0);
        let mut add = |mut image: Self, weight: f32| {
            let planes = image.render_as(Layout::Chw)?;
            with_pixel!(planes.depth, P => add_scaled(&mut sums, planes.values::<P>(), weight));
            Result::<()>::Ok(())
        };
        add(self.clone(), own)?;
        for (number, &weight) in weights.iter().enumerate() {
            let (copy, plan) = Plan::record(self.unrecorded(), |copy| change(number, copy))?;
            add(copy, weight)?;
            plans.push((weight, plan));
        }
        self.replace(with_pixel!(self.depth(), P => Raster::build(extent, |output| map_values(&sums, output, P::nearest))));
        self.record(|| Op::Mix(own, plans));
        Ok(())
    }
}
