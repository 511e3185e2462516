//! Edits to values that can stay pending.

use std::sync::Arc;

use smallvec::SmallVec;

use super::plan::Op;
use super::{Image, Raster};
use crate::failure::incompatible;
use crate::kernel::color::map_values;
use crate::kernel::render::Rescale;
use crate::kernel::table::tabulate;
use crate::{Depth, Pixel, Result};

impl Image {
    /// Makes each value `(value - shift) * scale` as f32, with the pair that its channel gives.
    #[inline]
    pub(crate) fn rescale(&mut self, shift_and_scale: impl Fn(usize) -> (f32, f32)) -> Result<()> {
        if usize::from(self.state.fused.rescalings) == Rescale::STAGES {
            self.flush()?;
        }
        if self.state.fused.rescalings == 0 {
            self.state.fused.rescale = match self.state.fused.channels {
                channels @ ..=3 => SmallVec::from_buf_and_len([Rescale::IDENTITY; 3], channels),
                channels => SmallVec::from_elem(Rescale::IDENTITY, channels),
            };
        }
        let stage = usize::from(self.state.fused.rescalings);
        let fused = &mut self.state.fused;
        let fill = fused.fill.as_mut_slice();
        for (channel, rescale) in fused.rescale.iter_mut().enumerate() {
            let (shift, scale) = shift_and_scale(channel);
            (rescale.shift[stage], rescale.scale[stage]) = (shift, scale);
            if let Some(fill) = fill.get_mut(channel) {
                *fill = (*fill - shift) * scale;
            }
        }
        self.state.fused.rescalings += 1;
        let channels = 0..self.channels();
        self.record(|| Op::Rescale(channels.map(shift_and_scale).collect()));
        Ok(())
    }

    /// Applies `function` to every value. `P` is the image's depth. Bytes fold into one table.
    #[inline(always)]
    pub(crate) fn map_points<P: Pixel>(&mut self, function: impl Fn(P) -> P) -> Result<()> {
        if P::DEPTH != Depth::U8 {
            let input = self.render()?;
            let output =
                Raster::build(input.extent, |output| map_values(input.values(), output, function));
            self.replace(output);
            return Ok(());
        }
        let function = |byte: u8| function(P::truncated(f32::from(byte))).to_f32() as u8;
        let table = match &self.state.fused.table {
            Some(earlier) => earlier.map(function),
            None => tabulate(function),
        };
        self.state.fused.table = Some(Arc::new(table));
        for fill in &mut self.state.fused.fill {
            *fill = f32::from(function(*fill as u8));
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn count_normalization(&mut self, change: i8) {
        self.state.metadata.normalizations =
            self.state.metadata.normalizations.saturating_add_signed(change);
        self.record(|| Op::Normalized(change));
    }

    /// Steps that take 0 as black would clamp normalised values without a word.
    pub(crate) fn require_unnormalized(&self) -> Result<()> {
        if self.state.metadata.normalizations > 0 {
            return Err(incompatible(
                "the image is normalised, so its values are no longer colours; \
                 move this step before Normalize, or undo that with Normalize::inverse",
            ));
        }
        Ok(())
    }
}
