//! Transforms, with the names, arguments and defaults of torchvision's `transforms.v2`.
//!
//! Chain them with [`Compose`]. Write your own with [`Lambda`], or by implementing [`Transform`].
//! A bad argument is reported by [`Transform::validate`], and by the first use.
//!
//! Required arguments go to `new`, and the others are methods: `RandomCrop::new(32).padding(4)`. A transform whose first
//! argument in torchvision is `p` takes that in `new`, and has a `default()`. A size is one number or `[height, width]`;
//! as in torchvision, a pair of paddings is across first. An `Option` of a transform is one too, and so is a `Box<dyn Transform>`.
//!
//! Transforms take `u8`, `u16` and `f32` in either layout. Colour transforms come before `Normalize`, and take one or three
//! channels, but for brightness, contrast and noise, which take any number.

/// `Transform::transform` for a step whose work is in `transform_with`.
macro_rules! transform_by_transform_with {
    () => {
        fn transform(&self, image: Image) -> Result<Image> {
            self.transform_with(image, &mut Targets::default())
        }
    };
}

mod check;
mod color;
mod combine;
mod compose;
pub(crate) mod convert;
mod erase;
pub(crate) mod file;
mod geometry;
mod input_only;
mod lambda;
mod policy;
mod random_steps;
mod schedule;
mod span;
pub(crate) mod step;
mod targets;
mod views;

use std::any::Any;
use std::sync::Arc;

pub use color::*;
pub use combine::{Blend, Combine, CopyPaste, Mosaic, collage};
pub use compose::Compose;
pub use convert::*;
pub use erase::{Cutout, RandomErasing};
pub use geometry::*;
pub use input_only::InputOnly;
pub use lambda::Lambda;
pub use policy::{
    AugMix, AutoAugment, AutoAugmentPolicy, RandAugment, TimmAugment, TrivialAugmentWide,
};
pub use random_steps::{Identity, RandomApply, RandomChoice, RandomOrder};
pub use schedule::Schedule;
pub use span::Span;
pub use targets::{
    ClampBoundingBoxes, ClampKeyPoints, ConvertBoundingBoxFormat, FormatInstances, ReduceLabels,
    SanitizeBoundingBoxes, TightenBoxes,
};
pub use views::{FiveCrop, TenCrop, Views};

use self::step::run_step;
use crate::image::settle;
use crate::target::{Target, Targets, with_target};
use crate::{Image, IntoImage, Result};

/// One step of a pipeline.
///
/// A random transform draws from [`random::rng`](crate::random::rng), which makes it as
/// reproducible as the built-in ones.
///
/// ```
/// # extern crate stoker_vision as burn_stoker;
/// use burn_stoker::{Image, Result, random, transform::Transform};
///
/// /// Keeps the upper or the lower half.
/// struct RandomHalf;
///
/// impl Transform for RandomHalf {
///     fn transform(&self, image: Image) -> Result<Image> {
///         let (half, width) = (image.height() / 2, image.width());
///         image.crop(half * random::rng().below(2), 0, [half, width])
///     }
/// }
///
/// let half = RandomHalf.apply(ndarray::Array3::<u8>::zeros((8, 8, 3)))?;
/// assert_eq!(half.shape(), [4, 8, 3]);
/// # Ok::<(), burn_stoker::Error>(())
/// ```
///
/// Move pixels with [`Image`]'s methods or built-in transforms, and targets follow. Change values through an array. A transform
/// that does both is refused if a target must follow, and a flip inside the array cannot be seen at all.
///
/// Fail with `Error::new(ErrorKind::Incompatible, "the cause; the fix")`, or wrap another error with `Error::other`. The sample,
/// the file and the step are added for you.
#[diagnostic::on_unimplemented(
    note = "to use a closure as a transform, wrap it in `Lambda::new`",
    note = "MixUp and CutMix work on batches: give them to the loader's `.batcher(..)`",
    note = "Mosaic, Blend and CopyPaste take several samples: give them to the dataset's `.combined(..)`"
)]
pub trait Transform: Any + Send + Sync {
    /// Does the step. Implement this, and call [`apply`](Self::apply).
    fn transform(&self, image: Image) -> Result<Image>;

    /// Does the step where a target goes with the image.
    ///
    /// Targets follow the image's moves by themselves. So implement this only in a step that reads or
    /// changes them, or in one that runs such a step, as [`Compose`] may.
    #[inline]
    fn transform_with(&self, image: Image, targets: &mut Targets<'_>) -> Result<Image> {
        let _ = targets;
        self.transform(image)
    }

    /// Checks the arguments, without an image.
    fn validate(&self) -> Result<()> {
        Ok(())
    }

    /// What errors call this step: by default, the name of its type.
    fn name(&self) -> &str {
        let path = std::any::type_name::<Self>();
        let path = path.split('<').next().unwrap_or(path);
        path.rsplit("::").next().unwrap_or(path)
    }

    /// Runs the step on an image, an `ndarray` array or an `image` buffer. Errors name the step.
    #[inline]
    fn apply(&self, input: impl IntoImage) -> Result<Image>
    where
        Self: Sized,
    {
        let mut image = run_step(self, input.into_image()?, &mut Targets::default())?;
        settle(&mut image)?;
        Ok(image)
    }

    /// Like [`apply`](Self::apply), and moves the target's masks, boxes and key points with the image.
    fn apply_with<T: Target>(&self, input: impl IntoImage, mut target: T) -> Result<(Image, T)>
    where
        Self: Sized,
    {
        let mut image = with_target(input.into_image()?, &mut target, |image, targets| {
            run_step(self, image, targets)
        })?;
        settle(&mut image)?;
        Ok((image, target))
    }

    /// The transform behind a pointer.
    #[doc(hidden)]
    fn unwrapped(&self) -> Option<&dyn Any> {
        None
    }
}

/// `None` leaves the image as it is, for a step that a setting turns off.
impl<T: Transform> Transform for Option<T> {
    transform_by_transform_with!();

    fn transform_with(&self, image: Image, targets: &mut Targets<'_>) -> Result<Image> {
        match self {
            Some(step) => step.transform_with(image, targets),
            None => Ok(image),
        }
    }

    fn validate(&self) -> Result<()> {
        self.as_ref().map_or(Ok(()), T::validate)
    }

    fn name(&self) -> &str {
        self.as_ref().map_or("Identity", T::name)
    }

    fn unwrapped(&self) -> Option<&dyn Any> {
        Some(self.as_ref().map_or(&Identity {}, |step| step.unwrapped().unwrap_or(step)))
    }
}

macro_rules! forward_transform {
    ($([$($generics:tt)*] $pointer:ty),*) => {$(
        impl<$($generics)*> Transform for $pointer {
            fn transform(&self, image: Image) -> Result<Image> {
                (**self).transform(image)
            }

            fn transform_with(&self, image: Image, targets: &mut Targets<'_>) -> Result<Image> {
                (**self).transform_with(image, targets)
            }

            fn validate(&self) -> Result<()> {
                (**self).validate()
            }

            fn name(&self) -> &str {
                (**self).name()
            }

            fn unwrapped(&self) -> Option<&dyn Any> {
                (**self).unwrapped().or(Some(&**self as &dyn Any))
            }
        }
    )*};
}

forward_transform!([T: Transform] Box<T>, [T: Transform] Arc<T>, [] Box<dyn Transform>, [] Arc<dyn Transform>);
