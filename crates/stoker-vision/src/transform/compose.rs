use std::fmt;
use std::sync::Arc;

use super::Transform;
use crate::{Error, ErrorKind, Image, Result};

/// Transforms run one after another. With none, the image passes through.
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

    #[cold]
    pub(super) fn locate(&self, position: usize, error: Error) -> Error {
        if error.kind() == ErrorKind::BadFile {
            return error;
        }
        error.with_context(format!("step {} ({})", position + 1, self.steps[position].name()))
    }
}

impl Transform for Compose {
    fn transform(&self, mut image: Image) -> Result<Image> {
        for (position, step) in self.steps.iter().enumerate() {
            image = step.as_ref().transform(image).map_err(|error| self.locate(position, error))?;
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
