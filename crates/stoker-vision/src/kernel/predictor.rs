//! Undoing TIFF's predictors, which store each sample's difference from the one to its left.

use std::num::Wrapping;
use std::ops::Add;

use bytemuck::Pod;
use stoker_core::cpu::vectorized;

/// Samples that lie this far apart are added in whole vectors.
const FAR_BYTES: usize = 256;

/// Makes each value of each row the sum of those that lie a multiple of `stride` before it.
pub(crate) fn add_up<T: Pod>(values: &mut [T], row_len: usize, stride: usize)
where
    Wrapping<T>: Add<Output = Wrapping<T>>,
{
    let mut spare = vec![T::zeroed(); row_len];
    vectorized(
        #[inline(always)]
        move || {
            for row in values.chunks_exact_mut(row_len) {
                add_up_row(row, &mut spare, stride);
            }
        },
    );
}

/// Each row holds the first bytes of all its floats, then the second, and so on, all as differences.
pub(crate) fn floats_of_planes(bytes: &mut [u8], row_len: usize, stride: usize) {
    let mut planes = vec![0; 4 * row_len];
    vectorized(
        #[inline(always)]
        move || {
            for row in bytes.chunks_exact_mut(4 * row_len) {
                planes.copy_from_slice(row);
                add_up_row(&mut planes, row, stride);
                let [a, b, c, d] =
                    std::array::from_fn(|plane| &planes[plane * row_len..][..row_len]);
                for (float, (((&a, &b), &c), &d)) in
                    row.as_chunks_mut().0.iter_mut().zip(a.iter().zip(b).zip(c).zip(d))
                {
                    *float = (u32::from(a) << 24
                        | u32::from(b) << 16
                        | u32::from(c) << 8
                        | u32::from(d))
                    .to_ne_bytes();
                }
            }
        },
    );
}

/// A pass that adds each value's neighbour at some distance doubles the distance that is left to add up by.
#[inline(always)]
fn add_up_row<T: Pod>(row: &mut [T], spare: &mut [T], mut distance: usize)
where
    Wrapping<T>: Add<Output = Wrapping<T>>,
{
    #[inline(always)]
    fn pass<T: Pod>(from: &[T], to: &mut [T], distance: usize, add: impl Fn(T, T) -> T) {
        let kept = distance.min(from.len());
        to[..kept].copy_from_slice(&from[..kept]);
        for (sum, (&own, &earlier)) in to[kept..].iter_mut().zip(from[kept..].iter().zip(from)) {
            *sum = add(own, earlier);
        }
    }

    let add = |one, other| (Wrapping(one) + Wrapping(other)).0;
    while distance * size_of::<T>() < FAR_BYTES && distance < row.len() {
        pass(row, spare, distance, add);
        pass(spare, row, 2 * distance, add);
        distance *= 4;
    }
    for start in (distance..row.len()).step_by(distance) {
        let (done, rest) = row.split_at_mut(start);
        for (sum, &earlier) in rest.iter_mut().zip(&done[start - distance..]) {
            *sum = add(*sum, earlier);
        }
    }
}

#[cfg(test)]
mod tests {
    use oxiarc_tiff::{Endian, Predictor, apply_predictor_forward};
    use stoker_core::cpu::on_each_level;

    use super::*;
    use crate::random::Generator;

    #[test]
    fn they_undo_the_predictors_of_oxiarc() {
        let mut rng = Generator::new(26);
        for _ in 0..100 {
            let (width, stride) = (1 + rng.below(600), 1 + rng.below(7));
            let samples =
                Vec::from_iter((0..2 * width * stride).map(|_| rng.below(usize::MAX) as u32));
            let stored = |predictor| {
                let mut own = samples.clone();
                apply_predictor_forward(
                    bytemuck::cast_slice_mut(&mut own),
                    predictor,
                    4,
                    stride,
                    width,
                    Endian::Little,
                )
                .unwrap();
                own
            };
            on_each_level(|| {
                let (mut integers, mut floats) =
                    (stored(Predictor::Horizontal), stored(Predictor::FloatingPoint));
                add_up(&mut integers, width * stride, stride);
                floats_of_planes(bytemuck::cast_slice_mut(&mut floats), width * stride, stride);
                assert!(integers == samples && floats == samples);
            });
        }
    }
}
