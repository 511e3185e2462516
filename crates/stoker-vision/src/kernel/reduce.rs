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

/// The smallest and largest value, leaving NaN out; infinity and its negative if nothing is left.
pub(crate) fn extremes<P: Pixel>(values: &[P]) -> (f32, f32) {
    let widen = |(low, high): (f32, f32), value: f32| {
        (if value < low { value } else { low }, if value > high { value } else { high })
    };
    let nothing = (f32::INFINITY, f32::NEG_INFINITY);
    vectorized(
        #[inline(always)]
        || {
            if P::DEPTH == Depth::U8 {
                let bytes = bytemuck::cast_slice::<P, u8>(values).iter();
                let (low, high) =
                    bytes.fold((u8::MAX, 0), |(low, high), &byte| (low.min(byte), high.max(byte)));
                return (f32::from(low), f32::from(high));
            }
            let (blocks, rest) = values.as_chunks::<LANES>();
            let (mut lows, mut highs) = ([nothing.0; LANES], [nothing.1; LANES]);
            for block in blocks {
                for lane in 0..LANES {
                    (lows[lane], highs[lane]) =
                        widen((lows[lane], highs[lane]), block[lane].to_f32());
                }
            }
            let (low, high) = rest.iter().map(|value| value.to_f32()).fold(nothing, widen);
            (lows.into_iter().fold(low, f32::min), highs.into_iter().fold(high, f32::max))
        },
    )
}
