//! Loops over pixels. Kernels know no transforms and no randomness.
//!
//! Float arithmetic is never fused or reordered, so each vector path gives the bits of the plain one.

#![allow(unsafe_code)]

pub(crate) mod axis;
pub(crate) mod bilinear;
pub(crate) mod color;
pub(crate) mod cpu;
pub(crate) mod filter;
pub(crate) mod idct;
pub(crate) mod jpeg;
pub(crate) mod pages;
pub(crate) mod reduce;
pub(crate) mod render;
#[cfg(target_arch = "x86_64")]
mod render_avx2;
pub(crate) mod resize;
#[cfg(target_arch = "x86_64")]
mod shuffle_avx2;
pub(crate) mod table;
#[cfg(test)]
mod tests;
pub(crate) mod warp;
pub(crate) mod ycbcr;

/// Values in memory, and the distances between neighbours, counted in values.
#[derive(Debug, Clone, Copy)]
pub(crate) struct View<'a, P> {
    /// Starts at the first pixel and may go on past the last.
    pub values: &'a [P],
    pub row_stride: usize,
    pub pixel_stride: usize,
    pub channel_stride: usize,
}

/// Clamps to `0..=max`, with NaN as 0. Unlike `f32::clamp`, this is two vector instructions.
#[inline(always)]
pub(crate) fn clamp_to(value: f32, max: f32) -> f32 {
    let value = if value > 0.0 { value } else { 0.0 };
    if value < max { value } else { max }
}

/// Clamps to `0..=max` and drops the fraction. A saturating `as` cast would not vectorise.
#[inline(always)]
pub(crate) fn truncate_within(value: f32, max: f32) -> i32 {
    const LARGEST_EXACT: f32 = 16_777_216.0;
    let clamped = clamp_to(value, clamp_to(max, LARGEST_EXACT));
    // SAFETY: the value is not NaN and lies in 0..=2^24, which an i32 holds.
    unsafe { clamped.to_int_unchecked() }
}
