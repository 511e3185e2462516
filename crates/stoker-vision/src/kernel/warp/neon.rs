//! Blending pixels of four bytes with NEON. Each has a vector to itself.

use std::arch::aarch64::*;

use super::plain::{CUBIC_BITS, CUBIC_WEIGHTS, ROW_SHIFT, WEIGHT_BITS};

/// Does the work of the plain `blend` for pairs of pixels, and gives the number done.
#[target_feature(enable = "neon")]
pub fn blend(
    source: &[[u8; 4]],
    width: usize,
    pixels: &[u32],
    weights: [&[u32]; 2],
    output: &mut [[u8; 4]],
) -> usize {
    let furthest = pixels.iter().fold(0, |furthest, &at| at.max(furthest)) as usize;
    assert!(furthest + width + 2 <= source.len());
    let [upper, lower] = weights.map(|weights| weights.as_chunks::<2>().0);
    let blocks = output
        .as_chunks_mut::<2>()
        .0
        .iter_mut()
        .zip(pixels.as_chunks::<2>().0)
        .zip(upper.iter().zip(lower));
    for ((result, &[first, second]), (&upper, &lower)) in blocks {
        let mut sums = [vdupq_n_u32(0); 2];
        for (row, weights) in [(0, upper), (width, lower)] {
            // SAFETY: the assertion keeps each pixel, its right neighbour and the two below in bounds.
            let load = |at: u32| {
                vmovl_u8(unsafe { vld1_u8(source.as_ptr().add(row + at as usize).cast()) })
            };
            let (first, second, weights) = (load(first), load(second), bytemuck::cast(weights));
            sums[0] = vmlal_high_lane_u16::<1>(
                vmlal_lane_u16::<0>(sums[0], vget_low_u16(first), weights),
                first,
                weights,
            );
            sums[1] = vmlal_high_lane_u16::<3>(
                vmlal_lane_u16::<2>(sums[1], vget_low_u16(second), weights),
                second,
                weights,
            );
        }
        let [first, second] = sums.map(|sums| vrshrn_n_u32::<{ WEIGHT_BITS as i32 }>(sums));
        *result = bytemuck::cast(vmovn_u16(vcombine_u16(first, second)));
    }
    output.len() / 2 * 2
}

/// Does the work of the plain `curve`, and gives the number of pixels done.
#[target_feature(enable = "neon")]
pub fn curve(
    source: &[[u8; 4]],
    width: usize,
    pixels: &[u32],
    [across, down]: [&[u32]; 2],
    output: &mut [[u8; 4]],
) -> usize {
    let (nearest, furthest) =
        pixels.iter().fold((u32::MAX, 0), |(low, high), &at| (at.min(low), at.max(high)));
    assert!(nearest as usize > width && furthest as usize + 2 * width + 3 <= source.len());
    let weights = &*CUBIC_WEIGHTS;
    let weigh = |[a, b, c, d]: [int16x4_t; 4], phase: u32| {
        let weights = bytemuck::cast(weights[phase as usize]);
        let sums = vmlal_lane_s16::<1>(vmull_lane_s16::<0>(a, weights), b, weights);
        vmlal_lane_s16::<3>(vmlal_lane_s16::<2>(sums, c, weights), d, weights)
    };
    for ((result, &at), (&across, &down)) in
        output.iter_mut().zip(pixels).zip(across.iter().zip(down))
    {
        let row = |row: usize| {
            // SAFETY: the assertion keeps the sixteen sources of each pixel in bounds.
            let bytes = unsafe {
                vld1q_u8(source.as_ptr().add(at as usize + row * width - width - 1).cast())
            };
            let taps = bytemuck::cast([vmovl_u8(vget_low_u8(bytes)), vmovl_high_u8(bytes)]);
            vshrn_n_s32::<{ ROW_SHIFT as i32 }>(weigh(taps, across))
        };
        let sums = weigh([row(0), row(1), row(2), row(3)], down);
        let words = vmovn_s32(vshrq_n_s32::<{ (2 * CUBIC_BITS - ROW_SHIFT) as i32 }>(sums));
        *result = bytemuck::cast::<_, [[u8; 4]; 2]>(vqmovun_s16(vcombine_s16(words, words)))[0];
    }
    output.len()
}
