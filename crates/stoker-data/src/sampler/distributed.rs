use std::sync::Once;

use stoker_core::warn;

use super::share::{Remainder, Share};
use super::{Epoch, Order, Rank, Sampler};
use crate::Result;
use crate::failure::argument;

/// Gives one process its share of another sampler's order. All processes need the same seed.
///
/// Each sample is augmented as it would be by a single process.
#[derive(Debug, Clone)]
#[must_use]
pub struct DistributedSampler<S> {
    sampler: S,
    rank: Rank,
    remainder: Remainder,
    group: usize,
}

impl<S: Sampler> DistributedSampler<S> {
    /// For training: every process takes as many steps. If the processes do not divide the order,
    /// its first few samples are repeated, as in PyTorch.
    pub fn new(sampler: S, rank: Rank) -> Self {
        Self { sampler, rank, remainder: Remainder::Repeat, group: 1 }
    }

    /// For training too, but the last few samples are dropped in place of repeating any.
    pub fn dropping(sampler: S, rank: Rank) -> Self {
        Self { sampler, rank, remainder: Remainder::Drop, group: 1 }
    }

    /// For evaluation: every sample exactly once, so some processes may get one fewer, or none.
    pub fn exact(sampler: S, rank: Rank) -> Self {
        Self { sampler, rank, remainder: Remainder::Keep, group: 1 }
    }

    /// Deals out whole batches of this size, not single samples. That keeps together what the sampler
    /// puts together, such as several samples of each class. What is repeated or dropped is then up
    /// to one batch for each process.
    pub fn by_batch(self, batch_size: usize) -> Self {
        Self { group: batch_size, ..self }
    }

    fn share(&self, dataset_len: usize) -> Share {
        let (rank, processes) = (self.rank.rank(), self.rank.world_size());
        let whole = Share::all(self.sampler.num_samples(dataset_len));
        Share { rank, processes, group: self.group.max(1), remainder: self.remainder, ..whole }
    }
}

impl<S: Sampler> Sampler for DistributedSampler<S> {
    fn order(&self, epoch: &Epoch) -> Order {
        static WARNING: Once = Once::new();
        let (whole, share) = (self.sampler.order(epoch), self.share(epoch.dataset_len()));
        assert_eq!(
            whole.len(),
            share.whole_len,
            "an order's length must be its sampler's num_samples"
        );
        let splits_lanes = |lanes: usize| {
            share.processes > 1 && (share.group > 1 || !lanes.is_multiple_of(share.processes))
        };
        if whole.lanes().is_some_and(splits_lanes) {
            let advice = "the processes each fetch most of the block shuffle's blocks; \
                          set its lanes to a multiple of their number, and do not deal by batch";
            WARNING.call_once(|| warn(advice));
        }
        whole.shard(share)
    }

    fn num_samples(&self, dataset_len: usize) -> usize {
        self.share(dataset_len).len()
    }

    fn validate(&self, dataset_len: usize) -> Result<()> {
        self.sampler.validate(dataset_len)?;
        let share @ Share { processes, whole_len, .. } = self.share(dataset_len);
        if self.group == 0
            || processes
                .checked_mul(self.group)
                .and_then(|round| round.checked_add(whole_len))
                .is_none()
        {
            return Err(argument(format!(
                "by_batch is {}; give the loader's batch size",
                self.group
            )));
        }
        if whole_len > 0 && share.shared_len() == 0 {
            return Err(argument(format!(
                "{processes} processes would drop all {whole_len} samples; use DistributedSampler::new"
            )));
        }
        Ok(())
    }
}
