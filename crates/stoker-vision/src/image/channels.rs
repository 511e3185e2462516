//! Choosing an image's channels.

use smallvec::SmallVec;

use super::{Extent, Image, Raster};
use crate::failure::incompatible;
use crate::kernel::View;
use crate::kernel::color::grayscale;
use crate::kernel::gray::from_interleaved;
use crate::{Layout, Pixel, Result};

impl Image {
    /// Repeats grey, and drops alpha.
    pub(crate) fn into_rgb(mut self) -> Result<Self> {
        self.drop_alpha()?;
        if self.channels() == 1 {
            self.repeat_first_channel(3);
        }
        Ok(self)
    }

    /// Weighs colours by Rec. 601, and drops alpha.
    pub(crate) fn into_gray(mut self) -> Result<Self> {
        self.drop_alpha()?;
        if self.channels() == 3 {
            self.require_unnormalized()?;
            self.load()?;
            if let Some(gray) = with_pixel!(self.depth(), P => self.gray_of_interleaved::<P>()) {
                self.replace(gray);
                return Ok(self);
            }
            let rgb = self.render_as(Layout::Chw)?;
            let extent = Extent { channels: 1, ..rgb.extent };
            let gray = with_pixel!(rgb.depth, P => Raster::build::<P>(extent, |gray| grayscale(rgb.values(), gray)));
            self.replace(gray);
        }
        Ok(self)
    }

    /// A plain crop of interleaved pixels need not be split into planes first.
    fn gray_of_interleaved<P: Pixel>(&self) -> Option<Raster> {
        let fused = &self.state.fused;
        (self.is_plain_window() && !fused.repeats_first_channel).then_some(())?;
        let View { values, row_stride, pixel_stride, .. } = fused.view::<P>(self.pixels());
        let convert = match pixel_stride {
            3 => from_interleaved::<P, 3>,
            4 => from_interleaved::<P, 4>,
            _ => return None,
        };
        let (extent, left) =
            (Extent { channels: 1, ..fused.extent(Layout::Chw) }, fused.columns.bounds().start);
        Some(Raster::build(extent, |gray: &mut [P]| {
            for (row, y) in gray.chunks_exact_mut(extent.width).zip(fused.rows.bounds()) {
                convert(&values[y * row_stride + left * pixel_stride..], row);
            }
        }))
    }

    pub(super) fn drop_alpha(&mut self) -> Result<()> {
        match self.channels() {
            1 | 2 => self.keep_channels(1),
            3 | 4 => self.keep_channels(3),
            more => {
                return Err(incompatible(format!(
                    "an image of {more} channels is neither grey nor RGB; pick its channels with a Lambda first"
                )));
            }
        }
        Ok(())
    }

    /// The channels that are not just repeats of the first.
    pub(super) fn distinct_channels(&self) -> usize {
        let fused = &self.state.fused;
        let is_uniform =
            fused.rescalings == 0 && fused.fill.windows(2).all(|pair| pair[0] == pair[1]);
        if fused.repeats_first_channel && is_uniform { 1 } else { fused.channels }
    }

    /// Drops all but the first `channels` channels.
    pub(crate) fn keep_channels(&mut self, channels: usize) {
        let fused = &mut self.state.fused;
        fused.channels = channels;
        fused.fill.truncate(channels);
        fused.rescale.truncate(channels);
    }

    /// Makes the image `channels` copies of its first channel.
    pub(crate) fn repeat_first_channel(&mut self, channels: usize) {
        let fused = &mut self.state.fused;
        (fused.channels, fused.repeats_first_channel) = (channels, true);
        if let Some(&fill) = fused.fill.first() {
            fused.fill = SmallVec::from_elem(fill, channels);
        }
        if let Some(&rescale) = fused.rescale.first() {
            fused.rescale = SmallVec::from_elem(rescale, channels);
        }
    }
}
