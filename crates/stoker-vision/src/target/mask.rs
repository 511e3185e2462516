use super::Move;
use crate::{Depth, Error, Image, Interpolation, IntoImage, Result};

/// A class id for each pixel. It moves with its image, always by the nearest pixel, and no colour
/// step touches it.
#[derive(Debug, Clone)]
pub struct Mask {
    image: Image,
    fill: u16,
}

impl Mask {
    /// A mask from `u8` or `u16` ids. Open a file with [`ColorMode::Unchanged`](crate::ColorMode).
    /// Several channels are several masks, such as one for each object.
    pub fn new(ids: impl IntoImage) -> Result<Self> {
        let image = ids.into_image()?;
        if image.depth() == Depth::F32 {
            return Err(image.blame(Error::incompatible(
                "a mask holds class ids, but this one is f32; give u8 or u16",
            )));
        }
        Ok(Self { image, fill: 0 })
    }

    setters! {
        /// The id of pixels that come from outside the mask, such as the one that the loss ignores.
        /// The default is 0.
        fill: u16;
    }

    /// The id that [`fill`](Self::fill) set.
    pub fn fill_id(&self) -> u16 {
        self.fill
    }

    /// The ids.
    pub fn image(&self) -> &Image {
        &self.image
    }

    pub(super) fn follow(&mut self, change: Move) -> Result<()> {
        let mut image = self.image.clone();
        let moved = match change {
            Move::Crop { top, left, size } => image.crop(top, left, size),
            Move::Pad(padding, mode) => image.pad(padding, mode, &self.fill.into()).map(|()| image),
            Move::FlipHorizontal => Ok(image.flip_horizontal()),
            Move::FlipVertical => Ok(image.flip_vertical()),
            Move::Resize(size) => image.resize(size, Interpolation::NearestExact),
            Move::Warp(warp) => image.warp(warp, Interpolation::NearestExact, &self.fill.into()),
        };
        self.image = moved.map_err(|error| error.with_context("the mask"))?;
        Ok(())
    }
}
