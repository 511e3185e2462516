//! The pixels that a batch's programs start from, side by side in one buffer.

use std::ops::Range;

use super::Program;
use super::lowering::{Location, require_indexable};
use crate::image::{Buffer, Extent, Image, Raster};
use crate::kernel::color::map_values;
use crate::{Depth, Layout, Pixel, Result};

/// Up to this size one copy of a whole source is quicker than one for each of its rows.
const MAX_WHOLE_VALUES: usize = 16 << 10;

/// What must be sent for some views of the same samples. Views that share their pixels send them once.
pub struct Sources<'a> {
    views: &'a [Vec<Image>],
    windows: Vec<Window<'a>>,
    /// Each image's window, for one sample after another.
    chosen: Vec<usize>,
    kept: Option<KeptPixels>,
    depth: Depth,
    values: usize,
}

/// All the pixels of a dataset.
#[derive(Clone)]
pub struct KeptPixels(Buffer);

impl AsRef<[u8]> for KeptPixels {
    fn as_ref(&self) -> &[u8] {
        self.0.bytes()
    }
}

impl PartialEq for KeptPixels {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.as_ref(), other.as_ref())
    }
}

struct Window<'a> {
    raster: &'a Raster,
    rows: Range<usize>,
    columns: Range<usize>,
    /// The index of its first value in the buffer.
    offset: usize,
}

impl Window<'_> {
    fn extent(&self) -> Extent {
        Extent { height: self.rows.len(), width: self.columns.len(), ..self.raster.extent }
    }

    /// `output` has the window's length.
    fn write<S: Pixel, D: Pixel>(&self, output: &mut [D]) {
        let copy = |input: &[S], output: &mut [D]| match S::DEPTH == D::DEPTH {
            true => output.copy_from_slice(bytemuck::cast_slice(input)),
            false => map_values(input, output, |value| D::truncated(value.to_f32())),
        };
        if self.extent() == self.raster.extent {
            return copy(self.raster.values(), output);
        }
        let view = self.raster.view::<S>();
        let len = self.columns.len() * view.pixel_stride;
        for (plane, output) in output.chunks_exact_mut(len * self.rows.len()).enumerate() {
            let start = plane * view.channel_stride + self.columns.start * view.pixel_stride;
            for (y, row) in self.rows.clone().zip(output.chunks_exact_mut(len)) {
                copy(&view.values[start + y * view.row_stride..][..len], row);
            }
        }
    }
}

fn union(one: &Range<usize>, other: &Range<usize>) -> Range<usize> {
    one.start.min(other.start)..one.end.max(other.end)
}

impl<'a> Sources<'a> {
    /// The images have been [prepared](crate::internal::prepare_for_device), and each view has as many. If it
    /// `may_keep` them and they all lie in one dataset's memory, that is the buffer, and nothing is copied.
    pub fn new(views: &'a [Vec<Image>], may_keep: bool) -> Result<Self> {
        let raster_of = |image: &'a Image| image.first_stage().0.pixels().expect("it was prepared");
        let first = raster_of(&views[0][0]);
        let is_kept = |raster: &Raster| {
            raster.is_kept && std::ptr::eq(raster.buffer.bytes(), first.buffer.bytes())
        };
        let keeps = may_keep && views.iter().flatten().map(raster_of).all(is_kept);

        let count = views.len() * views[0].len();
        let (mut windows, mut chosen) =
            (Vec::<Window>::with_capacity(count), Vec::with_capacity(count));
        for position in 0..views[0].len() {
            let start = windows.len();
            for image in views.iter().map(|images| &images[position]) {
                let (raster, fused) = (raster_of(image), image.first_stage().1);
                let (rows, columns) = match keeps || raster.extent.values() <= MAX_WHOLE_VALUES {
                    true => (0..raster.extent.height, 0..raster.extent.width),
                    false => (fused.rows.bounds(), fused.columns.bounds()),
                };
                let is_shared = |&at: &usize| {
                    let other = windows[at].raster;
                    other.extent == raster.extent && std::ptr::eq(other.bytes(), raster.bytes())
                };
                let shared = (start..windows.len()).find(is_shared);
                chosen.push(shared.unwrap_or(windows.len()));
                match shared.map(|at| &mut windows[at]) {
                    Some(window) => {
                        (window.rows, window.columns) =
                            (union(&window.rows, &rows), union(&window.columns, &columns))
                    }
                    None => windows.push(Window { raster, rows, columns, offset: raster.offset }),
                }
            }
        }
        let mut values = 0;
        for window in windows.iter_mut().filter(|_| !keeps) {
            window.offset = values;
            values += window.extent().values();
        }
        require_indexable(values)?;
        let depth =
            windows.iter().map(|window| window.raster.depth).max_by_key(|depth| depth.bytes());
        let kept = keeps.then(|| KeptPixels(first.buffer.clone()));
        Ok(Self { views, windows, chosen, kept, depth: depth.unwrap_or(first.depth), values })
    }

    /// The type of the buffer's values, which is the widest of the images'.
    pub fn depth(&self) -> Depth {
        self.depth
    }

    /// The buffer, if it is a dataset's own.
    pub fn kept(&self) -> Option<KeptPixels> {
        self.kept.clone()
    }

    /// The length of any other.
    pub fn byte_len(&self) -> usize {
        self.values * self.depth.bytes()
    }

    /// Fills the start of a buffer that is aligned for f32.
    pub fn write(&self, buffer: &mut [u8]) {
        with_pixel!(self.depth, D => {
            let buffer: &mut [D] = bytemuck::cast_slice_mut(&mut buffer[..self.byte_len()]);
            for window in &self.windows {
                let output = &mut buffer[window.offset..][..window.extent().values()];
                with_pixel!(window.raster.depth, S => window.write::<S, D>(output));
            }
        });
    }

    /// What takes the buffer to one view's tensor. The view's images are alike.
    pub fn program(&self, view: usize) -> Result<Program> {
        Program::new(&self.views[view], |position| {
            let window = &self.windows[self.chosen[position * self.views.len() + view]];
            let (extent, fused) = (window.extent(), self.views[view][position].first_stage().1);
            let [by_channel, by_row, by_pixel] = match extent.order {
                Layout::Chw => [extent.pixels(), extent.width, 1],
                Layout::Hwc => [1, extent.width * extent.channels, extent.channels],
            };
            let (rows, columns) = (fused.rows.bounds(), fused.columns.bounds());
            let corner = (rows.start - window.rows.start) * by_row
                + (columns.start - window.columns.start) * by_pixel;
            Location {
                rows,
                columns,
                numbers: [window.offset + corner, by_channel, by_row, by_pixel],
            }
        })
    }
}
