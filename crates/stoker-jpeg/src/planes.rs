//! The samples of each component in a rectangle of MCUs, and the pixels that they make.

use std::ops::Range;

use crate::frame::{Frame, Process};
use crate::idct::{Block, inverse_transform};
use crate::ycbcr::{self, Plane};
use crate::{Result, grow};

/// Halved chroma is interpolated from its neighbours, which lie this many pixels away at most.
const MARGIN: usize = 2;

/// Whether the frame is grey, or YCbCr with one block of each chroma in an MCU.
pub(crate) fn can_show(frame: &Frame) -> bool {
    frame.process != Process::Lossless
        && match &frame.components[..] {
            [_] => true,
            [_, cb, cr] => frame.is_ycbcr && [cb.sampling, cr.sampling] == [[1, 1]; 2],
            _ => false,
        }
}

/// The MCUs that some rows and columns of pixels need.
pub(crate) struct Window {
    pub mcu_rows: Range<usize>,
    pub mcu_columns: Range<usize>,
    rows: Range<usize>,
}

impl Window {
    pub fn around(frame: &Frame, rows: Range<usize>, columns: Range<usize>) -> Self {
        let mcus = |pixels: &Range<usize>, side: usize, mcu: usize| {
            let margin = if mcu > 8 { MARGIN } else { 0 };
            pixels.start.saturating_sub(margin) / mcu..side.min(pixels.end + margin).div_ceil(mcu)
        };
        let [down, across] = frame.mcu_size();
        Self {
            mcu_rows: mcus(&rows, frame.height, down),
            mcu_columns: mcus(&columns, frame.width, across),
            rows,
        }
    }

    /// The blocks in a row of a component's plane: a whole number of pairs.
    pub fn blocks_across(&self, frame: &Frame, position: usize) -> usize {
        (frame.components[position].sampling[1] * self.mcu_columns.len()).next_multiple_of(2)
    }

    pub fn make_room(&self, frame: &Frame, planes: &mut [Vec<u8>]) -> Result<()> {
        for (position, (component, plane)) in frame.components.iter().zip(planes).enumerate() {
            let rows = component.sampling[0] * self.mcu_rows.len();
            grow(plane, 64 * rows * self.blocks_across(frame, position), 0)?;
        }
        Ok(())
    }

    /// Fills `planes` from the coefficients of the whole frame.
    pub fn transform(
        &self,
        frame: &Frame,
        blocks: &[Vec<Block>],
        quantisation_tables: &[Option<Block>],
        planes: &mut [Vec<u8>],
    ) {
        for (position, table) in quantisation_tables.iter().flatten().enumerate() {
            let [down, across] = frame.components[position].sampling;
            let (stride, len) = (frame.block_stride(position), self.blocks_across(frame, position));
            let rows = down * self.mcu_rows.start..down * self.mcu_rows.end;
            for (row, samples) in rows.zip(planes[position].chunks_exact_mut(64 * len)) {
                let row = &blocks[position][row * stride + across * self.mcu_columns.start..];
                inverse_transform(row[..len].as_chunks().0, table, samples);
            }
        }
    }
}

/// A decoded rectangle: the rows that were asked for, and at least the columns.
pub struct Pixels<'a> {
    /// The row and column of its first pixel in the image.
    pub origin: [usize; 2],
    /// Its height, width and bytes a pixel: one for grey, and four for colour, of which the last is
    /// padding, since those resize faster than three.
    pub shape: [usize; 3],
    planes: Vec<Plane<'a>>,
    /// The rows of the planes that hold pixels of the image, and those that are wanted.
    covered_rows: usize,
    wanted_rows: Range<usize>,
    subsampling: [usize; 2],
}

impl<'a> Pixels<'a> {
    pub(crate) fn new(frame: &Frame, window: Window, planes: &'a [Vec<u8>]) -> Self {
        let [down, across] = frame.mcu_size();
        let (top, left) = (window.mcu_rows.start * down, window.mcu_columns.start * across);
        let width = frame.width.min(window.mcu_columns.end * across) - left;
        let plane = |position: usize| Plane {
            values: &planes[position],
            stride: 8 * window.blocks_across(frame, position),
        };
        Self {
            origin: [window.rows.start, left],
            shape: [window.rows.len(), width, if frame.components.len() == 1 { 1 } else { 4 }],
            planes: (0..frame.components.len()).map(plane).collect(),
            covered_rows: frame.height.min(window.mcu_rows.end * down) - top,
            wanted_rows: window.rows.start - top..window.rows.end - top,
            subsampling: frame.components[0].sampling,
        }
    }

    /// Fills `output`, which has the product of the [`shape`](Self::shape) as its length.
    pub fn write(&self, output: &mut [u8]) {
        let (width, rows) = (self.shape[1], self.wanted_rows.clone());
        if let [luma, cb, cr] = self.planes[..] {
            let size = [self.covered_rows, width];
            return ycbcr::to_quads(luma, [cb, cr], size, self.subsampling, rows, output);
        }
        for (row, y) in output.chunks_exact_mut(width).zip(rows) {
            row.copy_from_slice(self.planes[0].row(y, width));
        }
    }
}
