//! The kernel that looks through a pass's input, with a cube for each channel of each image.

use cubecl::prelude::*;

use super::encoding::*;
use super::reading::{fetch, luma, source_of};

/// The number of bytes, of a cube's threads, and of the values that each channel gets.
pub(super) const LEVELS: usize = 256;

/// A channel gets its image's mean grey, or its least and its greatest value, or its table for equalising.
#[cube(launch)]
pub(super) fn gather_statistics(
    input: &[u32],
    program: &[u32],
    statistics: &mut [f32],
    bounds: u32,
    images: u32,
    input_slot: u32,
    value_bytes: u32,
) {
    let image = CUBE_POS_X as usize;
    let channel = CUBE_POS_Y as usize;
    let unit = UNIT_POS as usize;
    let at = program[bounds as usize + image] as usize;
    let source = source_of(program, at, image, input_slot, value_bytes);
    let has_instruction = at < program[(bounds + images) as usize + image] as usize;
    let kind = select(has_instruction && channel < source.channels, program[at], SCALE);
    let is_needed = (kind == CONTRAST && channel == 0) || kind == AUTOCONTRAST || kind == EQUALIZE;
    let pixels = source.height * source.width;

    let counts = Shared::<[Atomic<u32>]>::new_slice(LEVELS);
    let mut partial = Shared::<[f32]>::new_slice(3 * LEVELS);
    counts[unit].store(0u32);
    sync_cube();

    let mut sum = 0.0f32;
    let mut low = fetch(input, &source, channel, 0, 0);
    let mut high = low;
    let mut position = select(is_needed, unit, pixels);
    while position < pixels {
        let y = position / source.width;
        let x = position % source.width;
        let value = fetch(input, &source, channel, y, x);
        low = low.min(value);
        high = high.max(value);
        if kind == EQUALIZE {
            counts[(value as usize).min(LEVELS - 1)].fetch_add(1u32);
        } else if kind == CONTRAST {
            let second = fetch(input, &source, 1, y, x);
            let gray = luma(program, at, value, second, fetch(input, &source, 2, y, x));
            sum += select(source.channels == 3, gray, (value + second) / 2.0);
        }
        position += LEVELS;
    }
    partial[unit] = sum;
    partial[LEVELS + unit] = low;
    partial[2 * LEVELS + unit] = high;
    sync_cube();

    let own = (image * CHANNELS + channel) * LEVELS;
    if kind == EQUALIZE {
        let mut below = 0u32;
        let mut last = 0u32;
        for level in 0..LEVELS {
            let count = counts[level].load();
            below += select(level < unit, count, 0u32);
            last = select(count > 0, count, last);
        }
        // The rule is Pillow's.
        let step = (pixels as u32 - last) / 255;
        statistics[own + unit] =
            select(step == 0, unit as u32, ((below + step / 2) / step.max(1)).min(255)) as f32;
    } else if is_needed && unit == 0 {
        for other in 1..LEVELS {
            sum += partial[other];
            low = low.min(partial[LEVELS + other]);
            high = high.max(partial[2 * LEVELS + other]);
        }
        statistics[own] = select(kind == CONTRAST, sum / pixels as f32, low);
        statistics[own + 1] = high;
    }
}
