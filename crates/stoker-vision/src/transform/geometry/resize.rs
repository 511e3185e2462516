use serde::{Deserialize, Serialize};

use crate::failure::argument;
use crate::transform::Transform;
use crate::{Image, Interpolation, Result, Size};

/// What [`Resize`] aims for. Made from one number or from `[height, width]`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ResizeTarget {
    /// This length for the shorter side, keeping the proportions.
    ShorterSide(usize),
    /// This size, whatever the proportions were.
    Exact(Size),
}

impl From<usize> for ResizeTarget {
    fn from(side: usize) -> Self {
        Self::ShorterSide(side)
    }
}

macro_rules! exact_from {
    ($($pair:ty),*) => {$(
        impl From<$pair> for ResizeTarget {
            fn from(size: $pair) -> Self {
                Self::Exact(size.into())
            }
        }
    )*};
}

exact_from!([usize; 2], (usize, usize), Size);

/// Scales the image, with antialiasing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Resize {
    size: ResizeTarget,
    interpolation: Interpolation,
    max_size: Option<usize>,
}

impl Resize {
    /// `Resize::new(256)` makes the shorter side 256; `Resize::new([224, 224])` sets both sides.
    pub fn new(size: impl Into<ResizeTarget>) -> Self {
        Self { size: size.into(), interpolation: Interpolation::Bilinear, max_size: None }
    }

    setters! {
        /// The filter. The default is bilinear.
        interpolation: Interpolation;
        /// A cap on the longer side, for which the shorter side gives way.
        max_size: Some usize;
    }

    fn output_size(&self, input: Size) -> Size {
        let mut short = match self.size {
            ResizeTarget::Exact(size) => return size,
            ResizeTarget::ShorterSide(side) => side,
        };
        let scaled = |value: usize, times: usize, over: usize| {
            (value as u128 * times as u128 / over as u128) as usize
        };
        let mut long = scaled(short, input.height.max(input.width), input.height.min(input.width));
        if let Some(max_size) = self.max_size.filter(|&max_size| long > max_size) {
            (short, long) = (scaled(max_size, short, long).max(1), max_size);
        }
        if input.width <= input.height { Size::new(long, short) } else { Size::new(short, long) }
    }
}

impl Transform for Resize {
    fn transform(&self, image: Image) -> Result<Image> {
        self.validate()?;
        let size = self.output_size(image.size());
        image.resize_later(size, self.interpolation)
    }

    fn validate(&self) -> Result<()> {
        match (self.size, self.max_size) {
            (ResizeTarget::Exact(size), None) => size.check(),
            (ResizeTarget::Exact(_), Some(_)) => Err(argument(
                "max_size has no meaning beside an exact size; give one number as the size, or drop max_size",
            )),
            (ResizeTarget::ShorterSide(side), Some(max_size)) if max_size < side => {
                Err(argument(format!("max_size is {max_size}, below the size of {side}; raise it")))
            }
            (ResizeTarget::ShorterSide(side), _) => Size::from(side).check(),
        }
    }
}
