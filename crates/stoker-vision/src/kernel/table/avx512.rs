//! Look-ups with AVX-512 and VBMI.

use std::arch::x86_64::*;

/// Gives the number of bytes done, which is that of the whole vectors.
#[target_feature(enable = "avx512bw,avx512vbmi")]
pub fn look_up(table: &[u8; 256], input: &[u8], output: &mut [u8]) -> usize {
    // SAFETY: the reference is to 64 bytes, and the load needs no alignment.
    let load = |bytes: &[u8; 64]| unsafe { _mm512_loadu_si512(bytes.as_ptr().cast()) };
    let [a, b, c, d] = std::array::from_fn(|quarter| load(&table.as_chunks().0[quarter]));
    let blocks = input.as_chunks::<64>().0;
    for (result, block) in output.as_chunks_mut::<64>().0.iter_mut().zip(blocks) {
        let bytes = load(block);
        let found = _mm512_mask_blend_epi8(
            _mm512_movepi8_mask(bytes),
            _mm512_permutex2var_epi8(a, bytes, b),
            _mm512_permutex2var_epi8(c, bytes, d),
        );
        // SAFETY: likewise for the store.
        unsafe { _mm512_storeu_si512(result.as_mut_ptr().cast(), found) };
    }
    blocks.len() * 64
}
