//! What a loader's builder has been told, and the checks on it.

use std::sync::Arc;

use burn_dataset::Dataset;
use stoker_core::Result;
use stoker_core::budget::Budget;
use stoker_core::failure::{argument, catch_panic};
use stoker_data::dataset::keys::{Keys, len_and_keys};
use stoker_data::sampler::{RandomSampler, Sampler, SequentialSampler};

use crate::limits::Options;
use crate::pool::Clock;

/// All that a `LoaderBuilder` holds but its data set, its batcher and its device. It documents each.
#[allow(missing_docs)]
pub struct Settings {
    pub dataset_len: usize,
    pub(super) keys: Keys,
    pub batch_size: usize,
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
            batch_size: 1,
            shuffle: false,
            sampler: None,
            drop_last: false,
            equal_steps: None,
            skip_bad_files: false,
            max_skipped_share: 0.5,
            seed: 0,
            start_epoch: 0,
            options: Options::new(Budget::of_process()),
            clock: None,
        }
    }

    /// The sampler and the length of its epochs, if the settings that shape batches fit them.
    pub(super) fn checked_sampler(&self) -> Result<(Arc<dyn Sampler>, usize)> {
        let &Self { dataset_len, batch_size, max_skipped_share: share, .. } = self;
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
        let num_samples = catch_panic("the sampler", || {
            sampler.validate(dataset_len).map(|()| sampler.num_samples(dataset_len))
        })?;
        if batch_size == 0 {
            return Err(argument("batch_size is 0; give at least 1"));
        }
        if self.drop_last && (1..batch_size).contains(&num_samples) {
            return Err(argument(format!(
                "drop_last would drop all {num_samples} samples, since batch_size is {batch_size}; lower it, or keep the last batch"
            )));
        }
        if !(0.0..=1.0).contains(&share) {
            return Err(argument(format!(
                "max_skipped_share is {share}; give a number from 0 to 1"
            )));
        }
        Ok((sampler, num_samples))
    }
}
