//! What a loader's builder has been told, and the checks on it.

use std::sync::Arc;

use burn_dataset::Dataset;
use stoker_core::Result;
use stoker_core::budget::Budget;
use stoker_core::failure::{argument, catch_panic};
use stoker_core::offload::Offload;
use stoker_data::dataset::keys::{Keys, len_and_keys};
use stoker_data::sampler::{Batching, Epoch, RandomSampler, Sampler, SequentialSampler};

use super::shape::{Shape, order_without_batches};
use crate::limits::Options;
use crate::pool::Clock;

/// All that a `LoaderBuilder` holds but its dataset, its batcher and its device. It documents each.
#[allow(missing_docs)]
pub struct Settings {
    pub dataset_len: usize,
    pub(super) keys: Keys,
    /// `None` if it is left to the sampler.
    pub batch_size: Option<usize>,
    pub shuffle: bool,
    pub sampler: Option<Arc<dyn Sampler>>,
    pub drop_last: bool,
    /// `None` if it follows from the slices and the sampler.
    pub equal_steps: Option<bool>,
    pub skip_bad_files: bool,
    pub max_skipped_share: f64,
    pub seed: u64,
    pub start_epoch: u64,
    pub options: Options,
    /// Set if the device runs the transforms.
    pub offload: Option<Arc<Offload>>,
    /// `None` for the system's.
    pub clock: Option<Clock>,
}

impl Settings {
    /// The defaults for a loader over `dataset`.
    pub fn new<I, E: std::error::Error + Send + Sync + 'static>(
        dataset: &impl Dataset<I, E>,
    ) -> Self {
        let (dataset_len, keys) = len_and_keys(|| dataset.len());
        Self {
            dataset_len,
            keys,
            batch_size: None,
            shuffle: false,
            sampler: None,
            drop_last: false,
            equal_steps: None,
            skip_bad_files: false,
            max_skipped_share: 0.5,
            seed: 0,
            start_epoch: 0,
            options: Options::new(Budget::of_process()),
            offload: None,
            clock: None,
        }
    }

    /// The sampler and what it makes of an epoch, if the settings that shape batches fit it.
    pub(super) fn checked_sampler(&self) -> Result<(Arc<dyn Sampler>, Shape)> {
        let &Self { dataset_len, max_skipped_share: share, .. } = self;
        let sampler: Arc<dyn Sampler> = match (&self.sampler, self.shuffle) {
            (Some(_), true) => {
                return Err(argument(
                    "both shuffle and a sampler are set; drop shuffle, since the sampler decides the order",
                ));
            }
            (Some(sampler), false) => sampler.clone(),
            (None, true) => Arc::new(RandomSampler::new()),
            (None, false) => Arc::new(SequentialSampler::new()),
        };
        let shape = catch_panic("the sampler", || {
            sampler.validate(dataset_len)?;
            match (sampler.batching(), self.batch_size) {
                (Batching::Uneven, _) => self.uneven_shape(&*sampler),
                (Batching::Fixed(its), Some(own)) if its != own => Err(argument(format!(
                    "the sampler makes batches of {its}, but batch_size is {own}; drop batch_size, since the loader takes the sampler's"
                ))),
                (Batching::Fixed(size), _) => self.even_shape(&*sampler, size),
                (_, size) => self.even_shape(&*sampler, size.unwrap_or(1)),
            }
        })?;
        if !(0.0..=1.0).contains(&share) {
            return Err(argument(format!(
                "max_skipped_share is {share}; give a number from 0 to 1"
            )));
        }
        Ok((sampler, shape))
    }

    fn even_shape(&self, sampler: &dyn Sampler, batch_size: usize) -> Result<Shape> {
        let num_samples = sampler.num_samples(self.dataset_len);
        if batch_size == 0 {
            return Err(argument("batch_size is 0; give at least 1"));
        }
        if self.drop_last && (1..batch_size).contains(&num_samples) {
            return Err(argument(format!(
                "drop_last would drop all {num_samples} samples, since batch_size is {batch_size}; lower it, or keep the last batch"
            )));
        }
        Ok(Shape {
            num_samples,
            batch_size,
            is_fixed: sampler.batching() != Batching::Any,
            bounds: None,
        })
    }

    fn uneven_shape(&self, sampler: &dyn Sampler) -> Result<Shape> {
        for (name, is_set) in
            [("batch_size", self.batch_size.is_some()), ("drop_last", self.drop_last)]
        {
            if is_set {
                return Err(argument(format!(
                    "{name} is set, but the sampler makes its own batches; drop it from the loader, and ask the sampler for it"
                )));
            }
        }
        let order = sampler.order(&Epoch::new(self.seed, 0, self.dataset_len));
        let bounds = order.bounds().ok_or_else(order_without_batches)?.clone();
        Ok(Shape { num_samples: order.len(), batch_size: 1, is_fixed: false, bounds: Some(bounds) })
    }
}
