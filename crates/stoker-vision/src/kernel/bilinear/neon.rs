//! The two passes with NEON.

use std::arch::aarch64::*;

use super::filter::{BITS, Filter, GROUP, LOAD_BYTES, PIXELS};

pub const BLOCK: usize = 16;

#[target_feature(enable = "neon")]
#[inline]
fn narrow(sums: [uint32x4_t; 4]) -> [u8; 16] {
    let words = |low, high| {
        vrshrn_high_n_u32::<{ BITS as i32 }>(vrshrn_n_u32::<{ BITS as i32 }>(low), high)
    };
    bytemuck::cast(vmovn_high_u16(vmovn_u16(words(sums[0], sums[1])), words(sums[2], sums[3])))
}

#[target_feature(enable = "neon")]
pub fn blend_rows(rows: &[u8], row_stride: usize, weights: &[i16], line: &mut [u8]) {
    assert!(line.len() >= BLOCK && (weights.len() - 1) * row_stride + line.len() <= rows.len());
    for next in (0..line.len()).step_by(BLOCK) {
        // The last block steps back to overlap its neighbour.
        let at = next.min(line.len() - BLOCK);
        let mut sums = [vdupq_n_u32(0); 4];
        for (tap, &weight) in weights.iter().enumerate() {
            // SAFETY: the assertion keeps a whole line of each weighted row in bounds.
            let bytes = unsafe { vld1q_u8(rows.as_ptr().add(tap * row_stride + at)) };
            for (half, words) in
                [vmovl_u8(vget_low_u8(bytes)), vmovl_high_u8(bytes)].into_iter().enumerate()
            {
                sums[2 * half] = vmlal_n_u16(sums[2 * half], vget_low_u16(words), weight as u16);
                sums[2 * half + 1] = vmlal_high_n_u16(sums[2 * half + 1], words, weight as u16);
            }
        }
        line[at..][..BLOCK].copy_from_slice(&narrow(sums));
    }
}

/// `ENLARGES` leaves out all taps but the first two.
#[target_feature(enable = "neon")]
pub fn blend_columns<const ENLARGES: bool>(
    lines: &[Vec<u8>; 2],
    stride: usize,
    filter: &Filter,
    rows: [&mut [u8]; 2],
) {
    let furthest = filter.spans.iter().fold(0, |furthest, span| span.0.max(furthest));
    assert!(
        lines
            .iter()
            .all(|line| (furthest + filter.taps - GROUP) * stride + LOAD_BYTES <= line.len())
    );
    // The channels of two neighbouring pixels, as 16 bits.
    let pair = |first: usize| {
        bytemuck::cast(std::array::from_fn::<_, 8, _>(|at| {
            0xff00 | ((first + at / 4) * stride + at % 4) as u16
        }))
    };
    let (first_pair, second_pair) = (pair(0), pair(2));
    let groups: &[[i16; GROUP]] = filter.weights.as_chunks().0;
    let per_output = if ENLARGES { 1 } else { filter.taps / GROUP };
    for (line, row) in lines.iter().zip(rows) {
        let blocks = filter
            .spans
            .as_chunks::<PIXELS>()
            .0
            .iter()
            .zip(groups.chunks_exact(PIXELS * per_output));
        for (output, (spans, groups)) in row.chunks_mut(4 * PIXELS).zip(blocks) {
            let mut sums = [vdupq_n_u32(0); PIXELS];
            for group in 0..per_output {
                for (pixel, sums) in sums.iter_mut().enumerate() {
                    // SAFETY: this is at most the last group of the furthest output, which the assertion covers.
                    let bytes = unsafe {
                        vld1q_u8(line.as_ptr().add((spans[pixel].0 + group * GROUP) * stride))
                    };
                    let weights = bytemuck::cast(groups[pixel * per_output + group]);
                    let near = vreinterpretq_u16_u8(vqtbl1q_u8(bytes, first_pair));
                    *sums = vmlal_high_lane_u16::<1>(
                        vmlal_lane_u16::<0>(*sums, vget_low_u16(near), weights),
                        near,
                        weights,
                    );
                    if !ENLARGES {
                        let far = vreinterpretq_u16_u8(vqtbl1q_u8(bytes, second_pair));
                        *sums = vmlal_high_lane_u16::<3>(
                            vmlal_lane_u16::<2>(*sums, vget_low_u16(far), weights),
                            far,
                            weights,
                        );
                    }
                }
            }
            match output.as_mut_array() {
                Some(whole) => *whole = narrow(sums),
                None => output.copy_from_slice(&narrow(sums)[..output.len()]),
            }
        }
    }
}
