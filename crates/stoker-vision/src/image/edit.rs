//! Changes that cannot stay pending, each of which leaves the image with new pixels.

use super::{Image, Raster};
use crate::kernel::color::{map_interleaved, map_values};
use crate::kernel::filter::Rows;
use crate::kernel::table::{look_up, tabulate};
use crate::pixel::Value;
use crate::{Depth, Layout, Pixel, Result};

// `P` is the image's depth throughout.
impl Image {
    /// Lets `change` work on a copy of the values, in `order`.
    pub(crate) fn edit<P: Pixel>(
        &mut self,
        order: Layout,
        change: impl FnOnce(&mut [P]),
    ) -> Result<()> {
        self.load()?;
        self.apply_table();
        let edited = Raster::build(self.extent(order), |values| {
            self.write(order, &[], values);
            change(values);
        });
        self.replace(edited);
        Ok(())
    }

    /// Runs a filter that treats the channels alike, in the order in which they are stored.
    pub(crate) fn filter<P: Pixel>(&mut self, filter: impl Fn(&[P], Rows, &mut [P])) -> Result<()> {
        let input = self.render()?;
        let extent = input.extent;
        let rows = Rows {
            width: extent.width,
            channels: if extent.order == Layout::Hwc { extent.channels } else { 1 },
        };
        let part = extent.pixels() * rows.channels;
        let output = Raster::build(extent, |output: &mut [P]| {
            input
                .values()
                .chunks_exact(part)
                .zip(output.chunks_exact_mut(part))
                .for_each(|(input, output)| filter(input, rows, output));
        });
        self.replace(output);
        Ok(())
    }

    /// Maps each channel's values by the function that `choose` gives for its number and its plane.
    pub(crate) fn map_planes<P: Pixel, F: Fn(P) -> P>(
        &mut self,
        choose: impl Fn(usize, &[P]) -> F,
    ) -> Result<()> {
        let input = self.render_as(Layout::Chw)?;
        let pixels = input.extent.pixels();
        let output = Raster::build(input.extent, |output: &mut [P]| {
            for (channel, (plane, output)) in
                input.values().chunks_exact(pixels).zip(output.chunks_exact_mut(pixels)).enumerate()
            {
                let function = choose(channel, plane);
                if P::DEPTH == Depth::U8 {
                    let table = tabulate(|byte| function(P::truncated(byte.into())).to_f32() as u8);
                    look_up(&table, bytemuck::cast_slice(plane), bytemuck::cast_slice_mut(output));
                } else {
                    map_values(plane, output, function);
                }
            }
        });
        self.replace(output);
        Ok(())
    }

    /// Maps each value with two numbers of its channel's. `choose` gives those for each channel of some values, and is
    /// told the number of the first and how many are interleaved there.
    #[inline(always)]
    pub(crate) fn map_channels<P: Pixel>(
        &mut self,
        choose: impl Fn(&[P], usize, usize) -> Vec<[f32; 2]>,
        function: impl Fn(P, [f32; 2]) -> P + Copy,
    ) -> Result<()> {
        self.load()?;
        // Bytes are quicker through a table for each plane.
        if P::DEPTH == Depth::U8
            || self.channels() != 3
            || self.pixels().extent.order == Layout::Chw
        {
            return self.map_planes(|channel, plane| {
                let numbers = choose(plane, channel, 1)[0];
                move |value| function(value, numbers)
            });
        }
        let input = self.render_as(Layout::Hwc)?;
        let numbers = choose(input.values(), 0, 3);
        let output = Raster::build(input.extent, |output| {
            map_interleaved(input.values(), &numbers, output, function)
        });
        self.replace(output);
        Ok(())
    }

    /// Multiplies by `scale` on the way to another depth. Integers are clamped and rounded.
    pub(crate) fn convert_depth(&mut self, depth: Depth, scale: f32) -> Result<()> {
        if depth == self.depth() {
            return Ok(());
        }
        if depth == Depth::F32 {
            return self.rescale(|_| (0.0, scale));
        }
        self.require_unnormalized()?;
        let input = self.render()?;
        let output = with_pixel!(input.depth, S => with_pixel!(depth, D => Raster::build(input.extent, |output| {
            map_values(input.values(), output, |value: S| D::nearest(value.to_f32() * scale));
        })));
        self.replace(output);
        Ok(())
    }
}
