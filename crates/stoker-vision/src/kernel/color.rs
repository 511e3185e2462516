//! Arithmetic on planar pixels, with the formulas and rounding of torchvision's tensor backend.

use crate::{Depth, Pixel};
use stoker_core::cpu::vectorized;
use stoker_core::cpu::{clamp_to, truncate_within};

/// Applies `function`, which should be `#[inline(always)]`, to each value.
#[inline(always)]
pub(crate) fn map_values<S: Copy, D>(input: &[S], output: &mut [D], function: impl Fn(S) -> D) {
    vectorized(
        #[inline(always)]
        move || {
            for (result, &value) in output.iter_mut().zip(input) {
                *result = function(value);
            }
        },
    );
}

/// Like [`map_values`], for pixels of three channels, each with two numbers of its own.
#[inline(always)]
pub(crate) fn map_interleaved<P: Pixel>(
    input: &[P],
    numbers: &[[f32; 2]],
    output: &mut [P],
    function: impl Fn(P, [f32; 2]) -> P,
) {
    const LANES: usize = 192;
    let [first, second]: [[f32; LANES]; 2] =
        [0, 1].map(|at| std::array::from_fn(|lane| numbers[lane % 3][at]));
    vectorized(
        #[inline(always)]
        move || {
            for (results, values) in output.chunks_mut(LANES).zip(input.chunks(LANES)) {
                for ((result, &value), (&first, &second)) in
                    results.iter_mut().zip(values).zip(first.iter().zip(&second))
                {
                    *result = function(value, [first, second]);
                }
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

/// Pixels go through small local arrays, since the compiler will not vectorise a loop over six
/// slices that might overlap.
#[inline(always)]
fn map_rgb<P: Pixel>(input: &[P], output: &mut [P], function: impl Fn([f32; 3]) -> [f32; 3]) {
    const BLOCK: usize = 256;
    let pixels = input.len() / 3;
    vectorized(
        #[inline(always)]
        || {
            let (mut red, mut green, mut blue) = ([0.0; BLOCK], [0.0; BLOCK], [0.0; BLOCK]);
            for start in (0..pixels).step_by(BLOCK) {
                let len = BLOCK.min(pixels - start);
                for (plane, block) in [&mut red, &mut green, &mut blue].into_iter().enumerate() {
                    for (value, stored) in
                        block.iter_mut().zip(&input[plane * pixels + start..][..len])
                    {
                        *value = stored.to_f32();
                    }
                }
                for at in 0..len {
                    [red[at], green[at], blue[at]] = function([red[at], green[at], blue[at]]);
                }
                for (plane, block) in [&red, &green, &blue].into_iter().enumerate() {
                    for (stored, &value) in
                        output[plane * pixels + start..][..len].iter_mut().zip(block)
                    {
                        *stored = P::truncated(clamp_to(value, P::WHITE));
                    }
                }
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

/// Rec. 601's weights as torchvision writes them. They add up to 0.9999.
pub const LUMA_WEIGHTS: [f32; 3] = [0.2989, 0.587, 0.114];

#[inline(always)]
fn luma([red, green, blue]: [f32; 3]) -> f32 {
    red * LUMA_WEIGHTS[0] + green * LUMA_WEIGHTS[1] + blue * LUMA_WEIGHTS[2]
}

/// Grey for display. Integers follow Pillow, so that white stays white; floats follow torchvision.
pub(crate) fn grayscale<P: Pixel>(rgb: &[P], gray: &mut [P]) {
    reduce_rgb(rgb, gray, gray_of);
}

#[inline(always)]
pub(super) fn gray_of<P: Pixel>(pixel: [f32; 3]) -> P {
    match P::DEPTH {
        Depth::F32 => P::truncated(luma(pixel)),
        _ => P::nearest(pillow_luma(pixel)),
    }
}

pub(crate) const PILLOW_WEIGHTS: [f32; 3] = [0.299, 0.587, 0.114];

#[inline(always)]
fn pillow_luma([red, green, blue]: [f32; 3]) -> f32 {
    red * PILLOW_WEIGHTS[0] + green * PILLOW_WEIGHTS[1] + blue * PILLOW_WEIGHTS[2]
}

/// The truncated grey whose mean a change of contrast pivots on.
pub(crate) fn truncated_luma<P: Pixel>(rgb: &[P], gray: &mut [P]) {
    reduce_rgb(
        rgb,
        gray,
        #[inline(always)]
        |pixel| P::truncated(luma(pixel)),
    );
}

/// Moves from `other` towards `value` by `factor`, and past it for a factor above 1.
#[inline(always)]
pub(crate) fn blend<P: Pixel>(value: f32, other: f32, factor: f32) -> P {
    P::truncated(clamp_to(value * factor + other * (1.0 - factor), P::WHITE))
}

pub(crate) fn saturate<P: Pixel>(input: &[P], factor: f32, output: &mut [P]) {
    map_rgb(
        input,
        output,
        #[inline(always)]
        |[red, green, blue]| {
            let gray = luma([red, green, blue]);
            let gray =
                if P::DEPTH == Depth::F32 { gray } else { truncate_within(gray, P::WHITE) as f32 }
                    * (1.0 - factor);
            [red * factor + gray, green * factor + gray, blue * factor + gray]
        },
    );
}

#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
fn smaller(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// A pixel's largest value, its distance from the smallest, and how far below the largest each
/// channel lies once the hue has turned by `sixths`.
///
/// A turn keeps the largest and the smallest value, so the hue is measured in sixths times their
/// distance, which needs no division.
#[inline(always)]
fn turned([red, green, blue]: [f32; 3], sixths: f32) -> (f32, f32, [f32; 3]) {
    let top = larger(red, larger(green, blue));
    let chroma = top - smaller(red, smaller(green, blue));
    let (if_red, if_green, if_blue) =
        (green - blue, blue - red + 2.0 * chroma, red - green + 4.0 * chroma);
    let unless_red = if top == green { if_green } else { if_blue };
    let hue = if top == red { if_red } else { unless_red };
    let (hue, circle) = (hue + sixths * chroma, 6.0 * chroma);
    let hue = if hue >= circle { hue - circle } else { hue };
    let below_top = |peak: f32| {
        let distance = (hue - peak * chroma).abs();
        clamp_to(smaller(distance, (circle - distance).abs()) - chroma, chroma)
    };
    (top, chroma, [below_top(0.0), below_top(2.0), below_top(4.0)])
}

/// What makes `map_rgb` round integers, and not cut them.
#[inline(always)]
fn rounding<P: Pixel>() -> f32 {
    if P::DEPTH == Depth::F32 { 0.0 } else { 0.5 }
}

/// Turns the hue by `turns` of the colour wheel, in -0.5..=0.5.
pub(crate) fn shift_hue<P: Pixel>(input: &[P], turns: f32, output: &mut [P]) {
    let sixths = turns.rem_euclid(1.0) * 6.0;
    map_rgb(
        input,
        output,
        #[inline(always)]
        |pixel| {
            let (top, _, [red, green, blue]) = turned(pixel, sixths);
            let half = rounding::<P>();
            [top - red + half, top - green + half, top - blue + half]
        },
    );
}

/// Turns the hue, and multiplies HSV's saturation and value, each up to its limit.
pub(crate) fn adjust_hsv<P: Pixel>(
    input: &[P],
    [turns, saturation, value]: [f32; 3],
    output: &mut [P],
) {
    let sixths = turns.rem_euclid(1.0) * 6.0;
    map_rgb(
        input,
        output,
        #[inline(always)]
        |pixel| {
            let (top, chroma, [red, green, blue]) = turned(pixel, sixths);
            let new_top = smaller(top * value, P::WHITE);
            let stretch = new_top * saturation / larger(larger(top, chroma * saturation), 1e-20);
            let top = new_top + rounding::<P>();
            [top - red * stretch, top - green * stretch, top - blue * stretch]
        },
    );
}

/// Adds `values * weight` to `sums`.
pub(crate) fn add_scaled<P: Pixel>(sums: &mut [f32], values: &[P], weight: f32) {
    vectorized(
        #[inline(always)]
        || {
            for (sum, value) in sums.iter_mut().zip(values) {
                *sum += value.to_f32() * weight;
            }
        },
    );
}

/// Adds `mean + noise * sigma` to `values`.
pub(crate) fn add_noise<P: Pixel>(
    values: &mut [P],
    noise: &[f32],
    [mean, sigma]: [f32; 2],
    clip: bool,
) {
    vectorized(
        #[inline(always)]
        || {
            for (value, noise) in values.iter_mut().zip(noise) {
                let noisy = value.to_f32() + (mean + noise * sigma);
                *value = P::nearest(if clip { clamp_to(noisy, P::WHITE) } else { noisy });
            }
        },
    );
}

/// For interleaved bytes of three channels.
#[cfg(feature = "formats")]
pub(crate) fn swap_red_and_blue(input: &[u8], output: &mut [u8]) {
    vectorized(
        #[inline(always)]
        move || {
            for (result, pixel) in
                output.as_chunks_mut::<3>().0.iter_mut().zip(input.as_chunks::<3>().0)
            {
                (result[0], result[1], result[2]) = (pixel[2], pixel[1], pixel[0]);
            }
        },
    );
}
