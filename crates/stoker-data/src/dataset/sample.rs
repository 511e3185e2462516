use stoker_vision::internal::pair;

use crate::target::Target;
use crate::{Image, IntoImage, Result};

/// An image, and what a model should predict from it. The target is a class index by default.
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let sample = Sample::new(ndarray::Array2::<u8>::zeros((8, 8)).into_image()?, 7usize);
/// let Sample { image, target, .. } = sample.map_target(|digit| digit % 2);
/// assert_eq!((image.shape(), target), ([8, 8, 1], 1));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Sample<T = usize> {
    /// The input.
    pub image: Image,
    /// The label, value or annotation.
    pub target: T,
}

impl<T> Sample<T> {
    /// Pairs an image with its target. From here on, it is an error to move the image and leave the
    /// target's masks, boxes or key points behind.
    #[inline]
    pub fn new(mut image: Image, mut target: T) -> Self
    where
        T: Target,
    {
        pair(&mut image, &mut target);
        Self { image, target }
    }

    /// The sample with its image passed through `change`, and its target as it is.
    #[inline]
    pub fn map_image(self, change: impl FnOnce(Image) -> Result<Image>) -> Result<Self> {
        Ok(Self { image: change(self.image)?, target: self.target })
    }

    /// The sample with its target passed through `change`. A part that this makes anew is taken to
    /// match whatever the same closure does to the image.
    pub fn map_target<U>(self, change: impl FnOnce(T) -> U) -> Sample<U> {
        Sample { image: self.image, target: change(self.target) }
    }
}

/// A dataset's item that holds an image: a [`Sample`], an `(image, target)` pair or a lone
/// [`Image`]. Implement it for an item of your own to transform and batch that.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not known to hold an image",
    note = "yield a `Sample` or an `(image, target)` pair, implement `IntoSample`, or give the loader a `.batcher(..)`"
)]
pub trait IntoSample {
    /// What goes with the image.
    type Target: Target;

    /// Splits the item into its image and target.
    fn into_sample(self) -> Result<Sample<Self::Target>>;

    /// The item's image, if it holds an [`Image`] already.
    #[doc(hidden)]
    fn image_mut(&mut self) -> Option<&mut Image> {
        None
    }

    /// Spares a batch of samples the move through a second `Vec`.
    #[doc(hidden)]
    fn into_samples(items: Vec<Self>) -> Result<Vec<Sample<Self::Target>>>
    where
        Self: Sized,
    {
        items.into_iter().map(Self::into_sample).collect()
    }
}

impl<T: Target> IntoSample for Sample<T> {
    type Target = T;

    #[inline]
    fn into_sample(self) -> Result<Self> {
        Ok(self)
    }

    #[inline]
    fn image_mut(&mut self) -> Option<&mut Image> {
        Some(&mut self.image)
    }

    fn into_samples(items: Vec<Self>) -> Result<Vec<Self>> {
        Ok(items)
    }
}

impl<X: IntoImage, T: Target> IntoSample for (X, T) {
    type Target = T;

    fn into_sample(self) -> Result<Sample<T>> {
        Ok(Sample::new(self.0.into_image()?, self.1))
    }

    fn image_mut(&mut self) -> Option<&mut Image> {
        self.0.as_image_mut()
    }
}

impl IntoSample for Image {
    type Target = ();

    fn into_sample(self) -> Result<Sample<()>> {
        Ok(Sample::new(self, ()))
    }

    fn image_mut(&mut self) -> Option<&mut Image> {
        Some(self)
    }
}

/// Several views of one image, and its target.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct MultiView<T = usize> {
    /// The inputs.
    pub views: Vec<Image>,
    /// What goes with all of them.
    pub target: T,
}

impl<T> MultiView<T> {
    /// Pairs views with their target.
    pub fn new(views: Vec<Image>, target: T) -> Self {
        Self { views, target }
    }
}
