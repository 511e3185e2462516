//! A loader apart from its types and its device: its epochs, its slices and its state.

mod batches;
mod endless;
mod epochs;
mod fingerprint;
mod settings;
mod shape;
mod skipped;
mod state;

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use stoker_core::failure::catch_panic;
use stoker_core::offload::HostStep;
use stoker_core::random::scope::Key;
use stoker_core::{Error, Result};
use stoker_data::sampler::{Epoch, Order, Sampler};

pub use self::batches::RawBatches;
pub use self::endless::{RawEndless, StartEpoch};
use self::epochs::{EpochCounter, Point};
pub use self::settings::Settings;
use self::shape::Shape;
use self::skipped::Skipped;
pub use self::state::{LoaderState, PairState};
use crate::job::{Collator, Items, Source};
use crate::pool::Pool;
use crate::statistics::{LoaderStatistics, Recorder};
use crate::steps::{Split, Steps};

const SECOND_STREAM: u64 = u64::from_le_bytes(*b"beside\0\0");

/// All of `burn_stoker`'s `Loader` that needs no device. That type documents the methods of the same names.
#[derive(Clone)]
pub struct RawLoader {
    shared: Arc<Shared>,
    /// The part of each epoch's order that this loader covers.
    positions: Range<usize>,
    /// The slices that this is one of, and its index among them.
    split: Option<(Arc<Split>, usize)>,
    epochs: Arc<EpochCounter>,
    /// It is that of the settings, unless this loader runs beside another.
    seed: u64,
}

/// What a loader has in common with its slices and iterators.
struct Shared {
    /// `None` loads on the consumer's thread.
    pool: Option<Pool>,
    settings: Settings,
    sampler: Arc<dyn Sampler>,
    shape: Shape,
    skipped: Skipped,
    statistics: Arc<Recorder>,
    identity: OnceLock<state::Identity>,
    data: OnceLock<fingerprint::DataFingerprint>,
}

impl RawLoader {
    /// Checks the settings and starts the workers.
    pub fn new(settings: Settings) -> Result<Self> {
        let (sampler, shape) = settings.checked_sampler()?;
        let (options, cores) = (settings.options, stoker_core::machine::cores());
        let statistics =
            Arc::new(Recorder::new(options.num_workers.is_some_and(|own| own < cores)));
        let limits = options.limits(shape.largest_batch(), cores)?;
        let start = |limits| Pool::start(limits, statistics.clone(), settings.clock.clone());
        let pool = limits.map(start).transpose()?;
        let epochs = Arc::<EpochCounter>::default();
        epochs.set(Point::start_of(settings.start_epoch));
        let skipped = Skipped::new(settings.max_skipped_share);
        let (identity, data) = Default::default();
        let shared = Shared { pool, settings, sampler, shape, skipped, statistics, identity, data };
        let positions = shared.without_dropped(0..shared.shape.num_samples);
        let seed = shared.settings.seed;
        Ok(Self { shared: Arc::new(shared), positions, split: None, epochs, seed })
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
        self.whole_epoch().len()
    }

    /// Whether an epoch has no batches.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of samples in an epoch.
    pub fn num_items(&self) -> usize {
        self.whole_epoch().positions().len()
    }

    /// The error of each sample that has been left out so far, by index.
    pub fn skipped(&self) -> Vec<Error> {
        self.shared.skipped.errors()
    }

    /// The steps that have run on the host although the device was to run them.
    pub fn host_steps(&self) -> Vec<HostStep> {
        self.shared.settings.offload.iter().flat_map(|offload| offload.host_steps()).collect()
    }

    /// Where the time has gone so far.
    pub fn statistics(&self) -> LoaderStatistics {
        let lacks_readers = self.shared.pool.as_ref().is_some_and(Pool::lacks_readers);
        let mut statistics = self.shared.statistics.snapshot(lacks_readers);
        statistics.is_offloaded = self.shared.settings.offload.is_some();
        statistics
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
        Self { shared: self.shared.clone(), positions, split, epochs, seed: self.seed }
    }

    /// This loader with other orders and draws, so that they are independent of `first`'s even with one seed.
    #[must_use]
    pub fn beside(&self, first: &Self) -> Self {
        let mut second =
            Self { seed: Key::new(self.seed).with(SECOND_STREAM).value(), ..self.clone() };
        // A loader beside itself needs a count of epochs for each side.
        if Arc::ptr_eq(&self.epochs, &first.epochs) {
            second.epochs = Arc::default();
            second.epochs.set(self.epochs.peek());
        }
        second
    }

    /// Adds what is worth showing of it to the `Debug` text of its owner.
    pub fn debug_fields(&self, owner: &mut fmt::DebugStruct<'_, '_>) {
        owner
            .field("num_items", &self.positions.len())
            .field("batch_size", &self.shared.shape.largest_batch())
            .field("seed", &self.shared.settings.seed)
            .field("epoch", &self.epoch());
    }

    fn epoch_of(&self, number: u64) -> Epoch {
        Epoch::new(self.seed, number, self.shared.settings.dataset_len)
    }

    /// The batches of the first epoch, which differ from the others' only under a sampler of uneven ones.
    fn whole_epoch(&self) -> Steps {
        self.steps_from(Point::default(), self.shared.shape.bounds.as_ref())
    }

    /// If this is one of burn's slices: the positions of them all, and its index and their number.
    fn device(&self) -> Option<(&Range<usize>, [usize; 2])> {
        let (split, index) = self.split.as_ref()?;
        let device = (&split.all, [*index, split.devices()?]);
        (self.shared.settings.equal_steps != Some(false)).then_some(device)
    }

    /// The batches that are left at a point. `bounds` are those of that epoch's order, if it has any.
    fn steps_from(&self, point: Point, bounds: Option<&Arc<[usize]>>) -> Steps {
        let (Point { position, offset, .. }, shape) = (point, &self.shared.shape);
        if let Some(bounds) = bounds {
            let left_of = |all| {
                let numbers = shape.batches_in(all, bounds);
                position.clamp(numbers.start, numbers.end)..numbers.end
            };
            return match self.device().map(|(all, device)| (left_of(all), device)) {
                Some((left, device)) => {
                    Steps::of_batches_for_device(&bounds[left.start..=left.end], device)
                }
                None => Steps::of_batches(bounds.clone(), left_of(&self.positions)),
            };
        }
        let (batch_size, drop_last) = (shape.batch_size, self.shared.settings.drop_last);
        let left_of = |all: &Range<usize>| {
            let mut all = all.clone();
            if let Some(identity) = self.shared.identity.get().filter(|_| offset > 0) {
                let end = identity.share.starting_at(offset).len().clamp(all.start, all.end);
                all = self.shared.without_dropped(all.start..end);
            }
            position.clamp(all.start, all.end)..all.end
        };
        match self.device() {
            // burn cuts between any two samples, which would shift a slice's batches off the sampler's.
            Some((all, device)) if shape.is_fixed => {
                let bounds = shape.even_bounds(left_of(all), device[1], drop_last);
                Steps::of_batches_for_device(&bounds, device)
            }
            Some((all, device)) => Steps::of_device(left_of(all), device, batch_size, drop_last),
            None => Steps::new(left_of(&self.positions), batch_size),
        }
    }
}

impl Shared {
    fn checked_order(&self, epoch: &Epoch) -> Result<Order> {
        let order = catch_panic("the sampler", || Ok(self.sampler.order(epoch)))?;
        self.shape.check(&order)?;
        // Hashing a list takes far less than making it again for the first saved state would.
        if *epoch == self.first_epoch() && order.whole().0.is_listed() {
            self.identity.get_or_init(|| state::Identity::of(&order));
        }
        Ok(order)
    }

    fn first_epoch(&self) -> Epoch {
        Epoch::new(self.settings.seed, 0, self.settings.dataset_len)
    }

    fn without_dropped(&self, positions: Range<usize>) -> Range<usize> {
        let dropped =
            if self.settings.drop_last { positions.len() % self.shape.batch_size } else { 0 };
        positions.start..positions.end - dropped
    }
}
