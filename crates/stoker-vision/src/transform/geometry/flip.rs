use serde::{Deserialize, Serialize};

use crate::transform::{Transform, check};
use crate::{Image, Result, random};

macro_rules! random_flip {
    ($(#[$doc:meta])* $name:ident, $flip:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        pub struct $name {
            p: f64,
        }

        impl $name {
            /// Flips with probability `p`. The default is 0.5.
            pub fn new(p: f64) -> Self {
                Self { p }
            }
        }

        default_is_new!($name, 0.5);

        impl Transform for $name {
            fn transform(&self, image: Image) -> Result<Image> {
                self.validate()?;
                Ok(if random::rng().chance(self.p) { image.$flip() } else { image })
            }

            fn validate(&self) -> Result<()> {
                check::probability(self.p)
            }
        }
    };
}

random_flip! {
    /// Mirrors some images left to right.
    RandomHorizontalFlip, flip_horizontal
}

random_flip! {
    /// Mirrors some images top to bottom.
    RandomVerticalFlip, flip_vertical
}

/// Mirrors each image left to right in every other epoch, starting with a random half.
///
/// Two epochs then show both sides of every image, where a random flip shows only one side of
/// half of them. Outside a loader, each read of an index counts as an epoch.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AlternatingFlip {}

new_is_default!(AlternatingFlip);

impl Transform for AlternatingFlip {
    fn transform(&self, image: Image) -> Result<Image> {
        Ok(if random::scope::is_samples_turn() { image.flip_horizontal() } else { image })
    }
}
