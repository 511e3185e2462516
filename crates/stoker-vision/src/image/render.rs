//! Doing the pending work.

use super::{Image, Raster};
use crate::kernel::View;
use crate::kernel::render::{self, Gather};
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
        let mut values = vec![P::zeroed(); self.extent(self.state.layout).values()];
        self.write_to(&mut values)?;
        Ok(values)
    }

    /// Like [`to_vec`](Self::to_vec), into a slice of exactly the image's length.
    pub fn write_to<P: Pixel>(&self, output: &mut [P]) -> Result<()> {
        self.write_checked(output, &[])
    }

    #[inline]
    fn write_checked<P: Pixel>(&self, output: &mut [P], upcoming: &[u8]) -> Result<()> {
        if P::DEPTH != self.depth() {
            return Err(Error::incompatible(format!(
                "the image holds {} values, not {}; ask for that type, or convert with ToTensor or ToImage",
                self.depth(),
                P::DEPTH
            )));
        }
        if output.len() != self.extent(self.state.layout).values() {
            return Err(Error::argument(format!(
                "a slice of {} values does not match an image of shape {:?}; give it the product of the sides",
                output.len(),
                self.shape()
            )));
        }
        if self.state.table.is_none() && self.state.encoded.is_none() {
            self.write(self.state.layout, upcoming, output);
        } else if let Some(table) =
            self.state.table.as_deref().filter(|_| {
                self.is_whole_but_for_values(self.state.layout) && P::DEPTH == Depth::U8
            })
        {
            look_up(table, self.state.source.values(), bytemuck::cast_slice_mut(output));
        } else {
            self.gatherable()?.write(self.state.layout, upcoming, output);
        }
        Ok(())
    }

    /// Does what is pending, and gives the pixels in whichever order is cheapest.
    pub(crate) fn render(&mut self) -> Result<&Raster> {
        self.render_as(self.state.source.extent.order)
    }

    /// Does what is pending, and gives the pixels in `order`.
    pub(crate) fn render_as(&mut self, order: Layout) -> Result<&Raster> {
        self.load()?;
        self.apply_table();
        if self.state.channels == 1 && self.state.source.extent.channels == 1 {
            self.state.source.extent.order = order;
        }
        let extent = self.extent(order);
        if self.state.affine_stages > 0 || !self.is_whole_but_for_values(order) {
            let rendered = with_pixel!(self.depth(), P => Raster::build::<P>(extent, |output| self.write(order, &[], output)));
            self.replace(rendered);
        }
        Ok(&self.state.source)
    }

    /// Whether the source's pixels are the image's, one for one and in `order`.
    fn is_whole_but_for_values(&self, order: Layout) -> bool {
        let is_window = self.state.rows.window().is_some() && self.state.columns.window().is_some();
        is_window
            && self.state.encoded.is_none()
            && !self.state.repeats_first_channel
            && self.extent(order) == self.state.source.extent
    }

    /// Whether no more is pending than a crop and a choice of channels.
    pub(super) fn is_plain_window(&self) -> bool {
        self.state.table.is_none()
            && self.state.affine_stages == 0
            && self.state.rows.window().is_some()
            && self.state.columns.window().is_some()
    }

    /// The image with nothing pending but what [`write`](Self::write) does.
    fn gatherable(&self) -> Result<Self> {
        let mut image = self.clone();
        image.load()?;
        image.apply_table();
        Ok(image)
    }

    /// Looks up the part of the source that is still needed, and leaves the rest pending.
    pub(super) fn apply_table(&mut self) {
        let Some(table) = self.state.table.take() else { return };
        let (rows, columns) = (self.state.rows.bounds(), self.state.columns.bounds());
        let mut needed = Self::from_raster(self.state.source.clone());
        needed.state.rows.crop(rows.start, rows.len());
        needed.state.columns.crop(columns.start, columns.len());
        let order = self.state.source.extent.order;
        let extent = needed.extent(order);
        if extent != self.state.source.extent {
            needed.state.source =
                Raster::build::<u8>(extent, |output| needed.write(order, &[], output));
        }
        self.state.source =
            Raster::build(extent, |output| look_up(&table, needed.state.source.values(), output));
        self.state.rows.rebase(rows.start);
        self.state.columns.rebase(columns.start);
    }

    pub(super) fn view<S: Pixel>(&self) -> View<'_, S> {
        let view = self.state.source.view();
        if self.state.repeats_first_channel { View { channel_stride: 0, ..view } } else { view }
    }

    #[inline]
    pub(super) fn gather<S: Pixel>(&self, layout: Layout) -> Gather<'_, S> {
        Gather {
            source: self.view(),
            rows: &self.state.rows,
            columns: &self.state.columns,
            channels: self.state.channels,
            fill: &self.state.fill,
            layout,
        }
    }

    /// `P` is the image's depth, and neither a table nor decoding is pending.
    pub(super) fn write<P: Pixel>(&self, layout: Layout, upcoming: &[u8], output: &mut [P]) {
        if self.state.affine_stages == 0 {
            render::copy(&self.gather(layout), output);
        } else if P::DEPTH == Depth::F32 {
            let output = bytemuck::cast_slice_mut(output);
            with_pixel!(self.state.source.depth, S => render::convert(&self.gather::<S>(layout), &self.state.affine, upcoming, output));
        }
    }
}

/// Renders images of one shape side by side. An error comes with the position of its image.
pub fn render_batch<'a>(
    images: impl Iterator<Item = &'a Image>,
    output: &mut [f32],
) -> Result<(), (usize, Error)> {
    let mut images = images.enumerate().peekable();
    let mut rest = output;
    while let Some((position, image)) = images.next() {
        let slot;
        (slot, rest) = rest.split_at_mut(image.extent(image.state.layout).values());
        // A shuffled sample is a cache miss, which can pass while the one before it is rendered.
        let upcoming = images
            .peek()
            .filter(|(_, next)| next.state.encoded.is_none())
            .map(|(_, next)| next.state.source.bytes())
            .filter(|bytes| bytes.len() <= PREFETCH_BYTES);
        image
            .write_checked(slot, upcoming.unwrap_or_default())
            .map_err(|error| (position, error))?;
    }
    Ok(())
}
