//! The choice of filter for resizes and warps.

use crate::failure::argument;
use crate::kernel::warp::Taps;
use crate::{Result, random};

/// How values between pixels are found. When shrinking, all but `NearestExact` antialias.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Interpolation {
    /// The pixel under each output pixel's centre, as Pillow's `NEAREST`.
    #[serde(alias = "nearest")]
    NearestExact,
    /// A triangle filter.
    #[default]
    Bilinear,
    /// A Catmull-Rom filter, as in Pillow.
    Bicubic,
    /// A three-lobed Lanczos filter.
    Lanczos,
    /// Bilinear or bicubic, drawn anew for each use, as timm trains.
    Random,
    /// `Bilinear`, but a resize of bytes rounds as torchvision's does. That takes about twice the time.
    BilinearExact,
}

impl Interpolation {
    /// Any but `Random`.
    pub(crate) fn drawn(self) -> Self {
        match self {
            Self::Random => [Self::Bilinear, Self::Bicubic][random::rng().below(2)],
            fixed => fixed,
        }
    }

    pub(crate) fn taps(self) -> Result<Taps> {
        match self {
            Self::NearestExact => Ok(Taps::Nearest),
            Self::Bilinear | Self::BilinearExact => Ok(Taps::Linear),
            Self::Bicubic | Self::Random => Ok(Taps::Cubic),
            Self::Lanczos => Err(argument(
                "the interpolation is Lanczos, which only resizes take; choose nearest, bilinear or bicubic",
            )),
        }
    }
}
