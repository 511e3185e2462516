//! Look-ups with AVX2.

use std::arch::x86_64::*;

/// Gives the number of bytes done, which is that of the whole vectors.
#[target_feature(enable = "avx2")]
pub fn look_up(table: &[u8; 256], input: &[u8], output: &mut [u8]) -> usize {
    let rows =
        bytemuck::cast::<_, [__m128i; 16]>(*table).map(|row| _mm256_broadcastsi128_si256(row));
    let blocks = input.as_chunks::<32>().0;
    for (result, &block) in output.as_chunks_mut::<32>().0.iter_mut().zip(blocks) {
        let (mut bytes, mut found): (__m256i, _) = (bytemuck::cast(block), _mm256_setzero_si256());
        for row in rows {
            // Only bytes below 16 keep their top bit clear, and the shuffle zeroes the others.
            found = _mm256_or_si256(
                found,
                _mm256_shuffle_epi8(row, _mm256_adds_epu8(bytes, _mm256_set1_epi8(0x70))),
            );
            bytes = _mm256_sub_epi8(bytes, _mm256_set1_epi8(16));
        }
        *result = bytemuck::cast(found);
    }
    blocks.len() * 32
}
