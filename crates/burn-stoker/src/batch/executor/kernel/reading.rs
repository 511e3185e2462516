//! How a thread reads a pass's input, and the instructions that read other pixels than its own.

use cubecl::prelude::*;
use stoker_vision::internal::LUMA_WEIGHTS;

use super::encoding::{CHANNELS, NUMBERS, ROUNDING, SHAPE, TABLE, WORDS};

/// Where a warp's fills start in its table.
const MATRIX: usize = 9;
const RED: f32 = LUMA_WEIGHTS[0];
const GREEN: f32 = LUMA_WEIGHTS[1];
const BLUE: f32 = LUMA_WEIGHTS[2];

/// One image in a buffer.
#[derive(CubeType)]
pub(super) struct Source {
    offset: usize,
    by_channel: usize,
    by_row: usize,
    by_pixel: usize,
    value_bytes: u32,
    pub channels: usize,
    pub height: usize,
    pub width: usize,
}

/// The input of the pass whose first instruction is `at`. A `slot` of 0 marks the first pass, which reads what
/// the host has sent.
#[cube]
pub(super) fn source_of(
    program: &[u32],
    at: usize,
    image: usize,
    slot: u32,
    value_bytes: u32,
) -> Source {
    let before = at - WORDS;
    let height = program[before + SHAPE + 1] as usize;
    let width = program[before + SHAPE + 2] as usize;
    let is_first = slot == 0;
    Source {
        offset: select(is_first, program[before + NUMBERS] as usize, image * slot as usize),
        by_channel: select(is_first, program[before + NUMBERS + 1] as usize, height * width),
        by_row: select(is_first, program[before + NUMBERS + 2] as usize, width),
        by_pixel: select(is_first, program[before + NUMBERS + 3] as usize, 1usize),
        value_bytes,
        channels: program[before + SHAPE] as usize,
        height,
        width,
    }
}

#[cube]
pub(super) fn float(program: &[u32], at: usize) -> f32 {
    f32::reinterpret(program[at])
}

/// For the instruction `at`, which may work on whole numbers.
#[cube]
pub(super) fn luma(program: &[u32], at: usize, red: f32, green: f32, blue: f32) -> f32 {
    let luma = red * RED + green * GREEN + blue * BLUE;
    select(program[at + ROUNDING] == 2, luma.floor(), luma)
}

/// A channel past the last reads the last, so no caller needs to know how many there are.
#[cube]
pub(super) fn fetch(input: &[u32], source: &Source, channel: usize, y: usize, x: usize) -> f32 {
    let at = source.offset
        + channel.min(source.channels - 1) * source.by_channel
        + y * source.by_row
        + x * source.by_pixel;
    let halvings = 2 - source.value_bytes / 2;
    let word = input[at >> halvings as usize];
    let shifted = word >> ((at as u32 * source.value_bytes) % 4 * 8);
    let whole = f32::cast_from(shifted & select(source.value_bytes == 1, 0xffu32, 0xffffu32));
    select(source.value_bytes == 4, f32::reinterpret(word), whole)
}

#[cube]
pub(super) fn gather(
    input: &[u32],
    source: &Source,
    program: &[u32],
    at: usize,
    y: usize,
    x: usize,
    pixel: &mut Array<f32>,
) {
    let table = program[at + TABLE] as usize;
    let channels = program[at + SHAPE] as usize;
    let row = i32::reinterpret(program[table + 4 * channels + y]);
    let column =
        i32::reinterpret(program[table + 4 * channels + program[at + SHAPE + 1] as usize + x]);
    #[unroll]
    for channel in 0..CHANNELS {
        let own = table + channel.min(channels - 1);
        let value = fetch(
            input,
            source,
            program[own + 3 * channels] as usize,
            row.max(0) as usize,
            column.max(0) as usize,
        );
        let scaled = value * float(program, own) + float(program, own + channels);
        pixel[channel] = select(row < 0 || column < 0, float(program, own + 2 * channels), scaled);
    }
}

#[cube]
pub(super) fn resample(
    input: &[u32],
    source: &Source,
    program: &[u32],
    at: usize,
    y: usize,
    x: usize,
    pixel: &mut Array<f32>,
) {
    let table = program[at + TABLE] as usize;
    let is_across = program[at + NUMBERS] == 1;
    let taps = program[at + NUMBERS + 3] as usize;
    let output = select(is_across, x, y);
    let outputs = select(is_across, program[at + SHAPE + 2], program[at + SHAPE + 1]) as usize;
    let weights = table + outputs + select(program[at + NUMBERS + 2] == 1, 0usize, output * taps);
    let start = i32::reinterpret(program[table + output]);
    let last = select(is_across, source.width, source.height) as i32 - 1;
    let mirrors = program[at + NUMBERS + 1] == 1;
    for tap in 0..taps {
        let mut index = start + tap as i32;
        if mirrors && (index < 0 || index > last) {
            index = last - (index.abs() % (2 * last).max(1) - last).abs();
        }
        let inside = index.max(0).min(last) as usize;
        let weight = float(program, weights + tap);
        #[unroll]
        for channel in 0..CHANNELS {
            pixel[channel] += weight
                * fetch(
                    input,
                    source,
                    channel,
                    select(is_across, y, inside),
                    select(is_across, inside, x),
                );
        }
    }
}

/// The weight of a tap at `distance` from its place.
#[cube]
fn weight_at(distance: f32, taps: u32, slope: f32) -> f32 {
    let d = distance.abs();
    let inner = ((slope + 2.0) * d - (slope + 3.0)) * d * d + 1.0;
    let outer = slope * (d - 1.0) * (d - 2.0) * (d - 2.0);
    select(taps == 1, 1.0f32, select(taps == 2, 1.0 - d, select(d < 1.0, inner, outer)))
}

/// One row of a warp's matrix, times the pixel's place.
#[cube]
fn project(program: &[u32], row: usize, y: usize, x: usize) -> f32 {
    float(program, row) * x as f32 + (float(program, row + 1) * y as f32 + float(program, row + 2))
}

#[cube]
fn is_inside(row: i32, column: i32, source: &Source) -> bool {
    row >= 0 && column >= 0 && row < source.height as i32 && column < source.width as i32
}

#[cube]
pub(super) fn warp(
    input: &[u32],
    source: &Source,
    program: &[u32],
    at: usize,
    y: usize,
    x: usize,
    pixel: &mut Array<f32>,
) {
    let table = program[at + TABLE] as usize;
    let taps = program[at + NUMBERS];
    let as_pillow = program[at + NUMBERS + 1] == 1;
    let slope = float(program, at + NUMBERS + 3);
    let mut across = project(program, table, y, x);
    let mut down = project(program, table + 3, y, x);
    let depth = project(program, table + 6, y, x);
    // A GPU's division is not exact, even by 1.
    if depth != 1.0 {
        across /= select(depth == 0.0, 1e-20f32, depth);
        down /= select(depth == 0.0, 1e-20f32, depth);
    }
    if program[at + NUMBERS + 2] == 1 {
        let field = table + MATRIX + source.channels + y * source.width + x;
        across += float(program, field);
        down += float(program, field + source.height * source.width);
    }
    // Three pixels outside, all taps are.
    across = across.max(-3.0).min(source.width as f32 + 2.0);
    down = down.max(-3.0).min(source.height as f32 + 2.0);
    let is_centre_inside =
        is_inside((down + 0.5).floor() as i32, (across + 0.5).floor() as i32, source);
    let half = select(taps == 1, 0.5f32, 0.0f32);
    let left = (across + half).floor() as i32 - taps as i32 / 4;
    let top = (down + half).floor() as i32 - taps as i32 / 4;
    for tap in 0..taps * taps {
        let row = top + (tap / taps) as i32;
        let column = left + (tap % taps) as i32;
        let weight = weight_at(down - row as f32, taps, slope)
            * weight_at(across - column as f32, taps, slope);
        let shows_image = select(as_pillow, is_centre_inside, is_inside(row, column, source));
        let inside_row = (row.max(0) as usize).min(source.height - 1);
        let inside_column = (column.max(0) as usize).min(source.width - 1);
        #[unroll]
        for channel in 0..CHANNELS {
            let fill = float(program, table + MATRIX + channel.min(source.channels - 1));
            pixel[channel] += weight
                * select(
                    shows_image,
                    fetch(input, source, channel, inside_row, inside_column),
                    fill,
                );
        }
    }
}

/// `pixel` holds the thread's own, which is not on the border.
#[cube]
pub(super) fn sharpen(
    input: &[u32],
    source: &Source,
    program: &[u32],
    at: usize,
    y: usize,
    x: usize,
    pixel: &mut Array<f32>,
) {
    #[unroll]
    for channel in 0..CHANNELS {
        let own = pixel[channel];
        let mut sum = 4.0 * own;
        for tap in 0..9usize {
            sum += fetch(input, source, channel, y + tap / 3 - 1, x + tap % 3 - 1);
        }
        let exact = sum * (1.0f32 / 13.0);
        let smooth = select(program[at + ROUNDING] == 2, (exact + 0.5).floor(), exact);
        pixel[channel] = own + (smooth - own) * (1.0 - float(program, at + NUMBERS));
    }
}
