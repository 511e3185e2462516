//! Look-ups with NEON.

use std::arch::aarch64::*;

/// Gives the number of bytes done, which is that of the whole vectors.
#[target_feature(enable = "neon")]
pub fn look_up(table: &[u8; 256], input: &[u8], output: &mut [u8]) -> usize {
    let quarters: [uint8x16x4_t; 4] = bytemuck::cast(*table);
    let blocks = input.as_chunks::<16>().0;
    for (result, &block) in output.as_chunks_mut::<16>().0.iter_mut().zip(blocks) {
        let mut bytes = bytemuck::cast(block);
        let mut found = bytes;
        for quarter in quarters {
            // A byte of 64 or more leaves its lane as it is.
            found = vqtbx4q_u8(found, quarter, bytes);
            bytes = vsubq_u8(bytes, vdupq_n_u8(64));
        }
        *result = bytemuck::cast(found);
    }
    blocks.len() * 16
}
