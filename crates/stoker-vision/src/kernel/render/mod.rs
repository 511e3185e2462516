//! The one pass that pads, crops, flips, reorders, scales and shifts.

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "wasm32"))]
mod convert;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod copy;
mod gather;
mod plain;

pub(crate) use self::gather::{Gather, Rescale};
use crate::Pixel;

/// Moves values without changing them.
pub(crate) fn copy<P: Pixel>(gather: &Gather<P>, output: &mut [P]) {
    if !plain::try_copy_runs(gather, output)
        && !try_copy_in_vectors(gather, gather.channels, output)
    {
        plain::copy(gather, output);
    }
}

/// Moves three channels of bytes into pixels of four, whose spare byte may hold anything.
pub(crate) fn copy_to_quads(gather: &Gather<u8>, output: &mut [u8]) {
    if !try_copy_in_vectors(gather, 4, output) {
        plain::copy_to_quads(gather, output);
    }
}

fn try_copy_in_vectors<P: Pixel>(
    gather: &Gather<P>,
    output_channels: usize,
    output: &mut [P],
) -> bool {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    if copy::try_copy(gather, output_channels, output) {
        return true;
    }
    let _ = (gather, output_channels, output);
    false
}

/// Converts values to f32 through each channel's `rescale`. `upcoming` is the source of the next
/// call, which is fetched into the cache meanwhile.
pub(crate) fn convert<S: Pixel>(
    gather: &Gather<S>,
    rescale: &[Rescale],
    upcoming: &[u8],
    output: &mut [f32],
) {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "wasm32"))]
    if convert::try_convert(gather, rescale, upcoming, output) {
        return;
    }
    plain::convert(gather, rescale, upcoming, output);
}
