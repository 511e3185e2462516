//! Dividing a data set. Split first and transform after, so that each part takes its own pipeline.

use std::error::Error;
use std::sync::Arc;

use burn_dataset::Dataset;
use stoker_vision::internal::Key;

use super::{Labelled, Subset};
use crate::Result;
use crate::failure::argument;
use crate::random::Generator;
use crate::sampler::indices_by_class;

/// Keeps a split's draws apart from those of a loader with the same seed.
const SPLIT_STREAM: u64 = u64::from_le_bytes(*b"split\0\0\0");

fn generator(seed: u64) -> Generator {
    Key::new(seed).with(SPLIT_STREAM).generator()
}

/// The size of a part: a `usize` is a number of samples, and an `f64` a fraction of them all.
pub trait Share: sealed::Lengths {}

impl Share for usize {}
impl Share for f64 {}

mod sealed {
    use super::{Result, argument};

    pub trait Lengths: Sized {
        fn lengths(shares: &[Self], total: usize) -> Result<Vec<usize>>;
    }

    impl Lengths for usize {
        fn lengths(shares: &[Self], total: usize) -> Result<Vec<usize>> {
            if shares.iter().try_fold(0usize, |sum, &share| sum.checked_add(share)) != Some(total) {
                return Err(argument(format!(
                    "the lengths {shares:?} do not add up to the data set's {total} samples; change one, or give fractions"
                )));
            }
            Ok(shares.to_vec())
        }
    }

    impl Lengths for f64 {
        /// As in PyTorch: round down, then hand out what is left from the first part on.
        fn lengths(shares: &[Self], total: usize) -> Result<Vec<usize>> {
            let is_whole = (shares.iter().sum::<f64>() - 1.0).abs() < 1e-9;
            if !is_whole || !shares.iter().all(|share| (0.0..=1.0).contains(share)) {
                return Err(argument(format!(
                    "the fractions {shares:?} do not add up to 1; change one"
                )));
            }
            let mut lengths: Vec<_> =
                shares.iter().map(|share| (share * total as f64) as usize).collect();
            let left_over = total.saturating_sub(lengths.iter().sum());
            for part in (0..shares.len()).filter(|&part| shares[part] > 0.0).cycle().take(left_over)
            {
                lengths[part] += 1;
            }
            Ok(lengths)
        }
    }
}

/// Divides a data set at random.
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// # let dataset = ArrayDataset::new(ndarray::Array3::<u8>::zeros((100, 8, 8)), vec![0usize; 100])?;
/// let [train, valid] = random_split(dataset, [0.9, 0.1], 7)?;
/// assert_eq!((train.len(), valid.len()), (90, 10));
/// # Ok::<(), burn_stoker::Error>(())
/// ```
///
/// # Errors
/// If the shares do not add up to the whole.
pub fn random_split<D, I, E, S: Share, const N: usize>(
    dataset: D,
    shares: [S; N],
    seed: u64,
) -> Result<[Subset<D>; N]>
where
    D: Dataset<I, E>,
    E: Error + Send + Sync + 'static,
{
    let order = shuffled(dataset.len(), seed);
    let mut rest = order.as_slice();
    let lengths = S::lengths(&shares, order.len())?;
    let dataset = Arc::new(dataset);
    Ok(std::array::from_fn(|part| {
        let indices;
        (indices, rest) = rest.split_at(lengths[part]);
        Subset { dataset: dataset.clone(), indices: indices.into() }
    }))
}

/// Like [`random_split`], with each class divided in the same proportions as the whole.
pub fn stratified_split<D: Labelled, S: Share, const N: usize>(
    dataset: D,
    shares: [S; N],
    seed: u64,
) -> Result<[Subset<D>; N]> {
    let order = shuffled_within_classes(&dataset.labels(), seed);
    let lengths = S::lengths(&shares, order.len())?;
    // Each part's turns are spaced evenly along the order, so every class gives it its share.
    let spaced = |(part, &len): (usize, &usize)| {
        (0..len).map(move |turn| ((turn as f64 + 0.5) / len as f64, part))
    };
    let mut turns: Vec<_> = lengths.iter().enumerate().flat_map(spaced).collect();
    turns.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut parts: [Vec<usize>; N] = std::array::from_fn(|_| Vec::new());
    for (index, (_, part)) in order.into_iter().zip(turns) {
        parts[part].push(index);
    }
    let (dataset, mut rng) = (Arc::new(dataset), generator(seed));
    Ok(parts.map(|mut indices| {
        rng.shuffle(&mut indices);
        Subset { dataset: dataset.clone(), indices: indices.into() }
    }))
}

/// One round of cross-validation.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Fold<D> {
    /// The samples of all the other folds.
    pub train: Subset<D>,
    /// The samples held out in this round.
    pub valid: Subset<D>,
}

/// `k` rounds in which each sample is held out exactly once.
///
/// # Errors
/// If `k` is below 2 or above the number of samples.
pub fn k_fold<D, I, E>(dataset: D, k: usize, seed: u64) -> Result<Vec<Fold<D>>>
where
    D: Dataset<I, E>,
    E: Error + Send + Sync + 'static,
{
    let order = shuffled(dataset.len(), seed);
    deal_folds(dataset, &order, k)
}

/// Like [`k_fold`], with each class spread evenly over the folds.
pub fn stratified_k_fold<D: Labelled>(dataset: D, k: usize, seed: u64) -> Result<Vec<Fold<D>>> {
    let order = shuffled_within_classes(&dataset.labels(), seed);
    deal_folds(dataset, &order, k)
}

/// The indices, in rising order, of `count` random samples of each class that occurs.
///
/// # Errors
/// If a class has fewer samples.
pub fn indices_per_class(dataset: &impl Labelled, count: usize, seed: u64) -> Result<Vec<usize>> {
    let mut rng = generator(seed);
    let mut chosen = Vec::new();
    for (label, mut indices) in indices_by_class(&dataset.labels()) {
        if indices.len() < count {
            let name =
                dataset.classes().into_iter().nth(label).unwrap_or_else(|| label.to_string());
            return Err(argument(format!(
                "class {name:?} has only {} of the {count} samples asked for; ask for fewer",
                indices.len()
            )));
        }
        rng.shuffle(&mut indices);
        chosen.extend_from_slice(&indices[..count]);
    }
    chosen.sort_unstable();
    Ok(chosen)
}

fn shuffled(len: usize, seed: u64) -> Vec<usize> {
    let mut order: Vec<_> = (0..len).collect();
    generator(seed).shuffle(&mut order);
    order
}

/// Every index, class after class.
fn shuffled_within_classes(labels: &[usize], seed: u64) -> Vec<usize> {
    let mut order = shuffled(labels.len(), seed);
    order.sort_by_key(|&index| labels[index]);
    order
}

fn deal_folds<D>(dataset: D, order: &[usize], k: usize) -> Result<Vec<Fold<D>>> {
    if !(2..=order.len()).contains(&k) {
        return Err(argument(format!(
            "k is {k}; give at least 2, and no more than the data set's {} samples",
            order.len()
        )));
    }
    let mut fold_of = vec![0; order.len()];
    for (position, &index) in order.iter().enumerate() {
        fold_of[index] = position % k;
    }
    let dataset = Arc::new(dataset);
    let fold = |fold| {
        let (valid, train): (Vec<_>, Vec<_>) =
            (0..order.len()).partition(|&index| fold_of[index] == fold);
        let [train, valid] = [train, valid]
            .map(|indices| Subset { dataset: dataset.clone(), indices: indices.into() });
        Fold { train, valid }
    };
    Ok((0..k).map(fold).collect())
}
