//! Values between planar and interleaved orders, forwards or backwards, a vector of each channel at a time.
//!
//! Only the shuffles differ, so a single loop serves every pair of orders. It serves every depth too, since it
//! counts a pixel of wider values as several pixels of bytes.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "aarch64")]
mod neon;

use std::cell::LazyCell;

use stoker_core::cpu::has_vectors;

#[cfg(target_arch = "x86_64")]
use self::avx2::Shuffles;
#[cfg(target_arch = "aarch64")]
use self::neon::Shuffles;
use super::gather::{Gather, fill_pixels};
use crate::kernel::View;
use crate::kernel::axis::Walk;
use crate::{Layout, Pixel};

const BLOCK: usize = 16;

/// How the vectors of a block of pixels lie in memory.
#[derive(Clone, Copy)]
struct Side {
    pixel_stride: usize,
    /// In bytes.
    channel_stride: usize,
}

impl Side {
    /// Where a vector lies, of the block that starts at `pixel`.
    #[inline(always)]
    fn offset(self, pixel: usize, vector: usize) -> usize {
        self.offset_in(BLOCK, pixel, vector)
    }

    /// The offset of a pixel's vector, for vectors of `bytes`.
    #[inline(always)]
    fn offset_in(self, bytes: usize, pixel: usize, vector: usize) -> usize {
        pixel * self.pixel_stride
            + vector * if self.pixel_stride == 1 { self.channel_stride } else { bytes }
    }

    /// Where a value of `size` starts among its block's vectors of `bytes`.
    #[inline(always)]
    fn locate(self, [bytes, size]: [usize; 2], pixel: usize, channel: usize) -> usize {
        match self.pixel_stride {
            1 => channel * bytes + pixel * size,
            stride => pixel * stride * size + channel * self.channel_stride,
        }
    }
}

/// For each byte of a block's output vectors, its place in the input ones, or 255.
type Picks<const OUT: usize, const BYTES: usize = BLOCK> = [[u8; BYTES]; OUT];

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

/// Does the work of [`super::copy()`] with `output_channels` values a pixel, or returns `false`
/// if this path does not apply.
#[inline]
pub fn try_copy<P: Pixel>(gather: &Gather<P>, output_channels: usize, output: &mut [P]) -> bool {
    let stride = gather.source.pixel_stride;
    if (stride == 1 && gather.layout == Layout::Chw)
        || gather.columns.len() * size_of::<P>() < BLOCK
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
    unsafe { copy(gather, output) };
    true
}

#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
#[cfg_attr(target_arch = "aarch64", target_feature(enable = "neon"))]
fn copy<P: Pixel, const IN: usize, const OUT: usize>(gather: &Gather<P>, output: &mut [P]) {
    let View { values: input, row_stride, pixel_stride, channel_stride } = gather.source;
    let (height, width, size) = (gather.rows.len(), gather.columns.len(), size_of::<P>());
    assert_eq!(output.len(), height * width * OUT);
    let (output_stride, plane) =
        if gather.layout == Layout::Chw { (1, height * width) } else { (OUT, 1) };
    let from = Side { pixel_stride, channel_stride: channel_stride * size };
    let to = Side { pixel_stride: output_stride, channel_stride: plane * size };
    let shuffles = [false, true].map(|is_backward| {
        LazyCell::new(move || {
            Shuffles::<IN, OUT>::new(picks::<P, _, _>(from, to, gather.channels, is_backward))
        })
    });
    // A small image would spend more on making these than they save.
    #[cfg(target_arch = "x86_64")]
    let wide = (stoker_core::cpu::has_avx512() && height * width * size >= 4096).then(|| {
        [false, true].map(|is_backward| {
            LazyCell::new(move || picks::<P, OUT, _>(from, to, gather.channels, is_backward))
        })
    });
    let fill: [P; OUT] = std::array::from_fn(|channel| gather.fill_of(channel));

    for (y, source_y) in gather.rows.in_source_order() {
        let (mut end, row) = (y * width * output_stride, source_y.unwrap_or(0) * row_stride);
        for &run in gather.columns.runs() {
            let (walk, output) =
                (if source_y.is_some() { run.walk } else { Walk::Fill }, &mut output[end..]);
            end += run.len() * output_stride;
            if matches!(walk, Walk::Forward | Walk::Backward) && run.len() * size >= BLOCK {
                let input = bytemuck::cast_slice(&input[row + run.span().start * pixel_stride..]);
                let (output, is_backward) =
                    (bytemuck::cast_slice_mut(output), walk == Walk::Backward);
                let stretch = Stretch { from, to, len: run.len() * size, is_backward };
                #[cfg(target_arch = "x86_64")]
                if let Some(wide) = wide.as_ref().filter(|_| stretch.len >= avx512::BYTES) {
                    // SAFETY: this processor has the instructions.
                    unsafe {
                        avx512::copy::<IN, OUT>(
                            &wide[usize::from(is_backward)],
                            stretch,
                            input,
                            output,
                        )
                    };
                    continue;
                }
                shuffles[usize::from(is_backward)].copy(stretch, input, output);
            } else if walk == Walk::Fill && gather.layout == Layout::Hwc {
                fill_pixels(&mut output.as_chunks_mut().0[..run.len()], fill);
            } else if walk == Walk::Fill {
                (0..OUT)
                    .for_each(|channel| output[channel * plane..][..run.len()].fill(fill[channel]));
            } else {
                for offset in 0..run.len() {
                    let source = row + run.source(offset) * pixel_stride;
                    for channel in 0..OUT.min(IN) {
                        output[offset * output_stride + channel * plane] =
                            input[source + channel * channel_stride];
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn picks<P, const OUT: usize, const BYTES: usize>(
    from: Side,
    to: Side,
    channels: usize,
    is_backward: bool,
) -> Picks<OUT, BYTES> {
    let (mut picks, sizes @ [_, size]) = ([[u8::MAX; BYTES]; OUT], [BYTES, size_of::<P>()]);
    for channel in 0..channels {
        for pixel in 0..BYTES / size {
            let source = from.locate(
                sizes,
                if is_backward { BYTES / size - 1 - pixel } else { pixel },
                channel,
            );
            let own = &mut picks.as_flattened_mut()[to.locate(sizes, pixel, channel)..][..size];
            (source..).zip(own).for_each(|(byte, pick)| *pick = byte as u8);
        }
    }
    picks
}
