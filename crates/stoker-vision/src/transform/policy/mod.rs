//! Policies, which run a few operations drawn from a fixed set. They take grey or RGB colours.

mod augmix;
mod learned;
mod operation;
mod timm;

use serde::{Deserialize, Serialize};

pub use augmix::AugMix;
pub use timm::TimmAugment;

use self::operation::Operation::{self, *};
use self::operation::{Settings, Strengths};
use super::{Transform, check};
use crate::{Fill, Image, Interpolation, Result, random};

const STANDARD: Strengths = Strengths {
    shear: 0.3,
    translate: |side| 150.0 / 331.0 * side,
    degrees: 30.0,
    enhance: 0.9,
    bits: [8.0, 4.0],
};
const WIDE: Strengths =
    Strengths { shear: 0.99, translate: |_| 32.0, degrees: 135.0, enhance: 0.99, bits: [8.0, 2.0] };
const FOURTEEN: [Operation; 14] = [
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
];

/// The dataset that an [`AutoAugment`] policy was learned on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum AutoAugmentPolicy {
    /// ImageNet.
    #[default]
    ImageNet,
    /// CIFAR-10.
    Cifar10,
    /// Street View House Numbers.
    Svhn,
}

/// One of 25 learned pairs of operations, after Cubuk and others (2019).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct AutoAugment {
    policy: AutoAugmentPolicy,
    interpolation: Interpolation,
    fill: Fill,
}

impl AutoAugment {
    /// The pairs of `policy`. The default is ImageNet's.
    pub fn new(policy: AutoAugmentPolicy) -> Self {
        Self { policy, interpolation: Interpolation::NearestExact, fill: Fill::default() }
    }

    setters! {
        /// How the geometric operations interpolate. The default is nearest.
        interpolation: Interpolation;
        /// The colour of what they leave.
        fill: impl Into<Fill>;
    }
}

default_is_new!(AutoAugment, AutoAugmentPolicy::ImageNet);

impl Transform for AutoAugment {
    fn transform(&self, mut image: Image) -> Result<Image> {
        self.validate().and(image.require_colours())?;
        let pairs = match self.policy {
            AutoAugmentPolicy::ImageNet => &learned::IMAGENET,
            AutoAugmentPolicy::Cifar10 => &learned::CIFAR10,
            AutoAugmentPolicy::Svhn => &learned::SVHN,
        };
        let (mut rng, settings) = (
            random::rng(),
            Settings { strengths: STANDARD, interpolation: self.interpolation, fill: &self.fill },
        );
        for (operation, p, level) in pairs[rng.below(pairs.len())] {
            if rng.chance(p) {
                image = operation.run(image, [level, 10], &mut rng, &settings)?;
            }
        }
        Ok(image)
    }

    fn validate(&self) -> Result<()> {
        check::warp(self.interpolation, &self.fill)
    }
}

/// A few of fourteen operations, all at one level, after Cubuk and others (2020).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RandAugment {
    num_ops: usize,
    magnitude: usize,
    num_magnitude_bins: usize,
    interpolation: Interpolation,
    fill: Fill,
}

impl RandAugment {
    /// Two operations, at level 9 of 31.
    pub fn new() -> Self {
        Self {
            num_ops: 2,
            magnitude: 9,
            num_magnitude_bins: 31,
            interpolation: Interpolation::NearestExact,
            fill: Fill::default(),
        }
    }

    setters! {
        /// The number of operations, up to 100.
        num_ops: usize;
        /// Their level, counted from 0.
        magnitude: usize;
        /// The number of levels.
        num_magnitude_bins: usize;
        /// How the geometric operations interpolate. The default is nearest.
        interpolation: Interpolation;
        /// The colour of what they leave.
        fill: impl Into<Fill>;
    }
}

default_is_new!(RandAugment);

impl Transform for RandAugment {
    fn transform(&self, image: Image) -> Result<Image> {
        self.validate().and(image.require_colours())?;
        let (mut rng, settings) = (
            random::rng(),
            Settings { strengths: STANDARD, interpolation: self.interpolation, fill: &self.fill },
        );
        let run = |image, _| {
            FOURTEEN[rng.below(FOURTEEN.len())].run(
                image,
                [self.magnitude, self.num_magnitude_bins],
                &mut rng,
                &settings,
            )
        };
        (0..self.num_ops).try_fold(image, run)
    }

    fn validate(&self) -> Result<()> {
        check::count("num_ops", self.num_ops, 0..=100)?;
        check::count("num_magnitude_bins", self.num_magnitude_bins, 2..=1000)?;
        check::count("magnitude", self.magnitude, 0..=self.num_magnitude_bins - 1)?;
        check::warp(self.interpolation, &self.fill)
    }
}

/// One of fourteen operations, at a random level of a wide range, after Müller and Hutter (2021).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TrivialAugmentWide {
    num_magnitude_bins: usize,
    interpolation: Interpolation,
    fill: Fill,
}

impl TrivialAugmentWide {
    /// With 31 levels.
    pub fn new() -> Self {
        Self {
            num_magnitude_bins: 31,
            interpolation: Interpolation::NearestExact,
            fill: Fill::default(),
        }
    }

    setters! {
        /// The number of levels.
        num_magnitude_bins: usize;
        /// How the geometric operations interpolate. The default is nearest.
        interpolation: Interpolation;
        /// The colour of what they leave.
        fill: impl Into<Fill>;
    }
}

default_is_new!(TrivialAugmentWide);

impl Transform for TrivialAugmentWide {
    fn transform(&self, image: Image) -> Result<Image> {
        self.validate().and(image.require_colours())?;
        let (mut rng, settings) = (
            random::rng(),
            Settings { strengths: WIDE, interpolation: self.interpolation, fill: &self.fill },
        );
        let (operation, level) =
            (FOURTEEN[rng.below(FOURTEEN.len())], rng.below(self.num_magnitude_bins));
        operation.run(image, [level, self.num_magnitude_bins], &mut rng, &settings)
    }

    fn validate(&self) -> Result<()> {
        check::count("num_magnitude_bins", self.num_magnitude_bins, 2..=1000)?;
        check::warp(self.interpolation, &self.fill)
    }
}
