//! The data loader: persistent workers, ordered output, and the same batches for the same seed.

mod batches;
mod blueprint;
mod builder;
mod epochs;
mod fingerprint;
mod job;
mod on_device;
mod pool;
mod seat;
mod skipped;
mod source;
mod state;
mod statistics;
mod steps;

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use burn::data::dataloader::{DataLoader, DataLoaderIterator};
use burn::data::dataset::{Dataset, DatasetError};
use burn::tensor::Device;

pub use batches::Batches;
pub use builder::LoaderBuilder;
pub use state::LoaderState;
pub use statistics::{LoaderStatistics, Stage};

use self::epochs::{EpochCounter, Place};
use self::pool::Pool;
use self::source::Source;
use self::steps::{Split, Steps};
use crate::Result;
use crate::batch::ImageBatch;
use crate::dataset::keys::Keys;
use crate::failure::{argument, catch_panic};
use crate::sampler::{Epoch, Order, Sampler};

/// A burn `DataLoader` whose batches depend on the seed and the epoch alone.
///
/// Each call of [`iter`](Self::iter) is the next epoch. Clones, and the loaders that `to_device`
/// gives, share the workers and the count of epochs. The workers end when the last of them is dropped.
pub struct Loader<O = ImageBatch> {
    shared: Arc<Shared<O>>,
    device: Device,
    /// The part of each epoch's order that this loader covers.
    positions: Range<usize>,
    /// The slices that this is one of, and its index among them.
    split: Option<(Arc<Split>, usize)>,
    epochs: Arc<EpochCounter>,
}

/// What a loader has in common with its slices and iterators.
struct Shared<O> {
    /// `None` loads on the consumer's thread.
    pool: Option<Pool>,
    source: Arc<dyn Source<O>>,
    sampler: Arc<dyn Sampler>,
    skipped: skipped::Skipped,
    statistics: Arc<statistics::Recorder>,
    identity: OnceLock<state::Identity>,
    keys: Keys,
    dataset_len: usize,
    num_samples: usize,
    batch_size: usize,
    drop_last: bool,
    /// `None` if it follows from the slices and the sampler.
    equal_steps: Option<bool>,
    seed: u64,
}

impl Loader {
    /// Starts to describe a loader over any burn `Dataset`.
    pub fn builder<I, E>(dataset: impl Dataset<I, E> + 'static) -> LoaderBuilder<I>
    where
        I: 'static,
        E: std::error::Error + Send + Sync + 'static,
    {
        LoaderBuilder::new(dataset)
    }
}

impl<O: Send + 'static> Loader<O> {
    /// The batches of the next epoch. An epoch counts once it is started, finished or not.
    pub fn iter(&self) -> Batches<O> {
        Batches::start(self)
    }

    /// The number of batches in an epoch.
    pub fn len(&self) -> usize {
        self.positions.len().div_ceil(self.shared.batch_size)
    }

    /// Whether an epoch has no batches.
    pub fn is_empty(&self) -> bool {
        self.positions.is_empty()
    }

    /// The number of samples in an epoch: the sampler's, less any that `drop_last` leaves out.
    pub fn num_items(&self) -> usize {
        self.steps_from(Place::default()).0.positions().len()
    }

    /// The error of each sample that [`skip_bad_files`](LoaderBuilder::skip_bad_files) has left
    /// out so far, by index.
    pub fn skipped(&self) -> Vec<crate::Error> {
        self.shared.skipped.errors()
    }

    /// Where the time has gone so far, for this loader and all that share its workers.
    pub fn statistics(&self) -> LoaderStatistics {
        let lacks_readers = self.shared.pool.as_ref().is_some_and(Pool::lacks_readers);
        self.shared.statistics.snapshot(lacks_readers)
    }

    /// Where the batches go.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The epoch that the next [`iter`](Self::iter) gives, counted from 0.
    pub fn epoch(&self) -> u64 {
        self.epochs.peek().epoch
    }

    /// Makes `epoch` the next one, to repeat an epoch or to skip ahead. If that is the epoch that
    /// was just [restored](Self::restore), it still goes on from the middle.
    pub fn set_epoch(&self, epoch: u64) {
        let next = self.epochs.peek();
        self.epochs.set(if next.epoch == epoch { next } else { Place::start_of(epoch) });
    }
}

impl<O> Loader<O> {
    /// The batches that are left at `place`, and whether they are those of one of several devices.
    fn steps_from(&self, Place { position, offset, .. }: Place) -> (Steps, bool) {
        let Shared { identity, batch_size, drop_last, equal_steps, .. } = &*self.shared;
        let left_of = |all: &Range<usize>| {
            let mut all = all.clone();
            if let Some(identity) = identity.get().filter(|_| offset > 0) {
                let end = identity.share.starting_at(offset).len().clamp(all.start, all.end);
                all = self.shared.without_dropped(all.start..end);
            }
            position.clamp(all.start, all.end)..all.end
        };
        let split = self.split.as_ref().filter(|_| *equal_steps != Some(false));
        match split.and_then(|(split, index)| Some((&split.all, [*index, split.devices()?]))) {
            Some((all, device)) => {
                (Steps::of_device(left_of(all), device, *batch_size, *drop_last), true)
            }
            None => (Steps::new(left_of(&self.positions), *batch_size), false),
        }
    }
}

impl<O> Shared<O> {
    fn epoch(&self, number: u64) -> Epoch {
        Epoch::new(self.seed, number, self.dataset_len)
    }

    fn checked_order(&self, epoch: &Epoch) -> Result<Order> {
        let order = catch_panic("the sampler", || Ok(self.sampler.order(epoch)))?;
        if order.len() != self.num_samples {
            return Err(argument(format!(
                "the sampler gave {} indices, but its num_samples is {}; make Sampler::num_samples return the order's length",
                order.len(),
                self.num_samples
            )));
        }
        Ok(order)
    }

    fn without_dropped(&self, positions: Range<usize>) -> Range<usize> {
        let dropped = if self.drop_last { positions.len() % self.batch_size } else { 0 };
        positions.start..positions.end - dropped
    }
}

impl<O: Send + 'static> DataLoader<O> for Loader<O> {
    /// An error is also given as a warning, since `SupervisedTraining` stops at one without a word.
    fn iter<'a>(&'a self) -> Box<dyn DataLoaderIterator<O> + 'a> {
        Box::new(Self::iter(self).warning_of_errors())
    }

    fn num_items(&self) -> usize {
        Self::num_items(self)
    }

    fn to_device(&self, device: &Device) -> Arc<dyn DataLoader<O>> {
        Arc::new(Self { device: device.clone(), ..self.clone() })
    }

    /// Slices each epoch's order, not the data set, so the slices share one shuffle. Those that burn
    /// cuts for its devices have [equal steps](LoaderBuilder::equal_steps).
    fn slice(&self, start: usize, end: usize) -> Arc<dyn DataLoader<O>> {
        let position = |offset: usize| self.positions.start + offset.min(self.positions.len());
        let positions = position(start)..position(end.max(start));
        let (epochs, split) = self.epochs.of_slice(&self.positions, &positions);
        let positions = self.shared.without_dropped(positions);
        Arc::new(Self { positions, split, epochs, ..self.clone() })
    }
}

impl<O: Send + 'static> IntoIterator for &Loader<O> {
    type Item = Result<O, DatasetError>;
    type IntoIter = Batches<O>;

    fn into_iter(self) -> Batches<O> {
        self.iter()
    }
}

impl<O> Clone for Loader<O> {
    fn clone(&self) -> Self {
        Self {
            shared: self.shared.clone(),
            device: self.device.clone(),
            positions: self.positions.clone(),
            split: self.split.clone(),
            epochs: self.epochs.clone(),
        }
    }
}

impl<O> fmt::Debug for Loader<O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Loader")
            .field("num_items", &self.positions.len())
            .field("batch_size", &self.shared.batch_size)
            .field("seed", &self.shared.seed)
            .field("epoch", &self.epochs.peek().epoch)
            .field("device", &self.device)
            .finish_non_exhaustive()
    }
}
