//! Classes for a dataset that has none of its own.

use std::collections::BTreeSet;
use std::error::Error;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;

use burn_dataset::Dataset;

use super::{Blocks, Labelled, Paths, Sharded};
use crate::Result;
use crate::sampler::check_one_each;

/// A dataset with a class for each sample, for stratified splits and for samplers. Its items stay as they are.
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// # let scans = ArrayDataset::new(ndarray::Array3::<u8>::zeros((3, 8, 8)), [0.9f32, 0.1, 0.7])?;
/// let scans = WithLabels::new(scans, ["malignant", "benign", "malignant"])?;
/// assert_eq!(scans.labels(), [1, 0, 1]);
/// # Ok::<(), burn_stoker::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct WithLabels<D> {
    dataset: D,
    labels: Arc<[usize]>,
    classes: Arc<[String]>,
}

impl<D> WithLabels<D> {
    /// `classes` holds each sample's. The distinct ones are numbered in their sorted order.
    ///
    /// # Errors
    /// If there is not one for each sample.
    pub fn new<I, E>(dataset: D, classes: impl IntoIterator<Item: Ord + Display>) -> Result<Self>
    where
        D: Dataset<I, E>,
        E: Error + Send + Sync + 'static,
    {
        let each = Vec::from_iter(classes);
        check_one_each("classes", each.len(), dataset.len())?;
        let distinct = Vec::from_iter(BTreeSet::from_iter(&each));
        let labels =
            each.iter().map(|own| distinct.partition_point(|&class| class < own)).collect();
        Ok(Self { dataset, labels, classes: distinct.iter().map(ToString::to_string).collect() })
    }

    /// The dataset beneath.
    pub fn dataset(&self) -> &D {
        &self.dataset
    }
}

impl<D: Dataset<I, E>, I, E: Error + Send + Sync + 'static> Dataset<I, E> for WithLabels<D> {
    #[inline]
    fn get(&self, index: usize) -> Result<I, E> {
        self.dataset.get(index)
    }

    fn get_many(&self, indices: Vec<usize>) -> Result<Vec<I>, E> {
        self.dataset.get_many(indices)
    }

    fn len(&self) -> usize {
        self.dataset.len()
    }
}

impl<D> Labelled for WithLabels<D> {
    fn labels(&self) -> Vec<usize> {
        self.labels.to_vec()
    }

    fn classes(&self) -> Vec<String> {
        self.classes.to_vec()
    }

    fn labels_are_targets(&self) -> bool {
        false
    }
}

impl<D: Paths> Paths for WithLabels<D> {
    fn path_of(&self, index: usize) -> Option<PathBuf> {
        self.dataset.path_of(index)
    }
}

impl<D: Sharded> Sharded for WithLabels<D> {
    fn blocks(&self) -> Result<Blocks> {
        self.dataset.blocks()
    }
}
