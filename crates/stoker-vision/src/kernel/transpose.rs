//! Turning rows into columns.

use super::View;
use crate::Pixel;

/// Swaps the rows and columns of `[height, width]` interleaved pixels.
pub(crate) fn transpose<P: Pixel>(source: View<P>, [height, width]: [usize; 2], output: &mut [P]) {
    /// Rows taken at a time, so that each cache line read is used up before it is evicted.
    const BAND: usize = 32;

    #[inline(always)]
    fn in_bands<P: Copy>(
        source: View<P>,
        [height, width]: [usize; 2],
        channels: usize,
        output: &mut [P],
    ) {
        for top in (0..height).step_by(BAND) {
            for x in 0..width {
                let band = &mut output[(x * height + top) * channels
                    ..(x * height + height.min(top + BAND)) * channels];
                for (y, pixel) in (top..).zip(band.chunks_exact_mut(channels)) {
                    pixel.copy_from_slice(
                        &source.values[y * source.row_stride + x * channels..][..channels],
                    );
                }
            }
        }
    }

    // A constant lets each pixel move in one instruction.
    match source.pixel_stride {
        1 => in_bands(source, [height, width], 1, output),
        4 => in_bands(source, [height, width], 4, output),
        channels => in_bands(source, [height, width], channels, output),
    }
}
