//! Changes of tone that happen to some images, each with a probability.

use crate::failure::incompatible;
use crate::image::plan::{Color, Filter, Op};
use crate::transform::{Transform, check};
use crate::{Depth, Image, Result, random};

/// Defines a transform from its op, with either a default probability or one checked argument.
macro_rules! by_chance {
    ($(#[$doc:meta])* $name:ident, p = $p:literal, |$image:ident| $change:expr) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        pub struct $name {
            p: f64,
        }

        impl $name {
            #[doc = concat!("Acts with probability `p`. The default is ", $p, ".")]
            pub fn new(p: f64) -> Self {
                Self { p }
            }
        }

        default_is_new!($name, $p);
        by_chance!(@transform $name, |_step, $image| $change, Ok(()));
    };
    ($(#[$doc:meta])* $name:ident, $(#[$new_doc:meta])* $argument:ident: $type:ty, |$step:ident, $image:ident| $change:expr, $check:expr) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        pub struct $name {
            $argument: $type,
            p: f64,
        }

        impl $name {
            $(#[$new_doc])*
            pub fn new($argument: $type) -> Self {
                Self { $argument, p: 0.5 }
            }

            setters! {
                /// The probability. The default is 0.5.
                p: f64;
            }
        }

        by_chance!(@transform $name, |$step, $image| $change, $check);
    };
    (@transform $name:ident, |$step:ident, $image:ident| $change:expr, $check:expr) => {
        impl Transform for $name {
            fn transform(&self, image: Image) -> Result<Image> {
                self.validate()?;
                // A misplaced step should fail on the first image, not on the first that it acts on.
                image.require_colours()?;
                if !random::rng().chance(self.p) {
                    return Ok(image);
                }
                let ($step, $image) = (self, &image);
                let op = $change;
                image.run(op)
            }

            fn validate(&self) -> Result<()> {
                let $step = self;
                check::probability(self.p).and($check)
            }
        }
    };
}

by_chance! {
    /// Makes some images grey, keeping their number of channels.
    RandomGrayscale, p = 0.1, |image| Op::Color(Color::Gray(image.channels()))
}

by_chance! {
    /// Turns some images into their negatives.
    RandomInvert, p = 0.5, |_image| Op::Color(Color::Invert)
}

by_chance! {
    /// Stretches each channel of some images to reach from black to white.
    RandomAutocontrast, p = 0.5, |_image| Op::Color(Color::Autocontrast)
}

by_chance! {
    /// Evens out the histogram of each channel of some images, in 256 levels at any depth.
    RandomEqualize, p = 0.5, |_image| Op::Color(Color::Equalize)
}

by_chance! {
    /// Leaves some images fewer levels in each channel.
    RandomPosterize,
    /// Keeps the top `bits` bits, 0 to 8.
    bits: u8,
    |step, _image| Op::Color(Color::Posterize(step.bits)),
    check::count("bits", step.bits.into(), 0..=8)
}

by_chance! {
    /// Inverts the bright values of some images.
    RandomSolarize,
    /// Inverts from `threshold` up, which is in the image's units: 0 to 255 for `u8`, 0 to 1 for f32.
    /// One above an integer image's white changes nothing.
    threshold: f64,
    |step, image| solarize_from(image, step.threshold)?,
    check::number("threshold", step.threshold, 0.0..)
}

by_chance! {
    /// Sharpens or softens some images.
    RandomAdjustSharpness,
    /// A factor of 0 blurs, 1 changes nothing, and 2 sharpens.
    sharpness_factor: f64,
    |step, _image| Op::Filter(Filter::Sharpness(step.sharpness_factor)),
    check::number("sharpness_factor", step.sharpness_factor, 0.0..)
}

fn solarize_from(image: &Image, threshold: f64) -> Result<Op> {
    let white = image.depth().white();
    // On floats, such a threshold was meant for bytes.
    if threshold > f64::from(white) && image.depth() == Depth::F32 {
        return Err(incompatible(format!(
            "threshold is {threshold}, above the white of this {} image; give at most {white}",
            image.depth()
        )));
    }
    Ok(Op::Color(Color::Solarize(threshold as f32)))
}
