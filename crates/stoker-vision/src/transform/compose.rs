use std::fmt;
use std::sync::Arc;

use super::{Normalize, Transform};
use crate::target::Targets;
use crate::{Error, ErrorKind, Image, Result};

/// Transforms run one after another. With none, the image passes through.
///
/// One made of built-in transforms can be saved and loaded as a pipeline file: see [`load`](Self::load).
///
/// ```
/// # extern crate stoker_vision as burn_stoker;
/// # use burn_stoker::{target::*, transform::*, *};
/// let augment = Compose::new().then(RandomCrop::new(32).padding(4)).then(ToTensor::new());
/// let image = random::with_seed(7, || augment.apply(ndarray::Array3::<u8>::zeros((32, 32, 3))))?;
/// assert_eq!(image.shape(), [3, 32, 32]);
///
/// let same: Compose = augment.to_toml()?.parse()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// In a pipeline file, arguments have their methods' names. A file with one `FiveCrop`, `TenCrop` or `Views` step loads with `Views::load`,
/// and `counts = [1, 8]` beside the `transforms` of `Views` repeats them. A `Schedule` has `epochs = [0, 60]` beside its `transforms`.
#[derive(Clone, Default)]
pub struct Compose {
    pub(super) steps: Vec<Arc<dyn Transform>>,
}

impl Compose {
    /// A pipeline with no steps yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a step at the end.
    #[must_use]
    pub fn then(mut self, step: impl Transform) -> Self {
        self.steps.push(Arc::new(step));
        self
    }

    /// Puts a step at `position`, counted from 0.
    ///
    /// # Panics
    /// If there are fewer steps than that.
    #[must_use]
    pub fn with_step_at(mut self, position: usize, step: impl Transform) -> Self {
        self.steps.insert(position, Arc::new(step));
        self
    }

    /// Leaves out the steps with this [name](Transform::name), such as `"ColorJitter"`.
    #[must_use]
    pub fn without(mut self, name: &str) -> Self {
        self.steps.retain(|step| step.name() != name);
        self
    }

    /// The steps, in order.
    pub fn steps(&self) -> impl ExactSizeIterator<Item = Arc<dyn Transform>> {
        self.steps.iter().cloned()
    }

    /// The pipeline, followed by the inverse of each [`Normalize`] that it always runs, for looking
    /// at its output.
    #[must_use]
    pub fn unnormalized(&self) -> Self {
        self.inverses().into_iter().rev().fold(self.clone(), Self::then)
    }

    fn inverses(&self) -> Vec<Normalize> {
        let of_step = |step: &dyn std::any::Any| match step.downcast_ref::<Self>() {
            Some(nested) => nested.inverses(),
            None => step.downcast_ref().map(Normalize::inverse).into_iter().collect(),
        };
        self.steps.iter().filter_map(Transform::unwrapped).flat_map(of_step).collect()
    }

    /// A `Compose` stays as it is, and anything else becomes the only step.
    pub(crate) fn of(transform: impl Transform) -> Self {
        Self::of_shared(Arc::new(transform))
    }

    pub(super) fn of_shared(transform: Arc<dyn Transform>) -> Self {
        let compose = transform.unwrapped().and_then(|any| any.downcast_ref::<Self>()).cloned();
        compose.unwrap_or_else(|| Self { steps: vec![transform] })
    }

    #[inline]
    pub(super) fn run(
        &self,
        position: usize,
        image: Image,
        targets: &mut Targets,
    ) -> Result<Image> {
        image
            .through(|image| self.steps[position].transform_with(image, targets))
            .and_then(|mut image| {
                image.report_host(|| self.steps[position].name());
                targets.catch_up(&image).map(|()| image)
            })
            .map_err(|error| self.locate(position, error))
    }

    #[cold]
    pub(super) fn locate(&self, position: usize, error: Error) -> Error {
        if error.kind() == ErrorKind::BadFile {
            return error;
        }
        error.with_context(format!("step {} ({})", position + 1, self.steps[position].name()))
    }
}

impl Transform for Compose {
    transform_by_transform_with!();

    fn transform_with(&self, mut image: Image, targets: &mut Targets<'_>) -> Result<Image> {
        for position in 0..self.steps.len() {
            image = self.run(position, image, targets)?;
        }
        Ok(image)
    }

    fn validate(&self) -> Result<()> {
        let mut steps = self.steps.iter().enumerate();
        steps.try_for_each(|(position, step)| {
            step.validate().map_err(|error| self.locate(position, error))
        })
    }
}

impl fmt::Debug for Compose {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Compose ")?;
        f.debug_list().entries(self.steps.iter().map(Transform::name)).finish()
    }
}
