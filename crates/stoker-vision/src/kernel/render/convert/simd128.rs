//! With WebAssembly's SIMD128, four outputs are one load and one shuffle.

use std::arch::wasm32::*;

use smallvec::SmallVec;

use super::{LOAD_BYTES, each_row};
use crate::Pixel;
use crate::kernel::render::{Gather, Rescale};

pub const LANES: usize = 4;

/// How to make four neighbouring outputs from a source row.
struct Group {
    shuffle: v128,
    is_fill: v128,
    load: usize,
    column: usize,
}

/// Returns `false` if four neighbouring outputs lie too far apart for one load.
#[target_feature(enable = "simd128")]
pub fn convert<S: Pixel, const HAS_FILL: bool>(
    gather: &Gather<S>,
    rescale: &[Rescale],
    upcoming: &[u8],
    output: &mut [f32],
) -> bool {
    let offsets = gather.columns.sources().map(|x| Some(x? * gather.source.pixel_stride));
    let offsets = SmallVec::<[_; 256]>::from_iter(offsets);
    let (mut groups, mut reach) = (SmallVec::<[Group; 64]>::new(), 0);
    for next in (0..offsets.len()).step_by(LANES) {
        // The last group steps back to overlap its neighbour.
        let column = next.min(offsets.len() - LANES);
        let offsets: [_; LANES] = std::array::from_fn(|lane| offsets[column + lane]);
        // Four fills in a row read nothing, so any load in bounds will do.
        let load = offsets.into_iter().flatten().min().unwrap_or(0);
        let picks = offsets.map(|offset| offset.map_or(0, |offset| offset - load));
        if picks.iter().any(|&pick| pick >= LOAD_BYTES) {
            return false;
        }
        reach = reach.max(load + LOAD_BYTES);
        let shuffle = bytemuck::cast(picks.map(|pick| pick as u32 | 0xffff_ff00));
        let is_fill = bytemuck::cast(offsets.map(|offset| -i32::from(offset.is_none())));
        groups.push(Group { shuffle, is_fill, load, column });
    }
    let groups = groups.as_slice();
    let convert_row = |source: &[u8], Rescale { shift, scale }, fill, row: &mut [f32]| {
        for group in groups {
            // SAFETY: the load ends within `reach`, and `source` is at least that long.
            let loaded = unsafe { v128_load(source.as_ptr().add(group.load).cast()) };
            let mut values = f32x4_convert_i32x4(u8x16_swizzle(loaded, group.shuffle));
            for stage in 0..Rescale::STAGES {
                values = f32x4_mul(
                    f32x4_sub(values, f32x4_splat(shift[stage])),
                    f32x4_splat(scale[stage]),
                );
            }
            if HAS_FILL {
                values = v128_bitselect(f32x4_splat(fill), values, group.is_fill);
            }
            // SAFETY: the plan keeps `column + LANES` within the row's length.
            unsafe { v128_store(row.as_mut_ptr().add(group.column).cast(), values) };
        }
    };
    each_row(gather, rescale, reach, upcoming, output, convert_row);
    true
}
