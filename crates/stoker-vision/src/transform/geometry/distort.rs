use serde::{Deserialize, Serialize};

use crate::image::{Projection, Scratch, Warp};
use crate::kernel::filter::{Rows, blur, gaussian};
use crate::transform::{Transform, check};
use crate::{Fill, Image, Interpolation, Result, random};

/// Pulls each corner of some images inwards by a random amount.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RandomPerspective {
    distortion_scale: f64,
    p: f64,
    interpolation: Interpolation,
    fill: Fill,
}

impl RandomPerspective {
    /// A corner moves up to `distortion_scale` of the way to the middle. The default is 0.5.
    pub fn new(distortion_scale: f64) -> Self {
        Self {
            distortion_scale,
            p: 0.5,
            interpolation: Interpolation::Bilinear,
            fill: Fill::default(),
        }
    }

    setters! {
        /// The probability. The default is 0.5.
        p: f64;
        /// The default is bilinear.
        interpolation: Interpolation;
        /// The colour of what the image leaves.
        fill: impl Into<Fill>;
    }
}

default_is_new!(RandomPerspective, 0.5);

impl Transform for RandomPerspective {
    fn transform(&self, image: Image) -> Result<Image> {
        self.validate()?;
        let mut rng = random::rng();
        if !rng.chance(self.p) {
            return Ok(image);
        }
        let (size, sides) = (image.size(), [image.width(), image.height()]);
        let ends = [[false, false], [true, false], [true, true], [false, true]];
        let mut corner = |is_far: [bool; 2], scale: f64| {
            std::array::from_fn(|axis| {
                let inset = rng.below((scale * (sides[axis] / 2) as f64) as usize + 1);
                if is_far[axis] { (sides[axis] - 1 - inset) as f64 } else { inset as f64 }
            })
        };
        let (from, to) =
            (ends.map(|end| corner(end, 0.0)), ends.map(|end| corner(end, self.distortion_scale)));
        // In a tiny image the corners can fall on one line, which no perspective does.
        match Projection::between(from, to) {
            Ok(projection) => {
                image.warp(Warp::Project(projection, size), self.interpolation, &self.fill)
            }
            Err(_) => Ok(image),
        }
    }

    fn validate(&self) -> Result<()> {
        check::number("distortion_scale", self.distortion_scale, 0.0..=1.0)?;
        check::probability(self.p)?;
        check::warp(self.interpolation, &self.fill)
    }
}

/// Ripples the image by a smooth random field, as if seen through water.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ElasticTransform {
    alpha: f64,
    sigma: f64,
    interpolation: Interpolation,
    fill: Fill,
}

impl ElasticTransform {
    /// An `alpha` of 50 and a `sigma` of 5.
    pub fn new() -> Self {
        Self {
            alpha: 50.0,
            sigma: 5.0,
            interpolation: Interpolation::Bilinear,
            fill: Fill::default(),
        }
    }

    setters! {
        /// The strength: before smoothing, a pixel moves up to half this far.
        alpha: f64;
        /// The smoothness, in pixels, up to 100.
        sigma: f64;
        /// The default is bilinear.
        interpolation: Interpolation;
        /// The colour of what the image leaves.
        fill: impl Into<Fill>;
    }
}

default_is_new!(ElasticTransform);

impl Transform for ElasticTransform {
    fn transform(&self, image: Image) -> Result<Image> {
        self.validate()?;
        let mut rng = random::rng();
        let weights = gaussian((8.0 * self.sigma + 1.0) as usize | 1, self.sigma);
        let fields = [(); 2].map(|()| {
            let pixels = image.size().pixels();
            let (mut noise, mut field) = (Scratch::<f32>::new(pixels), vec![0.0; pixels]);
            noise.fill_with(|| rng.uniform(-self.alpha / 2.0, self.alpha / 2.0) as f32);
            blur(
                &noise,
                Rows { width: image.width(), channels: 1 },
                &weights,
                &weights,
                &mut field,
            );
            field
        });
        image.warp(Warp::Displace(fields.into()), self.interpolation, &self.fill)
    }

    fn validate(&self) -> Result<()> {
        check::number("alpha", self.alpha, 0.0..)?;
        check::number("sigma", self.sigma, 0.0..=100.0)?;
        check::warp(self.interpolation, &self.fill)
    }
}
