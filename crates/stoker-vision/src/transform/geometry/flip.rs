use crate::transform::{Transform, check};
use crate::{Image, Result, random};

macro_rules! random_flip {
    ($(#[$doc:meta])* $name:ident, $flip:ident) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq)]
        pub struct $name {
            p: f64,
        }

        impl $name {
            /// Flips with probability `p`. The default is 0.5.
            pub fn new(p: f64) -> Self {
                Self { p }
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::new(0.5)
            }
        }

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
