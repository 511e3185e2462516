use super::uniform::deal;
use super::{Epoch, Order, Sampler, check_listable};
use crate::Result;
use crate::failure::argument;

/// Gives each part of a [`Joined`](crate::dataset::Joined) dataset a set share of each epoch, to within
/// one sample.
///
/// A small part repeats its samples evenly. A large one gives a new selection each epoch.
#[derive(Debug, Clone)]
#[must_use]
pub struct MixtureSampler {
    lens: Vec<usize>,
    weights: Vec<f64>,
    num_samples: Option<usize>,
}

impl MixtureSampler {
    /// `lens` holds each part's length, as [`Joined::lens`](crate::dataset::Joined::lens) gives it.
    /// The weights need not add up to 1. An epoch is as long as the dataset.
    pub fn new(
        lens: impl IntoIterator<Item = usize>,
        weights: impl IntoIterator<Item: Into<f64>>,
    ) -> Self {
        let weights = weights.into_iter().map(Into::into).collect();
        Self { lens: lens.into_iter().collect(), weights, num_samples: None }
    }

    /// The length of an epoch.
    pub fn num_samples(self, num_samples: usize) -> Self {
        Self { num_samples: Some(num_samples), ..self }
    }
}

impl Sampler for MixtureSampler {
    fn order(&self, epoch: &Epoch) -> Order {
        let (mut rng, count) = (epoch.rng(), Sampler::num_samples(self, epoch.dataset_len()));
        // Rounding at a random place gives a share of less than one sample its due over the epochs.
        let (total, rounding) = (self.weights.iter().sum::<f64>(), rng.uniform(0.0, 0.999));
        let (mut order, mut start, mut weight_so_far) = (Vec::with_capacity(count), 0, 0.0);
        for (len, weight) in self.lens.iter().zip(&self.weights) {
            weight_so_far += weight;
            let end = (weight_so_far / total * count as f64 + rounding) as usize;
            order.extend(deal(&mut rng, start..start + len, end - order.len()));
            start += len;
        }
        rng.shuffle(&mut order);
        order.into()
    }

    fn num_samples(&self, dataset_len: usize) -> usize {
        self.num_samples.unwrap_or(dataset_len)
    }

    fn validate(&self, dataset_len: usize) -> Result<()> {
        let Self { lens, weights, .. } = self;
        if lens.iter().try_fold(0, |sum, &len| len.checked_add(sum)) != Some(dataset_len) {
            return Err(argument(format!(
                "parts of {lens:?} samples do not make up the dataset's {dataset_len}; give the length of each"
            )));
        }
        let is_drawable =
            |(&len, &weight): (&usize, &f64)| weight == 0.0 || (weight > 0.0 && len > 0);
        let total: f64 = weights.iter().sum();
        if weights.len() != lens.len()
            || !lens.iter().zip(weights).all(is_drawable)
            || !total.is_normal()
        {
            return Err(argument(format!(
                "the weights are {weights:?} for parts of {lens:?} samples; give each part a finite one of 0 or more, an empty part 0, and not 0 to all"
            )));
        }
        check_listable(Sampler::num_samples(self, dataset_len))
    }
}
