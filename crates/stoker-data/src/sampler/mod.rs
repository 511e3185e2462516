//! Samplers, which choose the indices of each epoch.

mod aspect_buckets;
mod aspect_ratio;
mod balanced;
mod block_shuffle;
mod blocks;
mod buckets;
mod distributed;
mod keyed;
mod mixture;
mod order;
mod permutation;
mod pk;
mod rank;
mod repeated;
mod share;
mod uniform;
mod weighted;

pub use aspect_buckets::{AspectBuckets, ResizeToBucket};
pub use aspect_ratio::AspectRatioSampler;
pub use balanced::ClassBalancedSampler;
pub(crate) use balanced::indices_by_class;
pub use block_shuffle::BlockShuffleSampler;
#[doc(hidden)]
pub use blocks::{Blocks, Sharded};
pub use buckets::BucketSampler;
pub use distributed::DistributedSampler;
pub use mixture::MixtureSampler;
#[doc(hidden)]
pub use order::Stream;
pub use order::{Epoch, Order};
pub use permutation::PermutationSampler;
pub use pk::PkSampler;
pub use rank::Rank;
pub use repeated::RepeatedSampler;
#[doc(hidden)]
pub use share::Share;
pub use uniform::{RandomSampler, SequentialSampler, SubsetRandomSampler};
pub use weighted::WeightedRandomSampler;

use crate::Result;
use crate::failure::argument;

/// What a sampler has to say about the batches that are made of its order.
///
/// A sampler can make the batches itself, of any sizes. The loader, the processes and a saved state then keep them whole.
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// use burn_stoker::sampler::{Batching, Epoch, Order};
///
/// /// Batches that double in size with each epoch, up to 256.
/// struct Growing;
///
/// impl Sampler for Growing {
///     fn order(&self, epoch: &Epoch) -> Order {
///         let mut indices: Vec<_> = (0..epoch.dataset_len()).collect();
///         epoch.rng().shuffle(&mut indices);
///         Order::from_batches(indices.chunks(16 << epoch.number().min(4)).map(Vec::from))
///     }
///
///     fn batching(&self) -> Batching {
///         Batching::Uneven
///     }
/// }
///
/// assert_eq!(Growing.order(&Epoch::new(7, 1, 100)).batches().unwrap().len(), 4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Batching {
    /// The order suits any batch size.
    Any,
    /// The order is meant for batches of this size. A loader takes it as its own, and refuses another.
    Fixed(usize),
    /// The sampler makes the batches itself, with [`Order::from_batches`]. Their sizes, and their number
    /// in an epoch, may vary. A loader refuses a batch size of its own.
    Uneven,
}

/// A pure function from an [`Epoch`] to the dataset indices that it visits.
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// use burn_stoker::sampler::{Epoch, Order, Sampler};
///
/// /// Goes backwards in odd epochs.
/// struct BackAndForth;
///
/// impl Sampler for BackAndForth {
///     fn order(&self, epoch: &Epoch) -> Order {
///         let indices = 0..epoch.dataset_len();
///         if epoch.number() % 2 == 0 { indices.collect() } else { indices.rev().collect() }
///     }
/// }
///
/// assert!(BackAndForth.order(&Epoch::new(0, 1, 3)).iter().eq([2, 1, 0]));
/// ```
pub trait Sampler: Send + Sync + 'static {
    /// The epoch's indices. They must depend on nothing but `epoch` and the sampler's own
    /// arguments: draw from [`Epoch::rng`]. The loader calls [`validate`](Self::validate) first.
    fn order(&self, epoch: &Epoch) -> Order;

    /// Who decides the batches. By default the loader does.
    fn batching(&self) -> Batching {
        Batching::Any
    }

    /// The length of every epoch's order. The default is the dataset's length. Under
    /// [`Batching::Uneven`] the loader does not ask, since it counts the batches' samples.
    fn num_samples(&self, dataset_len: usize) -> usize {
        dataset_len
    }

    /// Checks the sampler against a dataset's length, when the loader is built.
    fn validate(&self, dataset_len: usize) -> Result<()> {
        let _ = dataset_len;
        Ok(())
    }
}

impl<S: Sampler + ?Sized> Sampler for Box<S> {
    fn order(&self, epoch: &Epoch) -> Order {
        S::order(self, epoch)
    }

    fn batching(&self) -> Batching {
        S::batching(self)
    }

    fn num_samples(&self, dataset_len: usize) -> usize {
        S::num_samples(self, dataset_len)
    }

    fn validate(&self, dataset_len: usize) -> Result<()> {
        S::validate(self, dataset_len)
    }
}

#[inline]
#[doc(hidden)]
pub fn check_indices(indices: &[usize], dataset_len: usize) -> Result<()> {
    match indices.iter().find(|&&index| index >= dataset_len) {
        Some(index) => Err(argument(format!(
            "index {index} is out of range for a dataset of {dataset_len} samples; give indices into this dataset"
        ))),
        None => Ok(()),
    }
}

/// For what holds or is given something for each sample.
pub(crate) fn check_one_each(what: &str, count: usize, dataset_len: usize) -> Result<()> {
    if count != dataset_len {
        return Err(argument(format!(
            "there are {count} {what}, but the dataset has {dataset_len} samples; give one for each sample"
        )));
    }
    Ok(())
}

/// For samplers that list an epoch's indices, which would end the process if they did not fit.
pub(crate) fn check_listable(num_samples: usize) -> Result<()> {
    const MAX_LISTED: u64 = 1 << 32;
    if num_samples as u64 > MAX_LISTED
        || Vec::<usize>::new().try_reserve_exact(num_samples).is_err()
    {
        return Err(argument(format!(
            "num_samples is {num_samples}, but an epoch's order must fit in memory, and have at most {MAX_LISTED}; \
             lower it, and run more epochs"
        )));
    }
    Ok(())
}
