//! Resizing, which reads a pending crop in place.

use std::ops::Range;
use std::rc::Rc;

use stoker_core::stopwatch::{Stage, in_stage};
use stoker_jpeg::Pixels;

use super::plan::{Op, Sampling};
use super::source::{Pending, Source, Work};
use super::{Extent, Image, Interpolation, Maker, Move, Raster, Region, Size};
use crate::kernel::resample::Curve;
use crate::kernel::resize::{convolve, pick_nearest};
use crate::kernel::{View, Window, bilinear};
use crate::{Depth, Layout, Pixel, Result};

/// How one pass finds its values.
enum Kernel {
    Nearest,
    /// Bilinear on bytes, down and across.
    Triangle([Rc<bilinear::Filter>; 2]),
    Convolution(Curve),
}

/// The filters for the part `rows` and `columns` of a resize.
fn triangle(from: Size, to: Size, [rows, columns]: [Range<usize>; 2]) -> [Rc<bilinear::Filter>; 2] {
    [
        bilinear::Filter::new(from.height, to.height, rows),
        bilinear::Filter::new(from.width, to.width, columns),
    ]
}

impl Interpolation {
    /// The filter's curve. The nearest pixel has none.
    pub(super) fn curve(self) -> Curve {
        match self {
            Self::Bicubic | Self::Random => Curve::CatmullRom,
            Self::Lanczos => Curve::Lanczos,
            _ => Curve::Triangle,
        }
    }
}

/// Set where one side must go first.
pub(super) fn size_between_passes(
    from: Size,
    size: Size,
    interpolation: Interpolation,
    depth: Depth,
) -> Option<Size> {
    let widths_first = Size::new(from.height, size.width);
    let heights_first = Size::new(size.height, from.width);
    // The image between the two passes could be far larger than either end.
    let is_large = |between: Size| between.pixels() > 4 * from.pixels().max(size.pixels());
    // Bytes round and clip between the passes, and all but the quick filter do so in torchvision's order.
    let order_matters = interpolation != Interpolation::Bilinear && depth == Depth::U8;
    match interpolation {
        Interpolation::NearestExact => None,
        _ if is_large(widths_first) => Some(heights_first),
        _ => (order_matters || is_large(heights_first)).then_some(widths_first),
    }
}

impl Image {
    /// The image stretched to `size`. Float values are not clamped.
    ///
    /// # Errors
    /// If the size is empty or past [`MAX_OUTPUT_PIXELS`](crate::MAX_OUTPUT_PIXELS), or a side before or
    /// after is past 2^22.
    pub fn resize(self, size: impl Into<Size>, interpolation: Interpolation) -> Result<Self> {
        self.resize_when(size.into(), interpolation.drawn(), false)
    }

    /// Like [`resize`](Self::resize), with the same bits. Where it can, it waits to see what is cropped,
    /// and then decodes and resizes only the rest.
    pub(crate) fn resize_later(
        self,
        size: impl Into<Size>,
        interpolation: Interpolation,
    ) -> Result<Self> {
        self.resize_when(size.into(), interpolation.drawn(), true)
    }

    fn resize_when(
        mut self,
        size: Size,
        interpolation: Interpolation,
        may_wait: bool,
    ) -> Result<Self> {
        if size == self.size() {
            return Ok(self);
        }
        size.check()?;
        self.size().check_sides()?;
        self.note_move(Move::Resize(size), || Sampling { interpolation, ..Sampling::default() });
        if self.maker() == Some(Maker::File { may_reduce: true }) {
            self.load_for_resize(size)?;
        }
        if self.postpones_op() && self.device_can_resize_to(size) {
            let sampling = Sampling { interpolation, ..Sampling::default() };
            return self
                .postpone(Some(Op::Move(Move::Resize(size), sampling)), size)
                .map(|()| self);
        }
        if let Some(between) = size_between_passes(self.size(), size, interpolation, self.depth()) {
            self.resample_to(between, interpolation)?;
        }
        match (may_wait && size != self.size(), interpolation, self.depth()) {
            (true, Interpolation::Bilinear, Depth::U8) => self.defer_triangle(size)?,
            _ => self.resample_to(size, interpolation)?,
        }
        Ok(self)
    }

    fn defer_triangle(&mut self, size: Size) -> Result<()> {
        // Resizes that waited on resizes could nest as deep as a pipeline is long.
        if self.maker() == Some(Maker::Step) {
            self.load()?;
        }
        let (channels, distinct) = (self.channels(), self.distinct_channels());
        self.keep_channels(distinct);
        self.defer(size, Work::Resize(self.unrecorded().into()));
        if distinct < channels {
            self.repeat_first_channel(channels);
        }
        Ok(())
    }

    /// One region of a bilinear resize to `size`. Only the pixels that its filters reach are read.
    pub(super) fn resized_region(&self, size: Size, region: &Region) -> Result<Raster> {
        let mut input = self.clone();
        let filters = triangle(self.size(), size, [region.rows.clone(), region.columns.clone()]);
        input.narrow(filters.each_ref().map(|filter| filter.reads.clone()));
        input.resample(region.size(), &Kernel::Triangle(filters))?;
        if input.state.fused.repeats_first_channel && self.channels() > 1 {
            input.render()?;
        }
        Ok(input.pixels().clone())
    }

    fn resample_to(&mut self, size: Size, interpolation: Interpolation) -> Result<()> {
        let kernel = match interpolation {
            _ if size == self.size() => return Ok(()),
            Interpolation::NearestExact => Kernel::Nearest,
            Interpolation::Bilinear if self.depth() == Depth::U8 => {
                Kernel::Triangle(triangle(self.size(), size, [0..size.height, 0..size.width]))
            }
            _ => Kernel::Convolution(interpolation.curve()),
        };
        self.resample(size, &kernel)
    }

    fn resample(&mut self, size: Size, kernel: &Kernel) -> Result<()> {
        let (channels, repeats) =
            (self.state.fused.channels, self.state.fused.repeats_first_channel);
        if let Kernel::Triangle(filters) = kernel
            && let Some(resized) = self.resample_while_decoding(size, filters)?
        {
            self.take_resized(resized, channels, repeats);
            return Ok(());
        }
        self.load()?;
        self.apply_table();
        let Extent { channels: stored, order, .. } = self.pixels().extent;
        let interleaves = self.state.fused.rescalings == 0
            && order == Layout::Hwc
            && matches!(stored, 3 | 4)
            && !self.state.fused.repeats_first_channel;
        // Interleaving planes costs less than resizing them one by one.
        let wants_interleaving = self.depth() == Depth::U8
            && order == Layout::Chw
            && matches!(self.state.fused.channels, 3 | 4)
            && !self.state.fused.repeats_first_channel;
        if wants_interleaving {
            self.render_as(Layout::Hwc)?;
        } else if !interleaves && order == Layout::Hwc && stored > 1 {
            self.render_as(Layout::Chw)?;
        } else if !self.is_plain_window() {
            self.render_as(if interleaves && self.state.fused.channels > 2 {
                Layout::Hwc
            } else {
                Layout::Chw
            })?;
        }
        let (channels, repeats) =
            (self.state.fused.channels, self.state.fused.repeats_first_channel);
        let resized = with_pixel!(self.depth(), P => self.resample_window::<P>(size, kernel));
        self.take_resized(resized, channels, repeats);
        Ok(())
    }

    fn take_resized(&mut self, resized: Raster, channels: usize, repeats_first_channel: bool) {
        self.replace(resized);
        if repeats_first_channel {
            self.repeat_first_channel(channels);
        } else {
            self.keep_channels(channels);
        }
    }

    /// Takes a JPEG's rows through their colours and the filters while they are in the processor's cache.
    /// `None` unless the image is a plain crop of one.
    fn resample_while_decoding(
        &self,
        Size { height, width }: Size,
        filters: &[Rc<bilinear::Filter>; 2],
    ) -> Result<Option<Raster>> {
        let Source::Pending(Pending { work: Work::Decode(decoder), is_transposed: false, .. }) =
            &self.state.source
        else {
            return Ok(None);
        };
        let fused = &self.state.fused;
        if !self.is_plain_window() {
            return Ok(None);
        }
        let region =
            Region { rows: fused.rows.bounds(), columns: fused.columns.bounds(), shrink: 1 };
        let resize = |pixels: Pixels| {
            let (channels, left) = (pixels.channels, region.columns.start - pixels.columns.start);
            let write = |top, rows: &mut [u8]| {
                in_stage(Stage::Decode, || pixels.write(region.rows.start + top, rows))
            };
            let mut band =
                bilinear::Band::new(&filters[0], [left, pixels.columns.len()], channels, write);
            let order = if channels == 1 { Layout::Chw } else { Layout::Hwc };
            Raster::build(Extent { height, width, channels, order }, |output| {
                in_stage(Stage::Transform, || bilinear::resize(&mut band, filters, height, output))
            })
        };
        in_stage(Stage::Decode, || decoder.stream(&region, &resize))
            .transpose()
            .map_err(|error| self.blame(error))
    }

    fn resample_window<P: Pixel>(&self, Size { height, width }: Size, kernel: &Kernel) -> Raster {
        let view = self.state.fused.view::<P>(self.pixels());
        let (channels, order) = match (view.pixel_stride, kernel) {
            (1, _) if self.state.fused.repeats_first_channel => (1, Layout::Chw),
            (1, _) => (self.state.fused.channels, Layout::Chw),
            (stride, Kernel::Triangle([_, across])) => {
                (bilinear::output_stride(stride, across), Layout::Hwc)
            }
            (stride, _) => (stride, Layout::Hwc),
        };
        let part = height * width * if order == Layout::Hwc { channels } else { 1 };
        Raster::build(Extent { height, width, channels, order }, |output: &mut [P]| {
            for (plane, output) in output.chunks_exact_mut(part).enumerate() {
                let source = View { values: &view.values[plane * view.channel_stride..], ..view };
                let window = Window {
                    source,
                    rows: self.state.fused.rows.bounds(),
                    columns: self.state.fused.columns.bounds(),
                };
                match kernel {
                    Kernel::Triangle(filters) => bilinear::resize(
                        &mut window.cast::<u8>(),
                        filters,
                        height,
                        bytemuck::cast_slice_mut(output),
                    ),
                    Kernel::Convolution(curve) => {
                        convolve(&window, *curve, [height, width], output)
                    }
                    Kernel::Nearest => pick_nearest(&window, [height, width], output),
                }
            }
        })
    }
}
