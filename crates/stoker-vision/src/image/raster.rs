//! Pixels that lie in memory, with nothing pending.

use super::{Buffer, Scratch};
use crate::failure::argument;
use crate::kernel::View;
use crate::kernel::transpose::transpose;
use crate::{Depth, Layout, Pixel, Result};

/// The longest side that the index maps and the resizer can count.
pub(crate) const MAX_SIDE: usize = 1 << 28;

/// The extent of a raster, and the order in which its values are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Extent {
    pub height: usize,
    pub width: usize,
    pub channels: usize,
    pub order: Layout,
}

impl Extent {
    pub fn is_possible(shape: [usize; 3]) -> bool {
        shape.iter().all(|side| (1..=MAX_SIDE).contains(side))
    }

    /// Checks a caller's shape for `count` images against the number of values that came with it.
    pub fn checked(count: usize, shape: [usize; 3], order: Layout, values: usize) -> Result<Self> {
        let [height, width, channels] = order.to_hwc(shape);
        if !Self::is_possible(shape) {
            return Err(argument(format!(
                "an image cannot have the shape {shape:?}; each side must be 1 to {MAX_SIDE}"
            )));
        }
        let needed = shape.iter().fold(count, |product, &side| product.saturating_mul(side));
        if needed != values {
            return Err(argument(format!(
                "{count} image(s) of shape {shape:?} need {needed} values, but {values} were given; check the shape"
            )));
        }
        Ok(Self { height, width, channels, order })
    }

    #[inline]
    pub fn pixels(self) -> usize {
        self.height * self.width
    }

    #[inline]
    pub fn values(self) -> usize {
        self.pixels() * self.channels
    }
}

#[derive(Clone)]
pub(crate) struct Raster {
    pub buffer: Buffer,
    /// In values, from the start of the buffer.
    pub offset: usize,
    pub extent: Extent,
    pub depth: Depth,
    /// Whether its memory outlives the sample anyway, as a dataset's does.
    pub is_kept: bool,
}

impl Raster {
    pub fn new<P: Pixel>(values: impl AsRef<[P]> + Send + Sync + 'static, extent: Extent) -> Self {
        Self { buffer: Buffer::new(values), offset: 0, extent, depth: P::DEPTH, is_kept: false }
    }

    /// A raster in scratch memory, every value of which `write` must set.
    pub fn build<P: Pixel>(extent: Extent, write: impl FnOnce(&mut [P])) -> Self {
        let mut scratch = Scratch::new(extent.values());
        write(&mut scratch);
        Self::new(scratch, extent)
    }

    /// The transpose of some rows and columns, in the order in which they are given.
    pub fn transposed(
        &self,
        rows: impl Iterator<Item = usize>,
        columns: impl Iterator<Item = usize>,
    ) -> Self {
        let Extent { width, channels, order, .. } = self.extent;
        let size = self.depth.bytes() * if order == Layout::Hwc { channels } else { 1 };
        let (rows, columns) =
            (Vec::from_iter(rows.map(|y| y * width * size)), Vec::from_iter(columns));
        let extent = Extent { height: columns.len(), width: rows.len(), ..self.extent };
        with_pixel!(self.depth, P => Self::build::<P>(extent, |output| {
            let outputs = bytemuck::cast_slice_mut(output).chunks_exact_mut(extent.pixels() * size);
            for (plane, output) in self.bytes().chunks_exact(self.extent.pixels() * size).zip(outputs) {
                transpose(plane, size, &rows, &columns, output);
            }
        }))
    }

    #[inline]
    pub fn values<P: Pixel>(&self) -> &[P] {
        &self.view().values[..self.extent.values()]
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        let size = self.depth.bytes();
        &self.buffer.bytes()[self.offset * size..][..self.extent.values() * size]
    }

    #[inline]
    pub fn view<P: Pixel>(&self) -> View<'_, P> {
        assert_eq!(P::DEPTH, self.depth);
        let values = &bytemuck::cast_slice(self.buffer.bytes())[self.offset..];
        let Extent { width, channels, order, .. } = self.extent;
        match order {
            Layout::Hwc => View {
                values,
                row_stride: width * channels,
                pixel_stride: channels,
                channel_stride: 1,
            },
            Layout::Chw => View {
                values,
                row_stride: width,
                pixel_stride: 1,
                channel_stride: self.extent.pixels(),
            },
        }
    }
}
