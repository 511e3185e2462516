//! Arithmetic on planar pixels, with the formulas and rounding of torchvision's tensor backend.

use super::clamp_to;
use super::cpu::vectorized;
use crate::{Depth, Pixel};

/// Applies `function`, which should be `#[inline(always)]`, to each value.
#[inline(always)]
pub(crate) fn map_values<S: Copy, D>(input: &[S], output: &mut [D], function: impl Fn(S) -> D) {
    vectorized(
        #[inline(always)]
        || {
            for (result, &value) in output.iter_mut().zip(input) {
                *result = function(value);
            }
        },
    );
}

#[inline(always)]
fn planes<P>(values: &[P]) -> impl Iterator<Item = ((&P, &P), &P)> {
    let (red, rest) = values.split_at(values.len() / 3);
    let (green, blue) = rest.split_at(red.len());
    red.iter().zip(green).zip(blue)
}

#[inline(always)]
fn map_rgb<P: Pixel>(input: &[P], output: &mut [P], function: impl Fn([f32; 3]) -> [P; 3]) {
    let (red, rest) = output.split_at_mut(input.len() / 3);
    let (green, blue) = rest.split_at_mut(red.len());
    vectorized(
        #[inline(always)]
        || {
            let results = red.iter_mut().zip(green).zip(blue);
            for (((red, green), blue), ((r, g), b)) in results.zip(planes(input)) {
                [*red, *green, *blue] = function([r.to_f32(), g.to_f32(), b.to_f32()]);
            }
        },
    );
}

#[inline(always)]
fn reduce_rgb<P: Pixel>(input: &[P], output: &mut [P], function: impl Fn([f32; 3]) -> P) {
    vectorized(
        #[inline(always)]
        || {
            for (result, ((r, g), b)) in output.iter_mut().zip(planes(input)) {
                *result = function([r.to_f32(), g.to_f32(), b.to_f32()]);
            }
        },
    );
}

/// Rec. 601 weights as torchvision writes them. They add up to 0.9999.
#[inline(always)]
fn luma([red, green, blue]: [f32; 3]) -> f32 {
    red * 0.2989 + green * 0.587 + blue * 0.114
}

/// Grey for display. Integers follow Pillow, so that white stays white; floats follow torchvision.
pub(crate) fn grayscale<P: Pixel>(rgb: &[P], gray: &mut [P]) {
    reduce_rgb(
        rgb,
        gray,
        #[inline(always)]
        |pixel| match P::DEPTH {
            Depth::F32 => P::truncate(luma(pixel)),
            _ => P::nearest(pixel[0] * 0.299 + pixel[1] * 0.587 + pixel[2] * 0.114),
        },
    );
}

/// The truncated grey whose mean a change of contrast pivots on.
pub(crate) fn truncated_luma<P: Pixel>(rgb: &[P], gray: &mut [P]) {
    reduce_rgb(
        rgb,
        gray,
        #[inline(always)]
        |pixel| P::truncate(luma(pixel)),
    );
}

/// Moves from `other` towards `value` by `factor`, and past it for a factor above 1.
#[inline(always)]
pub(crate) fn blend<P: Pixel>(value: f32, other: f32, factor: f32) -> P {
    P::truncate(clamp_to(value * factor + other * (1.0 - factor), P::WHITE))
}

pub(crate) fn saturate<P: Pixel>(input: &[P], factor: f32, output: &mut [P]) {
    map_rgb(
        input,
        output,
        #[inline(always)]
        |[red, green, blue]| {
            let gray = P::truncate(luma([red, green, blue])).to_f32();
            [blend(red, gray, factor), blend(green, gray, factor), blend(blue, gray, factor)]
        },
    );
}

/// Turns the hue by `turns` of the colour wheel, in -0.5..=0.5.
pub(crate) fn shift_hue<P: Pixel>(input: &[P], turns: f32, output: &mut [P]) {
    #[inline(always)]
    fn larger(a: f32, b: f32) -> f32 {
        if a > b { a } else { b }
    }
    #[inline(always)]
    fn smaller(a: f32, b: f32) -> f32 {
        if a < b { a } else { b }
    }

    // A turn keeps each pixel's largest and smallest value, so the hue is measured in sixths
    // times their distance, which needs no division.
    let sixths = turns.rem_euclid(1.0) * 6.0;
    map_rgb(
        input,
        output,
        #[inline(always)]
        |[red, green, blue]| {
            let top = larger(red, larger(green, blue));
            let chroma = top - smaller(red, smaller(green, blue));
            let hue = if top == red {
                green - blue
            } else if top == green {
                blue - red + 2.0 * chroma
            } else {
                red - green + 4.0 * chroma
            };
            let (hue, circle) = (hue + sixths * chroma, 6.0 * chroma);
            let hue = if hue >= circle { hue - circle } else { hue };
            let channel = |peak: f32| {
                let distance = (hue - peak * chroma).abs();
                let distance = smaller(distance, (circle - distance).abs());
                P::nearest(clamp_to(top - clamp_to(distance - chroma, chroma), P::WHITE))
            };
            [channel(0.0), channel(2.0), channel(4.0)]
        },
    );
}
