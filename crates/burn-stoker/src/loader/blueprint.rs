//! From a builder's settings to a loader.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use burn::tensor::Device;
use stoker_core::machine;

use super::epochs::{EpochCounter, Place};
use super::job::Erased;
use super::pool::{Limits, Pool};
use super::skipped::Skipped;
use super::source::{BatchSource, Items, Part};
use super::statistics::Recorder;
use super::{Loader, Shared};
use crate::batch::TryBatcher;
use crate::dataset::keys::Keys;
use crate::failure::{argument, catch_panic};
use crate::sampler::{RandomSampler, Sampler, SequentialSampler};
use crate::{Result, Setting};

const MAX_THREADS: usize = 1024;
/// Enough to hide an object store's delay from small photos.
const READERS_FOR_A_WORKER: usize = 32;
const MIN_READERS: usize = 128;

/// All that a [`LoaderBuilder`](super::LoaderBuilder) has been told.
pub struct Blueprint<I, B> {
    pub(super) items: Arc<dyn Items<I>>,
    /// `None` once a loader has been built.
    pub(super) batcher: Mutex<Option<B>>,
    pub(super) settings: Settings,
}

#[derive(Clone)]
pub(super) struct Settings {
    pub dataset_len: usize,
    pub keys: Keys,
    pub batch_size: usize,
    pub shuffle: bool,
    pub sampler: Option<Arc<dyn Sampler>>,
    pub drop_last: bool,
    pub equal_steps: Option<bool>,
    pub skip_bad_files: bool,
    pub max_skipped_share: f64,
    pub seed: u64,
    pub start_epoch: u64,
    pub num_workers: Option<usize>,
    pub prefetch: Option<usize>,
    pub prefetch_bytes: u64,
    pub reads_in_flight: Option<usize>,
    pub read_bytes: u64,
    pub read_timeout: Option<Duration>,
    pub warn_after: Duration,
    pub get_many: bool,
    pub device: Option<Device>,
}

impl Settings {
    pub fn new((dataset_len, keys): (usize, Keys)) -> Self {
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
            num_workers: None,
            prefetch: None,
            prefetch_bytes: (machine::memory() / 4).min(1536 << 20),
            reads_in_flight: None,
            read_bytes: (machine::memory() / 16).min(256 << 20),
            read_timeout: None,
            warn_after: Duration::from_secs(10),
            get_many: false,
            device: None,
        }
    }

    fn sampler(&self) -> Result<Arc<dyn Sampler>> {
        match (&self.sampler, self.shuffle) {
            (Some(_), true) => Err(argument(
                "both shuffle and a sampler are set; drop shuffle, since the sampler decides the order",
            )),
            (Some(sampler), false) => Ok(sampler.clone()),
            (None, true) => Ok(Arc::new(RandomSampler::new())),
            (None, false) => Ok(Arc::new(SequentialSampler::new())),
        }
    }

    fn validate(&self, num_samples: usize) -> Result<()> {
        let &Self { batch_size, max_skipped_share: share, .. } = self;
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
        for (name, threads) in
            [("num_workers", self.num_workers), ("reads_in_flight", self.reads_in_flight)]
        {
            if let Some(threads) = threads.filter(|&threads| threads > MAX_THREADS) {
                return Err(argument(format!("{name} is {threads}; give at most {MAX_THREADS}")));
            }
        }
        Ok(())
    }

    /// `None` if the consumer is to do all the work.
    fn limits(&self, are_items_send: bool, num_samples: usize) -> Result<Option<Limits>> {
        let cores = machine::cores().min(MAX_THREADS);
        let workers = self.num_workers.unwrap_or(cores);
        if workers == 0 && self.prefetch.unwrap_or(0) == 0 {
            let refusal = |_| {
                Err(argument("a read on the consumer's own thread cannot time out")
                    .with_fix("drop {}, or raise {}", [Setting::ReadTimeout, Setting::NumWorkers]))
            };
            return self.read_timeout.map_or(Ok(None), refusal);
        }
        let can_overlap = workers > 0 && are_items_send;
        Ok(Some(Limits {
            workers: workers.max(1),
            // Without them a core idles while the next reader wakes, for 5% of the time. Fewer
            // workers than cores are a wish to leave the others alone.
            spare_cores: if workers >= cores { cores.div_ceil(2) } else { 0 },
            batch_size: self.batch_size.min(num_samples).max(1),
            can_split: are_items_send && !self.get_many,
            can_overlap,
            readers: if can_overlap { self.reads_in_flight } else { Some(0) },
            max_readers: (READERS_FOR_A_WORKER * workers).clamp(MIN_READERS, MAX_THREADS),
            read_bytes: self.read_bytes,
            prefetch: self.prefetch,
            prefetch_bytes: self.prefetch_bytes,
            warn_after: self.warn_after,
            timeout: self.read_timeout,
        }))
    }
}

impl<I: 'static, B> Blueprint<I, B> {
    /// [`LoaderBuilder::build`](super::LoaderBuilder::build), for items that are not known to be
    /// `Send`. They cannot leave their thread, so one worker makes each batch, and reads do not overlap.
    pub fn build(&self) -> Result<Loader<B::Batch>>
    where
        B: TryBatcher<I>,
    {
        self.build_with(None)
    }

    pub(super) fn build_with(&self, pack: Option<fn(Part<I>) -> Erased>) -> Result<Loader<B::Batch>>
    where
        B: TryBatcher<I>,
    {
        let batcher = self.batcher.lock().unwrap_or_else(PoisonError::into_inner).take();
        let batcher =
            batcher.ok_or_else(|| argument("this builder has built its loader; make another"))?;
        batcher.validate()?;
        let settings @ &Settings { dataset_len, batch_size, drop_last, seed, .. } = &self.settings;
        let sampler = settings.sampler()?;
        let num_samples = catch_panic("the sampler", || {
            sampler.validate(dataset_len).map(|()| sampler.num_samples(dataset_len))
        })?;
        settings.validate(num_samples)?;
        let default_device = || catch_panic("burn's default device", || Ok(Device::default()));
        let device = settings.device.clone().map_or_else(default_device, Ok)?;

        let has_idle_cores = settings.num_workers.is_some_and(|workers| workers < machine::cores());
        let statistics = Arc::new(Recorder::new(has_idle_cores));
        let limits = settings.limits(pack.is_some(), num_samples)?;
        let (skips_bad_files, calls_get_many) = (settings.skip_bad_files, settings.get_many);
        let shared = Shared {
            pool: limits.map(|limits| Pool::start(limits, statistics.clone())).transpose()?,
            source: Arc::new(BatchSource {
                items: self.items.clone(),
                batcher,
                skips_bad_files,
                calls_get_many,
                pack,
            }),
            sampler,
            skipped: Skipped::new(settings.max_skipped_share),
            statistics,
            identity: OnceLock::new(),
            keys: settings.keys.clone(),
            dataset_len,
            num_samples,
            batch_size,
            drop_last,
            equal_steps: settings.equal_steps,
            seed,
        };
        let epochs = Arc::<EpochCounter>::default();
        epochs.set(Place::start_of(settings.start_epoch));
        Ok(Loader {
            positions: shared.without_dropped(0..num_samples),
            shared: Arc::new(shared),
            device,
            split: None,
            epochs,
        })
    }
}
