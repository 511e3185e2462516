use serde::{Deserialize, Serialize};

use super::STANDARD;
use super::operation::Operation::{self, *};
use super::operation::{Settings, Strengths};
use crate::failure::{argument, incompatible};
use crate::random::Generator;
use crate::transform::{Transform, check};
use crate::{Fill, Image, Interpolation, Result, random};

const STRENGTHS: Strengths =
    Strengths { translate: |side| side / 3.0, bits: [4.0, 0.0], ..STANDARD };
const LEVELS: usize = 10;
/// The last four resemble the corruptions of ImageNet-C.
const OPERATIONS: [Operation; 13] = [
    ShearX,
    ShearY,
    TranslateX,
    TranslateY,
    Rotate,
    Posterize,
    Solarize,
    AutoContrast,
    Equalize,
    Brightness,
    Color,
    Contrast,
    Sharpness,
];

/// Blends the image with several randomly augmented copies, after Hendrycks and others (2020).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AugMix {
    severity: usize,
    mixture_width: usize,
    chain_depth: i32,
    alpha: f64,
    all_ops: bool,
    interpolation: Interpolation,
    fill: Fill,
}

impl AugMix {
    /// Three copies of one to three operations each, at a severity of 3.
    pub fn new() -> Self {
        Self {
            severity: 3,
            mixture_width: 3,
            chain_depth: -1,
            alpha: 1.0,
            all_ops: true,
            interpolation: Interpolation::Bilinear,
            fill: Fill::default(),
        }
    }

    setters! {
        /// How many of the ten levels to draw from.
        severity: usize;
        /// The number of copies, up to 100.
        mixture_width: usize;
        /// The operations on each copy, up to 100; -1 draws one to three.
        chain_depth: i32;
        /// The parameter of the Dirichlet and beta distributions that the weights come from.
        alpha: f64;
        /// Whether to include brightness, colour, contrast and sharpness.
        all_ops: bool;
        /// How the geometric operations interpolate. The default is bilinear.
        interpolation: Interpolation;
        /// The colour of what they leave.
        fill: impl Into<Fill>;
    }
}

default_is_new!(AugMix);

/// The image, blended with `count` copies that `augment` changes, by weights drawn with `alpha`.
pub(super) fn blend_copies(
    mut image: Image,
    alpha: f64,
    count: usize,
    rng: &mut Generator,
    augment: impl Fn(Image, &mut Generator) -> Result<Image>,
) -> Result<Image> {
    if image.has_target() {
        return Err(incompatible(
            "it blends copies that are moved differently, which no mask, box or key point can follow; use RandAugment",
        ));
    }
    let own = rng.dirichlet(alpha, 2)[0];
    let shares = rng.dirichlet(alpha, count);
    let weights = Vec::from_iter(shares.iter().map(|share| (share * (1.0 - own)) as f32));
    image.mix(own as f32, &weights, |_, copy| augment(copy, rng))?;
    Ok(image)
}

impl Transform for AugMix {
    fn transform(&self, image: Image) -> Result<Image> {
        self.validate().and(image.require_colours())?;
        let settings =
            Settings { strengths: STRENGTHS, interpolation: self.interpolation, fill: &self.fill };
        let operations = &OPERATIONS[..if self.all_ops { 13 } else { 9 }];
        blend_copies(image, self.alpha, self.mixture_width, &mut random::rng(), |mut copy, rng| {
            for _ in 0..usize::try_from(self.chain_depth).unwrap_or_else(|_| 1 + rng.below(3)) {
                let (operation, level) =
                    (operations[rng.below(operations.len())], rng.below(self.severity));
                copy = operation.run(copy, [level, LEVELS], rng, &settings)?;
            }
            Ok(copy)
        })
    }

    fn validate(&self) -> Result<()> {
        check::count("severity", self.severity, 1..=LEVELS)?;
        check::count("mixture_width", self.mixture_width, 1..=100)?;
        if !matches!(self.chain_depth, -1 | 1..=100) {
            return Err(argument(format!(
                "chain_depth is {}; give 1 to 100, or -1 for a random one",
                self.chain_depth
            )));
        }
        check::number("alpha", self.alpha, check::POSITIVE)?;
        check::warp(self.interpolation, &self.fill)
    }
}
