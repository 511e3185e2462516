//! The settings of a loader, one method for each.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use burn_dataset::Dataset;
use stoker_loader::{Items, RawLoader, Settings};

use super::Loader;
use super::batch::library::{Device, chosen_device, is_accelerator};
use super::batch::{ImageBatcher, TryBatcher};
use super::collator::DeviceCollator;
use crate::Result;
use crate::sampler::Sampler;

/// The settings of a [`Loader`] whose dataset yields `I` and whose batcher is `B`.
///
/// Those about threads, reads and prefetching never change a batch.
///
/// ```
/// # use burn_stoker::prelude::*;
/// # let dataset = ArrayDataset::new(ndarray::Array4::<u8>::zeros((10, 8, 8, 3)), 0..10)?.transform_first(ToTensor::new());
/// let sampler = RandomSampler::new().num_samples(1000);
/// let loader = Loader::builder(dataset).batch_size(50).sampler(sampler).num_workers(2).prefetch(4).build()?;
/// assert_eq!(loader.len(), 20);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # The memory budget
///
/// Every default in bytes is a share of one budget: the machine's memory, or the cgroup's limit if that is less, over the processes that a
/// launcher has started on the machine. Outside Linux it is not known, and only the ceilings apply.
///
/// | for | share | at most |
/// |---|---|---|
/// | [`prefetch_bytes`](Self::prefetch_bytes) | 1/4 | 1.5 GiB |
/// | [`read_bytes`](Self::read_bytes) | 1/16 | 256 MiB |
/// | [`decoded_bytes`](Self::decoded_bytes) | 1/8 | |
/// | `DecodeOptions::jpeg_index_bytes` | 1/8 | 512 MiB |
/// | `Storage::index_bytes` | 1/16 | 256 MiB, or 8 GiB if the shards' indexes then fit whole |
/// | the pixels that `Tiles` keeps | 1/8 | 512 MiB |
/// | idle scratch memory | 1/8 | 96 MiB a core |
///
/// One sample and one batch are always allowed, however large. A batch's size is estimated from the recent ones. The iterators of one
/// loader, such as its slices for several devices, have equal parts of `prefetch_bytes`. Tensors that a batcher or a `Collate` of your own
/// makes directly are not counted.
#[must_use]
pub struct LoaderBuilder<I, B = ImageBatcher> {
    items: Items<I>,
    batcher: B,
    pub(crate) settings: Settings,
    device: Option<Device>,
    always_uses_uploaders: bool,
}

impl<I: 'static> LoaderBuilder<I> {
    pub(super) fn new<E: std::error::Error + Send + Sync + 'static>(
        dataset: impl Dataset<I, E> + 'static,
    ) -> Self {
        let (settings, items) = (Settings::new(&dataset), Items::new(dataset));
        Self {
            items,
            batcher: ImageBatcher::new(),
            settings,
            device: None,
            always_uses_uploaders: false,
        }
    }
}

impl<I: 'static, B> LoaderBuilder<I, B> {
    /// The number of samples in a batch. The default is the sampler's, or 1 if that has
    /// [no say](crate::sampler::Batching). It is an error to contradict the sampler.
    pub fn batch_size(mut self, batch_size: usize) -> Self {
        self.settings.batch_size = Some(batch_size);
        self
    }

    /// Whether to visit the samples in a new order each epoch. The default is the dataset's order.
    pub fn shuffle(mut self, shuffle: bool) -> Self {
        self.settings.shuffle = shuffle;
        self
    }

    /// What chooses each epoch's indices, in place of [`shuffle`](Self::shuffle).
    pub fn sampler(mut self, sampler: impl Sampler) -> Self {
        self.settings.sampler = Some(Arc::new(sampler));
        self
    }

    /// Whether to leave out a last batch that is not full. By default it is kept. A sampler that makes
    /// its own batches has this setting itself.
    pub fn drop_last(mut self, drop_last: bool) -> Self {
        self.settings.drop_last = drop_last;
        self
    }

    /// Whether to keep every process and device to the same number of batches, as averaging their
    /// gradients needs. By default that is so for the slices that burn cuts for its devices, and under
    /// `DistributedSampler::new` or `dropping`. Turn it on if you shard the data in a way of your own.
    ///
    /// A batch whose files are all [skipped](Self::skip_bad_files) then borrows the next sample that can be
    /// read. burn's shorter slices split their last batches, and only if they have too few samples for
    /// that, as at a batch size of 1, does its last slice have larger ones. Batches that a sampler
    /// decides go to the slices whole, and the largest are halved until each has as many.
    pub fn equal_steps(mut self, equal_steps: bool) -> Self {
        self.settings.equal_steps = Some(equal_steps);
        self
    }

    /// Whether to leave out samples whose file is damaged or missing, in place of failing their batch.
    ///
    /// The batch is that much smaller, and every other sample stays as it would have been. Each
    /// such sample is reported once in a warning, and listed by [`Loader::skipped`]. A batch that loses every sample is
    /// left out, so an epoch can be shorter than [`Loader::len`], unless [`equal_steps`](Self::equal_steps) is on.
    pub fn skip_bad_files(mut self, skip_bad_files: bool) -> Self {
        self.settings.skip_bad_files = skip_bad_files;
        self
    }

    /// The share of an epoch's samples that may be skipped, from 0 to 1. Past it, each batch with a
    /// bad file is an error, since the data has more likely moved than decayed. The default is 0.5.
    pub fn max_skipped_share(mut self, share: f64) -> Self {
        self.settings.max_skipped_share = share;
        self
    }

    /// The seed of the order and of every random transform. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }

    /// The first epoch, counted from 0. The default is 0.
    pub fn start_epoch(mut self, epoch: u64) -> Self {
        self.settings.start_epoch = epoch;
        self
    }

    /// The number of threads that decode, transform and batch at a time. With 0, the consumer makes
    /// each batch as it asks for it, one sample after another. The default is one for each core, which
    /// the processes that a launcher starts on one machine divide among them.
    pub fn num_workers(mut self, num_workers: usize) -> Self {
        self.settings.options.num_workers = Some(num_workers);
        self
    }

    /// The most batches that are ready or in the making ahead of the consumer. By default there are
    /// as many as keep the threads busy, within [`prefetch_bytes`](Self::prefetch_bytes). With no
    /// workers, any number above 0 starts one thread to read ahead.
    pub fn prefetch(mut self, batches: usize) -> Self {
        self.settings.options.prefetch = Some(batches);
        self
    }

    /// The most that those batches may take, with their targets, unless [`prefetch`](Self::prefetch) is
    /// set. One batch is always allowed. The default is 1.5 GiB, or a quarter of the process's
    /// memory if that is less. Items of unknown size are bounded by count: 16 batches, or two samples
    /// for each thread if that is more.
    pub fn prefetch_bytes(mut self, bytes: u64) -> Self {
        self.settings.options.prefetch_bytes = bytes;
        self
    }

    /// How many calls of the dataset's `get` may be under way, on threads of their own. With 0, only
    /// the workers call it. By default that is so until `get` is seen to sleep, as in a slow read;
    /// then there are as many as keep the workers busy, up to 128, or 32 for each worker.
    ///
    /// Windows does not tell when a thread sleeps, so set it there.
    pub fn reads_in_flight(mut self, reads: usize) -> Self {
        self.settings.options.reads_in_flight = Some(reads);
        self
    }

    /// The most that this library's datasets may hold of files whose samples are not finished. One
    /// sample is always allowed. The default is 256 MiB, or a 16th of the process's memory if that
    /// is less.
    pub fn read_bytes(mut self, bytes: u64) -> Self {
        self.settings.options.read_bytes = bytes;
        self
    }

    /// The most that the pixels of those files may take once they are decoded, as their headers say. One
    /// sample is always allowed. The default is an eighth of the process's memory.
    pub fn decoded_bytes(mut self, bytes: u64) -> Self {
        self.settings.options.decoded_bytes = bytes;
        self
    }

    /// How long one sample may take before its batch fails. The thread that is stuck in it is left
    /// behind, and replaced. By default there is no limit.
    pub fn read_timeout(mut self, timeout: Duration) -> Self {
        self.settings.options.read_timeout = Some(timeout);
        self
    }

    /// How long a waiting consumer lets one sample take before a warning names it. The default is 10 seconds.
    pub fn warn_after(mut self, time: Duration) -> Self {
        self.settings.options.warn_after = time;
        self
    }

    /// Whether to read each batch with one call of the dataset's `get_many`, for one that is faster
    /// so, such as a database. One thread then has the whole batch, and an error names all of it. By
    /// default each sample has its own `get`.
    ///
    /// Transforms make the same draws either way. If the dataset beneath them draws too, they go back
    /// to its `get`, since draws inside `get_many` belong to no one sample.
    pub fn get_many(mut self, get_many: bool) -> Self {
        self.settings.options.get_many = get_many;
        self
    }

    /// Where the batches go. The default is burn's default device, or the CPU for tch.
    pub fn device(mut self, device: &Device) -> Self {
        self.device = Some(device.clone());
        self
    }

    /// For tests: the time by which stuck samples are judged. It is read once for each look at them.
    #[doc(hidden)]
    pub fn clock(mut self, clock: impl Fn() -> Duration + Send + Sync + 'static) -> Self {
        self.settings.clock = Some(Arc::new(clock));
        self
    }

    /// For tests: divides the work among threads as for an accelerator, whatever the device.
    #[doc(hidden)]
    pub fn always_use_uploaders(self) -> Self {
        Self { always_uses_uploaders: true, ..self }
    }

    /// Another batcher than the default [`ImageBatcher`], such as `MixUp`.
    pub fn batcher<C: TryBatcher<I>>(self, batcher: C) -> LoaderBuilder<I, C> {
        self.with_batcher(batcher)
    }

    pub(crate) fn with_batcher<C>(self, batcher: C) -> LoaderBuilder<I, C> {
        let Self { items, settings, device, always_uses_uploaders, .. } = self;
        LoaderBuilder { items, batcher, settings, device, always_uses_uploaders }
    }

    /// Checks the settings and starts the workers. Items pass between threads, so they must be `Send`.
    ///
    /// # Errors
    /// If the settings contradict each other, or the sampler does not fit the dataset.
    // With `B::Batch` in its result, the compiler would not show the notes on why an item cannot be batched.
    pub fn build<O: 'static>(self) -> Result<Loader<O>>
    where
        I: Send,
        B: TryBatcher<I, Batch = O>,
    {
        let Self { items, batcher, settings, device, always_uses_uploaders } = self;
        batcher.validate()?;
        let (raw, batcher) = (RawLoader::new(settings)?, Arc::new(batcher));
        let start_epoch = move |raw: &RawLoader, device: &Device, boxed| {
            let uses_uploaders = always_uses_uploaders || is_accelerator(device);
            let (batcher, device) = (batcher.clone(), device.clone());
            raw.iter(items.clone(), DeviceCollator { batcher, device, uses_uploaders, boxed })
        };
        let device = chosen_device(device)?;
        Ok(Loader { raw, start_epoch: Arc::new(start_epoch), device })
    }
}

impl<I, B> fmt::Debug for LoaderBuilder<I, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LoaderBuilder")
            .field("dataset_len", &self.settings.dataset_len)
            .finish_non_exhaustive()
    }
}
