//! The ops that change each pixel's values.

use stoker_core::cpu::{clamp_to, truncate_within};

use super::plan::Color;
use super::{Image, Raster, Scratch};
use crate::failure::incompatible;
use crate::kernel::color::{adjust_hsv, blend, saturate, shift_hue, truncated_luma};
use crate::kernel::reduce::{extremes, mean};
use crate::kernel::table::equalizer;
use crate::pixel::Value;
use crate::{Depth, Layout, Result};

impl Image {
    /// Refuses images whose values are not grey or RGB colours.
    pub(crate) fn require_colours(&self) -> Result<()> {
        self.require_unnormalized()?;
        match self.channels() {
            1 | 3 => Ok(()),
            other => Err(incompatible(format!(
                "it takes 1 or 3 channels, but the image has {other}; put the Rgb transform before it"
            ))),
        }
    }

    pub(super) fn recolored(mut self, color: &Color) -> Result<Self> {
        let image = &mut self;
        match *color {
            Color::Brightness(factor) => blend_with(image, 0.0, factor),
            Color::Contrast(factor) => contrast(image, factor),
            Color::Saturation(factor) => saturation(image, factor),
            Color::Hue(turns) => hue(image, turns),
            Color::Hsv(amounts) => hsv(image, amounts),
            Color::Add(colour) => add(image, colour),
            Color::LiftShadows(amount) => lift_shadows(image, amount),
            Color::Invert => solarize(image, f32::NEG_INFINITY),
            Color::Solarize(threshold) => solarize(image, threshold),
            Color::Posterize(bits) => posterize(image, bits),
            Color::Autocontrast => autocontrast(image),
            Color::Equalize => equalize(image),
            Color::Permute(ref order) => permute_channels(image, order),
            Color::Rgb => return self.into_rgb(),
            Color::Gray(channels) => {
                self = self.into_gray()?;
                if channels > 1 {
                    self.repeat_first_channel(channels);
                }
                Ok(())
            }
        }?;
        Ok(self)
    }
}

fn add(image: &mut Image, colour: [f32; 3]) -> Result<()> {
    with_pixel!(image.depth(), P => image.map_channels(
        |_, first, count| colour[first..][..count].iter().map(|&own| [own, 0.0]).collect(),
        |value: P, [amount, _]| P::nearest(value.to_f32() + amount),
    ))
}

fn lift_shadows(image: &mut Image, amount: f32) -> Result<()> {
    with_pixel!(image.depth(), P => image.map_points(|value: P| match value.to_f32() {
        dark if dark < P::WHITE / 2.0 => P::truncated(dark + amount),
        _ => value,
    }))
}

fn blend_with(image: &mut Image, other: f32, factor: f64) -> Result<()> {
    with_pixel!(image.depth(), P => image.map_points(|value: P| blend(value.to_f32(), other, factor as f32)))
}

fn contrast(image: &mut Image, factor: f64) -> Result<()> {
    let planes = image.render_as(Layout::Chw)?;
    let pivot = with_pixel!(planes.depth, P => match planes.extent.channels {
        3 => {
            let mut gray = Scratch::<P>::new(planes.extent.pixels());
            truncated_luma(planes.values(), &mut gray);
            mean(&gray)
        }
        _ => mean::<P>(planes.values()),
    });
    blend_with(image, pivot as f32, factor)
}

macro_rules! map_rgb {
    ($image:ident, $kernel:ident, $amount:expr) => {{
        if $image.channels() == 3 {
            let input = $image.render_as(Layout::Chw)?;
            let output = with_pixel!(input.depth, P => Raster::build::<P>(input.extent, |output| $kernel(input.values(), $amount, output)));
            $image.replace(output);
        }
        Ok(())
    }};
}

fn saturation(image: &mut Image, factor: f64) -> Result<()> {
    map_rgb!(image, saturate, factor as f32)
}

fn hue(image: &mut Image, turns: f64) -> Result<()> {
    map_rgb!(image, shift_hue, turns as f32)
}

/// `amounts` are the turns of the hue, and the factors of the saturation and of the value.
fn hsv(image: &mut Image, amounts: [f64; 3]) -> Result<()> {
    if image.channels() == 1 {
        return blend_with(image, 0.0, amounts[2]);
    }
    map_rgb!(image, adjust_hsv, amounts.map(|amount| amount as f32))
}

fn solarize(image: &mut Image, threshold: f32) -> Result<()> {
    if image.depth() == Depth::U16 && threshold <= u16::WHITE {
        let first = threshold.ceil() as u16;
        return image.map_points(move |value: u16| if value >= first { !value } else { value });
    }
    with_pixel!(image.depth(), P => image.map_points(|value: P| if value.to_f32() >= threshold { P::truncated(P::WHITE - value.to_f32()) } else { value }))
}

/// The number of levels that `bits` tell apart, and the distance between two.
pub(super) fn posterizing(bits: u8, depth: Depth) -> (f32, f32) {
    let levels = f32::from(1u16 << bits);
    (levels, if depth == Depth::F32 { 1.0 } else { depth.white() + 1.0 } / levels)
}

fn posterize(image: &mut Image, bits: u8) -> Result<()> {
    if image.depth() == Depth::U16 {
        let kept = !(u32::from(u16::MAX) >> bits) as u16;
        return image.map_points(move |value: u16| value & kept);
    }
    let (levels, step) = posterizing(bits, image.depth());
    with_pixel!(image.depth(), P => image.map_points(|value: P| P::truncated(truncate_within(value.to_f32() / step, levels - 1.0) as f32 * step)))
}

fn autocontrast(image: &mut Image) -> Result<()> {
    let stretch = |[low, high]: [f32; 2], white: f32| {
        if high > low { [low, (high - low) * (1.0 / white)] } else { [0.0, 1.0] }
    };
    with_pixel!(image.depth(), P => image.map_channels(
        |values, _, count| extremes(values, count).into_iter().map(|own| stretch(own, P::WHITE)).collect(),
        |value: P, [low, step]| P::truncated(clamp_to((value.to_f32() - low) / step, P::WHITE)),
    ))
}

/// torchvision equalises any depth as bytes, which this scale and truncating give.
pub(super) fn to_bytes(depth: Depth) -> f32 {
    if depth == Depth::F32 { 255.999 } else { 1.0 / 256.0 }
}

fn equalize(image: &mut Image) -> Result<()> {
    let depth = image.depth();
    if depth != Depth::U8 {
        let to_bytes = to_bytes(depth);
        with_pixel!(depth, P => image.map_points(|value: P| P::truncated(f32::from(u8::truncated(value.to_f32() * to_bytes)))))?;
        image.convert_depth(Depth::U8, 1.0)?;
    }
    image.map_planes(|_, plane: &[u8]| {
        let table = equalizer(plane);
        move |byte: u8| table[usize::from(byte)]
    })?;
    image.convert_depth(depth, depth.white() / 255.0)
}

/// Makes each channel the one that `order` names for it.
fn permute_channels(image: &mut Image, order: &[usize]) -> Result<()> {
    if order.is_sorted() {
        return Ok(());
    }
    if let (&[red, green, blue], Depth::U16 | Depth::F32) = (order, image.depth())
        && image.render()?.extent.order == Layout::Hwc
    {
        let input = image.pixels();
        let output = with_pixel!(input.depth, P => Raster::build(input.extent, |output: &mut [P]| {
            for (result, pixel) in output.as_chunks_mut().0.iter_mut().zip(input.values().as_chunks::<3>().0) {
                *result = [pixel[red], pixel[green], pixel[blue]];
            }
        }));
        image.replace(output);
        return Ok(());
    }
    let input = image.render_as(Layout::Chw)?;
    let pixels = input.extent.pixels();
    let output = with_pixel!(input.depth, P => Raster::build(input.extent, |output: &mut [P]| {
        for (plane, &channel) in output.chunks_exact_mut(pixels).zip(order) {
            plane.copy_from_slice(&input.values()[channel * pixels..][..pixels]);
        }
    }));
    image.replace(output);
    Ok(())
}
