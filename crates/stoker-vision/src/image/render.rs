//! Doing the pending work.

use stoker_core::offload::Reason;

use super::{Extent, Image, Raster, Scratch, Source, State};
use crate::failure::{argument, incompatible};
use crate::kernel::render::copy_to_quads;
use crate::kernel::table::look_up;
use crate::{Depth, Error, Layout, Pixel, Result};

/// Larger sources are read in long runs, which the processor fetches ahead by itself.
const PREFETCH_BYTES: usize = 16 << 10;

impl Image {
    /// The values, in the order of the image's layout.
    ///
    /// # Errors
    /// If `P` is not the image's depth, or its file turns out to be damaged.
    pub fn to_vec<P: Pixel>(&self) -> Result<Vec<P>> {
        let mut values = vec![P::zeroed(); self.extent(self.state.fused.layout).values()];
        self.write_to(&mut values)?;
        Ok(values)
    }

    /// Like [`to_vec`](Self::to_vec), with no copy: the image keeps the values, and lends them.
    pub fn as_slice<P: Pixel>(&mut self) -> Result<&[P]> {
        self.require_depth::<P>()?;
        self.render_as(self.layout()).map(Raster::values)
    }

    /// Like [`to_vec`](Self::to_vec), into a slice of exactly the image's length.
    pub fn write_to<P: Pixel>(&self, output: &mut [P]) -> Result<()> {
        self.write_checked(output, &[])
    }

    #[inline]
    fn require_depth<P: Pixel>(&self) -> Result<()> {
        if P::DEPTH != self.depth() {
            return Err(incompatible(format!(
                "the image holds {} values, not {}; ask for that type, or convert with ToTensor or ToImage",
                self.depth(),
                P::DEPTH
            )));
        }
        Ok(())
    }

    #[inline]
    fn write_checked<P: Pixel>(&self, output: &mut [P], upcoming: &[u8]) -> Result<()> {
        self.require_depth::<P>()?;
        if output.len() != self.extent(self.state.fused.layout).values() {
            return Err(argument(format!(
                "a slice of {} values does not match an image of shape {:?}; give it the product of the sides",
                output.len(),
                self.shape()
            )));
        }
        let fused = &self.state.fused;
        match (self.state.source.pixels(), fused.table.as_deref()) {
            (Some(source), None) => fused.write(source, fused.layout, upcoming, output),
            (Some(source), Some(table))
                if P::DEPTH == Depth::U8 && fused.shows_all_of(source, fused.layout) =>
            {
                look_up(table, source.values(), bytemuck::cast_slice_mut(output));
            }
            _ => {
                let mut image = self.clone();
                image.load()?;
                image.apply_table();
                image.write(fused.layout, upcoming, output);
            }
        }
        Ok(())
    }

    /// Does what is pending, and gives the pixels in whichever order is cheapest.
    pub(crate) fn render(&mut self) -> Result<&Raster> {
        self.load()?;
        self.render_as(self.pixels().extent.order)
    }

    /// Does what is pending, and gives the pixels in `order`.
    pub(crate) fn render_as(&mut self, order: Layout) -> Result<&Raster> {
        self.note_host(Reason::ReadsPixels);
        self.load()?;
        self.apply_table();
        let State { source, fused, .. } = &mut *self.state;
        if let Source::Pixels(pixels) = source
            && (fused.channels, pixels.extent.channels) == (1, 1)
        {
            pixels.extent.order = order;
        }
        if self.state.fused.rescalings > 0 || !self.state.fused.shows_all_of(self.pixels(), order) {
            let extent = self.extent(order);
            let rendered = with_pixel!(self.depth(), P => Raster::build::<P>(extent, |output| self.write(order, &[], output)));
            self.replace(rendered);
        }
        Ok(self.pixels())
    }

    /// Interleaved pixels. Three channels of bytes take four, which resize and warp faster.
    pub(super) fn interleaved<P: Pixel>(&mut self) -> Result<Raster> {
        self.load()?;
        if self.is_plain_window()
            && !self.state.fused.repeats_first_channel
            && self.pixels().extent == self.interleaved_extent()
        {
            return Ok(self.pixels().clone());
        }
        self.interleaved_copy::<P>().map(|(values, extent)| Raster::new(values, extent))
    }

    /// Like [`interleaved`](Self::interleaved), in memory of their own.
    pub(super) fn interleaved_copy<P: Pixel>(&mut self) -> Result<(Scratch<P>, Extent)> {
        self.load()?;
        self.apply_table();
        let extent = self.interleaved_extent();
        let mut values = Scratch::<P>::new(extent.values());
        if extent.channels == self.channels() {
            self.write(Layout::Hwc, &[], &mut values);
        } else {
            let gather = self.state.fused.gather(self.pixels(), Layout::Hwc);
            copy_to_quads(&gather, bytemuck::cast_slice_mut(&mut values));
        }
        Ok((values, extent))
    }

    fn interleaved_extent(&self) -> Extent {
        match self.extent(Layout::Hwc) {
            rgb @ Extent { channels: 3, .. } if self.depth() == Depth::U8 => {
                Extent { channels: 4, ..rgb }
            }
            extent => extent,
        }
    }

    /// Whether no more is pending than a crop and a choice of channels.
    pub(super) fn is_plain_window(&self) -> bool {
        let fused = &self.state.fused;
        fused.table.is_none() && fused.rescalings == 0 && fused.is_window()
    }

    /// Looks up the part of the source that is still needed, and leaves the rest pending.
    pub(super) fn apply_table(&mut self) {
        let Some(table) = self.state.fused.table.take() else { return };
        self.trim_source();
        let source = self.pixels();
        let looked_up =
            Raster::build(source.extent, |output| look_up(&table, source.values(), output));
        self.state.source = Source::Pixels(looked_up);
    }

    /// `P` is the image's depth, and neither a table nor decoding is pending.
    pub(super) fn write<P: Pixel>(&self, layout: Layout, upcoming: &[u8], output: &mut [P]) {
        self.state.fused.write(self.pixels(), layout, upcoming, output);
    }
}

/// Renders images of one shape side by side. An error comes with the position of its image.
pub fn render_batch<'a, P: Pixel>(
    images: impl Iterator<Item = &'a Image>,
    output: &mut [P],
) -> Result<(), (usize, Error)> {
    let mut images = images.enumerate().peekable();
    let mut rest = output;
    while let Some((position, image)) = images.next() {
        let slot;
        (slot, rest) = rest.split_at_mut(image.extent(image.state.fused.layout).values());
        // A shuffled sample is a cache miss, which can pass while the one before it is rendered.
        let upcoming = images
            .peek()
            .and_then(|(_, next)| next.state.source.pixels())
            .map(Raster::bytes)
            .filter(|bytes| bytes.len() <= PREFETCH_BYTES);
        image
            .write_checked(slot, upcoming.unwrap_or_default())
            .map_err(|error| (position, error))?;
    }
    Ok(())
}
