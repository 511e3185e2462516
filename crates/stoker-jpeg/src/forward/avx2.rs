//! The product of two blocks with AVX2.

use std::arch::x86_64::*;

use super::Block;

#[target_feature(enable = "avx2")]
#[inline]
pub fn product(left: &Block, right: &Block, bits: i32) -> Block {
    // The factors fit in 16 bits, so one instruction multiplies and adds two rows of `right`.
    let (left, right): ([__m256i; 8], [__m256i; 8]) =
        (bytemuck::cast(*left), bytemuck::cast(*right));
    let (mut pairs, mut result) = ([right[0]; 4], left);
    for (pair, rows) in pairs.iter_mut().enumerate() {
        *rows = _mm256_blend_epi16::<0b1010_1010>(
            right[2 * pair],
            _mm256_slli_epi32::<16>(right[2 * pair + 1]),
        );
    }
    for row in &mut result {
        let factors = _mm256_packs_epi32(*row, *row);
        let mut sums = _mm256_set1_epi32(1 << (bits - 1));
        for (rows, lane) in pairs.iter().zip([0, 1, 4, 5]) {
            sums = _mm256_add_epi32(
                sums,
                _mm256_madd_epi16(
                    _mm256_permutevar8x32_epi32(factors, _mm256_set1_epi32(lane)),
                    *rows,
                ),
            );
        }
        *row = _mm256_sra_epi32(sums, _mm_cvtsi32_si128(bits));
    }
    bytemuck::cast(result)
}
