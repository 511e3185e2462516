use stoker_vision::internal::{changing_target, leave_target_unless_new};

use crate::{Image, IntoImage, Result};

/// An image, and what a model should predict from it. The target is a class index by default.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Sample<T = usize> {
    /// The input.
    pub image: Image,
    /// The label, value or annotation.
    pub target: T,
}

impl<T> Sample<T> {
    /// Pairs an image with its target.
    #[inline]
    pub fn new(image: Image, target: T) -> Self {
        Self { image, target }
    }

    /// The sample with its image passed through `change`. A batch refuses masks, boxes and key
    /// points that this leaves behind.
    #[inline]
    pub fn map_image(mut self, change: impl FnOnce(Image) -> Result<Image>) -> Result<Self> {
        leave_target_unless_new(&mut self.image);
        Ok(Self::new(change(self.image)?, self.target))
    }

    /// The sample with its target passed through `change`.
    pub fn map_target<U>(mut self, change: impl FnOnce(T) -> U) -> Sample<U> {
        let target = changing_target(&mut self.image, || change(self.target));
        Sample::new(self.image, target)
    }
}

/// A data set's item that holds an image: a [`Sample`], an `(image, target)` pair or a lone
/// [`Image`]. Implement it for an item of your own to transform and batch that.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not known to hold an image",
    note = "yield a `Sample` or an `(image, target)` pair, implement `IntoSample`, or give the loader a `.batcher(..)`"
)]
pub trait IntoSample {
    /// What goes with the image.
    type Target;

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

impl<T> IntoSample for Sample<T> {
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

impl<X: IntoImage, T> IntoSample for (X, T) {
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
