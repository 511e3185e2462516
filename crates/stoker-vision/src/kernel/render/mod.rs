//! The one pass that pads, crops, flips, reorders, scales and shifts.

#[cfg(target_arch = "x86_64")]
mod avx2_convert;
#[cfg(target_arch = "x86_64")]
mod avx2_copy;
mod gather;
mod plain;

#[cfg(target_arch = "x86_64")]
use stoker_core::cpu::has_avx2;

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

#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
fn try_copy_in_vectors<P: Pixel>(
    gather: &Gather<P>,
    output_channels: usize,
    output: &mut [P],
) -> bool {
    #[cfg(target_arch = "x86_64")]
    if has_avx2() {
        // SAFETY: this processor has AVX2.
        return unsafe { avx2_copy::try_copy(gather, output_channels, output) };
    }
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
    #[cfg(target_arch = "x86_64")]
    // SAFETY: this processor has AVX2.
    if has_avx2() && unsafe { avx2_convert::try_convert(gather, rescale, upcoming, output) } {
        return;
    }
    plain::convert(gather, rescale, upcoming, output);
}
