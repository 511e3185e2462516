use super::uniform::deal;
use super::{Batching, Epoch, Order, Sampler, check_listable, check_one_each, indices_by_class};
use crate::Result;
use crate::failure::argument;
use crate::random::Generator;

/// Batches of `p` different classes with `k` samples each, for metric learning, after Hermans and
/// others (2017).
///
/// Classes take turns, and so do the samples of each. Only a class of fewer than `k` has one twice in a batch.
/// The loader takes `p * k` as its batch size.
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// # let data = ArrayDataset::new(ndarray::Array3::<u8>::zeros((6, 8, 8)), [0usize, 0, 0, 0, 1, 1])?;
/// let two_classes_of_two = PkSampler::new(data.labels(), 2, 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct PkSampler {
    classes: Vec<Vec<usize>>,
    labels: usize,
    p: usize,
    k: usize,
    batches: usize,
}

impl PkSampler {
    /// `labels` holds each sample's class, as [`Labelled::labels`](crate::dataset::Labelled::labels)
    /// gives it.
    pub fn new(labels: impl AsRef<[usize]>, p: usize, k: usize) -> Self {
        let (classes, labels) = (indices_by_class(labels.as_ref()), labels.as_ref().len());
        let batches = labels.div_ceil(p.saturating_mul(k).max(1));
        Self { classes: classes.into_values().collect(), labels, p, k, batches }
    }

    /// The number in an epoch. By default they hold as many samples as the dataset, or just more.
    pub fn batches(self, batches: usize) -> Self {
        Self { batches, ..self }
    }
}

/// Takes `count` from what is `left` of a shuffle of `all`. If too few are, a new shuffle replaces them.
fn take(left: &mut Vec<usize>, all: &[usize], count: usize, rng: &mut Generator) -> Vec<usize> {
    if left.len() < count {
        *left = deal(rng, all.iter().copied(), all.len().max(count));
    }
    left.split_off(left.len() - count)
}

impl Sampler for PkSampler {
    fn order(&self, epoch: &Epoch) -> Order {
        let (mut rng, classes) = (epoch.rng(), Vec::from_iter(0..self.classes.len()));
        let (mut classes_left, mut samples_left) = (Vec::new(), vec![Vec::new(); classes.len()]);
        let mut order = Vec::with_capacity(self.num_samples(self.labels));
        for _ in 0..self.batches {
            for class in take(&mut classes_left, &classes, self.p, &mut rng) {
                order.extend(take(
                    &mut samples_left[class],
                    &self.classes[class],
                    self.k,
                    &mut rng,
                ));
            }
        }
        order.into()
    }

    fn batching(&self) -> Batching {
        Batching::Fixed(self.p.saturating_mul(self.k))
    }

    fn num_samples(&self, _: usize) -> usize {
        self.batches.saturating_mul(self.p).saturating_mul(self.k)
    }

    fn validate(&self, dataset_len: usize) -> Result<()> {
        check_one_each("labels", self.labels, dataset_len)?;
        let (p, k, classes) = (self.p, self.k, self.classes.len());
        if !(1..=classes).contains(&p) || k == 0 {
            return Err(argument(format!(
                "p is {p} and k is {k}; give at least 1 for each, and for p no more than the {classes} classes that have samples"
            )));
        }
        check_listable(self.num_samples(dataset_len))
    }
}
