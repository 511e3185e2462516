//! With AVX2, each output vector is the union of one shuffle of each input vector.

use std::arch::x86_64::*;

use stoker_core::cpu::{READ_AHEAD, prefetch};

use super::{BLOCK, Picks, Stretch};

pub struct Shuffles<const IN: usize, const OUT: usize>([[__m256i; IN]; OUT]);

impl<const IN: usize, const OUT: usize> Shuffles<IN, OUT> {
    pub fn new(picks: Picks<OUT>) -> Self {
        // A set top bit makes the shuffle write zero.
        let from =
            |input: usize, pick: u8| if usize::from(pick) / BLOCK == input { pick } else { 0x80 };
        Self(picks.map(|picks| {
            std::array::from_fn(|input| bytemuck::cast([picks.map(|pick| from(input, pick)); 2]))
        }))
    }

    #[target_feature(enable = "avx2")]
    pub(super) fn copy(&self, stretch: Stretch, input: &[u8], output: &mut [u8]) {
        let Stretch { from, to, len, is_backward } = stretch;
        stretch.assert_within::<IN, OUT>(input, output);
        let (ahead, input, output) =
            (input.get(READ_AHEAD..).unwrap_or_default(), input.as_ptr(), output.as_mut_ptr());
        // Each half of a vector takes a block. The last blocks step back to overlap their neighbours.
        let (mut start, last) = (0, len - BLOCK);
        while start < len {
            let sources = [start.min(last), (start + BLOCK).min(last)];
            let targets =
                if is_backward { [last - sources[0], last - sources[1]] } else { sources };
            prefetch(ahead, from.offset(sources[0], 0));
            prefetch(ahead, from.offset(sources[0], 0) + 64);
            let mut loaded = [_mm256_setzero_si256(); IN];
            for (vector, loaded) in loaded.iter_mut().enumerate() {
                let [low, high] =
                    [from.offset(sources[0], vector), from.offset(sources[1], vector)];
                // SAFETY: no block starts after `last`, whose loads the assertion keeps in bounds.
                *loaded =
                    unsafe { _mm256_loadu2_m128i(input.add(high).cast(), input.add(low).cast()) };
            }
            for (vector, shuffles) in self.0.iter().enumerate() {
                let mut bytes = _mm256_shuffle_epi8(loaded[0], shuffles[0]);
                for other in 1..IN {
                    bytes =
                        _mm256_or_si256(bytes, _mm256_shuffle_epi8(loaded[other], shuffles[other]));
                }
                let [low, high] = [to.offset(targets[0], vector), to.offset(targets[1], vector)];
                // SAFETY: likewise for the stores.
                unsafe {
                    _mm256_storeu2_m128i(output.add(high).cast(), output.add(low).cast(), bytes)
                };
            }
            start += 2 * BLOCK;
        }
    }
}
