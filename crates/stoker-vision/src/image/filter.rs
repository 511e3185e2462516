//! The ops that read neighbouring pixels, add noise or erase rectangles.

use std::ops::Range;

use super::plan::{Eraser, Filter};
use super::{Extent, Fill, Image, PaddingMode, Raster};
use crate::kernel::color::add_noise;
use crate::kernel::filter::{blur, extended_box, gaussian, sharpen};
use crate::pixel::Value;
use crate::random::Generator;
use crate::{Layout, Pixel, Result};

/// Pillow approximates a Gaussian by this many box blurs.
pub(super) const BOX_PASSES: usize = 3;

impl Image {
    pub(super) fn run_filter(&mut self, filter: &Filter) -> Result<()> {
        match *filter {
            Filter::Sharpness(factor) => {
                with_pixel!(self.depth(), P => self.filter::<P>(|input, rows, output| sharpen(input, rows, factor as f32, output)))
            }
            Filter::Gaussian(size, sigma) => {
                self.blur(&gaussian(size.width, sigma), &gaussian(size.height, sigma))
            }
            Filter::BoxBlur(sigma) => self.box_blur(sigma),
            Filter::Jpeg(quality) => self.compress(quality),
        }
    }

    fn blur(&mut self, across: &[f32], down: &[f32]) -> Result<()> {
        with_pixel!(self.depth(), P => self.filter::<P>(|input, rows, output| blur(input, rows, across, down, output)))
    }

    /// Each pass repeats the edge, as Pillow does, where the kernel alone would mirror it.
    fn box_blur(&mut self, sigma: f64) -> Result<()> {
        let (weights, size) = (extended_box(sigma * sigma / BOX_PASSES as f64), self.size());
        let reach = weights.len() - 1;
        for _ in 0..BOX_PASSES {
            self.extend(reach.into(), PaddingMode::Edge, &Fill::default())?;
            self.blur(&weights, &weights)?;
            self.narrow([reach..reach + size.height, reach..reach + size.width]);
        }
        Ok(())
    }

    fn compress(&mut self, quality: u8) -> Result<()> {
        let planes = self.render_as(Layout::Chw)?;
        let Extent { height, width, channels, .. } = planes.extent;
        let stored = if channels == 1 { 1 } else { 4 };
        let extent = Extent { height, width, channels: stored, order: Layout::Hwc };
        let degraded = Raster::build(extent, |output| {
            stoker_jpeg::round_trip(planes.values(), [height, width], quality, output)
        });
        self.replace(degraded);
        self.keep_channels(channels);
        Ok(())
    }

    pub(super) fn add_noise(
        &mut self,
        mut draws: Generator,
        spread: [f32; 2],
        clip: bool,
    ) -> Result<()> {
        let spread = spread.map(|share| share * self.depth().white());
        let (mut noise, mut draw) = ([0.0; 1024], draws.quick_normals());
        with_pixel!(self.depth(), P => self.edit(Layout::Chw, |values: &mut [P]| {
            for block in values.chunks_mut(noise.len()) {
                noise[..block.len()].fill_with(&mut draw);
                add_noise(block, &noise, spread, clip);
            }
        }))
    }

    pub(super) fn erase(&mut self, area: [Range<usize>; 2], eraser: &Eraser) -> Result<()> {
        match eraser {
            Eraser::Fill(fill) => {
                let (fill, order) = (fill.resolve(self.channels(), self.depth())?, self.layout());
                with_pixel!(self.depth(), P => {
                    let colours: Vec<_> = fill.iter().map(|&value| P::truncated(value)).collect();
                    let interleaved = colours.repeat(area[1].len());
                    self.overwrite(area, order, |channel, row| if order == Layout::Chw { row.fill(colours[channel]) } else { row.copy_from_slice(&interleaved) })
                })
            }
            Eraser::Noise(draws) => {
                let mut draws = draws.clone();
                let mut noise = draws.quick_normals();
                self.overwrite(area, Layout::Chw, |_, row: &mut [f32]| row.fill_with(&mut noise))
            }
        }
    }

    /// Lets `write` fill each row of a rectangle. It is told the channel of the row's first value.
    fn overwrite<P: Pixel>(
        &mut self,
        [rows, columns]: [Range<usize>; 2],
        order: Layout,
        mut write: impl FnMut(usize, &mut [P]),
    ) -> Result<()> {
        let (pixels, width) = (self.size().pixels(), self.width());
        let stride = if order == Layout::Chw { 1 } else { self.channels() };
        self.edit(order, |values: &mut [P]| {
            for (channel, plane) in values.chunks_exact_mut(pixels * stride).enumerate() {
                for start in rows.clone().map(|y| (y * width + columns.start) * stride) {
                    write(channel, &mut plane[start..][..columns.len() * stride]);
                }
            }
        })
    }
}
