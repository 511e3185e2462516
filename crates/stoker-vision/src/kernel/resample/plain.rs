//! The two passes on any processor.
//!
//! The pass across takes four rows at a time with their values side by side, so that it is plain vector
//! arithmetic for any number of channels.

use std::ops::{AddAssign, Mul};

use stoker_core::cpu::vectorized;

use super::filter::Filter;
use crate::kernel::Window;
use crate::kernel::scratch::Scratch;

const ROWS: usize = 4;

/// A type of value, and the type that its weighted sums are made in.
pub trait Summed: bytemuck::Pod {
    type Sum: bytemuck::Pod + AddAssign + Mul<Output = Self::Sum> + Default;

    fn widened(self) -> Self::Sum;

    fn of_sum(sum: Self::Sum) -> Self;
}

impl Summed for f32 {
    type Sum = f32;

    #[inline(always)]
    fn widened(self) -> f32 {
        self
    }

    #[inline(always)]
    fn of_sum(sum: f32) -> Self {
        sum
    }
}

/// Products of 16 bits and weights of 32 add up exactly.
impl Summed for u16 {
    type Sum = f64;

    #[inline(always)]
    fn widened(self) -> f64 {
        self.into()
    }

    #[inline(always)]
    fn of_sum(sum: f64) -> Self {
        // SAFETY: the sizes of an output's weights add up to less than 4, so the sum is finite and fits.
        unsafe { (sum + 0.5).to_int_unchecked::<i32>() }.clamp(0, 65535) as u16
    }
}

pub fn resize_floats(window: &Window<f32>, [down, across]: [&Filter<f32>; 2], output: &mut [f32]) {
    let mut across = Across::<f32>::new(across, window.source.pixel_stride);
    let [line_len, row_len] = across.lens;
    let mut lines = Scratch::new(ROWS * line_len);
    for (group, rows) in output.chunks_mut(ROWS * row_len).enumerate() {
        for (line, y) in lines.chunks_exact_mut(line_len).zip(ROWS * group..down.outputs.len()) {
            weigh_rows(window.values(), window.source.row_stride, down.of_output(y), line);
        }
        across.run(&lines, line_len, rows);
    }
}

pub fn resize_words(window: &Window<u16>, [down, across]: [&Filter<f64>; 2], output: &mut [u16]) {
    let mut across = Across::<u16>::new(across, window.source.pixel_stride);
    let (row_stride, row_len) = (window.source.row_stride, across.lens[1]);
    let mut between = Scratch::new(window.rows.len() * row_len);
    for (group, rows) in between.chunks_mut(ROWS * row_len).enumerate() {
        across.run(&window.values()[ROWS * group * row_stride..], row_stride, rows);
    }
    for (y, row) in output.chunks_exact_mut(row_len).enumerate() {
        weigh_rows(&between, row_len, down.of_output(y), row);
    }
}

#[inline(always)]
fn add_weighted<P: Summed, const N: usize>(
    sums: &mut [P::Sum; N],
    values: &[P; N],
    weight: P::Sum,
) {
    for lane in 0..N {
        sums[lane] += values[lane].widened() * weight;
    }
}

pub fn weigh_rows<P: Summed>(
    values: &[P],
    row_stride: usize,
    (first, weights): (usize, &[P::Sum]),
    output: &mut [P],
) {
    #[inline(always)]
    fn in_blocks<P: Summed, const N: usize>(
        rows: &[P],
        row_stride: usize,
        weights: &[P::Sum],
        output: &mut [P],
    ) {
        for next in (0..output.len()).step_by(N) {
            // The last block steps back to overlap its neighbour.
            let (at, mut sums) = (next.min(output.len() - N), [P::Sum::default(); N]);
            for (tap, &weight) in weights.iter().enumerate() {
                let values =
                    rows[tap * row_stride + at..].first_chunk().expect("the rows are whole");
                add_weighted(&mut sums, values, weight);
            }
            let mut values = [P::zeroed(); N];
            for lane in 0..N {
                values[lane] = P::of_sum(sums[lane]);
            }
            output[at..][..N].copy_from_slice(&values);
        }
    }

    let rows = &values[first * row_stride..];
    vectorized(
        #[inline(always)]
        move || match output.len() {
            // So many sums fit in the registers.
            64.. if size_of::<P::Sum>() == 4 => {
                in_blocks::<P, 64>(rows, row_stride, weights, output)
            }
            32.. => in_blocks::<P, 32>(rows, row_stride, weights, output),
            _ => in_blocks::<P, 1>(rows, row_stride, weights, output),
        },
    );
}

struct Across<'a, P: Summed> {
    filter: &'a Filter<P::Sum>,
    channels: usize,
    /// The values in a row of sources, and in one of outputs.
    lens: [usize; 2],
    /// Those two as sums, each value beside those of the other rows.
    line: Scratch<u8>,
    sums: Scratch<u8>,
}

impl<'a, P: Summed> Across<'a, P> {
    fn new(filter: &'a Filter<P::Sum>, channels: usize) -> Self {
        let lens = [filter.sources * channels, filter.outputs.len() * channels];
        let [line, sums] = lens.map(|len| Scratch::new(len * size_of::<[P::Sum; ROWS]>()));
        Self { filter, channels, lens, line, sums }
    }

    /// Makes the rows of `output`, which are up to four, of those that start `row_stride` apart in `values`.
    fn run(&mut self, values: &[P], row_stride: usize, output: &mut [P]) {
        let (filter, channels) = (self.filter, self.channels);
        let [line, sums] = [&mut self.line, &mut self.sums]
            .map(|own| bytemuck::cast_slice_mut::<_, [P::Sum; ROWS]>(own));
        let (count, len) = (output.len() / sums.len(), line.len());
        let [a, b, c, d] =
            std::array::from_fn(|row| &values[row.min(count - 1) * row_stride..][..len]);
        vectorized(
            #[inline(always)]
            move || {
                for (four, (((a, b), c), d)) in line.iter_mut().zip(a.iter().zip(b).zip(c).zip(d)) {
                    *four = [a.widened(), b.widened(), c.widened(), d.widened()];
                }
                let (sources, outputs) = (line.as_flattened(), sums.as_flattened_mut());
                match channels {
                    1 => weigh_pixels::<P, ROWS>(sources, filter, outputs),
                    3 => weigh_pixels::<P, { 3 * ROWS }>(sources, filter, outputs),
                    _ => weigh_pixels::<P, { 4 * ROWS }>(sources, filter, outputs),
                }
                let mut rows = output.chunks_exact_mut(sums.len());
                if count < ROWS {
                    for (number, row) in rows.enumerate() {
                        row.iter_mut()
                            .zip(&*sums)
                            .for_each(|(value, four)| *value = P::of_sum(four[number]));
                    }
                    return;
                }
                let [a, b, c, d] =
                    std::array::from_fn(|_| rows.next().expect("there are four rows"));
                for (four, (((a, b), c), d)) in sums.iter().zip(a.iter_mut().zip(b).zip(c).zip(d)) {
                    (*a, *b) = (P::of_sum(four[0]), P::of_sum(four[1]));
                    (*c, *d) = (P::of_sum(four[2]), P::of_sum(four[3]));
                }
            },
        );
    }
}

/// A pixel of all four rows has `N` values.
#[inline(always)]
fn weigh_pixels<P: Summed, const N: usize>(
    sources: &[P::Sum],
    filter: &Filter<P::Sum>,
    outputs: &mut [P::Sum],
) {
    #[inline(always)]
    fn weigh<P: Summed, const N: usize>(
        sources: &[[P::Sum; N]],
        weights: &[P::Sum],
    ) -> [P::Sum; N] {
        let mut sums = [P::Sum::default(); N];
        for (values, &weight) in sources.iter().zip(weights) {
            for lane in 0..N {
                sums[lane] += values[lane] * weight;
            }
        }
        sums
    }

    let (sources, weights) = (&sources.as_chunks::<N>().0[..filter.sources], &filter.weights[..]);
    for (output, &[first, taps, start]) in
        outputs.as_chunks_mut::<N>().0.iter_mut().zip(&filter.outputs)
    {
        let of_taps = |taps: usize| {
            let (first, start) = (first as usize, start as usize);
            // SAFETY: `Filter::new` has seen that each output's taps lie among the sources and the weights.
            unsafe {
                (
                    sources.get_unchecked(first..first + taps),
                    weights.get_unchecked(start..start + taps),
                )
            }
        };
        // Counting so few taps in a loop would take longer than weighing them.
        *output = match taps {
            2 => weigh::<P, N>(of_taps(2).0, of_taps(2).1),
            3 => weigh::<P, N>(of_taps(3).0, of_taps(3).1),
            _ => weigh::<P, N>(of_taps(taps as usize).0, of_taps(taps as usize).1),
        };
    }
}
