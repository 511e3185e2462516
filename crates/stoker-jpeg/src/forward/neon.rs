//! The product of two blocks with NEON.

use std::arch::aarch64::*;

use super::Block;

#[target_feature(enable = "neon")]
#[inline]
pub fn product(left: &Block, right: &Block, bits: i32) -> Block {
    let mut result: [[int32x4_t; 2]; 8] = bytemuck::cast(*right);
    let right = result;
    for (row, factors) in result.iter_mut().zip(left) {
        for half in 0..2 {
            let mut sums = vdupq_n_s32(1 << (bits - 1));
            for (&factor, row) in factors.iter().zip(&right) {
                sums = vmlaq_n_s32(sums, row[half], factor);
            }
            row[half] = vshlq_s32(sums, vdupq_n_s32(-bits));
        }
    }
    bytemuck::cast(result)
}
