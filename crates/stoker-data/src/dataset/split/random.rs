//! Splits that place each sample by itself, at random.

use std::error::Error;
use std::sync::Arc;

use burn_dataset::Dataset;

use super::{Fold, Share, check_k, folds, generator};
use crate::Result;
use crate::dataset::{Labelled, Subset};
use crate::failure::argument;
use crate::sampler::indices_by_class;

/// Divides a dataset at random.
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
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// # let data = ArrayDataset::new(ndarray::Array3::<u8>::zeros((6, 8, 8)), [0usize, 0, 0, 0, 1, 1])?;
/// let [train, valid] = stratified_split(data, [0.5, 0.5], 7)?;
/// assert_eq!(valid.labels().iter().filter(|&&label| label == 1).count(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn stratified_split<D: Labelled, S: Share, const N: usize>(
    dataset: D,
    shares: [S; N],
    seed: u64,
) -> Result<[Subset<D>; N]> {
    let order = shuffled_within_classes(&dataset.try_labels()?, seed);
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
    let order = shuffled_within_classes(&dataset.try_labels()?, seed);
    deal_folds(dataset, &order, k)
}

/// The indices, in rising order, of `count` random samples of each class that occurs.
///
/// # Errors
/// If a class has fewer samples.
pub fn indices_per_class(dataset: &impl Labelled, count: usize, seed: u64) -> Result<Vec<usize>> {
    let mut rng = generator(seed);
    let mut chosen = Vec::new();
    for (label, mut indices) in indices_by_class(&dataset.try_labels()?) {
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
    check_k(k, order.len(), "samples")?;
    let mut fold_of = vec![0; order.len()];
    for (position, &index) in order.iter().enumerate() {
        fold_of[index] = position % k;
    }
    Ok(folds(dataset, &fold_of, k))
}
