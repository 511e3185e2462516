//! A layout of a large image's bytes in which any window is a few long reads.
//!
//! The image is cut into bands of rows. A band holds blocks of columns one after another, and a block its rows.

use std::ops::Range;

use stoker_core::pages::prefer_huge_pages;

use super::{Extent, Image, Maker, Raster, Region, Scratch, Size, stored_channels};
use crate::failure::out_of_memory;
use crate::{Depth, Layout, Result};

const BAND_ROWS: usize = 128;
const BLOCK_COLUMNS: usize = 64;

/// The form of a newly opened image, by which its bands are written and read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BandLayout {
    size: Size,
    channels: usize,
    /// Grey that was made RGB is held once.
    held_channels: usize,
    depth: Depth,
}

impl BandLayout {
    /// It changes whenever the bytes do, since they are kept on disk.
    pub const VERSION: u32 = 1;

    /// The layout for `image`, which need not be decoded yet.
    pub fn of(image: &Image) -> Self {
        let is_repeated = image.state.fused.repeats_first_channel && stored_channels(image) <= 2;
        let held_channels = if is_repeated { 1 } else { image.channels() };
        Self { size: image.size(), channels: image.channels(), held_channels, depth: image.depth() }
    }

    /// The bytes of all bands.
    pub fn bytes(&self) -> u64 {
        self.size.pixels() as u64 * self.pixel_bytes() as u64
    }

    /// The bytes of each band but the last, which may have fewer.
    pub fn band_bytes(&self) -> usize {
        BAND_ROWS * self.size.width * self.pixel_bytes()
    }

    fn pixel_bytes(&self) -> usize {
        self.held_channels * self.depth.bytes()
    }

    /// The bands of `image`, one after another, or `None` if it has another form.
    pub fn split(&self, mut image: Image) -> Result<Option<Vec<u8>>> {
        if (image.size(), image.channels(), image.depth()) != (self.size, self.channels, self.depth)
        {
            return Ok(None);
        }
        image.keep_channels(self.held_channels);
        let (pixel, row_bytes) = (self.pixel_bytes(), self.size.width * self.pixel_bytes());
        let (bytes, mut bands) = (image.render_as(Layout::Hwc)?.bytes(), Vec::new());
        bands.try_reserve_exact(bytes.len()).map_err(|_| out_of_memory(bytes.len()))?;
        prefer_huge_pages(bands.spare_capacity_mut());
        for rows in bytes.chunks(self.band_bytes()) {
            for block in pieces(0..self.size.width, BLOCK_COLUMNS, self.size.width) {
                for row in rows.chunks_exact(row_bytes) {
                    bands.extend_from_slice(&row[block.start * pixel..block.end * pixel]);
                }
            }
        }
        Ok(Some(bands))
    }

    /// An image of which only the window that is needed is ever read. `read` fills a slice from a band, given
    /// that band's number and an offset in it.
    pub fn image(
        self,
        read: impl Fn(usize, usize, &mut [u8]) -> Result<()> + Send + Sync + 'static,
    ) -> Image {
        let extent = move |Size { height, width }| Extent {
            height,
            width,
            channels: self.held_channels,
            order: Layout::Hwc,
        };
        let make = move |region: &Region| {
            let extent = extent(region.size());
            let raster = with_pixel!(self.depth, P => {
                let mut values = Scratch::<P>::try_new(extent.values())?;
                self.gather(region, &read, bytemuck::cast_slice_mut(&mut values))?;
                Raster::new(values, extent)
            });
            Ok((raster, region.corner()))
        };
        let mut image = Image::pending(extent(self.size), self.depth, Maker::Windows, make);
        if self.held_channels < self.channels {
            image.repeat_first_channel(self.channels);
        }
        image
    }

    fn gather(
        &self,
        Region { rows, columns, .. }: &Region,
        read: &impl Fn(usize, usize, &mut [u8]) -> Result<()>,
        output: &mut [u8],
    ) -> Result<()> {
        let (pixel, Size { height, width }) = (self.pixel_bytes(), self.size);
        let blocks = || pieces(columns.clone(), BLOCK_COLUMNS, width);
        let left = columns.start - columns.start % BLOCK_COLUMNS;
        let across: usize = blocks().map(|block| block.len()).sum();
        for band in pieces(rows.clone(), BAND_ROWS, height) {
            let column_bytes = band.len() * pixel;
            let mut bytes = Scratch::<u8>::try_new(across * column_bytes)?;
            read(band.start / BAND_ROWS, left * column_bytes, &mut bytes)?;
            for block in blocks() {
                let wanted = shared(&block, columns);
                let (own, len) =
                    (&bytes[(block.start - left) * column_bytes..], wanted.len() * pixel);
                for row in shared(&band, rows) {
                    let from = (row - band.start) * block.len() + wanted.start - block.start;
                    let to = (row - rows.start) * columns.len() + wanted.start - columns.start;
                    output[to * pixel..][..len].copy_from_slice(&own[from * pixel..][..len]);
                }
            }
        }
        Ok(())
    }
}

/// The pieces that `wanted` touches, where a side of `len` is cut at every `step`.
fn pieces(wanted: Range<usize>, step: usize, len: usize) -> impl Iterator<Item = Range<usize>> {
    let starts = (wanted.start - wanted.start % step..wanted.end).step_by(step);
    starts.map(move |start| start..len.min(start + step))
}

fn shared(one: &Range<usize>, other: &Range<usize>) -> Range<usize> {
    one.start.max(other.start)..one.end.min(other.end)
}
