//! timm's operations, under its names, and what each does at a share of its full strength.

use std::str::FromStr;

use serde::Deserialize;
use serde::de::IntoDeserializer;

use crate::failure::argument;
use crate::image::Projection;
use crate::kernel::filter::{blur, extended_box};
use crate::pixel::Value;
use crate::random::Generator;
use crate::transform::color::adjust;
use crate::transform::geometry::Affine;
use crate::transform::{Grayscale, Transform};
use crate::{Error, Fill, Image, Interpolation, PaddingMode, Result};

/// Pillow's Gaussian blur is this many box blurs.
const BOX_PASSES: usize = 3;

/// An `Increasing` one changes the image more as its magnitude grows, which its namesake does not.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub(super) enum Operation {
    AutoContrast,
    Equalize,
    Invert,
    Rotate,
    Posterize,
    PosterizeIncreasing,
    PosterizeOriginal,
    Solarize,
    SolarizeIncreasing,
    SolarizeAdd,
    Color,
    ColorIncreasing,
    Contrast,
    ContrastIncreasing,
    Brightness,
    BrightnessIncreasing,
    Sharpness,
    SharpnessIncreasing,
    ShearX,
    ShearY,
    TranslateX,
    TranslateY,
    TranslateXRel,
    TranslateYRel,
    Desaturate,
    GaussianBlur,
    GaussianBlurRand,
}

impl FromStr for Operation {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::deserialize(name.into_deserializer()).map_err(|error: serde::de::value::Error| {
            argument(format!("operations has an {error}; correct it"))
        })
    }
}

pub(super) struct Settings<'a> {
    pub interpolation: Interpolation,
    pub fill: &'a Fill,
    /// The share of its side that an image is shifted by at full strength.
    pub shift: f64,
}

impl Operation {
    /// Runs in a random direction where it has one. `share` may be above 1.
    pub fn run(
        self,
        mut image: Image,
        share: f64,
        rng: &mut Generator,
        settings: &Settings,
    ) -> Result<Image> {
        let signed = if rng.chance(0.5) { -share } else { share };
        if let Some(projection) = self.projection(&image, signed, settings.shift) {
            return image.warp_as_pillow(projection, settings.interpolation, settings.fill);
        }
        let (factor, growing_factor) = (share * 1.8 + 0.1, (1.0 + signed * 0.9).max(0.1));
        let (bits, threshold) = ((share * 4.0) as u8, (share * 256.0).floor().min(256.0));
        let grey_level = f64::from(image.depth().white()) / 255.0;
        let own = &mut image;
        match self {
            Self::AutoContrast => adjust::autocontrast(own),
            Self::Equalize => adjust::equalize(own),
            Self::Invert => adjust::invert(own),
            Self::Posterize => posterize(own, bits),
            Self::PosterizeIncreasing => posterize(own, 4u8.saturating_sub(bits)),
            Self::PosterizeOriginal => posterize(own, bits + 4),
            Self::Solarize => adjust::solarize(own, (threshold * grey_level) as f32),
            Self::SolarizeIncreasing => {
                adjust::solarize(own, ((256.0 - threshold) * grey_level) as f32)
            }
            Self::SolarizeAdd => lift_shadows(own, (share * 110.0).floor().min(128.0) * grey_level),
            Self::Color => adjust::saturation(own, factor),
            Self::ColorIncreasing => adjust::saturation(own, growing_factor),
            Self::Contrast => adjust::contrast(own, factor),
            Self::ContrastIncreasing => adjust::contrast(own, growing_factor),
            Self::Brightness => adjust::brightness(own, factor),
            Self::BrightnessIncreasing => adjust::brightness(own, growing_factor),
            Self::Sharpness => adjust::sharpness(own, factor),
            Self::SharpnessIncreasing => adjust::sharpness(own, growing_factor),
            Self::Desaturate if share >= 1.0 => {
                return Grayscale::new().num_output_channels(image.channels()).transform(image);
            }
            Self::Desaturate => adjust::saturation(own, 0.5 - 0.5 * share),
            Self::GaussianBlur => blur_as_pillow(own, 0.1 + 1.9 * share.min(1.0)),
            Self::GaussianBlurRand => blur_as_pillow(own, rng.uniform(0.1, 2.0 * share.min(1.0))),
            _ => unreachable!("the others have a projection"),
        }?;
        Ok(image)
    }

    /// Where a geometric operation takes each place.
    fn projection(self, image: &Image, signed: f64, shift: f64) -> Option<Projection> {
        let [height, width] = [image.height(), image.width()].map(|side| side as f64);
        let (slant, pixels) = (-0.3 * signed, -signed * (0.45 * height.min(width)).floor());
        Some(match self {
            Self::Rotate => {
                Affine { degrees: -30.0 * signed, ..Affine::NONE }.projection(image.size())
            }
            Self::ShearX => Projection::linear([[1.0, slant], [0.0, 1.0]], [0.0; 2]),
            Self::ShearY => Projection::linear([[1.0, 0.0], [slant, 1.0]], [0.0; 2]),
            Self::TranslateX => Projection::shift(pixels, 0.0),
            Self::TranslateY => Projection::shift(0.0, pixels),
            Self::TranslateXRel => Projection::shift(-signed * shift * width, 0.0),
            Self::TranslateYRel => Projection::shift(0.0, -signed * shift * height),
            _ => return None,
        })
    }
}

fn posterize(image: &mut Image, bits: u8) -> Result<()> {
    if bits < 8 { adjust::posterize(image, bits) } else { Ok(()) }
}

/// Adds `amount` to the values in the darker half.
fn lift_shadows(image: &mut Image, amount: f64) -> Result<()> {
    with_pixel!(image.depth(), P => image.map_points(|value: P| match value.to_f32() {
        dark if dark < P::WHITE / 2.0 => P::truncated(dark + amount as f32),
        _ => value,
    }))
}

/// Each pass repeats the edge, where ours would mirror it.
fn blur_as_pillow(image: &mut Image, sigma: f64) -> Result<()> {
    let (weights, size) = (extended_box(sigma * sigma / BOX_PASSES as f64), image.size());
    // The border is no move of the image.
    let (reach, carried) = (weights.len() - 1, image.state.carried.clone());
    image.state.carried.riders = None;
    for _ in 0..BOX_PASSES {
        image.pad(reach.into(), PaddingMode::Edge, &Fill::default())?;
        with_pixel!(image.depth(), P => image.filter::<P>(|input, rows, output| blur(input, rows, &weights, &weights, output)))?;
        image.crop_in_place(reach, reach, size)?;
    }
    image.state.carried = carried;
    Ok(())
}
