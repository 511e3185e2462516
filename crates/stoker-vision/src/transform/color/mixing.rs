//! Random changes that involve the channels together.

use serde::{Deserialize, Serialize};

use super::jitter::ByAmount;
use crate::failure::incompatible;
use crate::image::plan::{Color, Op};
use crate::transform::{Transform, check};
use crate::{Image, Result, random};

/// Puts the channels in a random order.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RandomChannelPermutation {}

new_is_default!(RandomChannelPermutation);

impl Transform for RandomChannelPermutation {
    fn transform(&self, image: Image) -> Result<Image> {
        let mut order: Vec<_> = (0..image.channels()).collect();
        random::rng().shuffle(&mut order);
        image.run(Op::Color(Color::Permute(order)))
    }
}

/// SSD's colour distortion: brightness, contrast, saturation, hue and the order of the channels
/// each change with a probability.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RandomPhotometricDistort {
    brightness: [f64; 2],
    contrast: [f64; 2],
    saturation: [f64; 2],
    hue: [f64; 2],
    p: f64,
}

impl RandomPhotometricDistort {
    /// torchvision's defaults.
    pub fn new() -> Self {
        Self {
            brightness: [0.875, 1.125],
            contrast: [0.5, 1.5],
            saturation: [0.5, 1.5],
            hue: [-0.05, 0.05],
            p: 0.5,
        }
    }

    setters! {
        /// The range of the factor. The default is 0.875 to 1.125.
        brightness: range;
        /// The range of the factor. The default is 0.5 to 1.5.
        contrast: range;
        /// The range of the factor. The default is 0.5 to 1.5.
        saturation: range;
        /// The range of the turn of the colour wheel. The default is -0.05 to 0.05.
        hue: range;
        /// The probability of each change. The default is 0.5.
        p: f64;
    }
}

default_is_new!(RandomPhotometricDistort);

impl Transform for RandomPhotometricDistort {
    fn transform(&self, mut image: Image) -> Result<Image> {
        self.validate()?;
        image.require_colours()?;
        let mut rng = random::rng();
        let mut changes: [(ByAmount, _); 4] = [
            (Color::Brightness, self.brightness),
            (Color::Contrast, self.contrast),
            (Color::Saturation, self.saturation),
            (Color::Hue, self.hue),
        ];
        if rng.chance(0.5) {
            changes[1..].rotate_left(1);
        }
        for (change, bounds) in changes {
            if rng.chance(self.p) {
                image = image.run(Op::Color(change(rng.within(bounds))))?;
            }
        }
        if rng.chance(self.p) {
            RandomChannelPermutation::new().transform(image)
        } else {
            Ok(image)
        }
    }

    fn validate(&self) -> Result<()> {
        check::range("brightness", self.brightness, 0.0..)?;
        check::range("contrast", self.contrast, 0.0..)?;
        check::range("saturation", self.saturation, 0.0..)?;
        check::range("hue", self.hue, -0.5..=0.5)?;
        check::probability(self.p)
    }
}

/// ImageNet's principal colour components, as Gluon has them: eigenvalues on a scale of 0 to 255,
/// and each channel's part in each eigenvector.
const EIGENVALUES: [f64; 3] = [55.46, 4.794, 1.148];
const EIGENVECTORS: [[f64; 3]; 3] =
    [[-0.5675, 0.7192, 0.4009], [-0.5808, -0.0045, -0.8140], [-0.5836, -0.6948, 0.4203]];

/// AlexNet's lighting noise: adds one colour, drawn along ImageNet's principal components.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RandomLighting {
    alpha: f64,
}

impl RandomLighting {
    /// `alpha` is the standard deviation of the draws. AlexNet used 0.1.
    pub fn new(alpha: f64) -> Self {
        Self { alpha }
    }
}

impl Transform for RandomLighting {
    fn transform(&self, image: Image) -> Result<Image> {
        self.validate()?;
        image.require_unnormalized()?;
        if image.channels() != 3 {
            return Err(incompatible(format!(
                "it takes 3 channels, but the image has {}; put the Rgb transform before it",
                image.channels()
            )));
        }
        let (mut rng, unit) = (random::rng(), f64::from(image.depth().white()) / 255.0);
        let amounts = EIGENVALUES.map(|eigenvalue| eigenvalue * unit * self.alpha * rng.normal());
        let colour = EIGENVECTORS.map(|parts| {
            parts.iter().zip(amounts).map(|(part, amount)| part * amount).sum::<f64>() as f32
        });
        image.run(Op::Color(Color::Add(colour)))
    }

    fn validate(&self) -> Result<()> {
        check::number("alpha", self.alpha, 0.0..)
    }
}
