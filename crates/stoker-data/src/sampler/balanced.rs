use std::collections::BTreeMap;

use super::uniform::deal;
use super::{Epoch, Order, RandomSampler, Sampler, check_one_each};
use crate::Result;

/// Gives every class the same share of each epoch, to within one sample.
///
/// A small class repeats its samples evenly. A large one gives a new selection each epoch.
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// # let data = ArrayDataset::new(ndarray::Array3::<u8>::zeros((6, 8, 8)), [0usize, 0, 0, 0, 1, 1])?;
/// let sampler = ClassBalancedSampler::new(data.labels()).num_samples(1000);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct ClassBalancedSampler {
    classes: Vec<Vec<usize>>,
    labels: usize,
    num_samples: usize,
}

impl ClassBalancedSampler {
    /// `labels` holds each sample's class, as [`Labelled::labels`](crate::dataset::Labelled::labels)
    /// gives it. An epoch is as long as the dataset.
    pub fn new(labels: impl AsRef<[usize]>) -> Self {
        let labels = labels.as_ref();
        Self {
            classes: indices_by_class(labels).into_values().collect(),
            labels: labels.len(),
            num_samples: labels.len(),
        }
    }

    /// The length of an epoch.
    pub fn num_samples(self, num_samples: usize) -> Self {
        Self { num_samples, ..self }
    }
}

impl Sampler for ClassBalancedSampler {
    fn order(&self, epoch: &Epoch) -> Order {
        let mut rng = epoch.rng();
        let mut classes: Vec<_> = self.classes.iter().collect();
        rng.shuffle(&mut classes);
        let mut order = Vec::with_capacity(self.num_samples);
        for (rank, class) in classes.iter().enumerate() {
            let count = self.num_samples / classes.len()
                + usize::from(rank < self.num_samples % classes.len());
            order.extend(deal(&mut rng, class.iter().copied(), count));
        }
        rng.shuffle(&mut order);
        order.into()
    }

    fn num_samples(&self, _: usize) -> usize {
        self.num_samples
    }

    fn validate(&self, dataset_len: usize) -> Result<()> {
        check_one_each("labels", self.labels, dataset_len)?;
        RandomSampler::new().num_samples(self.num_samples).validate(dataset_len)
    }
}

/// The indices of each class that occurs, by class index.
pub(crate) fn indices_by_class(labels: &[usize]) -> BTreeMap<usize, Vec<usize>> {
    let mut classes = BTreeMap::<_, Vec<_>>::new();
    for (index, &label) in labels.iter().enumerate() {
        classes.entry(label).or_default().push(index);
    }
    classes
}
