use std::sync::Once;

use stoker_core::warn;

use super::share::{Remainder, Share};
use super::{Batching, Epoch, Order, Rank, Sampler};
use crate::Result;
use crate::failure::argument;

/// Gives one process its share of another sampler's order. All processes need the same seed.
///
/// Each sample is augmented as it would be by a single process. If the other sampler has a say in
/// [the batches](Batching), they are dealt out whole, and what is repeated or dropped is whole batches.
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let train = DistributedSampler::new(RandomSampler::new(), Rank::from_env()?);
/// let valid = DistributedSampler::exact(SequentialSampler::new(), Rank::from_env()?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// With `skip_bad_files`, a batch of nothing but bad files would cost one process a step, and hang the others. So under [`new`](Self::new) and
/// [`dropping`](Self::dropping), that batch borrows the next sample that can be read.
///
/// A loader's state restores on any number of processes. With the same global batch size, the global batches are the same, before any mixing.
/// The number of steps is the same too with `dropping` and `drop_last(true)`; `new` repeats a different few at the end. Where the sampler decides the
/// batches, those stay as they are, so the global batch grows with the processes. A state from release 0.1.0 restores only on as many processes as saved it.
#[derive(Debug, Clone)]
#[must_use]
pub struct DistributedSampler<S> {
    sampler: S,
    rank: Rank,
    remainder: Remainder,
    batch_size: Option<usize>,
}

impl<S: Sampler> DistributedSampler<S> {
    /// For training: every process takes as many steps. If the processes do not divide the order,
    /// its first few samples are repeated, as in PyTorch.
    pub fn new(sampler: S, rank: Rank) -> Self {
        Self { sampler, rank, remainder: Remainder::Repeat, batch_size: None }
    }

    /// For training too, but the last few samples are dropped in place of repeating any.
    pub fn dropping(sampler: S, rank: Rank) -> Self {
        Self { sampler, rank, remainder: Remainder::Drop, batch_size: None }
    }

    /// For evaluation: every sample exactly once, so some processes may get one fewer, or none.
    pub fn exact(sampler: S, rank: Rank) -> Self {
        Self { sampler, rank, remainder: Remainder::Keep, batch_size: None }
    }

    /// Deals out whole batches of this size, not single samples, from a sampler that names no batch size
    /// itself. The loader takes the size as its own. What is repeated or dropped is then up to one batch
    /// for each process.
    pub fn by_batch(self, batch_size: usize) -> Self {
        Self { batch_size: Some(batch_size), ..self }
    }

    /// This process's share of an order of so many [parts](Order::parts).
    fn share(&self, parts: usize) -> Share {
        let (rank, processes) = (self.rank.rank(), self.rank.world_size());
        let group = if let Batching::Fixed(size) = self.batching() { size.max(1) } else { 1 };
        Share { rank, processes, group, remainder: self.remainder, ..Share::all(parts) }
    }
}

impl<S: Sampler> Sampler for DistributedSampler<S> {
    fn order(&self, epoch: &Epoch) -> Order {
        static WARNING: Once = Once::new();
        let whole = self.sampler.order(epoch);
        let share = self.share(whole.parts());
        assert!(
            whole.bounds().is_some()
                || whole.len() == self.sampler.num_samples(epoch.dataset_len()),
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

    fn batching(&self) -> Batching {
        match (self.sampler.batching(), self.batch_size) {
            (Batching::Any, Some(size)) => Batching::Fixed(size),
            (batching, _) => batching,
        }
    }

    fn num_samples(&self, dataset_len: usize) -> usize {
        self.share(self.sampler.num_samples(dataset_len)).len()
    }

    fn validate(&self, dataset_len: usize) -> Result<()> {
        self.sampler.validate(dataset_len)?;
        if let Some(size) = self.batch_size.filter(|&size| self.batching() != Batching::Fixed(size))
        {
            return Err(argument(format!(
                "by_batch is {size}, but the sampler has batches of its own; drop by_batch, since those are dealt out whole"
            )));
        }
        let (parts, unit) = match self.batching() {
            Batching::Uneven => {
                (self.sampler.order(&Epoch::new(0, 0, dataset_len)).parts(), "batches")
            }
            _ => (self.sampler.num_samples(dataset_len), "samples"),
        };
        let share @ Share { processes, whole_len, group, .. } = self.share(parts);
        if self.batch_size == Some(0) {
            return Err(argument("by_batch is 0; give the loader's batch size"));
        }
        if processes.checked_mul(group).and_then(|round| round.checked_add(whole_len)).is_none() {
            return Err(argument(format!(
                "batches of {group} are too large to deal out; give a smaller batch size"
            )));
        }
        if whole_len > 0 && share.shared_len() == 0 {
            return Err(argument(format!(
                "{processes} processes would drop all {whole_len} {unit}; use DistributedSampler::new"
            )));
        }
        Ok(())
    }
}
