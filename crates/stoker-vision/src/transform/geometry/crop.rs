use serde::{Deserialize, Serialize};

use crate::failure::incompatible;
use crate::transform::{Rounding, Transform};
use crate::{Fill, Image, Padding, PaddingMode, Result, Size, random};

/// Cuts out the same rectangle from every image.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Crop {
    top: usize,
    left: usize,
    size: Size,
}

impl Crop {
    /// The rectangle of `size` whose first pixel is in row `top` and column `left`.
    pub fn new(top: usize, left: usize, size: impl Into<Size>) -> Self {
        Self { top, left, size: size.into() }
    }
}

impl Transform for Crop {
    fn transform(&self, image: Image) -> Result<Image> {
        self.validate()?;
        image.crop(self.top, self.left, self.size)
    }

    fn validate(&self) -> Result<()> {
        self.size.check()
    }
}

/// Cuts out the middle. An image that is too small is padded first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CenterCrop {
    size: Size,
    #[serde(default)]
    fill: Fill,
    #[serde(default)]
    rounding: Rounding,
}

impl CenterCrop {
    /// A crop of `size`.
    pub fn new(size: impl Into<Size>) -> Self {
        Self { size: size.into(), fill: Fill::default(), rounding: Rounding::Torchvision }
    }

    setters! {
        /// The colour of the padding.
        fill: impl Into<Fill>;
        /// Where an odd margin puts the crop.
        rounding: Rounding;
    }
}

impl Transform for CenterCrop {
    fn transform(&self, mut image: Image) -> Result<Image> {
        self.validate()?;
        let Size { height, width } = self.size;
        let start =
            |side: usize, len: usize| self.rounding.whole(side.saturating_sub(len) as f64 / 2.0);
        let kept = Size::new(height.min(image.height()), width.min(image.width()));
        image.crop_in_place(start(image.height(), height), start(image.width(), width), kept)?;
        let (rows, columns) = (height - kept.height, width - kept.width);
        let padding = [columns / 2, rows / 2, columns.div_ceil(2), rows.div_ceil(2)];
        image.pad(padding.into(), PaddingMode::Constant, &self.fill)?;
        Ok(image)
    }

    fn validate(&self) -> Result<()> {
        self.size.check().and(self.fill.check())
    }
}

/// Cuts out a rectangle at a random place, after optional padding.
///
/// ```
/// # extern crate stoker_vision as burn_stoker;
/// # use burn_stoker::{target::*, transform::*, *};
/// let photo = ndarray::Array3::<u8>::zeros((375, 500, 3));
/// assert_eq!(RandomCrop::new(400).pad_if_needed(true).apply(photo)?.shape(), [400, 400, 3]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RandomCrop {
    size: Size,
    padding: Padding,
    pad_if_needed: bool,
    fill: Fill,
    padding_mode: PaddingMode,
}

impl RandomCrop {
    /// A crop of `size`, with no padding.
    pub fn new(size: impl Into<Size>) -> Self {
        Self {
            size: size.into(),
            padding: Padding::default(),
            pad_if_needed: false,
            fill: Fill::default(),
            padding_mode: PaddingMode::Constant,
        }
    }

    setters! {
        /// The border added before the crop.
        padding: impl Into<Padding>;
        /// Whether to pad an image that is still too small, on both sides, instead of failing.
        pad_if_needed: bool;
        /// The colour of a constant border.
        fill: impl Into<Fill>;
        /// What the border shows.
        padding_mode: PaddingMode;
    }
}

impl Transform for RandomCrop {
    fn transform(&self, mut image: Image) -> Result<Image> {
        self.validate()?;
        let mut padding = self.padding;
        let padded = padding.around(image.size());
        let rows_short = self.size.height.saturating_sub(padded.height);
        let columns_short = self.size.width.saturating_sub(padded.width);
        if rows_short > 0 || columns_short > 0 {
            if !self.pad_if_needed {
                return Err(incompatible(format!(
                    "a {} crop does not fit the image, which is {padded} with its padding; set pad_if_needed, or put Resize first",
                    self.size
                )));
            }
            let Padding { left, top, right, bottom } = padding;
            padding = [
                left + columns_short,
                top + rows_short,
                right + columns_short,
                bottom + rows_short,
            ]
            .into();
        }
        image.pad(padding, self.padding_mode, &self.fill)?;

        let mut rng = random::rng();
        let top = rng.below(image.height() - self.size.height + 1);
        let left = rng.below(image.width() - self.size.width + 1);
        image.crop_in_place(top, left, self.size)?;
        Ok(image)
    }

    #[inline]
    fn validate(&self) -> Result<()> {
        self.size.check()?;
        self.padding.around(Size::new(1, 1)).check()?;
        self.fill.check()
    }
}
