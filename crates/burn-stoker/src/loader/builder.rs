use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use burn::data::dataloader::batcher::Batcher;
use burn::data::dataset::Dataset;
use burn::tensor::Device;

use super::Loader;
use super::blueprint::{Blueprint, Settings};
use super::source::items_of;
use crate::Result;
use crate::batch::{ImageBatcher, TryBatcher};
use crate::dataset::keys::len_and_keys;
use crate::sampler::Sampler;

/// The settings of a [`Loader`] whose data set yields `I` and whose batcher is `B`.
///
/// Those about threads, reads and prefetching never change a batch.
#[must_use]
pub struct LoaderBuilder<I, B = ImageBatcher>(Blueprint<I, B>);

impl<I: 'static> LoaderBuilder<I> {
    pub(super) fn new<E: std::error::Error + Send + Sync + 'static>(
        dataset: impl Dataset<I, E> + 'static,
    ) -> Self {
        let (settings, batcher) =
            (Settings::new(len_and_keys(|| dataset.len())), Mutex::new(Some(ImageBatcher::new())));
        Self(Blueprint { items: items_of(dataset), batcher, settings })
    }
}

impl<I: 'static, B> LoaderBuilder<I, B> {
    /// The number of samples in a batch. The default is 1.
    pub fn batch_size(mut self, batch_size: usize) -> Self {
        self.0.settings.batch_size = batch_size;
        self
    }

    /// Whether to visit the samples in a new order each epoch. The default is the data set's order.
    pub fn shuffle(mut self, shuffle: bool) -> Self {
        self.0.settings.shuffle = shuffle;
        self
    }

    /// What chooses each epoch's indices, in place of [`shuffle`](Self::shuffle).
    pub fn sampler(mut self, sampler: impl Sampler) -> Self {
        self.0.settings.sampler = Some(Arc::new(sampler));
        self
    }

    /// Whether to leave out a last batch that is not full. By default it is kept.
    pub fn drop_last(mut self, drop_last: bool) -> Self {
        self.0.settings.drop_last = drop_last;
        self
    }

    /// Whether to keep every process and device to the same number of batches, as averaging their
    /// gradients needs. By default that is so for the slices that burn cuts for its devices, and under
    /// `DistributedSampler::new` or `dropping`. Turn it on if you shard the data in a way of your own.
    ///
    /// A batch whose files are all [skipped](Self::skip_bad_files) then borrows the next sample that can be
    /// read. burn's shorter slices split their last batches, and only if they have too few samples for
    /// that, as at a batch size of 1, does its last slice have larger ones.
    pub fn equal_steps(mut self, equal_steps: bool) -> Self {
        self.0.settings.equal_steps = Some(equal_steps);
        self
    }

    /// Whether to leave out samples whose file is damaged or missing, in place of failing their batch.
    ///
    /// The batch is that much smaller, and every other sample stays as it would have been. Each
    /// such sample is reported once in a warning, and listed by [`Loader::skipped`].
    pub fn skip_bad_files(mut self, skip_bad_files: bool) -> Self {
        self.0.settings.skip_bad_files = skip_bad_files;
        self
    }

    /// The share of an epoch's samples that may be skipped, from 0 to 1. Past it, each batch with a
    /// bad file is an error, since the data has more likely moved than decayed. The default is 0.5.
    pub fn max_skipped_share(mut self, share: f64) -> Self {
        self.0.settings.max_skipped_share = share;
        self
    }

    /// The seed of the order and of every random transform. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.0.settings.seed = seed;
        self
    }

    /// The first epoch, counted from 0. The default is 0.
    pub fn start_epoch(mut self, epoch: u64) -> Self {
        self.0.settings.start_epoch = epoch;
        self
    }

    /// The number of threads that decode, transform and batch at a time. With 0, the consumer makes
    /// each batch as it asks for it, one sample after another. The default is one for each core, which
    /// the processes that a launcher starts on one machine divide among them.
    pub fn num_workers(mut self, num_workers: usize) -> Self {
        self.0.settings.num_workers = Some(num_workers);
        self
    }

    /// The most batches that are ready or in the making ahead of the consumer. By default there are
    /// as many as keep the threads busy, within [`prefetch_bytes`](Self::prefetch_bytes). With no
    /// workers, any number above 0 starts one thread to read ahead.
    pub fn prefetch(mut self, batches: usize) -> Self {
        self.0.settings.prefetch = Some(batches);
        self
    }

    /// The most that the images of those batches may take, unless [`prefetch`](Self::prefetch) is
    /// set. One batch is always allowed. The default is 1.5 GiB, or a quarter of the process's
    /// memory if that is less.
    pub fn prefetch_bytes(mut self, bytes: u64) -> Self {
        self.0.settings.prefetch_bytes = bytes;
        self
    }

    /// How many calls of the data set's `get` may be under way, on threads of their own. With 0, only
    /// the workers call it. By default that is so until `get` is seen to sleep, as in a slow read;
    /// then there are as many as keep the workers busy, up to 128, or 32 for each worker.
    ///
    /// Windows does not tell when a thread sleeps, so set it there.
    pub fn reads_in_flight(mut self, reads: usize) -> Self {
        self.0.settings.reads_in_flight = Some(reads);
        self
    }

    /// The most that this library's data sets may hold of files whose samples are not finished. One
    /// sample is always allowed. The default is 256 MiB, or a 16th of the process's memory if that
    /// is less.
    pub fn read_bytes(mut self, bytes: u64) -> Self {
        self.0.settings.read_bytes = bytes;
        self
    }

    /// How long one sample may take before its batch fails. The thread that is stuck in it is left
    /// behind, and replaced. By default there is no limit.
    pub fn read_timeout(mut self, timeout: Duration) -> Self {
        self.0.settings.read_timeout = Some(timeout);
        self
    }

    /// How long a waiting consumer lets one sample take before a warning names it. The default is 10 seconds.
    pub fn warn_after(mut self, time: Duration) -> Self {
        self.0.settings.warn_after = time;
        self
    }

    /// Whether to read each batch with one call of the data set's `get_many`, for one that is faster
    /// so, such as a database. One thread then has the whole batch, and an error names all of it. By
    /// default each sample has its own `get`.
    ///
    /// Transforms make the same draws either way. If the data set beneath them draws too, they go back
    /// to its `get`, since draws inside `get_many` belong to no one sample.
    pub fn get_many(mut self, get_many: bool) -> Self {
        self.0.settings.get_many = get_many;
        self
    }

    /// Where the batches go. The default is burn's default device.
    pub fn device(mut self, device: &Device) -> Self {
        self.0.settings.device = Some(device.clone());
        self
    }

    /// Any burn `Batcher`, in place of [`ImageBatcher`]. It can fail only by a panic.
    pub fn burn_batcher<O>(
        self,
        batcher: impl Batcher<I, O> + 'static,
    ) -> LoaderBuilder<I, Box<dyn Batcher<I, O>>> {
        self.with_batcher(Box::new(batcher))
    }

    /// Another batcher than the default [`ImageBatcher`], such as `MixUp`.
    pub fn batcher<C: TryBatcher<I>>(self, batcher: C) -> LoaderBuilder<I, C> {
        self.with_batcher(batcher)
    }

    fn with_batcher<C>(self, batcher: C) -> LoaderBuilder<I, C> {
        let Blueprint { items, settings, .. } = self.0;
        LoaderBuilder(Blueprint { items, batcher: Mutex::new(Some(batcher)), settings })
    }
}

impl<I: Send + 'static, B> LoaderBuilder<I, B> {
    /// Checks the settings and starts the workers.
    ///
    /// Items that are not known to be `Send` have a `build` too. With them one worker makes each
    /// batch, and reads do not overlap, so give generic code that bound.
    ///
    /// # Errors
    /// If the settings contradict each other, or the sampler does not fit the data set.
    pub fn build(self) -> Result<Loader<B::Batch>>
    where
        B: TryBatcher<I>,
    {
        self.0.build_with(Some(|part| Box::new(part)))
    }
}

/// Where the bound of `build` does not hold, a method call goes on to find the blueprint's.
#[doc(hidden)]
impl<I, B> Deref for LoaderBuilder<I, B> {
    type Target = Blueprint<I, B>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<I, B> fmt::Debug for LoaderBuilder<I, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LoaderBuilder")
            .field("dataset_len", &self.0.settings.dataset_len)
            .finish_non_exhaustive()
    }
}
