use std::sync::Once;

use stoker_core::warn;
use stoker_vision::internal::Key;

use super::order::Computed;
use super::{Batching, Epoch, Order, Sampler};
use crate::Result;
use crate::failure::argument;

/// Repeated augmentation, after Hoffer and others (2020): each sample comes several times in a row,
/// with draws of its own each time.
///
/// As in timm, an epoch keeps its length, so it reaches only the start of the other sampler's order, which
/// must be a shuffled one. A [`DistributedSampler`](super::DistributedSampler), inside or outside this
/// one, deals the copies to different processes. `MixUp` and `CutMix` keep them apart.
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let sampler = DistributedSampler::new(RepeatedSampler::new(RandomSampler::new(), 3), Rank::from_env()?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct RepeatedSampler<S> {
    sampler: S,
    repeats: usize,
}

impl<S: Sampler> RepeatedSampler<S> {
    /// `repeats` copies of each of `sampler`'s samples. timm's recipes take 3.
    pub fn new(sampler: S, repeats: usize) -> Self {
        Self { sampler, repeats }
    }
}

impl<S: Sampler> Sampler for RepeatedSampler<S> {
    fn order(&self, epoch: &Epoch) -> Order {
        static WARNING: Once = Once::new();
        self.sampler.order(epoch).map_whole(|order| {
            if order.is_counting() && self.repeats > 1 {
                let advice = "RepeatedSampler never reaches the end of an order that is not shuffled; \
                              give it a RandomSampler";
                WARNING.call_once(|| warn(advice));
            }
            Order::computed(Repeated { order, repeats: self.repeats })
        })
    }

    fn batching(&self) -> Batching {
        self.sampler.batching()
    }

    fn num_samples(&self, dataset_len: usize) -> usize {
        self.sampler.num_samples(dataset_len)
    }

    fn validate(&self, dataset_len: usize) -> Result<()> {
        if self.repeats == 0 {
            return Err(argument("repeats is 0; give 1 for no copies, or more"));
        }
        if self.batching() == Batching::Uneven {
            return Err(argument(
                "RepeatedSampler would break up its sampler's batches; drop it, and repeat the dataset with Subset::repeat",
            ));
        }
        self.sampler.validate(dataset_len)
    }
}

#[derive(Debug)]
struct Repeated {
    order: Order,
    repeats: usize,
}

impl Computed for Repeated {
    fn len(&self) -> usize {
        self.order.len()
    }

    fn get(&self, position: usize) -> usize {
        self.order.get(position / self.repeats).expect("the orders are of one length")
    }

    fn fingerprint(&self) -> u64 {
        Key::new(self.order.fingerprint()).with(self.repeats as u64).value()
    }

    fn has_copies(&self) -> bool {
        self.repeats > 1
    }
}
