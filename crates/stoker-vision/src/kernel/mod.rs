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
pub(crate) mod pages;
pub(crate) mod reduce;
pub(crate) mod render;
pub(crate) mod resize;
pub(crate) mod scratch;
pub(crate) mod table;
#[cfg(test)]
mod tests;
pub(crate) mod transpose;
pub(crate) mod warp;

/// Values in memory, and the distances between neighbours, counted in values.
#[derive(Debug, Clone, Copy)]
pub(crate) struct View<'a, P> {
    /// Starts at the first pixel and may go on past the last.
    pub values: &'a [P],
    pub row_stride: usize,
    pub pixel_stride: usize,
    pub channel_stride: usize,
}
