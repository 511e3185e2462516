//! Resizes that keep the proportions, as detectors are trained with.

use serde::{Deserialize, Serialize};

use crate::failure::argument;
use crate::transform::{Resize, Transform, check};
use crate::{Fill, Image, Interpolation, PaddingMode, Result, Size, random};

/// Rounds each side down, as torchvision does, but never to nothing.
fn scale_by(image: Image, factor: f64, interpolation: Interpolation) -> Result<Image> {
    let size = [image.height(), image.width()].map(|side| ((side as f64 * factor) as usize).max(1));
    image.resize_later(size, interpolation)
}

/// The largest factor at which `image` fits in `frame`.
fn fitting_factor(image: Size, frame: Size) -> f64 {
    (frame.height as f64 / image.height as f64).min(frame.width as f64 / image.width as f64)
}

/// Resizes the shorter side to a random length.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RandomResize {
    min_size: usize,
    max_size: usize,
    interpolation: Interpolation,
}

impl RandomResize {
    /// A length from `min_size` up to, but not including, `max_size`.
    pub fn new(min_size: usize, max_size: usize) -> Self {
        Self { min_size, max_size, interpolation: Interpolation::Bilinear }
    }

    setters! {
        /// The filter. The default is bilinear.
        interpolation: Interpolation;
    }
}

impl Transform for RandomResize {
    fn transform(&self, image: Image) -> Result<Image> {
        self.validate()?;
        Resize::new(self.min_size + random::rng().below(self.max_size - self.min_size))
            .interpolation(self.interpolation)
            .transform(image)
    }

    fn validate(&self) -> Result<()> {
        if self.min_size >= self.max_size {
            return Err(argument(format!(
                "min_size is {} and max_size {}; make max_size the larger",
                self.min_size, self.max_size
            )));
        }
        Size::from(self.min_size).check().and(Size::from(self.max_size - 1).check())
    }
}

/// Resizes the shorter side to one of several lengths.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RandomShortestSize {
    #[serde(deserialize_with = "crate::transform::file::one_or_many")]
    min_size: Vec<usize>,
    max_size: Option<usize>,
    interpolation: Interpolation,
}

impl RandomShortestSize {
    /// One of these lengths.
    pub fn new(min_size: impl IntoIterator<Item = usize>) -> Self {
        Self {
            min_size: min_size.into_iter().collect(),
            max_size: None,
            interpolation: Interpolation::Bilinear,
        }
    }

    setters! {
        /// A cap on the longer side, for which the shorter side gives way.
        max_size: Some usize;
        /// The filter. The default is bilinear.
        interpolation: Interpolation;
    }
}

impl Transform for RandomShortestSize {
    fn transform(&self, image: Image) -> Result<Image> {
        self.validate()?;
        let (short, long) =
            (image.height().min(image.width()) as f64, image.height().max(image.width()) as f64);
        let factor = self.min_size[random::rng().below(self.min_size.len())] as f64 / short;
        scale_by(
            image,
            self.max_size.map_or(factor, |max_size| factor.min(max_size as f64 / long)),
            self.interpolation,
        )
    }

    fn validate(&self) -> Result<()> {
        if self.min_size.is_empty() || self.max_size == Some(0) {
            return Err(argument("min_size is empty or max_size is 0; give lengths of at least 1"));
        }
        self.min_size.iter().try_for_each(|&side| Size::from(side).check())
    }
}

/// Large-scale jitter: fits the image into a size, times a random factor.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ScaleJitter {
    target_size: Size,
    scale_range: [f64; 2],
    interpolation: Interpolation,
}

impl ScaleJitter {
    /// `target_size` is `[height, width]` like every size here. torchvision reads it as width first.
    pub fn new(target_size: impl Into<Size>) -> Self {
        Self {
            target_size: target_size.into(),
            scale_range: [0.1, 2.0],
            interpolation: Interpolation::Bilinear,
        }
    }

    setters! {
        /// The range of the factor. The default is 0.1 to 2.
        scale_range: range;
        /// The filter. The default is bilinear.
        interpolation: Interpolation;
    }
}

impl Transform for ScaleJitter {
    fn transform(&self, image: Image) -> Result<Image> {
        self.validate()?;
        let factor =
            fitting_factor(image.size(), self.target_size) * random::rng().within(self.scale_range);
        scale_by(image, factor, self.interpolation)
    }

    fn validate(&self) -> Result<()> {
        self.target_size.check()?;
        check::range("scale_range", self.scale_range, check::POSITIVE)?;
        Size::from(
            [self.target_size.height, self.target_size.width]
                .map(|side| (side as f64 * self.scale_range[1]).ceil() as usize),
        )
        .check()
    }
}

/// Fits the image into a size, keeping its proportions, and centres it between two bars.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Letterbox {
    size: Size,
    fill: Fill,
    interpolation: Interpolation,
}

impl Letterbox {
    /// Outputs of `size`, with bars of zeros.
    pub fn new(size: impl Into<Size>) -> Self {
        Self { size: size.into(), fill: Fill::default(), interpolation: Interpolation::Bilinear }
    }

    setters! {
        /// The colour of the bars.
        fill: impl Into<Fill>;
        /// The filter. The default is bilinear.
        interpolation: Interpolation;
    }
}

impl Transform for Letterbox {
    fn transform(&self, image: Image) -> Result<Image> {
        self.validate()?;
        let factor = fitting_factor(image.size(), self.size);
        let [height, width] = [image.height(), image.width()]
            .map(|side| ((side as f64 * factor).round() as usize).max(1));
        let mut image = image.resize_later([height, width], self.interpolation)?;
        let (rows, columns) = (self.size.height - height, self.size.width - width);
        image.pad(
            [columns / 2, rows / 2, columns.div_ceil(2), rows.div_ceil(2)].into(),
            PaddingMode::Constant,
            &self.fill,
        )?;
        Ok(image)
    }

    fn validate(&self) -> Result<()> {
        self.size.check().and(self.fill.check())
    }
}
