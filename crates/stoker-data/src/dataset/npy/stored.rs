//! The images of a large array, which stay in their file until they are asked for.
//!
//! The file is read, and not mapped, because the system ends a process whose mapped file is cut short.

use std::ops::Range;
use std::sync::Arc;

use stoker_store::{LocalFile, Object};
use stoker_vision::internal::{in_row, of_windows};

use super::array::Element;
use super::conversion::Conversion;
use crate::dataset::array::Images;
use crate::dataset::deferred::finish;
use crate::failure::out_of_memory;
use crate::{Image, ImageStack, Layout, Pixel, Result};

/// Of an image that is larger, only what a crop needs is read.
const WHOLE_IMAGE_BYTES: usize = 1 << 20;
/// Reading past this much between two rows of a crop takes longer than another read.
const GAP_BYTES: usize = 8 << 10;

/// A row-major array of four axes.
pub(super) struct StoredImages<P> {
    pub file: LocalFile,
    pub data_start: usize,
    pub shape: [usize; 4],
    pub layout: Layout,
    pub element: Element,
    /// `None` if the file holds the values as they are wanted.
    pub conversion: Option<Conversion<P>>,
}

impl<P: Pixel + Into<f64>> StoredImages<P> {
    pub fn into_images(self) -> Images {
        let (len, own) = (self.shape[0], Arc::new(self));
        let all = own.clone();
        Images::Read {
            len,
            read: Arc::new(move |index| own.image(index)),
            read_all: Some(Arc::new(move |max_bytes| all.stack(max_bytes))),
        }
    }

    fn image(self: &Arc<Self>, index: usize) -> Result<Image> {
        let [_, a, b, c] = self.shape;
        if a * b * c * self.element.size <= WHOLE_IMAGE_BYTES {
            let mut values = vec![P::zeroed(); a * b * c];
            self.read(index * a * b * c, &mut values)?;
            return Ok(in_row(Image::from_vec(values, [a, b, c], self.layout)?, index));
        }
        let own = self.clone();
        let image = of_windows(self.sides(), P::DEPTH, move |area| own.window(index, area));
        Ok(finish(in_row(image.with_layout(self.layout), index), ())?.image)
    }

    /// The height, the width and the channels.
    fn sides(&self) -> [usize; 3] {
        let [_, a, b, c] = self.shape;
        if self.layout == Layout::Chw { [b, c, a] } else { [a, b, c] }
    }

    fn window(&self, index: usize, [rows, columns]: [Range<usize>; 2]) -> Result<Image> {
        let [height, width, channels] = self.sides();
        let (planes, step, shape) = match self.layout {
            Layout::Chw => (channels, 1, [channels, rows.len(), columns.len()]),
            _ => (1, channels, [rows.len(), columns.len(), channels]),
        };
        let (stride, wanted) = (width * step, columns.len() * step);
        let is_narrow = (stride - wanted) * self.element.size > GAP_BYTES;
        let (mut values, mut span) = (zeros(shape.iter().product())?, Vec::new());
        for (plane, values) in (index * planes..).zip(values.chunks_exact_mut(rows.len() * wanted))
        {
            let start = (plane * height + rows.start) * stride + columns.start * step;
            if stride == wanted {
                self.read(start, values)?;
            } else if is_narrow {
                let mut rows = values.chunks_exact_mut(wanted).enumerate();
                rows.try_for_each(|(row, values)| self.read(start + row * stride, values))?;
            } else {
                span.resize((rows.len() - 1) * stride + wanted, P::zeroed());
                self.read(start, &mut span)?;
                for (values, row) in values.chunks_exact_mut(wanted).zip(span.chunks(stride)) {
                    values.copy_from_slice(&row[..wanted]);
                }
            }
        }
        Image::from_vec(values, shape, self.layout)
    }

    /// `None` if the images take `max_bytes` or more.
    fn stack(&self, max_bytes: usize) -> Result<Option<ImageStack>> {
        let len = self.shape.iter().product::<usize>();
        if self.conversion.is_some() || len * size_of::<P>() >= max_bytes {
            return Ok(None);
        }
        let mut values = zeros(len)?;
        self.read(0, &mut values)?;
        ImageStack::new(values, self.shape, self.layout).map(Some)
    }

    /// `start` counts values from the array's first.
    fn read(&self, start: usize, values: &mut [P]) -> Result<()> {
        let offset = (self.data_start + start * self.element.size) as u64;
        let Some(conversion) = &self.conversion else {
            return self.file.read_at(offset, bytemuck::cast_slice_mut(values));
        };
        let bytes = self.file.read(offset..offset + (values.len() * self.element.size) as u64)?;
        for (value, stored) in values.iter_mut().zip(bytes.chunks_exact(self.element.size)) {
            *value = conversion.apply(self.element.value(stored), self.file.path())?;
        }
        Ok(())
    }
}

fn zeros<P: Pixel>(len: usize) -> Result<Vec<P>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| out_of_memory(len * size_of::<P>()))
}
