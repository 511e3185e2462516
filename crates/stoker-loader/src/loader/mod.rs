//! A loader apart from its types and its device: its epochs, its slices and its state.

mod batches;
mod epochs;
mod fingerprint;
mod settings;
mod skipped;
mod state;

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use stoker_core::failure::{argument, catch_panic};
use stoker_core::{Error, Result};
use stoker_data::sampler::{Epoch, Order, Sampler};

pub use self::batches::RawBatches;
use self::epochs::{EpochCounter, Point};
pub use self::settings::Settings;
use self::skipped::Skipped;
pub use self::state::LoaderState;
use crate::job::{Collator, Items, Source};
use crate::pool::Pool;
use crate::statistics::{LoaderStatistics, Recorder};
use crate::steps::{Split, Steps};

/// All of `burn_stoker`'s `Loader` that needs no device. That type documents the methods of the same names.
#[derive(Clone)]
pub struct RawLoader {
    shared: Arc<Shared>,
    /// The part of each epoch's order that this loader covers.
    positions: Range<usize>,
    /// The slices that this is one of, and its index among them.
    split: Option<(Arc<Split>, usize)>,
    epochs: Arc<EpochCounter>,
}

/// What a loader has in common with its slices and iterators.
struct Shared {
    /// `None` loads on the consumer's thread.
    pool: Option<Pool>,
    settings: Settings,
    sampler: Arc<dyn Sampler>,
    num_samples: usize,
    skipped: Skipped,
    statistics: Arc<Recorder>,
    identity: OnceLock<state::Identity>,
}

impl RawLoader {
    /// Checks the settings and starts the workers.
    pub fn new(settings: Settings) -> Result<Self> {
        let (sampler, num_samples) = settings.checked_sampler()?;
        let (options, cores) = (settings.options, stoker_core::machine::cores());
        let statistics =
            Arc::new(Recorder::new(options.num_workers.is_some_and(|own| own < cores)));
        let limits = options.limits(settings.batch_size.min(num_samples), cores)?;
        let start = |limits| Pool::start(limits, statistics.clone(), settings.clock.clone());
        let pool = limits.map(start).transpose()?;
        let epochs = Arc::<EpochCounter>::default();
        epochs.set(Point::start_of(settings.start_epoch));
        let (skipped, identity) = (Skipped::new(settings.max_skipped_share), OnceLock::new());
        let shared = Shared { pool, settings, sampler, num_samples, skipped, statistics, identity };
        let positions = shared.without_dropped(0..num_samples);
        Ok(Self { shared: Arc::new(shared), positions, split: None, epochs })
    }

    /// Starts the next epoch, whose batches `collator` makes of `items`.
    pub fn iter<I: Send + 'static>(
        &self,
        items: Items<I>,
        collator: impl Collator<I>,
    ) -> RawBatches {
        RawBatches::start(self, Box::new(|pass| Arc::new(Source { items, collator, pass })))
    }

    /// The number of batches in an epoch.
    pub fn len(&self) -> usize {
        self.positions.len().div_ceil(self.shared.settings.batch_size)
    }

    /// Whether an epoch has no batches.
    pub fn is_empty(&self) -> bool {
        self.positions.is_empty()
    }

    /// The number of samples in an epoch.
    pub fn num_items(&self) -> usize {
        self.steps_from(Point::default()).0.positions().len()
    }

    /// The error of each sample that has been left out so far, by index.
    pub fn skipped(&self) -> Vec<Error> {
        self.shared.skipped.errors()
    }

    /// Where the time has gone so far.
    pub fn statistics(&self) -> LoaderStatistics {
        self.shared.statistics.snapshot(self.shared.pool.as_ref().is_some_and(Pool::lacks_readers))
    }

    /// The number of threads that run a task or are about to, not counting those that wait for a
    /// permit. It tells a test, with no guess at a delay, that nothing more will be read.
    pub fn active_threads(&self) -> usize {
        self.shared.pool.as_ref().map_or(0, Pool::active_threads)
    }

    /// The number of the next epoch.
    pub fn epoch(&self) -> u64 {
        self.epochs.peek().epoch
    }

    /// Makes `epoch` the next one. If that was just restored, it still goes on from the middle.
    pub fn set_epoch(&self, epoch: u64) {
        let next = self.epochs.peek();
        self.epochs.set(if next.epoch == epoch { next } else { Point::start_of(epoch) });
    }

    /// A loader of these positions of each epoch's order.
    #[must_use]
    pub fn slice(&self, start: usize, end: usize) -> Self {
        let position = |offset: usize| self.positions.start + offset.min(self.positions.len());
        let positions = position(start)..position(end.max(start));
        let (epochs, split) = self.epochs.of_slice(&self.positions, &positions);
        let positions = self.shared.without_dropped(positions);
        Self { shared: self.shared.clone(), positions, split, epochs }
    }

    /// Adds what is worth showing of it to the `Debug` text of its owner.
    pub fn debug_fields(&self, owner: &mut fmt::DebugStruct<'_, '_>) {
        owner
            .field("num_items", &self.positions.len())
            .field("batch_size", &self.shared.settings.batch_size)
            .field("seed", &self.shared.settings.seed)
            .field("epoch", &self.epoch());
    }

    /// The batches that are left at a point, and whether they are those of one of several devices.
    fn steps_from(&self, Point { position, offset, .. }: Point) -> (Steps, bool) {
        let Settings { batch_size, drop_last, equal_steps, .. } = self.shared.settings;
        let left_of = |all: &Range<usize>| {
            let mut all = all.clone();
            if let Some(identity) = self.shared.identity.get().filter(|_| offset > 0) {
                let end = identity.share.starting_at(offset).len().clamp(all.start, all.end);
                all = self.shared.without_dropped(all.start..end);
            }
            position.clamp(all.start, all.end)..all.end
        };
        let split = self.split.as_ref().filter(|_| equal_steps != Some(false));
        match split.and_then(|(split, index)| Some((&split.all, [*index, split.devices()?]))) {
            Some((all, device)) => {
                (Steps::of_device(left_of(all), device, batch_size, drop_last), true)
            }
            None => (Steps::new(left_of(&self.positions), batch_size), false),
        }
    }
}

impl Shared {
    fn epoch(&self, number: u64) -> Epoch {
        Epoch::new(self.settings.seed, number, self.settings.dataset_len)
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
        let Settings { batch_size, drop_last, .. } = self.settings;
        let dropped = if drop_last { positions.len() % batch_size } else { 0 };
        positions.start..positions.end - dropped
    }
}
