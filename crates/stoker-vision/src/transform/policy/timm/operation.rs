//! timm's operations, under its names, and what each does at a share of its full strength.

use std::str::FromStr;

use serde::Deserialize;
use serde::de::IntoDeserializer;

use crate::failure::argument;
use crate::image::Projection;
use crate::image::plan::{Color, Filter, Op};
use crate::random::Generator;
use crate::transform::geometry::Affine;
use crate::{Error, Fill, Image, Interpolation, Result};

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
        image: Image,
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
        let posterize = |bits| (bits < 8).then_some(Op::Color(Color::Posterize(bits)));
        let (color, filter) = (|color| Some(Op::Color(color)), |filter| Some(Op::Filter(filter)));
        let op = match self {
            Self::AutoContrast => color(Color::Autocontrast),
            Self::Equalize => color(Color::Equalize),
            Self::Invert => color(Color::Invert),
            Self::Posterize => posterize(bits),
            Self::PosterizeIncreasing => posterize(4u8.saturating_sub(bits)),
            Self::PosterizeOriginal => posterize(bits + 4),
            Self::Solarize => color(Color::Solarize((threshold * grey_level) as f32)),
            Self::SolarizeIncreasing => {
                color(Color::Solarize(((256.0 - threshold) * grey_level) as f32))
            }
            Self::SolarizeAdd => {
                color(Color::LiftShadows(((share * 110.0).floor().min(128.0) * grey_level) as f32))
            }
            Self::Color => color(Color::Saturation(factor)),
            Self::ColorIncreasing => color(Color::Saturation(growing_factor)),
            Self::Contrast => color(Color::Contrast(factor)),
            Self::ContrastIncreasing => color(Color::Contrast(growing_factor)),
            Self::Brightness => color(Color::Brightness(factor)),
            Self::BrightnessIncreasing => color(Color::Brightness(growing_factor)),
            Self::Sharpness => filter(Filter::Sharpness(factor)),
            Self::SharpnessIncreasing => filter(Filter::Sharpness(growing_factor)),
            Self::Desaturate if share >= 1.0 => color(Color::Gray(image.channels())),
            Self::Desaturate => color(Color::Saturation(0.5 - 0.5 * share)),
            Self::GaussianBlur => filter(Filter::BoxBlur(0.1 + 1.9 * share.min(1.0))),
            Self::GaussianBlurRand => {
                filter(Filter::BoxBlur(rng.uniform(0.1, 2.0 * share.min(1.0))))
            }
            _ => unreachable!("the others have a projection"),
        };
        op.into_iter().try_fold(image, Image::run)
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
