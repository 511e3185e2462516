//! Colour changes by a given amount, which the random transforms share.

use crate::image::{Raster, Scratch};
use crate::kernel::color::{blend, saturate, shift_hue, truncated_luma};
use crate::kernel::reduce::mean;
use crate::pixel::Value;
use crate::{Error, Image, Layout, Result};

/// Refuses images whose values are not grey or RGB colours.
pub(in crate::transform) fn require_colours(image: &Image) -> Result<()> {
    image.require_unnormalized()?;
    match image.channels() {
        1 | 3 => Ok(()),
        other => Err(Error::incompatible(format!(
            "it takes 1 or 3 channels, but the image has {other}; put the Rgb transform before it"
        ))),
    }
}

fn blend_with(image: &mut Image, other: f32, factor: f64) -> Result<()> {
    with_pixel!(image.depth(), P => image.map_points(|value: P| blend(value.to_f32(), other, factor as f32)))
}

pub(in crate::transform) fn brightness(image: &mut Image, factor: f64) -> Result<()> {
    blend_with(image, 0.0, factor)
}

pub(in crate::transform) fn contrast(image: &mut Image, factor: f64) -> Result<()> {
    let planes = image.render_as(Layout::Chw)?;
    let pivot = with_pixel!(planes.depth, P => match planes.extent.channels {
        1 => mean::<P>(planes.values()),
        _ => {
            let mut gray = Scratch::<P>::new(planes.extent.pixels());
            truncated_luma(planes.values(), &mut gray);
            mean(&gray)
        }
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

pub(in crate::transform) fn saturation(image: &mut Image, factor: f64) -> Result<()> {
    map_rgb!(image, saturate, factor as f32)
}

pub(in crate::transform) fn hue(image: &mut Image, turns: f64) -> Result<()> {
    map_rgb!(image, shift_hue, turns as f32)
}
