//! Resizing, which reads a pending crop in place.

use fast_image_resize::FilterType;

use super::{Extent, Image, Move, Raster, Size};
use crate::kernel::resize::{Window, convolve, pick_nearest};
use crate::kernel::{View, bilinear};
use crate::{Depth, Layout, Pixel, Result};

/// How values between pixels are found. When shrinking, all but `NearestExact` antialias.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Interpolation {
    /// The pixel under each output pixel's centre, as Pillow's `NEAREST`.
    #[serde(alias = "nearest")]
    NearestExact,
    /// A triangle filter.
    #[default]
    Bilinear,
    /// A Catmull-Rom filter, as in Pillow.
    Bicubic,
    /// A three-lobed Lanczos filter.
    Lanczos,
}

impl Image {
    /// The image stretched to `size`. Float values are not clamped.
    ///
    /// # Errors
    /// If the size is empty or past [`MAX_OUTPUT_PIXELS`](crate::MAX_OUTPUT_PIXELS), or a side before or
    /// after is past 2^22.
    pub fn resize(mut self, size: impl Into<Size>, interpolation: Interpolation) -> Result<Self> {
        let size = size.into();
        if size == self.size() {
            return Ok(self);
        }
        size.check()?;
        self.size().check_sides()?;
        self.follow(Move::Resize(size))?;
        self.load_for_resize(size)?;
        // The image between the two passes can be larger than either end, unless one side goes first.
        let widths_first = Size::new(self.height(), size.width);
        let heights_first = Size::new(size.height, self.width());
        let filter = match interpolation {
            Interpolation::NearestExact => None,
            Interpolation::Bilinear => Some(FilterType::Bilinear),
            Interpolation::Bicubic => Some(FilterType::CatmullRom),
            Interpolation::Lanczos => Some(FilterType::Lanczos3),
        };
        let largest_end = self.size().pixels().max(size.pixels());
        // These filters overshoot, and bytes clip between the passes, so torchvision's order matters.
        let clips = matches!(interpolation, Interpolation::Bicubic | Interpolation::Lanczos)
            && self.depth() == Depth::U8;
        if filter.is_some() {
            if widths_first.pixels() > 4 * largest_end {
                self.resample(heights_first, filter)?;
            } else if clips || heights_first.pixels() > 4 * largest_end {
                self.resample(widths_first, filter)?;
            }
        }
        self.resample(size, filter)?;
        Ok(self)
    }

    fn resample(&mut self, size: Size, filter: Option<FilterType>) -> Result<()> {
        if size == self.size() {
            return Ok(());
        }
        self.apply_table();
        let Extent { channels: stored, order, .. } = self.pixels().extent;
        let interleaves = self.depth() == Depth::U8
            && order == Layout::Hwc
            && matches!(stored, 3 | 4)
            && !self.state.plan.repeats_first_channel;
        // Interleaving planes costs less than resizing them one by one.
        let wants_interleaving = self.depth() == Depth::U8
            && order == Layout::Chw
            && matches!(self.state.plan.channels, 3 | 4)
            && !self.state.plan.repeats_first_channel;
        if wants_interleaving {
            self.render_as(Layout::Hwc)?;
        } else if !interleaves && order == Layout::Hwc && stored > 1 {
            self.render_as(Layout::Chw)?;
        } else if !self.is_plain_window() {
            self.render_as(if interleaves && self.state.plan.channels > 2 {
                Layout::Hwc
            } else {
                Layout::Chw
            })?;
        }
        let (channels, repeats) = (self.state.plan.channels, self.state.plan.repeats_first_channel);
        let resized = with_pixel!(self.depth(), P => self.resample_window::<P>(size, filter));
        self.replace(resized);
        if repeats {
            self.repeat_first_channel(channels);
        } else {
            self.keep_channels(channels);
        }
        Ok(())
    }

    fn resample_window<P: Pixel>(
        &self,
        Size { height, width }: Size,
        filter: Option<FilterType>,
    ) -> Raster {
        let view = self.state.plan.view::<P>(self.pixels());
        let is_bilinear_bytes = P::DEPTH == Depth::U8 && filter == Some(FilterType::Bilinear);
        let (channels, order) = match view.pixel_stride {
            1 if self.state.plan.repeats_first_channel => (1, Layout::Chw),
            1 => (self.state.plan.channels, Layout::Chw),
            _ if is_bilinear_bytes => (4, Layout::Hwc),
            stride => (stride, Layout::Hwc),
        };
        let part = height * width * if order == Layout::Hwc { channels } else { 1 };
        Raster::build(Extent { height, width, channels, order }, |output: &mut [P]| {
            for (plane, output) in output.chunks_exact_mut(part).enumerate() {
                let source = View { values: &view.values[plane * view.channel_stride..], ..view };
                let window = Window {
                    source,
                    rows: self.state.plan.rows.bounds(),
                    columns: self.state.plan.columns.bounds(),
                };
                match filter {
                    _ if is_bilinear_bytes => bilinear::resize(
                        &window.as_bytes(),
                        [height, width],
                        bytemuck::cast_slice_mut(output),
                    ),
                    Some(filter) => convolve(&window, filter, [height, width], output),
                    None => pick_nearest(&window, [height, width], output),
                }
            }
        })
    }
}
