//! Transforms that blank out rectangles. Masks and boxes stay as they are.

use serde::{Deserialize, Serialize};

use super::{Transform, check};
use crate::failure::incompatible;
use crate::image::plan::{Eraser, Op};
use crate::random::Generator;
use crate::{Depth, Fill, Image, Result, Size, random};

/// torchvision gives up on a rectangle after this many, and erases nothing.
const ATTEMPTS: usize = 10;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "expected a number, a list of numbers, \"random\" or \"random-color\""
)]
enum Filling {
    Colour(Fill),
    Noise(Noise),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Noise {
    Random,
    RandomColor,
}

/// Blanks out a rectangle of random area and proportions in some images. It usually follows Normalize.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RandomErasing {
    p: f64,
    scale: [f64; 2],
    ratio: [f64; 2],
    value: Filling,
    #[serde(default = "one")]
    max_count: usize,
}

fn one() -> usize {
    1
}

impl RandomErasing {
    /// Erases with zeros, with probability `p`. The default is 0.5.
    pub fn new(p: f64) -> Self {
        let value = Filling::Colour(Fill::default());
        Self { p, scale: [0.02, 0.33], ratio: [0.3, 3.3], value, max_count: 1 }
    }

    setters! {
        /// The range of the rectangle's share of the area. The default is 0.02 to 0.33.
        scale: range;
        /// The range of its height over its width, drawn log-uniformly. The default is 0.3 to 3.3.
        ratio: range;
        /// Erases from one to this many rectangles, up to 1000, which share the area. It is timm's `re_count`.
        max_count: usize;
    }

    /// The colour to erase with.
    #[must_use]
    pub fn value(self, value: impl Into<Fill>) -> Self {
        Self { value: Filling::Colour(value.into()), ..self }
    }

    /// Erases with standard normal noise, which suits a normalised image. It is timm's mode `pixel`.
    #[must_use]
    pub fn random_value(self) -> Self {
        Self { value: Filling::Noise(Noise::Random), ..self }
    }

    /// Erases each rectangle with one standard normal draw for each channel. It is timm's mode `rand`.
    #[must_use]
    pub fn random_color(self) -> Self {
        Self { value: Filling::Noise(Noise::RandomColor), ..self }
    }

    fn erase_one(&self, image: Image, scale: [f64; 2], rng: &mut Generator) -> Result<Image> {
        let mut sizes = (0..ATTEMPTS)
            .map(|_| super::geometry::draw_rectangle(rng, image.size(), scale, self.ratio));
        let Some([height, width]) =
            sizes.find(|&[height, width]| height < image.height() && width < image.width())
        else {
            return Ok(image);
        };
        let (top, left) =
            (rng.below(image.height() - height + 1), rng.below(image.width() - width + 1));
        let eraser = match &self.value {
            Filling::Colour(fill) => Eraser::Fill(fill.clone()),
            Filling::Noise(Noise::RandomColor) => {
                let colour = Vec::from_iter((0..image.channels()).map(|_| rng.normal()));
                Eraser::Fill(colour.as_slice().into())
            }
            Filling::Noise(Noise::Random) => Eraser::Noise(rng.clone()),
        };
        if self.max_count > 1 && matches!(eraser, Eraser::Noise(_)) {
            // The next rectangle is drawn from where this one's noise ends.
            let mut noise = rng.quick_normals();
            for _ in 0..height * width * image.channels() {
                noise();
            }
        }
        image.run(Op::Erase([top..top + height, left..left + width], eraser))
    }
}

default_is_new!(RandomErasing, 0.5);

impl Transform for RandomErasing {
    fn transform(&self, mut image: Image) -> Result<Image> {
        self.validate()?;
        if matches!(self.value, Filling::Noise(_)) && image.depth() != Depth::F32 {
            return Err(incompatible(format!(
                "a random value needs f32, but the image is {}; put it after Normalize",
                image.depth()
            )));
        }
        let mut rng = random::rng();
        let count = match (rng.chance(self.p), self.max_count) {
            (false, _) => 0,
            // A draw here would change what a seed erases.
            (true, 1) => 1,
            (true, most) => 1 + rng.below(most),
        };
        for _ in 0..count {
            image =
                self.erase_one(image, self.scale.map(|share| share / count as f64), &mut rng)?;
        }
        Ok(image)
    }

    fn validate(&self) -> Result<()> {
        check::probability(self.p)?;
        check::range("scale", self.scale, 0.0..=1.0)?;
        check::range("ratio", self.ratio, check::POSITIVE)?;
        check::count("max_count", self.max_count, 1..=1000)?;
        if let Filling::Colour(fill) = &self.value { fill.check() } else { Ok(()) }
    }
}

/// DeVries and Taylor's Cutout: blanks out rectangles of one size, centred anywhere in the image
/// and cut off at its edges.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cutout {
    size: Size,
    num_holes: usize,
    fill: Fill,
    p: f64,
}

impl Cutout {
    /// One hole of zeros in every image.
    pub fn new(size: impl Into<Size>) -> Self {
        Self { size: size.into(), num_holes: 1, fill: Fill::default(), p: 1.0 }
    }

    setters! {
        /// The number of holes, up to 1000.
        num_holes: usize;
        /// Their colour.
        fill: impl Into<Fill>;
        /// The probability that an image gets any.
        p: f64;
    }
}

impl Transform for Cutout {
    fn transform(&self, mut image: Image) -> Result<Image> {
        self.validate()?;
        let mut rng = random::rng();
        for _ in 0..if rng.chance(self.p) { self.num_holes } else { 0 } {
            let area = [(image.height(), self.size.height), (image.width(), self.size.width)].map(
                |(side, len)| {
                    let centre = rng.below(side);
                    centre.saturating_sub(len / 2)..side.min(centre + len.div_ceil(2))
                },
            );
            image = image.run(Op::Erase(area, Eraser::Fill(self.fill.clone())))?;
        }
        Ok(image)
    }

    fn validate(&self) -> Result<()> {
        self.size.check()?;
        check::count("num_holes", self.num_holes, 1..=1000)?;
        check::probability(self.p)?;
        self.fill.check()
    }
}
