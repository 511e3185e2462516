//! With NEON, each output vector is one look-up in all the input vectors.

use std::arch::aarch64::*;

use super::{BLOCK, Picks, Stretch};

pub struct Shuffles<const IN: usize, const OUT: usize>([uint8x16_t; OUT]);

impl<const IN: usize, const OUT: usize> Shuffles<IN, OUT> {
    pub fn new(picks: Picks<OUT>) -> Self {
        Self(picks.map(bytemuck::cast))
    }

    #[target_feature(enable = "neon")]
    pub(super) fn copy(&self, stretch: Stretch, input: &[u8], output: &mut [u8]) {
        let Stretch { from, to, len, is_backward } = stretch;
        stretch.assert_within::<IN, OUT>(input, output);
        for next in (0..len).step_by(BLOCK) {
            // The last block steps back to overlap its neighbour.
            let source = next.min(len - BLOCK);
            let target = if is_backward { len - BLOCK - source } else { source };
            let mut loaded = [vdupq_n_u8(0); 4];
            for (vector, loaded) in loaded[..IN].iter_mut().enumerate() {
                // SAFETY: no block starts after the last, whose loads the assertion keeps in bounds.
                *loaded = unsafe { vld1q_u8(input.as_ptr().add(from.offset(source, vector))) };
            }
            for (vector, &picks) in self.0.iter().enumerate() {
                let bytes = vqtbl4q_u8(bytemuck::cast(loaded), picks);
                // SAFETY: likewise for the stores.
                unsafe { vst1q_u8(output.as_mut_ptr().add(to.offset(target, vector)), bytes) };
            }
        }
    }
}
