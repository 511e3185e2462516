use std::fmt;
use std::sync::Arc;

use burn_dataset::{Dataset, DatasetError};
use stoker_core::context::Context;

use super::keys::{self, Keys, SampleKey};
use super::labelled::numbered_classes;
use super::{Labelled, Sample, assert_in_range};
use crate::failure::argument;
use crate::target::Target;
use crate::{Error, Image, ImageStack, Result};

/// Images of one shape in memory, each with a target. Clones share the data.
///
/// It takes an `ndarray` 0.17 array of `u8`, `u16` or `f32`, of shape NHW or NHWC.
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let images = ndarray::Array4::<u8>::zeros((3, 32, 32, 3));
/// let data = ArrayDataset::new(images, [0usize, 1, 1])?.with_classes(["cat", "dog"])?;
/// assert_eq!(data.get(2)?.image.shape(), [32, 32, 3]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ArrayDataset<T = usize> {
    images: Images,
    targets: Arc<[T]>,
    classes: Option<Arc<[String]>>,
}

#[derive(Clone)]
pub(super) enum Images {
    Stack(ImageStack),
    /// Stored in a form, or in a place, that an image cannot share.
    Read {
        len: usize,
        read: Arc<dyn Fn(usize) -> Result<Image> + Send + Sync>,
        read_all: Option<Arc<ReadAll>>,
    },
}

/// Gives all the images at once, if they take fewer than so many bytes.
type ReadAll = dyn Fn(usize) -> Result<Option<ImageStack>> + Send + Sync;

impl Images {
    pub fn len(&self) -> usize {
        match self {
            Self::Stack(stack) => stack.len(),
            Self::Read { len, .. } => *len,
        }
    }
}

impl<T> ArrayDataset<T> {
    /// `images` is an [`ImageStack`], or an `ndarray` array of shape `[count, height, width]` or
    /// `[count, height, width, channels]`.
    ///
    /// # Errors
    /// If the numbers of images and targets differ.
    pub fn new<S>(images: S, targets: impl IntoIterator<Item = T>) -> Result<Self>
    where
        S: TryInto<ImageStack, Error: std::error::Error + Send + Sync + 'static>,
    {
        Self::from_images(Images::Stack(images.try_into().map_err(Error::other)?), targets)
    }

    pub(super) fn from_images(
        images: Images,
        targets: impl IntoIterator<Item = T>,
    ) -> Result<Self> {
        let targets: Arc<[T]> = targets.into_iter().collect();
        if images.len() != targets.len() {
            return Err(argument(format!(
                "there are {} images but {} targets; give one target for each image",
                images.len(),
                targets.len()
            )));
        }
        Ok(Self { images, targets, classes: None })
    }

    /// Reads images that were left in their file into one stack, if they take fewer than `max_bytes`.
    #[doc(hidden)]
    pub fn stacked(self, max_bytes: usize) -> Result<Self> {
        let Images::Read { read_all: Some(read_all), .. } = &self.images else { return Ok(self) };
        Ok(Self { images: read_all(max_bytes)?.map_or(self.images, Images::Stack), ..self })
    }

    /// The images, if they lie in one block of memory.
    #[doc(hidden)]
    pub fn stack(&self) -> Option<&ImageStack> {
        if let Images::Stack(stack) = &self.images { Some(stack) } else { None }
    }

    /// Each sample's target, in order.
    pub fn targets(&self) -> &[T] {
        &self.targets
    }
}

impl ArrayDataset<usize> {
    /// Names the classes. Without names, each class is called by its index.
    ///
    /// # Errors
    /// If a label has no name.
    pub fn with_classes(self, names: impl IntoIterator<Item: Into<String>>) -> Result<Self> {
        let classes: Arc<[String]> = names.into_iter().map(Into::into).collect();
        if let Some(index) = self.targets.iter().position(|&label| label >= classes.len()) {
            let message = format!(
                "its label is {}, but there are only {} class names; name every class",
                self.targets[index],
                classes.len()
            );
            return Err(argument(message).with_samples([index]));
        }
        Ok(Self { classes: Some(classes), ..self })
    }
}

impl<T: Target + Clone + Send + Sync + 'static> Dataset<Sample<T>> for ArrayDataset<T> {
    #[inline]
    fn get(&self, index: usize) -> Result<Sample<T>, DatasetError> {
        assert_in_range(index, self.targets.len());
        // In a shuffled epoch of small images, waiting for each label to come from memory would be a tenth of the
        // time. Beneath a wrapper that changes indices this is the wrong label, which does no harm.
        if let Some(next) = Context::peek(|context| context?.next_index.get()) {
            stoker_core::cpu::prefetch(&self.targets, next);
        }
        let image = match &self.images {
            Images::Stack(stack) => stack.get(index).expect("there is an image for each target"),
            Images::Read { read, .. } => {
                read(index).map_err(|error| error.with_samples([index]))?
            }
        };
        Ok(Sample::new(image, self.targets[index].clone()))
    }

    fn len(&self) -> usize {
        keys::answer(self.targets.len(), || {
            let targets = self.targets.clone();
            Keys::new(move |index| SampleKey::default().with_target(&targets[index]))
        })
    }
}

impl Labelled for ArrayDataset<usize> {
    fn labels(&self) -> Vec<usize> {
        self.targets.to_vec()
    }

    fn classes(&self) -> Vec<String> {
        match &self.classes {
            Some(names) => names.to_vec(),
            None => numbered_classes(&*self.targets),
        }
    }
}

impl<T> Clone for ArrayDataset<T> {
    fn clone(&self) -> Self {
        Self {
            images: self.images.clone(),
            targets: self.targets.clone(),
            classes: self.classes.clone(),
        }
    }
}

impl<T> fmt::Debug for ArrayDataset<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ArrayDataset").field("len", &self.targets.len()).finish_non_exhaustive()
    }
}
