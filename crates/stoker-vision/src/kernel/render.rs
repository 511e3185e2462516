//! The one pass that pads, crops, flips, reorders, scales and shifts.

use super::View;
use super::axis::{Axis, Run, Walk};
use crate::{Layout, Pixel};
use stoker_cpu::vectorized;

/// Two stages of `(x - shift) * scale`.
///
/// The stages are not merged into one, so that folding ToTensor and Normalize gives the same bits
/// as running them apart.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Affine {
    pub shift: [f32; 2],
    pub scale: [f32; 2],
}

impl Affine {
    pub const STAGES: usize = 2;
    pub const IDENTITY: Self = Self { shift: [0.0; 2], scale: [1.0; 2] };

    #[inline(always)]
    pub fn apply(self, value: f32) -> f32 {
        ((value - self.shift[0]) * self.scale[0] - self.shift[1]) * self.scale[1]
    }
}

/// What to read, and how to lay it out.
pub(crate) struct Gather<'a, S> {
    pub source: View<'a, S>,
    pub rows: &'a Axis,
    pub columns: &'a Axis,
    pub channels: usize,
    /// A value for each channel, as it is to appear in the output; empty if no axis has a fill.
    pub fill: &'a [f32],
    pub layout: Layout,
}

/// Moves values without changing them.
pub(crate) fn copy<P: Pixel>(gather: &Gather<P>, output: &mut [P]) {
    if try_copy_runs(gather, output) {
        return;
    }
    #[cfg(target_arch = "x86_64")]
    if super::shuffle_avx2::try_copy(gather, gather.channels, output) {
        return;
    }
    vectorized(
        #[inline(always)]
        || gather.run(output, |_| (), |value, ()| value),
    );
}

/// Where each run lies in the source as it will in the output, it is one `memcpy` or `memset`.
fn try_copy_runs<P: Pixel>(gather: &Gather<P>, output: &mut [P]) -> bool {
    let View { values, row_stride, pixel_stride, channel_stride } = gather.source;
    let (stride, is_grey_fill) = match gather.layout {
        Layout::Chw => (1, true),
        Layout::Hwc => (gather.channels, gather.fill.windows(2).all(|pair| pair[0] == pair[1])),
    };
    let is_simple = |run: &Run| matches!(run.walk, Walk::Forward | Walk::Fill);
    if pixel_stride != stride
        || (stride > 1 && channel_stride != 1)
        || !is_grey_fill
        || !gather.columns.runs().iter().all(is_simple)
    {
        return false;
    }
    let row_len = gather.columns.len() * stride;
    for (plane, output) in output.chunks_exact_mut(gather.rows.len() * row_len).enumerate() {
        for (position, y) in gather.rows.in_source_order() {
            let mut row = &mut output[position * row_len..][..row_len];
            for run in gather.columns.runs() {
                let part;
                (part, row) = row.split_at_mut(run.len() * stride);
                match y.filter(|_| run.walk == Walk::Forward) {
                    Some(y) => part.copy_from_slice(
                        &values[plane * channel_stride + y * row_stride + run.source(0) * stride..]
                            [..part.len()],
                    ),
                    None => part.fill(gather.fill_of(plane)),
                }
            }
        }
    }
    true
}

/// Moves three or four channels of bytes into pixels of four, whose spare byte may hold anything.
pub(crate) fn copy_to_quads(gather: &Gather<u8>, output: &mut [u8]) {
    if gather.channels == 4 {
        return copy(gather, output);
    }
    #[cfg(target_arch = "x86_64")]
    if super::shuffle_avx2::try_copy(gather, 4, output) {
        return;
    }
    gather.interleaved_any(output, 4, |_| (), |value, ()| value);
}

/// Sets every pixel. A grey is one `memset`, and any other colour is copied in doubling runs.
#[inline(always)]
pub(super) fn fill_pixels<D: Pixel, const C: usize>(pixels: &mut [[D; C]], fill: [D; C]) {
    if fill.iter().all(|&value| value == fill[0]) {
        return pixels.as_flattened_mut().fill(fill[0]);
    }
    let mut done = pixels.len().min(8);
    pixels[..done].fill(fill);
    while done < pixels.len() {
        let more = done.min(pixels.len() - done);
        pixels.copy_within(..more, done);
        done += more;
    }
}

/// Converts values to f32 through each channel's `affine`. `upcoming` is the source of the next
/// call, which is fetched into the cache meanwhile.
pub(crate) fn convert<S: Pixel>(
    gather: &Gather<S>,
    affine: &[Affine],
    upcoming: &[u8],
    output: &mut [f32],
) {
    #[cfg(target_arch = "x86_64")]
    if super::render_avx2::try_convert(gather, affine, upcoming, output) {
        return;
    }
    if try_convert_alike(gather, affine, output) {
        return;
    }
    for line in (0..upcoming.len()).step_by(64) {
        stoker_cpu::prefetch(upcoming, line);
    }
    vectorized(
        #[inline(always)]
        || {
            gather.run(
                output,
                |channel| affine[channel],
                |value, affine: Affine| affine.apply(value.to_f32()),
            )
        },
    );
}

/// Interleaved channels that all change alike are one long row of values.
fn try_convert_alike<S: Pixel>(gather: &Gather<S>, affine: &[Affine], output: &mut [f32]) -> bool {
    let View { values, row_stride, pixel_stride, channel_stride } = gather.source;
    let is_alike = gather.layout == Layout::Hwc
        && pixel_stride == gather.channels
        && channel_stride == 1
        && affine.iter().all(|each| *each == affine[0]);
    let Some((rows, columns)) =
        gather.rows.window().zip(gather.columns.window()).filter(|_| is_alike)
    else {
        return false;
    };
    let affine = affine[0];
    for (row, y) in output.chunks_exact_mut(columns.len() * pixel_stride).zip(rows) {
        super::color::map_values(
            &values[y * row_stride + columns.start * pixel_stride..],
            row,
            #[inline(always)]
            move |value| affine.apply(value.to_f32()),
        );
    }
    true
}

impl<S: Pixel> Gather<'_, S> {
    #[inline(always)]
    pub fn fill_of<D: Pixel>(&self, channel: usize) -> D {
        D::truncated(self.fill.get(channel).copied().unwrap_or(0.0))
    }

    #[inline(always)]
    fn run<D: Pixel, A: Copy>(
        &self,
        output: &mut [D],
        of_channel: impl Fn(usize) -> A,
        map: impl Fn(S, A) -> D + Copy,
    ) {
        assert_eq!(output.len(), self.rows.len() * self.columns.len() * self.channels);
        match (self.layout, self.channels) {
            (Layout::Chw, _) | (_, 1) => self.planar(output, of_channel, map),
            (_, 3) => self.interleaved::<D, A, 3>(output, std::array::from_fn(of_channel), map),
            (_, 4) => self.interleaved::<D, A, 4>(output, std::array::from_fn(of_channel), map),
            (_, channels) => self.interleaved_any(output, channels, of_channel, map),
        }
    }

    #[inline(always)]
    fn planar<D: Pixel, A: Copy>(
        &self,
        output: &mut [D],
        of_channel: impl Fn(usize) -> A,
        map: impl Fn(S, A) -> D + Copy,
    ) {
        let View { values, row_stride, pixel_stride, channel_stride } = self.source;
        let width = self.columns.len();
        for (channel, plane) in output.chunks_exact_mut(self.rows.len() * width).enumerate() {
            let (fill, argument) = (self.fill_of(channel), of_channel(channel));
            for (mut row, y) in plane.chunks_exact_mut(width).zip(self.rows.sources()) {
                let Some(y) = y else {
                    row.fill(fill);
                    continue;
                };
                let source = &values[channel * channel_stride + y * row_stride..];
                for &run in self.columns.runs() {
                    let part;
                    (part, row) = row.split_at_mut(run.len());
                    match (run.walk, pixel_stride) {
                        (Walk::Fill, _) => part.fill(fill),
                        (_, 1) => {
                            walk::<_, _, 1>(source, run, part, |pixel| map(pixel[0], argument))
                        }
                        (_, 3) => {
                            walk::<_, _, 3>(source, run, part, |pixel| map(pixel[0], argument))
                        }
                        (_, 4) => {
                            walk::<_, _, 4>(source, run, part, |pixel| map(pixel[0], argument))
                        }
                        _ => {
                            for (offset, value) in part.iter_mut().enumerate() {
                                *value = map(source[run.source(offset) * pixel_stride], argument);
                            }
                        }
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn interleaved<D: Pixel, A: Copy, const C: usize>(
        &self,
        output: &mut [D],
        arguments: [A; C],
        map: impl Fn(S, A) -> D + Copy,
    ) {
        let View { values, row_stride, pixel_stride, channel_stride } = self.source;
        let fill: [D; C] = std::array::from_fn(|channel| self.fill_of(channel));
        let map_pixel = |pixel: &[S]| std::array::from_fn(|c| map(pixel[c], arguments[c]));
        let pixels = output.as_chunks_mut::<C>().0;
        for (mut row, y) in pixels.chunks_exact_mut(self.columns.len()).zip(self.rows.sources()) {
            let Some(y) = y else {
                fill_pixels(row, fill);
                continue;
            };
            let source = &values[y * row_stride..];
            for &run in self.columns.runs() {
                let part;
                (part, row) = row.split_at_mut(run.len());
                match (run.walk, pixel_stride, channel_stride) {
                    (Walk::Fill, ..) => fill_pixels(part, fill),
                    (_, stride, 1) if stride == C => walk::<_, _, C>(source, run, part, map_pixel),
                    (_, 4, 1) => walk::<_, _, 4>(source, run, part, map_pixel),
                    (Walk::Forward, 1, _) => {
                        let planes: [&[S]; C] = std::array::from_fn(|c| {
                            &source[c * channel_stride + run.source(0)..][..part.len()]
                        });
                        for (x, pixel) in part.iter_mut().enumerate() {
                            *pixel = std::array::from_fn(|c| map(planes[c][x], arguments[c]));
                        }
                    }
                    _ => {
                        for (offset, pixel) in part.iter_mut().enumerate() {
                            let start = run.source(offset) * pixel_stride;
                            *pixel = std::array::from_fn(|c| {
                                map(source[start + c * channel_stride], arguments[c])
                            });
                        }
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn interleaved_any<D: Pixel, A: Copy>(
        &self,
        output: &mut [D],
        output_stride: usize,
        of_channel: impl Fn(usize) -> A,
        map: impl Fn(S, A) -> D,
    ) {
        let View { values, row_stride, pixel_stride, channel_stride } = self.source;
        let rows = output.chunks_exact_mut(self.columns.len() * output_stride);
        for (row, y) in rows.zip(self.rows.sources()) {
            for (pixel, x) in row.chunks_exact_mut(output_stride).zip(self.columns.sources()) {
                let start = y.zip(x).map(|(y, x)| y * row_stride + x * pixel_stride);
                for (channel, value) in pixel[..self.channels].iter_mut().enumerate() {
                    *value = match start {
                        Some(start) => {
                            map(values[start + channel * channel_stride], of_channel(channel))
                        }
                        None => self.fill_of(channel),
                    };
                }
            }
        }
    }
}

/// Maps one run of a row whose pixels lie `STRIDE` values apart.
#[inline(always)]
fn walk<S, D: Copy, const STRIDE: usize>(
    row: &[S],
    run: Run,
    output: &mut [D],
    map: impl Fn(&[S]) -> D,
) {
    // A row that starts at a later channel can end before its last pixel's stride does.
    let last = run.span().end - 1;
    let last_value = map(&row[last * STRIDE..]);
    let others = row[run.span().start * STRIDE..last * STRIDE].as_chunks::<STRIDE>().0;
    match run.walk {
        Walk::Forward => {
            for (value, pixel) in output.iter_mut().zip(others) {
                *value = map(pixel);
            }
            output[others.len()] = last_value;
        }
        Walk::Backward => {
            output[0] = last_value;
            for (value, pixel) in output[1..].iter_mut().zip(others.iter().rev()) {
                *value = map(pixel);
            }
        }
        Walk::Repeat | Walk::Fill => output.fill(last_value),
    }
}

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
