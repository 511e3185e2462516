//! Edits to values and channels that can stay pending.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Image, Raster};
use crate::kernel::color::map_values;
use crate::kernel::render::Affine;
use crate::kernel::table::tabulate;
use crate::{Depth, Error, Pixel, Result};

impl Image {
    /// Makes each value `(value - shift) * scale` as f32, with the pair that its channel gives.
    #[inline]
    pub(crate) fn rescale(&mut self, shift_and_scale: impl Fn(usize) -> (f32, f32)) -> Result<()> {
        if usize::from(self.state.affine_stages) == Affine::STAGES {
            self.render()?;
        }
        if self.state.affine_stages == 0 {
            self.state.affine = match self.state.channels {
                channels @ ..=3 => SmallVec::from_buf_and_len([Affine::IDENTITY; 3], channels),
                channels => SmallVec::from_elem(Affine::IDENTITY, channels),
            };
        }
        let stage = usize::from(self.state.affine_stages);
        let state = &mut *self.state;
        let fill = state.fill.as_mut_slice();
        for (channel, affine) in state.affine.iter_mut().enumerate() {
            let (shift, scale) = shift_and_scale(channel);
            (affine.shift[stage], affine.scale[stage]) = (shift, scale);
            if let Some(fill) = fill.get_mut(channel) {
                *fill = (*fill - shift) * scale;
            }
        }
        self.state.affine_stages += 1;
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
        let table = match &self.state.table {
            Some(earlier) => earlier.map(function),
            None => tabulate(function),
        };
        self.state.table = Some(Arc::new(table));
        for fill in &mut self.state.fill {
            *fill = f32::from(function(*fill as u8));
        }
        Ok(())
    }

    /// The channels that are not just repeats of the first.
    pub(super) fn distinct_channels(&self) -> usize {
        let is_uniform = self.state.affine_stages == 0
            && self.state.fill.windows(2).all(|pair| pair[0] == pair[1]);
        if self.state.repeats_first_channel && is_uniform { 1 } else { self.state.channels }
    }

    /// Drops all but the first `channels` channels.
    pub(crate) fn keep_channels(&mut self, channels: usize) {
        self.state.channels = channels;
        self.state.fill.truncate(channels);
        self.state.affine.truncate(channels);
    }

    /// Makes the image `channels` copies of its first channel.
    pub(crate) fn repeat_first_channel(&mut self, channels: usize) {
        self.state.channels = channels;
        self.state.repeats_first_channel = true;
        if let Some(&fill) = self.state.fill.first() {
            self.state.fill = SmallVec::from_elem(fill, channels);
        }
        if let Some(&affine) = self.state.affine.first() {
            self.state.affine = SmallVec::from_elem(affine, channels);
        }
    }

    #[inline]
    pub(crate) fn count_normalization(&mut self, change: i8) {
        self.state.normalizations = self.state.normalizations.saturating_add_signed(change);
    }

    /// Steps that take 0 as black would clamp normalised values without a word.
    pub(crate) fn require_unnormalized(&self) -> Result<()> {
        if self.state.normalizations > 0 {
            return Err(Error::incompatible(
                "the image is normalised, so its values are no longer colours; \
                 move this step before Normalize, or undo that with Normalize::inverse",
            ));
        }
        Ok(())
    }
}
