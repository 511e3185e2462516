use super::adjust;
use crate::transform::{Transform, check};
use crate::{Image, Result, random};

/// How far [`ColorJitter`] may go. Made from one number or from `(low, high)`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Jitter {
    /// Up to this far from no change, either way.
    Spread(f64),
    /// Between these bounds.
    Between([f64; 2]),
}

impl Default for Jitter {
    fn default() -> Self {
        Self::Spread(0.0)
    }
}

impl From<f64> for Jitter {
    fn from(spread: f64) -> Self {
        Self::Spread(spread)
    }
}

impl From<[f64; 2]> for Jitter {
    fn from(bounds: [f64; 2]) -> Self {
        Self::Between(bounds)
    }
}

impl From<(f64, f64)> for Jitter {
    fn from(bounds: (f64, f64)) -> Self {
        Self::Between(bounds.into())
    }
}

impl Jitter {
    fn factors(self) -> [f64; 2] {
        match self {
            Self::Spread(spread) => [(1.0 - spread).max(0.0), 1.0 + spread],
            Self::Between(bounds) => bounds,
        }
    }

    fn turns(self) -> [f64; 2] {
        match self {
            Self::Spread(spread) => [-spread, spread],
            Self::Between(bounds) => bounds,
        }
    }
}

/// Changes brightness, contrast, saturation and hue by random amounts, in a random order.
///
/// Float values are clamped to 0..1, as in torchvision.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ColorJitter {
    brightness: Jitter,
    contrast: Jitter,
    saturation: Jitter,
    hue: Jitter,
}

impl ColorJitter {
    /// Changes nothing until an amount is set.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// A factor: 0 gives black and 1 changes nothing, so `0.4` means 0.6 to 1.4.
        brightness: impl Into<Jitter>;
        /// A factor: 0 gives the image's mean grey.
        contrast: impl Into<Jitter>;
        /// A factor: 0 gives a grey image.
        saturation: impl Into<Jitter>;
        /// A share of the colour wheel, from -0.5 to 0.5, so `0.1` means -0.1 to 0.1.
        hue: impl Into<Jitter>;
    }
}

impl Transform for ColorJitter {
    fn transform(&self, mut image: Image) -> Result<Image> {
        type Adjust = fn(&mut Image, f64) -> Result<()>;

        self.validate()?;
        adjust::require_colours(&image)?;
        let mut changes: [(Adjust, _, _); 4] = [
            (adjust::brightness, self.brightness.factors(), 1.0),
            (adjust::contrast, self.contrast.factors(), 1.0),
            (adjust::saturation, self.saturation.factors(), 1.0),
            (adjust::hue, self.hue.turns(), 0.0),
        ];
        let mut rng = random::rng();
        rng.shuffle(&mut changes);
        for (adjust, [low, high], no_change) in changes {
            if [low, high] != [no_change; 2] {
                adjust(&mut image, rng.uniform(low, high))?;
            }
        }
        Ok(image)
    }

    fn validate(&self) -> Result<()> {
        for (name, jitter) in [
            ("brightness", self.brightness),
            ("contrast", self.contrast),
            ("saturation", self.saturation),
        ] {
            match jitter {
                Jitter::Spread(spread) => check::number(name, spread, 0.0..)?,
                Jitter::Between(bounds) => check::range(name, bounds, 0.0..)?,
            }
        }
        match self.hue {
            Jitter::Spread(spread) => check::number("hue", spread, 0.0..=0.5),
            Jitter::Between(bounds) => check::range("hue", bounds, -0.5..=0.5),
        }
    }
}
