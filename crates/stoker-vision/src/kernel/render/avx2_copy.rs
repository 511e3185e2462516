//! Bytes between planar and interleaved orders, forwards or backwards, sixteen pixels at a time.
//!
//! Each output vector is the union of one shuffle of each input vector, so a single loop serves
//! every pair of orders.

use std::arch::x86_64::*;

use super::gather::{Gather, fill_pixels};
use crate::kernel::axis::Walk;
use crate::{Depth, Layout, Pixel};
use stoker_core::cpu::{READ_AHEAD, prefetch};

const BLOCK: usize = 16;

/// How the vectors of a block of pixels lie in memory.
#[derive(Clone, Copy)]
struct Side {
    pixel_stride: usize,
    channel_stride: usize,
}

impl Side {
    fn vector_stride(self) -> usize {
        if self.pixel_stride == 1 { self.channel_stride } else { BLOCK }
    }

    /// The vector that holds a value of the block, and the byte in it.
    fn locate(self, pixel: usize, channel: usize) -> (usize, usize) {
        let at = if self.pixel_stride == 1 {
            channel * BLOCK + pixel
        } else {
            pixel * self.pixel_stride + channel * self.channel_stride
        };
        (at / BLOCK, at % BLOCK)
    }
}

/// Does the work of [`super::copy`] with `output_channels` bytes a pixel, or returns `false`
/// if this path does not apply.
#[target_feature(enable = "avx2")]
#[inline]
pub fn try_copy<P: Pixel>(gather: &Gather<P>, output_channels: usize, output: &mut [P]) -> bool {
    let stride = gather.source.pixel_stride;
    if P::DEPTH != Depth::U8
        || (stride == 1 && gather.layout == Layout::Chw)
        || gather.columns.len() < BLOCK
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
    copy(gather, bytemuck::cast_slice_mut(output));
    true
}

#[target_feature(enable = "avx2")]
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
        .map(|is_backward| shuffles::<IN, OUT>(from, to, gather.channels, is_backward));
    let fill: [u8; OUT] = std::array::from_fn(|channel| gather.fill_of(channel));

    for (y, source_y) in gather.rows.in_source_order() {
        let mut target = y * width * to.pixel_stride;
        let row = source_y.unwrap_or(0) * gather.source.row_stride;
        for &run in gather.columns.runs() {
            let walk = if source_y.is_some() { run.walk } else { Walk::Fill };
            if matches!(walk, Walk::Forward | Walk::Backward) && run.len() >= BLOCK {
                let source = &input[row + run.span().start * from.pixel_stride..];
                let shuffles = if walk == Walk::Forward { &forward } else { &backward };
                copy_run(
                    source,
                    from,
                    &mut output[target..],
                    to,
                    run.len(),
                    walk == Walk::Backward,
                    shuffles,
                );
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

fn shuffles<const IN: usize, const OUT: usize>(
    from: Side,
    to: Side,
    channels: usize,
    is_backward: bool,
) -> [[__m256i; IN]; OUT] {
    // A set top bit makes the shuffle write zero.
    let mut picks = [[[0x80u8; BLOCK]; IN]; OUT];
    for pixel in 0..BLOCK {
        for channel in 0..channels {
            let (input, input_byte) =
                from.locate(if is_backward { BLOCK - 1 - pixel } else { pixel }, channel);
            let (output, output_byte) = to.locate(pixel, channel);
            picks[output][input][output_byte] = input_byte as u8;
        }
    }
    picks.map(|picks| picks.map(|half| bytemuck::cast([half; 2])))
}

#[target_feature(enable = "avx2")]
fn copy_run<const IN: usize, const OUT: usize>(
    input: &[u8],
    from: Side,
    output: &mut [u8],
    to: Side,
    len: usize,
    is_backward: bool,
    shuffles: &[[__m256i; IN]; OUT],
) {
    let last = len - BLOCK;
    let (input_stride, output_stride) = (from.vector_stride(), to.vector_stride());
    assert!(last * from.pixel_stride + (IN - 1) * input_stride + BLOCK <= input.len());
    assert!(last * to.pixel_stride + (OUT - 1) * output_stride + BLOCK <= output.len());
    let (ahead, input, output) =
        (input.get(READ_AHEAD..).unwrap_or_default(), input.as_ptr(), output.as_mut_ptr());
    // Each half of a vector takes a block. The last blocks step back to overlap their neighbours.
    let mut start = 0;
    while start < len {
        let (from_low, from_high) = (start.min(last), (start + BLOCK).min(last));
        let (low, high) =
            if is_backward { (last - from_low, last - from_high) } else { (from_low, from_high) };
        prefetch(ahead, from_low * from.pixel_stride);
        prefetch(ahead, from_low * from.pixel_stride + 64);
        let mut loaded = [_mm256_setzero_si256(); IN];
        for (vector, loaded) in loaded.iter_mut().enumerate() {
            let [low, high] = [
                from_low * from.pixel_stride + vector * input_stride,
                from_high * from.pixel_stride + vector * input_stride,
            ];
            // SAFETY: no block starts after `last`, whose loads the first assertion keeps in bounds.
            *loaded = unsafe { _mm256_loadu2_m128i(input.add(high).cast(), input.add(low).cast()) };
        }
        for (vector, shuffles) in shuffles.iter().enumerate() {
            let mut bytes = _mm256_shuffle_epi8(loaded[0], shuffles[0]);
            for other in 1..IN {
                bytes = _mm256_or_si256(bytes, _mm256_shuffle_epi8(loaded[other], shuffles[other]));
            }
            let [low, high] = [
                low * to.pixel_stride + vector * output_stride,
                high * to.pixel_stride + vector * output_stride,
            ];
            // SAFETY: likewise for the stores, by the second assertion.
            unsafe { _mm256_storeu2_m128i(output.add(high).cast(), output.add(low).cast(), bytes) };
        }
        start += 2 * BLOCK;
    }
}
