use serde::{Deserialize, Serialize};

use crate::transform::Transform;
use crate::{Fill, Image, Padding, PaddingMode, Result, Size};

/// Adds a border.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pad {
    padding: Padding,
    fill: Fill,
    padding_mode: PaddingMode,
}

impl Pad {
    /// A border of zeros.
    pub fn new(padding: impl Into<Padding>) -> Self {
        Self { padding: padding.into(), fill: Fill::default(), padding_mode: PaddingMode::Constant }
    }

    setters! {
        /// The colour of a constant border.
        fill: impl Into<Fill>;
        /// What the border shows. A mirror wider than the image repeats, as in NumPy.
        padding_mode: PaddingMode;
    }
}

impl Transform for Pad {
    fn transform(&self, mut image: Image) -> Result<Image> {
        self.validate()?;
        image.pad(self.padding, self.padding_mode, &self.fill)?;
        Ok(image)
    }

    fn validate(&self) -> Result<()> {
        self.padding.around(Size::new(1, 1)).check()?;
        self.fill.check()
    }
}
