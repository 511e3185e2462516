//! Steps that decide at random which other steps run.

use serde::{Deserialize, Serialize};

use super::{Compose, Transform, check};
use crate::failure::argument;
use crate::target::Targets;
use crate::{Image, Result, random};

/// Runs a transform on some images, and leaves the others alone.
#[derive(Debug, Clone)]
pub struct RandomApply {
    pub(super) transforms: Compose,
    pub(super) p: f64,
}

impl RandomApply {
    /// Runs `transform`, which may be a [`Compose`], on half of the images.
    pub fn new(transform: impl Transform) -> Self {
        Self { transforms: Compose::of(transform), p: 0.5 }
    }

    setters! {
        /// The probability that it runs.
        p: f64;
    }
}

impl Transform for RandomApply {
    transform_by_transform_with!();

    fn transform_with(&self, image: Image, targets: &mut Targets<'_>) -> Result<Image> {
        check::probability(self.p)?;
        if random::rng().chance(self.p) {
            self.transforms.transform_with(image, targets)
        } else {
            Ok(image)
        }
    }

    fn validate(&self) -> Result<()> {
        check::probability(self.p)?;
        self.transforms.validate()
    }
}

/// Runs one of several transforms.
#[derive(Debug, Clone, Default)]
pub struct RandomChoice {
    pub(super) transforms: Compose,
    pub(super) p: Option<Vec<f64>>,
}

impl RandomChoice {
    /// A choice with no options yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an option.
    #[must_use]
    pub fn or(self, transform: impl Transform) -> Self {
        Self { transforms: self.transforms.then(transform), ..self }
    }

    /// A weight for each option. They need not add up to 1, and by default they are equal.
    #[must_use]
    pub fn p(self, weights: impl Into<Vec<f64>>) -> Self {
        Self { p: Some(weights.into()), ..self }
    }
}

impl Transform for RandomChoice {
    transform_by_transform_with!();

    fn transform_with(&self, image: Image, targets: &mut Targets<'_>) -> Result<Image> {
        self.validate()?;
        let mut rng = random::rng();
        let chosen = match &self.p {
            None => rng.below(self.transforms.steps.len()),
            Some(weights) => {
                let mut left = rng.uniform(0.0, weights.iter().sum());
                let uses_it_up = |weight: &f64| {
                    left -= weight;
                    left < 0.0
                };
                weights
                    .iter()
                    .position(uses_it_up)
                    .or(weights.iter().rposition(|&weight| weight > 0.0))
                    .unwrap_or(0)
            }
        };
        self.transforms.run(chosen, image, targets)
    }

    fn validate(&self) -> Result<()> {
        let options = self.transforms.steps.len();
        if options == 0 {
            return Err(argument("it has no transforms to choose from; add some"));
        }
        if let Some(weights) = &self.p {
            weights.iter().try_for_each(|&weight| check::number("a weight in p", weight, 0.0..))?;
            if weights.len() != options || weights.iter().all(|&weight| weight == 0.0) {
                return Err(argument(format!(
                    "p is {weights:?}; give a weight for each of the {options} transforms, not all 0"
                )));
            }
        }
        self.transforms.validate()
    }
}

/// Runs all of its transforms, in a random order.
#[derive(Debug, Clone, Default)]
pub struct RandomOrder {
    pub(super) transforms: Compose,
}

impl RandomOrder {
    /// No transforms yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a transform.
    #[must_use]
    pub fn and(self, transform: impl Transform) -> Self {
        Self { transforms: self.transforms.then(transform) }
    }
}

impl Transform for RandomOrder {
    transform_by_transform_with!();

    fn transform_with(&self, image: Image, targets: &mut Targets<'_>) -> Result<Image> {
        let mut order: Vec<_> = (0..self.transforms.steps.len()).collect();
        random::rng().shuffle(&mut order);
        order
            .into_iter()
            .try_fold(image, |image, position| self.transforms.run(position, image, targets))
    }

    fn validate(&self) -> Result<()> {
        self.transforms.validate()
    }
}

/// Changes nothing, as an option of [`RandomChoice`] may.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Identity {}

new_is_default!(Identity);

impl Transform for Identity {
    fn transform(&self, image: Image) -> Result<Image> {
        Ok(image)
    }
}
