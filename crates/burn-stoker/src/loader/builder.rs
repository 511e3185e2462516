use std::fmt;
use std::sync::{Arc, OnceLock};

use burn::data::dataloader::batcher::Batcher;
use burn::data::dataset::Dataset;
use burn::tensor::Device;

use super::epochs::{EpochCounter, Place};
use super::skipped::Skipped;
use super::source::{BatchSource, ReadInto};
use super::statistics::Recorder;
use super::workers::Workers;
use super::{Loader, Shared};
use crate::batch::{ImageBatcher, TryBatcher};
use crate::failure::{argument, catch_panic};
use crate::sampler::{RandomSampler, Sampler, SequentialSampler};
use crate::{Error, Result};

/// Past this, more workers mostly cost memory: each has two batches in flight.
const MAX_DEFAULT_WORKERS: usize = 8;
const MAX_WORKERS: usize = 1024;

/// The settings of a [`Loader`] whose data set yields `I` and whose batcher is `B`.
#[must_use]
pub struct LoaderBuilder<I, B = ImageBatcher> {
    read: ReadInto<I>,
    batcher: B,
    settings: Settings,
}

#[derive(Default)]
struct Settings {
    dataset_len: usize,
    batch_size: Option<usize>,
    shuffle: bool,
    sampler: Option<Box<dyn Sampler>>,
    drop_last: bool,
    skip_bad_files: bool,
    max_skipped_share: Option<f64>,
    seed: u64,
    start_epoch: u64,
    num_workers: Option<usize>,
    prefetch: Option<usize>,
    device: Option<Device>,
}

impl<I: 'static> LoaderBuilder<I> {
    pub(super) fn new<E: std::error::Error + Send + Sync + 'static>(
        dataset: impl Dataset<I, E> + 'static,
    ) -> Self {
        let settings = Settings { dataset_len: dataset.len(), ..Settings::default() };
        let read = move |index, items: &mut Vec<I>| {
            dataset.get(index).map(|item| items.push(item)).map_err(Error::other)
        };
        Self { read: Box::new(read), batcher: ImageBatcher::new(), settings }
    }
}

impl<I: 'static, B> LoaderBuilder<I, B> {
    /// The number of samples in a batch. The default is 1.
    pub fn batch_size(mut self, batch_size: usize) -> Self {
        self.settings.batch_size = Some(batch_size);
        self
    }

    /// Whether to visit the samples in a new order each epoch. The default is the data set's order.
    pub fn shuffle(mut self, shuffle: bool) -> Self {
        self.settings.shuffle = shuffle;
        self
    }

    /// What chooses each epoch's indices, in place of [`shuffle`](Self::shuffle).
    pub fn sampler(mut self, sampler: impl Sampler) -> Self {
        self.settings.sampler = Some(Box::new(sampler));
        self
    }

    /// Whether to leave out a last batch that is not full. By default it is kept.
    pub fn drop_last(mut self, drop_last: bool) -> Self {
        self.settings.drop_last = drop_last;
        self
    }

    /// Whether to leave out samples whose file is damaged or missing, in place of failing their batch.
    ///
    /// The batch is that much smaller, and every other sample stays as it would have been. Each
    /// such sample is reported once in a warning, and listed by [`Loader::skipped`].
    pub fn skip_bad_files(mut self, skip_bad_files: bool) -> Self {
        self.settings.skip_bad_files = skip_bad_files;
        self
    }

    /// The share of an epoch's samples that may be skipped, from 0 to 1. Past it, each batch with a
    /// bad file is an error, since the data has more likely moved than decayed. The default is 0.5.
    pub fn max_skipped_share(mut self, share: f64) -> Self {
        self.settings.max_skipped_share = Some(share);
        self
    }

    /// The seed of the order and of every random transform. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }

    /// The first epoch, counted from 0. When `SupervisedTraining` resumes from its checkpoint `n`,
    /// of which it tells the loader nothing, give `n`.
    pub fn start_epoch(mut self, epoch: u64) -> Self {
        self.settings.start_epoch = epoch;
        self
    }

    /// The number of threads that make batches, which never changes the batches. With 0, the
    /// consumer makes each one as it asks for it. The default is one for each core, up to 8.
    pub fn num_workers(mut self, num_workers: usize) -> Self {
        self.settings.num_workers = Some(num_workers);
        self
    }

    /// The most batches that are ready or in the making ahead of the consumer. The default is two
    /// for each worker. With no workers, any number above 0 starts one thread to read ahead.
    pub fn prefetch(mut self, batches: usize) -> Self {
        self.settings.prefetch = Some(batches);
        self
    }

    /// Where the batches go. The default is burn's default device.
    pub fn device(mut self, device: &Device) -> Self {
        self.settings.device = Some(device.clone());
        self
    }

    /// Any burn `Batcher`, in place of [`ImageBatcher`]. It can fail only by a panic.
    pub fn burn_batcher<O>(
        self,
        batcher: impl Batcher<I, O> + 'static,
    ) -> LoaderBuilder<I, Box<dyn Batcher<I, O>>> {
        LoaderBuilder { read: self.read, batcher: Box::new(batcher), settings: self.settings }
    }

    /// Another batcher than the default [`ImageBatcher`], such as `MixUp`.
    pub fn batcher<C: TryBatcher<I>>(self, batcher: C) -> LoaderBuilder<I, C> {
        LoaderBuilder { read: self.read, batcher, settings: self.settings }
    }

    /// Checks the settings and starts the workers.
    ///
    /// # Errors
    /// If the settings contradict each other, or the sampler does not fit the data set.
    pub fn build(self) -> Result<Loader<B::Batch>>
    where
        B: TryBatcher<I>,
    {
        let Settings {
            dataset_len,
            batch_size,
            shuffle,
            sampler,
            drop_last,
            skip_bad_files,
            max_skipped_share,
            start_epoch,
            seed,
            num_workers,
            prefetch,
            device,
        } = self.settings;
        self.batcher.validate()?;
        let sampler = choose_sampler(sampler, shuffle)?;
        let num_samples = catch_panic("the sampler", || {
            sampler.validate(dataset_len).map(|()| sampler.num_samples(dataset_len))
        })?;
        let batch_size = batch_size.unwrap_or(1);
        if batch_size == 0 {
            return Err(argument("batch_size is 0; give at least 1"));
        }
        if drop_last && (1..batch_size).contains(&num_samples) {
            return Err(argument(format!(
                "drop_last would drop all {num_samples} samples, since batch_size is {batch_size}; lower it, or keep the last batch"
            )));
        }
        let num_workers = num_workers.unwrap_or_else(|| {
            std::thread::available_parallelism().map_or(1, usize::from).min(MAX_DEFAULT_WORKERS)
        });
        if num_workers > MAX_WORKERS {
            return Err(argument(format!(
                "num_workers is {num_workers}; give at most {MAX_WORKERS}"
            )));
        }
        let share = max_skipped_share.unwrap_or(0.5);
        if !(0.0..=1.0).contains(&share) {
            return Err(argument(format!(
                "max_skipped_share is {share}; give a number from 0 to 1"
            )));
        }
        let prefetch = prefetch.unwrap_or(2 * num_workers);
        let threads = num_workers.max(prefetch.min(1));

        let workers = (threads > 0).then(|| Workers::spawn(threads)).transpose()?;
        let (skipped, statistics) =
            (skip_bad_files.then(|| Arc::new(Skipped::new(share))), Arc::<Recorder>::default());
        let source = Arc::new(BatchSource {
            read: self.read,
            batcher: self.batcher,
            skipped: skipped.clone(),
            statistics: statistics.clone(),
        });
        let shared = Shared {
            source,
            sampler,
            workers,
            skipped,
            statistics,
            fingerprint: OnceLock::new(),
            dataset_len,
            num_samples,
            batch_size,
            drop_last,
            prefetch,
            seed,
        };
        let device = device
            .map_or_else(|| catch_panic("burn's default device", || Ok(Device::default())), Ok)?;
        let epochs = Arc::<EpochCounter>::default();
        epochs.set(Place { epoch: start_epoch, position: 0 });
        Ok(Loader {
            positions: shared.without_dropped(0..num_samples),
            shared: Arc::new(shared),
            device,
            epochs,
        })
    }
}

fn choose_sampler(sampler: Option<Box<dyn Sampler>>, shuffle: bool) -> Result<Box<dyn Sampler>> {
    match (sampler, shuffle) {
        (Some(_), true) => Err(argument(
            "both shuffle and a sampler are set; drop shuffle, since the sampler decides the order",
        )),
        (Some(sampler), false) => Ok(sampler),
        (None, true) => Ok(Box::new(RandomSampler::new())),
        (None, false) => Ok(Box::new(SequentialSampler::new())),
    }
}

impl<I, B> fmt::Debug for LoaderBuilder<I, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LoaderBuilder")
            .field("dataset_len", &self.settings.dataset_len)
            .finish_non_exhaustive()
    }
}
