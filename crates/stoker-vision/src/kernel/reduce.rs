//! Sums and extremes of many values.

use crate::{Depth, Pixel};
use stoker_core::cpu::vectorized;

/// Partial results kept side by side, in the same order on every processor.
const LANES: usize = 16;

/// The sum of `term` over the values.
#[inline(always)]
fn sum_of<P: Pixel>(values: &[P], term: impl Fn(f64) -> f64) -> f64 {
    let (blocks, rest) = values.as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for block in blocks {
        for (sum, value) in sums.iter_mut().zip(block) {
            *sum += term(f64::from(value.to_f32()));
        }
    }
    sums.into_iter().chain(rest.iter().map(|value| term(f64::from(value.to_f32())))).sum()
}

pub(crate) fn mean<P: Pixel>(values: &[P]) -> f64 {
    let sum = vectorized(
        #[inline(always)]
        || match P::DEPTH {
            Depth::U8 => {
                let blocks = bytemuck::cast_slice::<P, u8>(values).chunks(1 << 16);
                let mut total = 0;
                for block in blocks {
                    total += u64::from(block.iter().map(|&byte| u32::from(byte)).sum::<u32>());
                }
                total as f64
            }
            _ => sum_of(values, |value| value),
        },
    );
    sum / values.len() as f64
}

/// The sum of squared distances from `mean`.
pub(crate) fn squared_deviation<P: Pixel>(values: &[P], mean: f64) -> f64 {
    vectorized(
        #[inline(always)]
        || sum_of(values, |value| (value - mean) * (value - mean)),
    )
}

/// Each channel's smallest and largest value, leaving NaN out. If nothing is left, the smallest is the larger.
/// The channels are 1 or 3, and interleaved.
pub(crate) fn extremes<P: Pixel>(values: &[P], channels: usize) -> Vec<[f32; 2]> {
    const LANES: usize = 96;
    let (mut lows, mut highs) =
        ([P::truncated(f32::INFINITY); LANES], [P::truncated(f32::NEG_INFINITY); LANES]);
    let (blocks, rest) = values.as_chunks::<LANES>();
    vectorized(
        #[inline(always)]
        || {
            let (mut own_lows, mut own_highs) = (lows, highs);
            let mut widen = |lane: usize, value: P| {
                own_lows[lane] = if value < own_lows[lane] { value } else { own_lows[lane] };
                own_highs[lane] = if value > own_highs[lane] { value } else { own_highs[lane] };
            };
            for block in blocks {
                for (lane, &value) in block.iter().enumerate() {
                    widen(lane, value);
                }
            }
            (lows, highs) = (own_lows, own_highs);
        },
    );
    let of_channel = |channel: usize| {
        let own = |lanes: &[P; LANES], pick: fn(f32, f32) -> f32| {
            let all = lanes.iter().chain(rest).skip(channel).step_by(channels);
            all.map(|value| value.to_f32()).fold(f32::NAN, pick)
        };
        [own(&lows, f32::min), own(&highs, f32::max)]
    };
    (0..channels).map(of_channel).collect()
}
