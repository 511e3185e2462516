//! With AVX-512, each output vector is a choice between two permutations of two input vectors each.

use std::arch::x86_64::*;

use super::{Picks, Stretch};

pub const BYTES: usize = 64;

#[target_feature(enable = "avx512bw,avx512vbmi")]
pub(super) fn copy<const IN: usize, const OUT: usize>(
    picks: &Picks<OUT, BYTES>,
    Stretch { from, to, len, is_backward }: Stretch,
    input: &[u8],
    output: &mut [u8],
) {
    let last = len - BYTES;
    assert!(from.offset_in(BYTES, last, IN - 1) + BYTES <= input.len());
    assert!(to.offset_in(BYTES, last, OUT - 1) + BYTES <= output.len());
    let picks: [__m512i; OUT] = picks.map(bytemuck::cast);
    for next in (0..len).step_by(BYTES) {
        // The last block steps back to overlap its neighbour.
        let source = next.min(last);
        let target = if is_backward { last - source } else { source };
        // SAFETY: no block starts after `last`, whose loads the assertion keeps in bounds.
        let load = |vector| unsafe {
            _mm512_loadu_si512(input.as_ptr().add(from.offset_in(BYTES, source, vector)).cast())
        };
        let (a, b, c, d) = (load(0), load(1), load(2), load(IN - 1));
        for (vector, &picks) in picks.iter().enumerate() {
            let bytes = _mm512_mask_blend_epi8(
                _mm512_movepi8_mask(picks),
                _mm512_permutex2var_epi8(a, picks, b),
                _mm512_permutex2var_epi8(c, picks, d),
            );
            // SAFETY: likewise for the stores.
            unsafe {
                _mm512_storeu_si512(
                    output.as_mut_ptr().add(to.offset_in(BYTES, target, vector)).cast(),
                    bytes,
                )
            };
        }
    }
}
