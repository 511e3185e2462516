//! With NEON, four outputs are one load and one shuffle.

use std::arch::aarch64::*;

use smallvec::SmallVec;

use super::{LOAD_BYTES, each_row};
use crate::Pixel;
use crate::kernel::render::{Gather, Rescale};

pub const LANES: usize = 4;

/// How to make four neighbouring outputs from a source row.
struct Group {
    shuffle: uint8x16_t,
    is_fill: uint32x4_t,
    load: usize,
    column: usize,
}

/// Returns `false` if four neighbouring outputs lie too far apart for one load.
#[target_feature(enable = "neon")]
pub fn convert<S: Pixel, const HAS_FILL: bool>(
    gather: &Gather<S>,
    rescale: &[Rescale],
    upcoming: &[u8],
    output: &mut [f32],
) -> bool {
    let offsets = gather
        .columns
        .sources()
        .map(|x| x.map_or(u32::MAX, |x| (x * gather.source.pixel_stride) as u32));
    let offsets = SmallVec::<[u32; 256]>::from_iter(offsets);
    let (mut groups, mut reach) = (SmallVec::<[Group; 64]>::new(), 0);
    for next in (0..offsets.len()).step_by(LANES) {
        // The last group steps back to overlap its neighbour.
        let column = next.min(offsets.len() - LANES);
        let offsets =
            bytemuck::pod_read_unaligned(bytemuck::cast_slice(&offsets[column..][..LANES]));
        // Four fills in a row read nothing, so any load in bounds will do.
        let load = (vminvq_u32(offsets) as i32).max(0) as u32;
        let is_fill = vceqq_u32(offsets, vdupq_n_u32(u32::MAX));
        let picks = vbicq_u32(vsubq_u32(offsets, vdupq_n_u32(load)), is_fill);
        if vmaxvq_u32(picks) as usize >= LOAD_BYTES {
            return false;
        }
        reach = reach.max(load as usize + LOAD_BYTES);
        let shuffle = vreinterpretq_u8_u32(vorrq_u32(picks, vdupq_n_u32(0xffff_ff00)));
        groups.push(Group { shuffle, is_fill, load: load as usize, column });
    }
    let groups = groups.as_slice();
    each_row(
        gather,
        rescale,
        reach,
        upcoming,
        output,
        |source, Rescale { shift, scale }, fill, row| {
            for group in groups {
                // SAFETY: the load ends within `reach`, and `source` is at least that long.
                let loaded = unsafe { vld1q_u8(source.as_ptr().add(group.load)) };
                let mut values =
                    vcvtq_f32_u32(vreinterpretq_u32_u8(vqtbl1q_u8(loaded, group.shuffle)));
                for stage in 0..Rescale::STAGES {
                    values =
                        vmulq_n_f32(vsubq_f32(values, vdupq_n_f32(shift[stage])), scale[stage]);
                }
                let values = if HAS_FILL {
                    vbslq_f32(group.is_fill, vdupq_n_f32(fill), values)
                } else {
                    values
                };
                // SAFETY: the plan keeps `column + LANES` within the row's length.
                unsafe { vst1q_f32(row.as_mut_ptr().add(group.column), values) };
            }
        },
    );
    true
}
