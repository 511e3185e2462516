//! Where the rows that are resized come from.

use std::ops::Range;

use super::Filter;
use crate::kernel::Window;
use crate::kernel::scratch::Scratch;

/// Few enough for the processor's first cache, and enough that making them is worth starting.
const BAND_BYTES: usize = 24 << 10;

/// Just the rows and columns that the filters read.
pub(crate) trait Rows {
    /// From row to row, and from pixel to pixel.
    fn strides(&self) -> [usize; 2];

    /// It starts at the first pixel of `rows`. Neither end of them ever goes back.
    fn rows(&mut self, rows: Range<usize>) -> &[u8];
}

impl Rows for Window<'_, u8> {
    fn strides(&self) -> [usize; 2] {
        [self.source.row_stride, self.source.pixel_stride]
    }

    fn rows(&mut self, rows: Range<usize>) -> &[u8] {
        &self.values()[rows.start * self.source.row_stride..]
    }
}

/// Rows that are made as they are needed, and then forgotten.
pub(crate) struct Band<W> {
    /// Fills whole rows, from the given one on.
    write: W,
    bytes: Scratch<u8>,
    held: Range<usize>,
    height: usize,
    left: usize,
    strides: [usize; 2],
}

impl<W: FnMut(usize, &mut [u8])> Band<W> {
    /// The rows have `width` pixels, and are read from `left` on.
    pub fn new(down: &Filter, [left, width]: [usize; 2], channels: usize, write: W) -> Self {
        let (height, row_stride) = (down.reads.len(), width * channels);
        let rows = (BAND_BYTES / row_stride).max(2 * down.taps).min(height);
        Self {
            write,
            bytes: Scratch::new(rows * row_stride),
            held: 0..0,
            height,
            left,
            strides: [row_stride, channels],
        }
    }
}

impl<W: FnMut(usize, &mut [u8])> Rows for Band<W> {
    fn strides(&self) -> [usize; 2] {
        self.strides
    }

    fn rows(&mut self, rows: Range<usize>) -> &[u8] {
        let [row_stride, pixel_stride] = self.strides;
        let bytes = |rows: Range<usize>, top: usize| {
            (rows.start - top) * row_stride..(rows.end - top) * row_stride
        };
        if rows.end > self.held.end {
            let kept = rows.start.min(self.held.end)..self.held.end;
            self.bytes.copy_within(bytes(kept.clone(), self.held.start), 0);
            self.held = rows.start..self.height.min(rows.start + self.bytes.len() / row_stride);
            let new = rows.start + kept.len()..self.held.end;
            (self.write)(new.start, &mut self.bytes[bytes(new, rows.start)]);
        }
        &self.bytes[bytes(rows, self.held.start).start + self.left * pixel_stride..]
    }
}
