//! The instructions that need only a thread's own pixel, and perhaps the statistics of its image.

use cubecl::prelude::*;

use super::encoding::*;
use super::reading::{float, luma};
use super::statistics::LEVELS;

#[cube]
pub(super) fn round(program: &[u32], at: usize, pixel: &mut Array<f32>) {
    let rounding = program[at + ROUNDING];
    if rounding > 0 {
        #[unroll]
        for channel in 0..CHANNELS {
            let clamped = (pixel[channel] + float(program, at + BIAS))
                .max(0.0)
                .min(float(program, at + HIGH));
            pixel[channel] = select(rounding == 2, clamped.floor(), clamped);
        }
    }
}

/// `own` is where the image's statistics start.
#[cube]
pub(super) fn change(
    program: &[u32],
    at: usize,
    statistics: &[f32],
    own: usize,
    y: usize,
    x: usize,
    pixel: &mut Array<f32>,
) {
    let kind = program[at];
    let first = float(program, at + NUMBERS);
    if kind == HSV {
        turn_hue(program, at, pixel);
    } else if kind == GRAY {
        let gray = pixel[0] * first
            + pixel[1] * float(program, at + NUMBERS + 1)
            + pixel[2] * float(program, at + NUMBERS + 2);
        #[unroll]
        for channel in 0..CHANNELS {
            pixel[channel] = gray;
        }
    } else if kind == SATURATE || kind == CONTRAST {
        let other = select(
            kind == CONTRAST,
            statistics[select(kind == CONTRAST, own, 0usize)],
            luma(program, at, pixel[0], pixel[1], pixel[2]),
        );
        #[unroll]
        for channel in 0..CHANNELS {
            pixel[channel] = pixel[channel] * first + other * (1.0 - first);
        }
    } else {
        #[unroll]
        for channel in 0..CHANNELS {
            let present = channel.min(program[at + SHAPE] as usize - 1);
            pixel[channel] = change_value(
                program,
                at,
                statistics,
                own + present * LEVELS,
                present,
                y,
                x,
                pixel[channel],
            );
        }
    }
}

/// `own` is where the channel's statistics start.
#[cube]
#[allow(clippy::too_many_arguments, reason = "a kernel's buffers cannot be fields")]
fn change_value(
    program: &[u32],
    at: usize,
    statistics: &[f32],
    own: usize,
    channel: usize,
    y: usize,
    x: usize,
    value: f32,
) -> f32 {
    let kind = program[at];
    let table = program[at + TABLE] as usize;
    let mut result = value;
    if kind == SCALE {
        result = value * float(program, table + channel)
            + float(program, table + program[at + SHAPE] as usize + channel);
    } else if kind == SPLIT {
        let above = value * float(program, at + NUMBERS + 2) + float(program, at + NUMBERS + 3);
        result = select(
            value >= float(program, at + NUMBERS),
            above,
            value + float(program, at + NUMBERS + 1),
        );
    } else if kind == AUTOCONTRAST {
        let range = statistics[own + 1] - statistics[own];
        if range > 0.0 {
            result = (value - statistics[own]) / (range * (1.0 / float(program, at + HIGH)));
        }
    } else if kind == EQUALIZE {
        result = statistics[own + (value as usize).min(LEVELS - 1)];
    } else if kind == NOISE {
        let row = channel * program[at + SHAPE + 1] as usize + y;
        result = value + float(program, table + row * program[at + SHAPE + 2] as usize + x);
    } else if kind == ERASE {
        let top = program[at + NUMBERS + 1] as usize;
        let bottom = program[at + NUMBERS + 2] as usize;
        let left = program[at + NUMBERS + 3] as usize;
        let right = program[at + NUMBERS + 4] as usize;
        if y >= top && y < bottom && x >= left && x < right {
            let in_field = (channel * (bottom - top) + y - top) * (right - left) + x - left;
            result = float(program, table + select(program[at + NUMBERS] == 1, in_field, channel));
        }
    }
    result
}

/// The hue is measured in sixths times the distance between the pixel's largest and smallest value.
#[cube]
fn turn_hue(program: &[u32], at: usize, pixel: &mut Array<f32>) {
    let red = pixel[0];
    let green = pixel[1];
    let blue = pixel[2];
    let top = red.max(green).max(blue);
    let chroma = top - red.min(green).min(blue);
    let unless_red = select(top == green, blue - red + 2.0 * chroma, red - green + 4.0 * chroma);
    let turned =
        select(top == red, green - blue, unless_red) + float(program, at + NUMBERS) * chroma;
    let circle = 6.0 * chroma;
    let hue = select(turned >= circle, turned - circle, turned);

    let saturation = float(program, at + NUMBERS + 1);
    let new_top = (top * float(program, at + NUMBERS + 2)).min(float(program, at + NUMBERS + 3));
    let mut stretch = 1.0f32;
    if saturation != 1.0 || new_top != top {
        stretch = new_top * saturation / top.max(chroma * saturation).max(1e-20);
    }
    #[unroll]
    for channel in 0..CHANNELS {
        let distance = (hue - 2.0 * channel as f32 * chroma).abs();
        let below_top = (distance.min((circle - distance).abs()) - chroma).max(0.0).min(chroma);
        pixel[channel] = new_top - below_top * stretch;
    }
}
