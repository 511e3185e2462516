use serde::{Deserialize, Serialize};

use crate::random::{self, Generator};
use crate::transform::{Transform, check};
use crate::{Image, Interpolation, Result, Size};

/// torchvision gives up on a random crop after this many, and takes the middle.
const ATTEMPTS: usize = 10;

/// Two sides whose area is a share of the image's in `scale`, and whose quotient is log-uniform in `ratio`.
pub(in crate::transform) fn draw_rectangle(
    rng: &mut Generator,
    image: Size,
    scale: [f64; 2],
    ratio: [f64; 2],
) -> [usize; 2] {
    let area = image.pixels() as f64 * rng.within(scale);
    let ratio = libm::exp(rng.within(ratio.map(libm::log)));
    [area * ratio, area / ratio].map(|square| square.sqrt().round_ties_even() as usize)
}

/// Cuts out a rectangle of random area and proportions, and scales it to one size.
///
/// ```
/// # extern crate stoker_vision as burn_stoker;
/// # use burn_stoker::{target::*, transform::*, *};
/// let photo = ndarray::Array3::<u8>::zeros((375, 500, 3));
/// assert_eq!(RandomResizedCrop::new(224).scale(0.35, 1.0).apply(photo)?.shape(), [224, 224, 3]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RandomResizedCrop {
    size: Size,
    scale: [f64; 2],
    ratio: [f64; 2],
    interpolation: Interpolation,
}

impl RandomResizedCrop {
    /// Outputs of `size`.
    pub fn new(size: impl Into<Size>) -> Self {
        Self {
            size: size.into(),
            scale: [0.08, 1.0],
            ratio: [3.0 / 4.0, 4.0 / 3.0],
            interpolation: Interpolation::Bilinear,
        }
    }

    setters! {
        /// The range of the crop's share of the image's area. The default is 0.08 to 1.
        scale: range;
        /// The range of the crop's width over its height, drawn log-uniformly. The default is 3/4 to 4/3.
        ratio: range;
        /// The filter. The default is bilinear.
        interpolation: Interpolation;
    }

    /// The crop's top, left and size.
    fn draw(&self, rng: &mut Generator, image: Size) -> (usize, usize, Size) {
        let whole = |side: f64| side.round_ties_even() as usize;
        for _ in 0..ATTEMPTS {
            let [width, height] = draw_rectangle(rng, image, self.scale, self.ratio);
            let crop = Size::new(height, width);
            if (1..=image.height).contains(&crop.height) && (1..=image.width).contains(&crop.width)
            {
                let top = rng.below(image.height - crop.height + 1);
                return (top, rng.below(image.width - crop.width + 1), crop);
            }
        }
        let (height, width) = (image.height as f64, image.width as f64);
        let crop = Size::new(
            whole(width / self.ratio[0]).clamp(1, image.height),
            whole(height * self.ratio[1]).clamp(1, image.width),
        );
        ((image.height - crop.height) / 2, (image.width - crop.width) / 2, crop)
    }
}

impl Transform for RandomResizedCrop {
    fn transform(&self, image: Image) -> Result<Image> {
        self.validate()?;
        let (top, left, crop) = self.draw(&mut random::rng(), image.size());
        image.crop(top, left, crop)?.resize(self.size, self.interpolation)
    }

    fn validate(&self) -> Result<()> {
        self.size.check()?;
        check::range("scale", self.scale, 0.0..)?;
        check::range("ratio", self.ratio, check::POSITIVE)
    }
}
