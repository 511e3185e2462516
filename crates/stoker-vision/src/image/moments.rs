//! The mean and spread of each of an image's channels.

use super::Image;
use crate::kernel::reduce::{mean, squared_deviation};
use crate::{Layout, Result};

/// One channel's values, scaled as ToTensor scales them.
#[derive(Debug, Clone, Copy, Default)]
pub struct Moments {
    /// The number of values.
    pub count: f64,
    /// Their mean.
    pub mean: f64,
    /// The sum of squared distances from the mean.
    pub squared_deviation: f64,
}

impl Moments {
    /// Chan's formula, which stays accurate when the mean dwarfs the spread.
    pub fn merge(&mut self, other: Self) {
        let count = self.count + other.count;
        let gap = other.mean - self.mean;
        self.squared_deviation +=
            other.squared_deviation + gap * gap * self.count * other.count / count;
        self.mean += gap * other.count / count;
        self.count = count;
    }
}

/// The moments of each channel.
pub fn moments(mut image: Image) -> Result<Vec<Moments>> {
    let planes = image.render_as(Layout::Chw)?;
    let (pixels, white) = (planes.extent.pixels(), f64::from(planes.depth.white()));
    Ok(with_pixel!(planes.depth, P => {
        let of_plane = |plane: &[P]| {
            let mean = mean(plane);
            Moments { count: pixels as f64, mean: mean / white, squared_deviation: squared_deviation(plane, mean) / (white * white) }
        };
        planes.values().chunks_exact(pixels).map(of_plane).collect()
    }))
}
