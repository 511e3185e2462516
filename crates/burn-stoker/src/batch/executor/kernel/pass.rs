//! The kernel that does one pass, with a thread for each pixel of its output.

use cubecl::prelude::*;

use super::encoding::*;
use super::point::{change, round};
use super::reading::{fetch, gather, resample, sharpen, source_of, warp};
use super::statistics::LEVELS;

/// `pixels` threads and `slot` values of `output` belong to each image.
#[cube(launch)]
#[allow(clippy::too_many_arguments, reason = "a kernel's buffers cannot be fields")]
pub(super) fn run_pass(
    input: &[u32],
    program: &[u32],
    statistics: &[f32],
    output: &mut [f32],
    bounds: u32,
    images: u32,
    input_slot: u32,
    value_bytes: u32,
    pixels: u32,
    slot: u32,
    interleaves: u32,
) {
    let image = ABSOLUTE_POS / pixels as usize;
    if image >= images as usize {
        terminate!();
    }
    let start = program[bounds as usize + image] as usize;
    let end = program[(bounds + images) as usize + image] as usize;
    let channels = program[end - WORDS + SHAPE] as usize;
    let height = program[end - WORDS + SHAPE + 1] as usize;
    let width = program[end - WORDS + SHAPE + 2] as usize;
    let position = ABSOLUTE_POS % pixels as usize;
    if position >= height * width {
        terminate!();
    }
    let y = position / width;
    let x = position % width;
    let source = source_of(program, start, image, input_slot, value_bytes);

    let mut pixel = Array::<f32>::new(CHANNELS);
    #[unroll]
    for channel in 0..CHANNELS {
        pixel[channel] = 0.0;
    }
    // An image that has no instructions left is copied.
    let kind = select(start < end, program[start], SCALE);
    let mut is_rounded = kind <= SHARPEN;
    if kind == GATHER {
        gather(input, &source, program, start, y, x, &mut pixel);
    } else if kind == RESAMPLE {
        resample(input, &source, program, start, y, x, &mut pixel);
    } else if kind == WARP {
        warp(input, &source, program, start, y, x, &mut pixel);
    } else {
        #[unroll]
        for channel in 0..CHANNELS {
            pixel[channel] = fetch(input, &source, channel, y, x);
        }
        is_rounded = kind == SHARPEN && y > 0 && x > 0 && y + 1 < height && x + 1 < width;
        if is_rounded {
            sharpen(input, &source, program, start, y, x, &mut pixel);
        }
    }
    if is_rounded {
        round(program, start, &mut pixel);
    }

    let mut at = select(kind <= SHARPEN, start + WORDS, start);
    while at < end {
        change(program, at, statistics, image * CHANNELS * LEVELS, y, x, &mut pixel);
        round(program, at, &mut pixel);
        at += WORDS;
    }

    #[unroll]
    for channel in 0..CHANNELS {
        if channel < channels {
            let place = select(
                interleaves == 1,
                position * channels + channel,
                channel * height * width + position,
            );
            output[image * slot as usize + place] = pixel[channel];
        }
    }
}
