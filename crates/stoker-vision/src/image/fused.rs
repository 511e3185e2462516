//! The ops that are pending on an image's source, fused so that one pass does them all.
//!
//! The host renders all of it. A device that is sent bytes does the rescaling, and one that runs the
//! transforms also follows the rows and columns.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Extent, Raster};
use crate::kernel::View;
use crate::kernel::axis::Axis;
use crate::kernel::render::{self, Gather, Rescale};
use crate::kernel::table::Table;
use crate::{Depth, Layout, Pixel};

/// In the order in which it is done.
#[derive(Clone)]
pub(crate) struct Fused {
    /// The image is the source's first `channels` channels, or its first one repeated.
    pub channels: usize,
    pub repeats_first_channel: bool,
    /// Which of the source's rows, or the fill, each row shows.
    pub rows: Axis,
    pub columns: Axis,
    /// What each byte becomes.
    pub table: Option<Arc<Table>>,
    /// For each channel. It is empty unless `rescalings` is above 0, which makes the image f32.
    pub rescale: SmallVec<[Rescale; 3]>,
    pub rescalings: u8,
    /// For each channel, as it is to appear in the output.
    pub fill: SmallVec<[f32; 4]>,
    /// The order in which values are handed out, whatever order the source has.
    pub layout: Layout,
}

impl Fused {
    /// Shows a source of `extent` as it is.
    #[inline(always)]
    pub fn identity(Extent { height, width, channels, order }: Extent) -> Self {
        Self {
            channels,
            repeats_first_channel: false,
            rows: Axis::identity(height),
            columns: Axis::identity(width),
            table: None,
            rescale: SmallVec::new(),
            rescalings: 0,
            fill: SmallVec::new(),
            layout: order,
        }
    }

    /// The extent of the output, if it is stored in `order`.
    #[inline]
    pub fn extent(&self, order: Layout) -> Extent {
        Extent {
            height: self.rows.len(),
            width: self.columns.len(),
            channels: self.channels,
            order,
        }
    }

    #[inline]
    pub fn has_fill(&self) -> bool {
        self.rows.has_fill() || self.columns.has_fill()
    }

    /// Whether it shows a rectangle of the source the right way round.
    pub fn is_window(&self) -> bool {
        self.rows.window().is_some() && self.columns.window().is_some()
    }

    /// Whether the pixels of `source` are the output's, one for one and in `order`, whatever their values.
    pub fn shows_all_of(&self, source: &Raster, order: Layout) -> bool {
        self.is_window() && !self.repeats_first_channel && self.extent(order) == source.extent
    }

    /// The same ops without the rescaling, if there is a byte that becomes its fill.
    pub fn without_rescaling(&self) -> Option<Self> {
        let mut bytes = Self { rescale: SmallVec::new(), rescalings: 0, ..self.clone() };
        for (fill, rescale) in bytes.fill.iter_mut().zip(&self.rescale) {
            let byte = (rescale.undo(*fill) + 0.5) as u8;
            if self.has_fill() && rescale.apply(byte.into()) != *fill {
                return None;
            }
            *fill = byte.into();
        }
        Some(bytes)
    }

    #[inline]
    pub fn view<'a, S: Pixel>(&self, source: &'a Raster) -> View<'a, S> {
        let view = source.view();
        if self.repeats_first_channel { View { channel_stride: 0, ..view } } else { view }
    }

    #[inline]
    pub fn gather<'a, S: Pixel>(&'a self, source: &'a Raster, layout: Layout) -> Gather<'a, S> {
        let Self { rows, columns, fill, .. } = self;
        Gather { source: self.view(source), rows, columns, channels: self.channels, fill, layout }
    }

    /// Does all but the table, in one pass. `upcoming` is fetched into the cache meanwhile.
    pub fn write<P: Pixel>(
        &self,
        source: &Raster,
        layout: Layout,
        upcoming: &[u8],
        output: &mut [P],
    ) {
        if self.rescalings == 0 {
            render::copy(&self.gather(source, layout), output);
        } else if P::DEPTH == Depth::F32 {
            let output = bytemuck::cast_slice_mut(output);
            with_pixel!(source.depth, S => {
                render::convert(&self.gather::<S>(source, layout), &self.rescale, upcoming, output)
            });
        }
    }
}
