//! Loops over pixels. Kernels know no transforms and no randomness.
//!
//! Float arithmetic is never fused or reordered, so each vector path gives the bits of the plain one.
//! A kernel with code for an instruction set is a folder: its `mod.rs` chooses among the files.

#![allow(unsafe_code)]
#![cfg_attr(target_arch = "wasm32", allow(unused_unsafe, reason = "SIMD128 is safe to call"))]

pub(crate) mod axis;
pub(crate) mod bilinear;
pub(crate) mod color;
pub(crate) mod filter;
pub(crate) mod gray;
pub(crate) mod locality;
#[cfg(feature = "formats")]
pub(crate) mod predictor;
mod recent;
pub(crate) mod reduce;
pub(crate) mod render;
pub(crate) mod resample;
pub(crate) mod resize;
pub(crate) mod scratch;
pub(crate) mod table;
#[cfg(test)]
mod tests;
pub(crate) mod transpose;
#[cfg(feature = "c-decoders")]
pub(crate) mod unfilter;
pub(crate) mod warp;

use std::ops::Range;

/// Values in memory, and the distances between neighbours, counted in values.
#[derive(Debug, Clone, Copy)]
pub(crate) struct View<'a, P> {
    /// Starts at the first pixel and may go on past the last.
    pub values: &'a [P],
    pub row_stride: usize,
    pub pixel_stride: usize,
    pub channel_stride: usize,
}

/// A rectangle in one plane, or in interleaved pixels of three or four values.
pub(crate) struct Window<'a, P> {
    pub source: View<'a, P>,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

impl<P: bytemuck::Pod> Window<'_, P> {
    /// `Q` is `P`, which generic code has found out by its depth.
    pub fn cast<Q: bytemuck::Pod>(&self) -> Window<'_, Q> {
        let View { values, row_stride, pixel_stride, channel_stride } = self.source;
        let source =
            View { values: bytemuck::cast_slice(values), row_stride, pixel_stride, channel_stride };
        Window { source, rows: self.rows.clone(), columns: self.columns.clone() }
    }

    /// They start at its first pixel.
    pub fn values(&self) -> &[P] {
        let View { values, row_stride, pixel_stride, .. } = self.source;
        &values[self.rows.start * row_stride + self.columns.start * pixel_stride..]
    }
}
