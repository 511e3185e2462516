use serde::{Deserialize, Serialize};

use crate::image::plan::{Color, Op};
use crate::transform::{Span, Transform, check};
use crate::{Image, Result, random};

pub(super) type ByAmount = fn(f64) -> Color;

/// One number reaches that far from 1, but not below 0.
fn factors(span: Span) -> [f64; 2] {
    span.around(1.0).map(|factor| factor.max(0.0))
}

/// Changes brightness, contrast, saturation and hue by random amounts, in a random order.
///
/// Brightness and contrast alone take any number of bands. Float values are clamped to 0..1, as in torchvision.
///
/// ```
/// # extern crate stoker_vision as burn_stoker;
/// # use burn_stoker::{target::*, transform::*, *};
/// ColorJitter::new().brightness(0.4).contrast((0.8, 1.2)).hue(0.1).validate()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ColorJitter {
    brightness: Span,
    contrast: Span,
    saturation: Span,
    hue: Span,
}

impl ColorJitter {
    /// Changes nothing until an amount is set.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// A factor: 0 gives black and 1 changes nothing, so `0.4` means 0.6 to 1.4.
        brightness: impl Into<Span>;
        /// A factor: 0 gives the image's mean grey.
        contrast: impl Into<Span>;
        /// A factor: 0 gives a grey image.
        saturation: impl Into<Span>;
        /// A share of the colour wheel, from -0.5 to 0.5, so `0.1` means -0.1 to 0.1.
        hue: impl Into<Span>;
    }
}

impl Transform for ColorJitter {
    fn transform(&self, mut image: Image) -> Result<Image> {
        self.validate()?;
        if (factors(self.saturation), self.hue.around(0.0)) == ([1.0; 2], [0.0; 2]) {
            image.require_unnormalized()?;
        } else {
            image.require_colours()?;
        }
        let mut changes: [(ByAmount, _, _); 4] = [
            (Color::Brightness, factors(self.brightness), 1.0),
            (Color::Contrast, factors(self.contrast), 1.0),
            (Color::Saturation, factors(self.saturation), 1.0),
            (Color::Hue, self.hue.around(0.0), 0.0),
        ];
        let mut rng = random::rng();
        rng.shuffle(&mut changes);
        for (adjust, [low, high], no_change) in changes {
            if [low, high] != [no_change; 2] {
                image = image.run(Op::Color(adjust(rng.uniform(low, high))))?;
            }
        }
        Ok(image)
    }

    fn validate(&self) -> Result<()> {
        let jitters = [
            ("brightness", self.brightness),
            ("contrast", self.contrast),
            ("saturation", self.saturation),
        ];
        check_jitters(&jitters, self.hue)
    }
}

fn check_jitters(factors: &[(&str, Span)], hue: Span) -> Result<()> {
    for &(name, jitter) in factors {
        match jitter {
            Span::One(spread) => check::number(name, spread, 0.0..)?,
            Span::Between(bounds) => check::range(name, bounds, 0.0..)?,
        }
    }
    match hue {
        Span::One(spread) => check::number("hue", spread, 0.0..=0.5),
        Span::Between(bounds) => check::range("hue", bounds, -0.5..=0.5),
    }
}

/// YOLO's colour step: it turns the hue, and multiplies HSV's saturation and value, by random amounts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RandomHsv {
    hue: Span,
    saturation: Span,
    value: Span,
}

impl RandomHsv {
    /// ultralytics' gains: 0.015, 0.7 and 0.4.
    pub fn new() -> Self {
        Self { hue: 0.015.into(), saturation: 0.7.into(), value: 0.4.into() }
    }

    setters! {
        /// A share of the colour wheel, from -0.5 to 0.5, so `0.1` means -0.1 to 0.1.
        hue: impl Into<Span>;
        /// A factor, so `0.7` means 0.3 to 1.7.
        saturation: impl Into<Span>;
        /// A factor, likewise.
        value: impl Into<Span>;
    }
}

default_is_new!(RandomHsv);

impl Transform for RandomHsv {
    fn transform(&self, image: Image) -> Result<Image> {
        self.validate()?;
        image.require_colours()?;
        let (ranges, mut rng) =
            ([self.hue.around(0.0), factors(self.saturation), factors(self.value)], random::rng());
        image.run(Op::Color(Color::Hsv(ranges.map(|range| rng.within(range)))))
    }

    fn validate(&self) -> Result<()> {
        check_jitters(&[("saturation", self.saturation), ("value", self.value)], self.hue)
    }
}
