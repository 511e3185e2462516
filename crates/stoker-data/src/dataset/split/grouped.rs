//! Splits that keep the samples of each group, such as a patient, in one part.

use std::error::Error;
use std::hash::Hash;

use burn_dataset::Dataset;

use super::balance::place_groups;
use super::{Fold, Share, check_k, folds, generator, parts};
use crate::Result;
use crate::dataset::{Labelled, Subset};
use crate::failure::argument;
use crate::groups::indices_by_key;
use crate::sampler::check_one_each;

/// Divides a dataset so that no group is in two parts. `groups` holds each sample's.
///
/// The parts come as near to their `shares` of the samples as whole groups allow, and keep the dataset's order.
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// # let scans = ArrayDataset::new(ndarray::Array3::<u8>::zeros((4, 8, 8)), [0usize; 4])?;
/// let [train, valid] = group_split(scans, ["ann", "bo", "ann", "ann"], [0.75, 0.25], 7)?;
/// assert_eq!((train.indices(), valid.indices()), (&[0, 2, 3][..], &[1][..]));
/// # Ok::<(), burn_stoker::Error>(())
/// ```
///
/// # Errors
/// If there is not one group for each sample, if the shares do not add up to the whole, or if there are
/// fewer groups than parts.
pub fn group_split<D, I, E, S: Share, const N: usize>(
    dataset: D,
    groups: impl IntoIterator<Item: Hash + Eq>,
    shares: [S; N],
    seed: u64,
) -> Result<[Subset<D>; N]>
where
    D: Dataset<I, E>,
    E: Error + Send + Sync + 'static,
{
    let part_of = Groups::new(groups, dataset.len(), None)?.split(&shares, seed)?;
    Ok(parts(dataset, &part_of))
}

/// Like [`group_split`], with each class divided as nearly in the same proportions as whole groups allow.
/// [`WithLabels`](crate::dataset::WithLabels) gives classes to a dataset that has none.
pub fn stratified_group_split<D: Labelled, S: Share, const N: usize>(
    dataset: D,
    groups: impl IntoIterator<Item: Hash + Eq>,
    shares: [S; N],
    seed: u64,
) -> Result<[Subset<D>; N]> {
    let labels = dataset.try_labels()?;
    let part_of = Groups::new(groups, labels.len(), Some(labels))?.split(&shares, seed)?;
    Ok(parts(dataset, &part_of))
}

/// `k` rounds in which each group is held out exactly once, in folds of nearly one size. `groups` holds each
/// sample's.
///
/// # Errors
/// If there is not one group for each sample, or if `k` is below 2 or above the number of groups.
pub fn group_k_fold<D, I, E>(
    dataset: D,
    groups: impl IntoIterator<Item: Hash + Eq>,
    k: usize,
    seed: u64,
) -> Result<Vec<Fold<D>>>
where
    D: Dataset<I, E>,
    E: Error + Send + Sync + 'static,
{
    let fold_of = Groups::new(groups, dataset.len(), None)?.k_fold(k, seed)?;
    Ok(folds(dataset, &fold_of, k))
}

/// Like [`group_k_fold`], with each class spread over the folds as evenly as whole groups allow.
/// [`WithLabels`](crate::dataset::WithLabels) gives classes to a dataset that has none.
pub fn stratified_group_k_fold<D: Labelled>(
    dataset: D,
    groups: impl IntoIterator<Item: Hash + Eq>,
    k: usize,
    seed: u64,
) -> Result<Vec<Fold<D>>> {
    let labels = dataset.try_labels()?;
    let fold_of = Groups::new(groups, labels.len(), Some(labels))?.k_fold(k, seed)?;
    Ok(folds(dataset, &fold_of, k))
}

/// Each of its methods gives every sample's part.
struct Groups {
    /// The indices of each group's samples.
    members: Vec<Vec<usize>>,
    labels: Option<Vec<usize>>,
    len: usize,
}

impl Groups {
    fn new(
        keys: impl IntoIterator<Item: Hash + Eq>,
        len: usize,
        labels: Option<Vec<usize>>,
    ) -> Result<Self> {
        let members = indices_by_key(keys);
        check_one_each("group keys", members.iter().map(Vec::len).sum(), len)?;
        Ok(Self { members, labels, len })
    }

    fn k_fold(&self, k: usize, seed: u64) -> Result<Vec<usize>> {
        check_k(k, self.members.len(), "groups")?;
        self.split_into(&vec![1; k], seed)
    }

    fn split<S: Share>(&self, shares: &[S], seed: u64) -> Result<Vec<usize>> {
        self.split_into(&S::lengths(shares, self.len)?, seed)
    }

    /// The parts' sizes are to be in the proportions of `lengths`.
    fn split_into(&self, lengths: &[usize], seed: u64) -> Result<Vec<usize>> {
        let filled = lengths.iter().enumerate().filter(|&(_, &length)| length > 0);
        let (filled, lengths): (Vec<_>, Vec<usize>) = filled.unzip();
        if self.members.len() < filled.len() {
            return Err(argument(format!(
                "{} groups cannot fill {} parts; ask for fewer parts, or give finer groups",
                self.members.len(),
                filled.len()
            )));
        }
        let places =
            place_groups(&self.members, self.labels.as_deref(), &lengths, &mut generator(seed));
        let mut part_of = vec![0; self.len];
        for (members, place) in self.members.iter().zip(places) {
            members.iter().for_each(|&index| part_of[index] = filled[place]);
        }
        Ok(part_of)
    }
}
