//! The instructions for pads, crops, flips and warps.

use super::lowering::Lowering;
use super::{Kind, Rounding};
use crate::image::plan::Sampling;
use crate::image::warp::to_source;
use crate::image::{Fused, Size, Warp};
use crate::kernel::axis::{Axis, Walk};
use crate::kernel::warp::Taps;
use crate::{Depth, Result};

/// A sum of weights that falls just short of 1 must not cost a flat area a grey level when it is rounded down.
const SLACK: f32 = 1e-3;

impl Lowering<'_> {
    /// `origin` is where the image lies in the source that `fused` counts in.
    #[inline]
    pub fn fused(&mut self, fused: &Fused, origin: [usize; 2]) {
        let pair =
            |channel: usize| fused.rescale.get(channel).map_or([1.0, 0.0], |each| each.merged());
        if fused.rescalings > 0 {
            self.depth = Depth::F32;
        }
        if self.plain_crop(fused, origin) == Some([0..self.size.height, 0..self.size.width]) {
            if fused.rescalings > 0 {
                self.scale(Rounding::NONE, pair);
            }
            return;
        }
        self.channels = fused.channels;
        let table = self.gather(Size::new(fused.rows.len(), fused.columns.len()), |channel| {
            let ([scale, shift], fill) = (pair(channel), fused.fill.get(channel).copied());
            (
                [scale, shift, fill.unwrap_or(0.0)],
                if fused.repeats_first_channel { 0 } else { channel },
            )
        });
        append_indices(table, &fused.rows, origin[0]);
        append_indices(table, &fused.columns, origin[1]);
    }

    /// Starts a [`Kind::Gather`] with each channel's scale, shift, fill and source. The caller appends the
    /// rows and the columns.
    #[inline]
    pub fn gather(
        &mut self,
        size: Size,
        of_channel: impl Fn(usize) -> ([f32; 3], usize),
    ) -> &mut Vec<u32> {
        self.size = size;
        let (channels, table) = (self.channels, self.push(Kind::Gather, Rounding::NONE, []));
        let start = table.len();
        table.resize(start + 4 * channels, 0);
        for channel in 0..channels {
            let (figures, source) = of_channel(channel);
            let [scale, shift, fill] = figures.map(f32::to_bits);
            for (part, word) in [scale, shift, fill, source as u32].into_iter().enumerate() {
                table[start + part * channels + channel] = word;
            }
        }
        table
    }

    pub fn warp(&mut self, warp: &Warp, sampling: &Sampling) -> Result<()> {
        let fill = sampling.fill.resolve(self.channels, self.depth)?;
        let (size, matrix) = to_source(warp, self.size)?;
        let (taps, slope, rounding) = match sampling.taps()? {
            Taps::Nearest => (1, 0.0, Rounding::NONE),
            Taps::Linear => (2, 0.0, Rounding::nearest(self.depth)),
            Taps::Cubic => (4, -0.5, Rounding::nearest(self.depth)),
            Taps::SharpCubic => (4, -1.0, Rounding::truncated(self.depth).biased(SLACK)),
        };
        let fields = if let Warp::Displace(fields) = warp { &fields[..] } else { &[] };
        let flags = [sampling.as_pillow, !fields.is_empty()].map(u32::from);
        self.size = size;
        let table =
            self.push(Kind::Warp, rounding, [taps, flags[0], flags[1], f32::to_bits(slope)]);
        table.extend(matrix.0.as_flattened().iter().map(|&cell| (cell as f32).to_bits()));
        table.extend_from_slice(bytemuck::cast_slice(&fill));
        fields.iter().for_each(|field| table.extend_from_slice(bytemuck::cast_slice(field)));
        Ok(())
    }
}

#[inline]
fn append_indices(table: &mut Vec<u32>, axis: &Axis, origin: usize) {
    for run in axis.runs() {
        let first = (run.source(0) as i32).wrapping_sub(origin as i32);
        let (first, step) = match run.walk {
            Walk::Forward => (first, 1),
            Walk::Backward => (first, -1),
            Walk::Repeat => (first, 0),
            Walk::Fill => (-1, 0),
        };
        table.extend((0..run.len() as i32).map(|at| (first + step * at) as u32));
    }
}
