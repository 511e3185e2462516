//! Bytes to planar f32 in vectors: the last pass of nearly every pipeline.
//!
//! The loads and shuffles of a row are planned once for all rows. Pads, crops, flips and interleaved
//! channels only change the plan, so short rows have no scalar tails.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(target_arch = "wasm32")]
mod simd128;

use smallvec::SmallVec;
use stoker_core::cpu::{has_vectors, prefetch};

#[cfg(target_arch = "x86_64")]
use self::avx2 as vector;
#[cfg(target_arch = "aarch64")]
use self::neon as vector;
#[cfg(target_arch = "wasm32")]
use self::simd128 as vector;
use super::{Gather, Rescale};
use crate::kernel::axis::Walk;
use crate::{Depth, Layout, Pixel};

const LOAD_BYTES: usize = 16;
/// The widest pixel of which four fit in one load.
const MAX_PIXEL_STRIDE: usize = 4;

/// Does the work of [`super::convert()`], or returns `false` if this path does not apply.
#[inline]
pub fn try_convert<S: Pixel>(
    gather: &Gather<S>,
    rescale: &[Rescale],
    upcoming: &[u8],
    output: &mut [f32],
) -> bool {
    let applies = S::DEPTH == Depth::U8
        && (gather.layout == Layout::Chw || gather.channels == 1)
        && gather.columns.len() >= vector::LANES
        && gather.source.pixel_stride <= MAX_PIXEL_STRIDE
        && gather.source.row_stride < i32::MAX as usize;
    #[cfg(target_arch = "x86_64")]
    if applies && gather.columns.len() >= avx512::LANES && stoker_core::cpu::has_avx512() {
        // SAFETY: this processor has the instructions.
        if unsafe { avx512::convert(gather, rescale, upcoming, output) } {
            return true;
        }
    }
    let convert = if gather.columns.has_fill() {
        vector::convert::<S, true>
    } else {
        vector::convert::<S, false>
    };
    // SAFETY: this processor has the instructions.
    applies && has_vectors() && unsafe { convert(gather, rescale, upcoming, output) }
}

/// Gives `convert` a source of at least `reach` bytes, a channel's rescaling and fill, and the row to write.
#[inline(always)]
fn each_row<S: Pixel>(
    gather: &Gather<S>,
    rescale: &[Rescale],
    reach: usize,
    upcoming: &[u8],
    output: &mut [f32],
    convert: impl Fn(&[u8], Rescale, f32, &mut [f32]),
) {
    let bytes: &[u8] = bytemuck::cast_slice(gather.source.values);
    let (height, width, row_stride) =
        (gather.rows.len(), gather.columns.len(), gather.source.row_stride);
    assert_eq!(output.len(), height * width * gather.channels);

    let (mut fetched, mut spare, first_short) =
        (0, SmallVec::new(), (bytes.len() + 1).saturating_sub(reach));
    for (channel, mut plane) in output.chunks_exact_mut(height * width).enumerate() {
        let (fill, rescale) = (gather.fill_of(channel), rescale[channel]);
        for &run in gather.rows.runs() {
            let mut rows;
            (rows, plane) = plane.split_at_mut(run.len() * width);
            let step = match run.walk {
                Walk::Forward => row_stride,
                Walk::Backward => row_stride.wrapping_neg(),
                Walk::Repeat => 0,
                Walk::Fill => {
                    rows.fill(fill);
                    continue;
                }
            };
            let mut start = channel * gather.source.channel_stride + run.source(0) * row_stride;
            while let Some((row, rest)) = rows.split_at_mut_checked(width) {
                prefetch(upcoming, fetched);
                fetched += 64;
                let source = match start < first_short {
                    true => &bytes[start..],
                    false => lengthen(&bytes[start..], reach, &mut spare),
                };
                convert(source, rescale, fill, row);
                (rows, start) = (rest, start.wrapping_add(step));
            }
        }
    }
}

/// The last rows of a buffer end before a whole load does.
#[cold]
fn lengthen<'a>(row: &[u8], len: usize, spare: &'a mut SmallVec<[u8; 1024]>) -> &'a [u8] {
    *spare = SmallVec::from_slice(row);
    spare.resize(len, 0);
    spare
}
