//! Filters over a pixel's neighbours, on one plane or on interleaved rows.

use super::axis::Axis;
use crate::{Depth, Pixel};
use stoker_core::cpu::vectorized;
use stoker_core::cpu::{clamp_to, truncate_within};

/// Rows of `width` pixels of `channels` values.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    pub width: usize,
    pub channels: usize,
}

/// One side of a Gaussian of `size` taps, from the middle outwards.
pub(crate) fn gaussian(size: usize, sigma: f64) -> Vec<f32> {
    let heights: Vec<f64> = (0..=size / 2)
        .map(|at| {
            if at == 0 { 1.0 } else { libm::exp(-0.5 * (at as f64 / sigma) * (at as f64 / sigma)) }
        })
        .collect();
    let total = 2.0 * heights.iter().sum::<f64>() - 1.0;
    heights.into_iter().map(|height| (height / total) as f32).collect()
}

/// One side of a box whose outermost taps weigh less, so that it has any `variance`, after Gwosdek and
/// others (2011).
pub(crate) fn extended_box(variance: f64) -> Vec<f32> {
    let reach = (((12.0 * variance + 1.0).sqrt() - 1.0) / 2.0).floor();
    let (inner, next) = (2.0 * reach + 1.0, reach + 1.0);
    let outer = inner * (reach * next - 3.0 * variance) / (6.0 * (variance - next * next));
    let heights = std::iter::repeat_n(1.0, next as usize).chain([outer]);
    heights.map(|height| (height / (inner + 2.0 * outer)) as f32).collect()
}

/// Each source of an axis that is mirrored `reach` further at both ends.
fn mirrored(len: usize, reach: usize) -> Vec<usize> {
    let mut axis = Axis::identity(len);
    axis.pad_with_mirror(reach, reach, false);
    axis.sources().flatten().collect()
}

/// Sets each sum to the weighted values that lie at `starts` from its own place. `starts` goes
/// from one side through the middle to the other.
#[inline(always)]
fn weigh<S: Pixel>(values: &[S], starts: &[usize], weights: &[f32], sums: &mut [f32]) {
    /// Adds `N` pairs of taps in one pass, so that the sums are stored less often.
    #[inline(always)]
    fn add_pairs<S: Pixel, const N: usize>(
        values: &[S],
        starts: &[usize],
        weights: &[f32],
        nearest: usize,
        sums: &mut [f32],
    ) {
        let (reach, len) = (weights.len() - 1, sums.len());
        let mut taps = [(values, values, 0.0); N];
        for (tap, distance) in taps.iter_mut().zip(nearest..) {
            *tap = (
                &values[starts[reach - distance]..][..len],
                &values[starts[reach + distance]..][..len],
                weights[distance],
            );
        }
        for (at, sum) in sums.iter_mut().enumerate() {
            let mut total = *sum;
            for (before, after, weight) in taps {
                // SAFETY: both slices were cut to the length of `sums`. Checks would stop vectorisation.
                let (before, after) =
                    unsafe { (before.get_unchecked(at), after.get_unchecked(at)) };
                // Integers add exactly either way, and this way are converted once.
                let pair = if S::DEPTH == Depth::F32 {
                    before.to_f32() + after.to_f32()
                } else {
                    (before.to_i32() + after.to_i32()) as f32
                };
                total += pair * weight;
            }
            *sum = total;
        }
    }

    for (sum, value) in sums.iter_mut().zip(&values[starts[weights.len() - 1]..]) {
        *sum = value.to_f32() * weights[0];
    }
    let mut done = 1;
    while done + 4 <= weights.len() {
        add_pairs::<S, 4>(values, starts, weights, done, sums);
        done += 4;
    }
    if done + 2 <= weights.len() {
        add_pairs::<S, 2>(values, starts, weights, done, sums);
        done += 2;
    }
    if done < weights.len() {
        add_pairs::<S, 1>(values, starts, weights, done, sums);
    }
}

/// A separable, symmetric filter with mirrored borders. The weights go from the middle outwards.
pub(crate) fn blur<P: Pixel>(
    input: &[P],
    Rows { width, channels }: Rows,
    across: &[f32],
    down: &[f32],
    output: &mut [P],
) {
    let (row_len, reach) = (width * channels, across.len() - 1);
    let row_starts: Vec<_> =
        mirrored(input.len() / row_len, down.len() - 1).into_iter().map(|y| y * row_len).collect();
    let columns = mirrored(width, reach);
    let column_starts: Vec<_> = (0..=2 * reach).map(|tap| tap * channels).collect();
    let (mut line, mut sums) = (vec![0.0f32; columns.len() * channels], vec![0.0; row_len]);
    vectorized(
        #[inline(always)]
        || {
            for (row, starts) in
                output.chunks_exact_mut(row_len).zip(row_starts.windows(2 * down.len() - 1))
            {
                weigh(input, starts, down, &mut line[reach * channels..][..row_len]);
                for x in (0..reach).chain(reach + width..columns.len()) {
                    for channel in 0..channels {
                        line[x * channels + channel] =
                            line[(reach + columns[x]) * channels + channel];
                    }
                }
                weigh(&line, &column_starts, across, &mut sums);
                for (value, &sum) in row.iter_mut().zip(&sums) {
                    *value = P::nearest(sum);
                }
            }
        },
    );
}

/// Moves away from Pillow's 3x3 smoothing by `factor`. The outermost pixels stay as they are.
pub(crate) fn sharpen<P: Pixel>(
    input: &[P],
    Rows { width, channels }: Rows,
    factor: f32,
    output: &mut [P],
) {
    let row_len = width * channels;
    output.copy_from_slice(input);
    if width < 3 {
        return;
    }
    let mut sums = vec![0.0; row_len];
    let inner = row_len - 2 * channels;
    vectorized(
        #[inline(always)]
        || {
            for y in 1..input.len() / row_len - 1 {
                let [above, row, below] =
                    [y - 1, y, y + 1].map(|y| &input[y * row_len..][..row_len]);
                for (sum, ((above, value), below)) in
                    sums.iter_mut().zip(above.iter().zip(row).zip(below))
                {
                    *sum = above.to_f32() + value.to_f32() + below.to_f32();
                }
                let neighbours = sums.iter().zip(&sums[channels..]).zip(&sums[2 * channels..]);
                let results =
                    output[y * row_len + channels..][..inner].iter_mut().zip(&row[channels..]);
                for ((result, value), ((left, middle), right)) in results.zip(neighbours) {
                    let value = value.to_f32();
                    let smooth = (left + middle + right + 4.0 * value) * (1.0 / 13.0);
                    let smooth = if P::DEPTH == Depth::F32 {
                        smooth
                    } else {
                        truncate_within(smooth + 0.5, P::WHITE) as f32
                    };
                    *result =
                        P::truncated(clamp_to(value + (smooth - value) * (1.0 - factor), P::WHITE));
                }
            }
        },
    );
}
