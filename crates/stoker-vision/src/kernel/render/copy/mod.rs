//! Bytes between planar and interleaved orders, forwards or backwards, sixteen pixels at a time.
//!
//! Only the shuffles differ, so a single loop serves every pair of orders.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "aarch64")]
mod neon;

use stoker_core::cpu::has_vectors;

#[cfg(target_arch = "x86_64")]
use self::avx2::Shuffles;
#[cfg(target_arch = "aarch64")]
use self::neon::Shuffles;
use super::gather::{Gather, fill_pixels};
use crate::kernel::axis::Walk;
use crate::{Depth, Layout, Pixel};

const BLOCK: usize = 16;

/// How the vectors of a block of pixels lie in memory.
#[derive(Clone, Copy)]
struct Side {
    pixel_stride: usize,
    channel_stride: usize,
}

impl Side {
    /// Where a vector lies, of the block that starts at `pixel`.
    #[inline(always)]
    fn offset(self, pixel: usize, vector: usize) -> usize {
        pixel * self.pixel_stride
            + vector * if self.pixel_stride == 1 { self.channel_stride } else { BLOCK }
    }

    /// Where a value lies among the bytes of its block's vectors.
    fn locate(self, pixel: usize, channel: usize) -> usize {
        match self.pixel_stride {
            1 => channel * BLOCK + pixel,
            stride => pixel * stride + channel * self.channel_stride,
        }
    }
}

/// For each byte of a block's output vectors, its place in the input ones, or 255.
type Picks<const OUT: usize> = [[u8; BLOCK]; OUT];

/// A block of pixels or more, along a row.
#[derive(Clone, Copy)]
struct Stretch {
    from: Side,
    to: Side,
    len: usize,
    is_backward: bool,
}

impl Stretch {
    #[inline(always)]
    fn assert_within<const IN: usize, const OUT: usize>(self, input: &[u8], output: &[u8]) {
        assert!(self.from.offset(self.len - BLOCK, IN - 1) + BLOCK <= input.len());
        assert!(self.to.offset(self.len - BLOCK, OUT - 1) + BLOCK <= output.len());
    }
}

/// Does the work of [`super::copy()`] with `output_channels` bytes a pixel, or returns `false`
/// if this path does not apply.
#[inline]
pub fn try_copy<P: Pixel>(gather: &Gather<P>, output_channels: usize, output: &mut [P]) -> bool {
    let stride = gather.source.pixel_stride;
    if P::DEPTH != Depth::U8
        || (stride == 1 && gather.layout == Layout::Chw)
        || gather.columns.len() < BLOCK
        || !has_vectors()
    {
        return false;
    }
    let copy = match (if stride == 1 { gather.channels } else { stride }, output_channels) {
        (3, 3) => copy::<P, 3, 3>,
        (3, 4) => copy::<P, 3, 4>,
        (4, 3) => copy::<P, 4, 3>,
        (4, 4) => copy::<P, 4, 4>,
        _ => return false,
    };
    // SAFETY: this processor has the instructions.
    unsafe { copy(gather, bytemuck::cast_slice_mut(output)) };
    true
}

#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
#[cfg_attr(target_arch = "aarch64", target_feature(enable = "neon"))]
fn copy<P: Pixel, const IN: usize, const OUT: usize>(gather: &Gather<P>, output: &mut [u8]) {
    let input: &[u8] = bytemuck::cast_slice(gather.source.values);
    let (height, width) = (gather.rows.len(), gather.columns.len());
    assert_eq!(output.len(), height * width * OUT);
    let from = Side {
        pixel_stride: gather.source.pixel_stride,
        channel_stride: gather.source.channel_stride,
    };
    let to = match gather.layout {
        Layout::Chw => Side { pixel_stride: 1, channel_stride: height * width },
        Layout::Hwc => Side { pixel_stride: OUT, channel_stride: 1 },
    };
    let [forward, backward] = [false, true]
        .map(|is_backward| Shuffles::<IN, OUT>::new(picks(from, to, gather.channels, is_backward)));
    let fill: [u8; OUT] = std::array::from_fn(|channel| gather.fill_of(channel));

    for (y, source_y) in gather.rows.in_source_order() {
        let mut target = y * width * to.pixel_stride;
        let row = source_y.unwrap_or(0) * gather.source.row_stride;
        for &run in gather.columns.runs() {
            let walk = if source_y.is_some() { run.walk } else { Walk::Fill };
            if matches!(walk, Walk::Forward | Walk::Backward) && run.len() >= BLOCK {
                let source = &input[row + run.span().start * from.pixel_stride..];
                let shuffles = if walk == Walk::Forward { &forward } else { &backward };
                let stretch =
                    Stretch { from, to, len: run.len(), is_backward: walk == Walk::Backward };
                shuffles.copy(stretch, source, &mut output[target..]);
            } else if walk == Walk::Fill && gather.layout == Layout::Hwc {
                fill_pixels(&mut output[target..].as_chunks_mut().0[..run.len()], fill);
            } else if walk == Walk::Fill {
                (0..OUT).for_each(|channel| {
                    output[target + channel * to.channel_stride..][..run.len()].fill(fill[channel])
                });
            } else {
                for offset in 0..run.len() {
                    for channel in 0..gather.channels {
                        output[target + offset * to.pixel_stride + channel * to.channel_stride] =
                            input[row
                                + run.source(offset) * from.pixel_stride
                                + channel * from.channel_stride];
                    }
                }
            }
            target += run.len() * to.pixel_stride;
        }
    }
}

fn picks<const OUT: usize>(from: Side, to: Side, channels: usize, is_backward: bool) -> Picks<OUT> {
    let mut picks = [[u8::MAX; BLOCK]; OUT];
    for pixel in 0..BLOCK {
        for channel in 0..channels {
            let source = from.locate(if is_backward { BLOCK - 1 - pixel } else { pixel }, channel);
            picks.as_flattened_mut()[to.locate(pixel, channel)] = source as u8;
        }
    }
    picks
}
