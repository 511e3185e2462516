//! The renderer on any processor.

use stoker_core::cpu::{prefetch, vectorized};

use super::gather::{Gather, Rescale, fill_pixels};
use crate::kernel::View;
use crate::kernel::axis::{Run, Walk};
use crate::kernel::color::map_values;
use crate::{Layout, Pixel};

pub fn copy<P: Pixel>(gather: &Gather<P>, output: &mut [P]) {
    vectorized(
        #[inline(always)]
        || gather.run(output, |_| (), |value, ()| value),
    );
}

/// Where each run lies in the source as it will in the output, it is one `memcpy` or `memset`.
pub fn try_copy_runs<P: Pixel>(gather: &Gather<P>, output: &mut [P]) -> bool {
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

pub fn copy_to_quads(gather: &Gather<u8>, output: &mut [u8]) {
    gather.interleaved_any(output, 4, |_| (), |value, ()| value);
}

pub fn convert<S: Pixel>(
    gather: &Gather<S>,
    rescale: &[Rescale],
    upcoming: &[u8],
    output: &mut [f32],
) {
    if try_convert_alike(gather, rescale, output) {
        return;
    }
    for line in (0..upcoming.len()).step_by(64) {
        prefetch(upcoming, line);
    }
    vectorized(
        #[inline(always)]
        || {
            gather.run(
                output,
                |channel| rescale[channel],
                |value, rescale: Rescale| rescale.apply(value.to_f32()),
            )
        },
    );
}

/// Interleaved channels that all change alike are one long row of values.
fn try_convert_alike<S: Pixel>(
    gather: &Gather<S>,
    rescale: &[Rescale],
    output: &mut [f32],
) -> bool {
    let View { values, row_stride, pixel_stride, channel_stride } = gather.source;
    let is_alike = gather.layout == Layout::Hwc
        && pixel_stride == gather.channels
        && channel_stride == 1
        && rescale.iter().all(|each| *each == rescale[0]);
    let Some((rows, columns)) =
        gather.rows.window().zip(gather.columns.window()).filter(|_| is_alike)
    else {
        return false;
    };
    let rescale = rescale[0];
    for (row, y) in output.chunks_exact_mut(columns.len() * pixel_stride).zip(rows) {
        map_values(
            &values[y * row_stride + columns.start * pixel_stride..],
            row,
            #[inline(always)]
            move |value| rescale.apply(value.to_f32()),
        );
    }
    true
}

impl<S: Pixel> Gather<'_, S> {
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
        // Each row serves all channels while it is in the cache.
        for (number, y) in self.rows.sources().enumerate() {
            for channel in 0..self.channels {
                let (fill, argument) = (self.fill_of(channel), of_channel(channel));
                let mut row = &mut output[(channel * self.rows.len() + number) * width..][..width];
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
