//! The operations that the policies choose from, and how strong each is at a given level.

use crate::image::plan::{Color, Filter, Op};
use crate::random::Generator;
use crate::transform::geometry::Affine;
use crate::{Fill, Image, Interpolation, PaddingMode, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Operation {
    Identity,
    ShearX,
    ShearY,
    TranslateX,
    TranslateY,
    Rotate,
    Brightness,
    Color,
    Contrast,
    Sharpness,
    Posterize,
    Solarize,
    AutoContrast,
    Equalize,
    Invert,
}

/// What each operation does at the highest level.
#[derive(Clone, Copy)]
pub(super) struct Strengths {
    pub shear: f64,
    /// In pixels, from the side that the shift runs along.
    pub translate: fn(f64) -> f64,
    pub degrees: f64,
    pub enhance: f64,
    /// The bits kept at the lowest level, and at the highest.
    pub bits: [f64; 2],
}

pub(super) struct Settings<'a> {
    pub strengths: Strengths,
    pub interpolation: Interpolation,
    pub fill: &'a Fill,
}

impl Operation {
    /// Runs at level `level` of `levels`, in a random direction where it has one.
    pub fn run(
        self,
        image: Image,
        [level, levels]: [usize; 2],
        rng: &mut Generator,
        settings: &Settings,
    ) -> Result<Image> {
        let Strengths { shear, translate, degrees, enhance, bits } = settings.strengths;
        let share = level as f64 / (levels - 1) as f64;
        let signed = if rng.chance(0.5) { -share } else { share };
        let warp =
            |image, affine: Affine| affine.apply(image, settings.interpolation, settings.fill);
        let sheared =
            |shear_degrees| Affine { shear_degrees, center: Some([0.0; 2]), ..Affine::NONE };
        let slant = libm::atan(shear * signed).to_degrees();
        // torchvision holds the distance as f32 before it drops the fraction.
        let pixels = |side: usize| (translate(side as f64) * signed) as f32 as isize;
        let factor = 1.0 + enhance * signed;
        let color = match self {
            Self::Identity => return Ok(image),
            Self::ShearX => return warp(image, sheared([slant, 0.0])),
            Self::ShearY => return warp(image, sheared([0.0, slant])),
            Self::Rotate => {
                return warp(image, Affine { degrees: -degrees * signed, ..Affine::NONE });
            }
            Self::TranslateX => return shift([pixels(image.width()), 0], image, settings.fill),
            Self::TranslateY => return shift([0, pixels(image.height())], image, settings.fill),
            Self::Sharpness => return image.run(Op::Filter(Filter::Sharpness(factor))),
            Self::Brightness => Color::Brightness(factor),
            Self::Color => Color::Saturation(factor),
            Self::Contrast => Color::Contrast(factor),
            Self::Posterize => Color::Posterize(
                ((bits[0] + (bits[1] - bits[0]) * share) as f32).round_ties_even() as u8,
            ),
            Self::Solarize => {
                let threshold = f64::from(image.depth().white()) * f64::from((1.0 - share) as f32);
                Color::Solarize(threshold as f32)
            }
            Self::AutoContrast => Color::Autocontrast,
            Self::Equalize => Color::Equalize,
            Self::Invert => Color::Invert,
        };
        image.run(Op::Color(color))
    }
}

/// A shift by whole pixels is a pad and a crop, which cost nothing.
fn shift([right, down]: [isize; 2], mut image: Image, fill: &Fill) -> Result<Image> {
    let size = image.size();
    let padding = [right, down, -right, -down].map(|added| added.max(0) as usize);
    image.pad(padding.into(), PaddingMode::Constant, fill)?;
    image.crop(padding[3], padding[2], size)
}
