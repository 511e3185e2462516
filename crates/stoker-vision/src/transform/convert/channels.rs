use serde::{Deserialize, Serialize};

use crate::image::{Extent, Raster};
use crate::kernel::color::grayscale;
use crate::transform::Transform;
use crate::{Error, Image, Layout, Result};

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
    fn transform(&self, mut image: Image) -> Result<Image> {
        self.validate()?;
        drop_alpha(&mut image)?;
        if image.channels() == 3 {
            image.require_unnormalized()?;
            let rgb = image.render_as(Layout::Chw)?;
            let extent = Extent { channels: 1, ..rgb.extent };
            let gray = with_pixel!(rgb.depth, P => Raster::build::<P>(extent, |gray| grayscale(rgb.values(), gray)));
            image.replace(gray);
        }
        if self.num_output_channels == 3 {
            image.repeat_first_channel(3);
        }
        Ok(image)
    }

    fn validate(&self) -> Result<()> {
        match self.num_output_channels {
            1 | 3 => Ok(()),
            other => Err(Error::argument(format!("num_output_channels is {other}; give 1 or 3"))),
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
    fn transform(&self, mut image: Image) -> Result<Image> {
        drop_alpha(&mut image)?;
        if image.channels() == 1 {
            image.repeat_first_channel(3);
        }
        Ok(image)
    }
}

fn drop_alpha(image: &mut Image) -> Result<()> {
    match image.channels() {
        1 | 2 => image.keep_channels(1),
        3 | 4 => image.keep_channels(3),
        more => {
            return Err(Error::incompatible(format!(
                "an image of {more} channels is neither grey nor RGB; pick its channels with a Lambda first"
            )));
        }
    }
    Ok(())
}
