//! Samplers that favour no sample.

use super::{Epoch, Order, Sampler, check_indices, check_listable};
use crate::Result;
use crate::failure::argument;
use crate::random::Generator;

/// Every sample, in the dataset's order. This is the loader's default.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct SequentialSampler {}

impl SequentialSampler {
    /// The sampler, which has no arguments.
    pub fn new() -> Self {
        Self {}
    }
}

impl Sampler for SequentialSampler {
    fn order(&self, epoch: &Epoch) -> Order {
        Order::counting(epoch.dataset_len())
    }
}

/// Every sample, in a new order each epoch. This is what `shuffle(true)` uses.
///
/// [`num_samples`](Self::num_samples) sets the length of an epoch.
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// # use burn_stoker::sampler::Epoch;
/// let longer = RandomSampler::new().num_samples(25);
/// assert_eq!(longer.order(&Epoch::new(7, 0, 10)).len(), 25);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct RandomSampler {
    replacement: bool,
    num_samples: Option<usize>,
}

impl RandomSampler {
    /// Each sample once an epoch.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to draw each index on its own, so that some repeat and some are missed.
    pub fn replacement(self, replacement: bool) -> Self {
        Self { replacement, ..self }
    }

    /// The length of an epoch. Without replacement, a longer one goes through several shuffles.
    pub fn num_samples(self, num_samples: usize) -> Self {
        Self { num_samples: Some(num_samples), ..self }
    }
}

impl Sampler for RandomSampler {
    fn order(&self, epoch: &Epoch) -> Order {
        let (mut rng, len) = (epoch.rng(), epoch.dataset_len());
        let count = Sampler::num_samples(self, len);
        if self.replacement {
            (0..count).map(|_| rng.below(len)).collect()
        } else {
            deal(&mut rng, 0..len, count).into()
        }
    }

    fn num_samples(&self, dataset_len: usize) -> usize {
        self.num_samples.unwrap_or(dataset_len)
    }

    fn validate(&self, dataset_len: usize) -> Result<()> {
        match self.num_samples {
            Some(count @ 1..) if dataset_len == 0 => Err(argument(format!(
                "{count} samples cannot be drawn from an empty dataset; check its path or indices"
            ))),
            count => check_listable(count.unwrap_or(dataset_len)),
        }
    }
}

/// The first `count` of one shuffle of `deck` after another.
pub(super) fn deal(
    rng: &mut Generator,
    deck: impl ExactSizeIterator<Item = usize> + Clone,
    count: usize,
) -> Vec<usize> {
    let mut dealt = Vec::new();
    while dealt.len() < count && deck.len() > 0 {
        let start = dealt.len();
        dealt.extend(deck.clone());
        rng.shuffle(&mut dealt[start..]);
    }
    dealt.truncate(count);
    dealt
}

/// The given dataset indices, in a new order each epoch.
#[derive(Debug, Clone)]
pub struct SubsetRandomSampler {
    indices: Vec<usize>,
}

impl SubsetRandomSampler {
    /// An index that is given twice is visited twice.
    pub fn new(indices: impl IntoIterator<Item = usize>) -> Self {
        Self { indices: indices.into_iter().collect() }
    }
}

impl Sampler for SubsetRandomSampler {
    fn order(&self, epoch: &Epoch) -> Order {
        deal(&mut epoch.rng(), self.indices.iter().copied(), self.indices.len()).into()
    }

    fn num_samples(&self, _: usize) -> usize {
        self.indices.len()
    }

    fn validate(&self, dataset_len: usize) -> Result<()> {
        check_indices(&self.indices, dataset_len)
    }
}
