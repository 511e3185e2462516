//! The data loader: persistent workers, ordered output, and the same batches for the same seed.

// `tch/mod.rs` includes this folder too, so it names no tensor library but by `batch::library`.
mod batches;
mod builder;
mod collator;
mod endless;
mod pair;

use std::fmt;
use std::sync::Arc;

pub use batches::Batches;
pub use builder::LoaderBuilder;
use burn_dataset::{Dataset, DatasetError};
pub use endless::Endless;
pub use pair::LoaderPair;
#[doc(inline)]
pub use stoker_core::offload::{HostStep, Reason as HostReason};
use stoker_loader::{AnyBatch, RawBatches, RawLoader};
#[doc(inline)]
pub use stoker_loader::{LoaderState, LoaderStatistics, PairState, Stage};

use self::endless::next_of_type;
use super::batch::library::Device;
use super::batch::{self, ImageBatch};
use crate::Result;

/// A loader whose batches depend on the seed and the epoch alone. With burn's tensors it is a burn `DataLoader`.
///
/// Each call of [`iter`](Self::iter) is the next epoch. Clones, and the loaders that `to_device`
/// gives, share the workers and the count of epochs. The workers end when the last of them is dropped.
///
/// ```
/// # use burn_stoker::prelude::*;
/// # let dataset = ArrayDataset::new(ndarray::Array4::<u8>::zeros((10, 8, 8, 3)), 0..10usize)?.transform_first(ToTensor::new());
/// let loader = Loader::builder(dataset).batch_size(5).shuffle(true).seed(7).build()?;
/// for epoch in 0..3 {
///     for batch in &loader {
///         let ImageBatch { images, targets, .. } = batch?;
///         assert_eq!((images.dims(), targets.dims()), ([5, 3, 8, 8], [5]));
///     }
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Its type names its batch: `Loader` alone yields class indices, and one that mixes is a `Loader<ImageBatch<Tensor<2>>>`.
/// For burn's `SupervisedTraining`, pass `Arc::new(loader)`.
///
/// An error or a panic in a dataset, transform, sampler or batcher is an `Err` in its batch's place. The batches after it follow.
/// Dropping a loader waits up to a second for a thread that is in a sample, and ten for one in the batcher. A stuck thread cannot be
/// stopped, so it is left behind, with the dataset that it holds.
///
/// On several devices, burn slices the loader, and the slices cut one global shuffle. A sliced loader has a state between epochs only.
pub struct Loader<O = ImageBatch> {
    pub(crate) raw: RawLoader,
    start_epoch: Arc<StartEpoch<O>>,
    pub(crate) device: Device,
}

/// It holds the dataset and the batcher, and hides their types. It is told how to box a batch, since
/// only iterating needs batches to be `Send`.
type StartEpoch<O> = dyn Fn(&RawLoader, &Device, fn(O) -> AnyBatch) -> RawBatches + Send + Sync;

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
        Batches::new(self.raw_batches())
    }

    /// Batches without end, one epoch after another, for training by steps.
    ///
    /// It goes on where the [state](Self::state) stands, so a second call continues the first, in the
    /// middle of an epoch too. Each epoch is prefetched from the moment that the one before it ends.
    pub fn endless(&self) -> Endless<O> {
        Endless::new([self.side()], next_of_type)
    }

    /// This loader and `second` side by side, for a batch of each at every step.
    ///
    /// This one keeps its batches. The second gets other shuffles and draws than it has alone, so the two are
    /// independent even if they have one seed, or are one loader.
    pub fn beside<P>(&self, second: &Loader<P>) -> LoaderPair<O, P> {
        LoaderPair::new(
            self.clone(),
            Loader { raw: second.raw.beside(&self.raw), ..second.clone() },
        )
    }

    fn raw_batches(&self) -> RawBatches {
        (self.start_epoch)(&self.raw, &self.device, |batch| Box::new(batch))
    }

    /// What an endless iterator needs of it.
    fn side(&self) -> (RawLoader, stoker_loader::StartEpoch) {
        let loader = self.clone();
        (self.raw.clone(), Box::new(move || loader.raw_batches()))
    }

    /// The number of batches in an epoch. If a sampler of your own varies it, it is the first epoch's.
    pub fn len(&self) -> usize {
        self.raw.len()
    }

    /// Whether an epoch has no batches.
    pub fn is_empty(&self) -> bool {
        self.raw.is_empty()
    }

    /// The number of samples in an epoch: the sampler's, less any that `drop_last` leaves out.
    /// Where uneven batches make it vary, as when processes share them, it is the first epoch's.
    pub fn num_items(&self) -> usize {
        self.raw.num_items()
    }

    /// The error of each sample that [`skip_bad_files`](LoaderBuilder::skip_bad_files) has left
    /// out so far, by index.
    pub fn skipped(&self) -> Vec<crate::Error> {
        self.raw.skipped()
    }

    /// Where the time has gone so far, for this loader and all that share its workers.
    pub fn statistics(&self) -> LoaderStatistics {
        self.raw.statistics()
    }

    /// Where the batches go.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The epoch that the next [`iter`](Self::iter) gives, counted from 0. For the one under way, ask the [`state`](Self::state).
    pub fn epoch(&self) -> u64 {
        self.raw.epoch()
    }

    /// Makes `epoch` the next one, to repeat an epoch or to skip ahead. If that is the epoch that
    /// was just [restored](Self::restore), it still goes on from the middle.
    pub fn set_epoch(&self, epoch: u64) {
        self.raw.set_epoch(epoch);
    }

    /// The state after the last batch that the latest iterator handed over. If that was an error, it is
    /// the state before it, so that the run goes on with the batch that failed.
    ///
    /// # Errors
    /// If slices of the loader, which several devices use, are in the middle of an epoch.
    pub fn state(&self) -> Result<LoaderState> {
        self.raw.state()
    }

    /// Makes the next [`iter`](Self::iter) go on from `state`, without reading the samples before it.
    /// The workers, the prefetch and the device may differ from those that it was saved with.
    ///
    /// So may the number of processes under a [`DistributedSampler`](crate::sampler::DistributedSampler), and
    /// with that the batch size. They then share what is left of the epoch.
    ///
    /// # Errors
    /// If the state is from a loader with other batches. Other samples, or another order, are told by
    /// the files' names, the shards' rows, a subset's indices and the labels, so a dataset of your own
    /// that wraps none of this library's is known only by its length.
    pub fn restore(&self, state: &LoaderState) -> Result<()> {
        self.raw.restore(state)
    }

    /// For tests: see [`RawLoader::active_threads`].
    #[doc(hidden)]
    pub fn active_threads(&self) -> usize {
        self.raw.active_threads()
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
        let Self { raw, start_epoch, device } = self;
        Self { raw: raw.clone(), start_epoch: start_epoch.clone(), device: device.clone() }
    }
}

impl<O> fmt::Debug for Loader<O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Loader");
        self.raw.debug_fields(&mut fields);
        fields.field("device", &self.device).finish_non_exhaustive()
    }
}
