use serde::{Deserialize, Serialize};

use crate::failure::argument;
use crate::image::plan::{Color, Op};
use crate::transform::Transform;
use crate::{Image, Result};

/// Makes the image grey, with the Rec. 601 weights of torchvision and Pillow. Alpha is dropped.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Grayscale {
    num_output_channels: usize,
}

impl Grayscale {
    /// Outputs one channel.
    pub fn new() -> Self {
        Self { num_output_channels: 1 }
    }

    setters! {
        /// 1, or 3 for three equal channels.
        num_output_channels: usize;
    }
}

default_is_new!(Grayscale);

impl Transform for Grayscale {
    fn transform(&self, image: Image) -> Result<Image> {
        self.validate()?;
        image.run(Op::Color(Color::Gray(self.num_output_channels)))
    }

    fn validate(&self) -> Result<()> {
        match self.num_output_channels {
            1 | 3 => Ok(()),
            other => Err(argument(format!("num_output_channels is {other}; give 1 or 3"))),
        }
    }
}

/// Gives the image three channels, as Pillow's `convert("RGB")` does: grey is repeated and alpha
/// is dropped.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rgb {}

new_is_default!(Rgb);

impl Transform for Rgb {
    fn transform(&self, image: Image) -> Result<Image> {
        image.run(Op::Color(Color::Rgb))
    }
}
