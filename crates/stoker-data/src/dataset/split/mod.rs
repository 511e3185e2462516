//! Dividing a dataset. Split first and transform after, so that each part takes its own pipeline.

mod balance;
mod grouped;
mod random;
mod share;
mod temporal;

use std::sync::Arc;

use stoker_vision::internal::Key;

pub use self::grouped::{
    group_k_fold, group_split, stratified_group_k_fold, stratified_group_split,
};
pub use self::random::{
    indices_per_class, k_fold, random_split, stratified_k_fold, stratified_split,
};
pub use self::share::Share;
pub use self::temporal::{time_k_fold, time_split};
use super::Subset;
use crate::Result;
use crate::failure::argument;
use crate::random::Generator;

/// Keeps a split's draws apart from those of a loader with the same seed.
const SPLIT_STREAM: u64 = u64::from_le_bytes(*b"split\0\0\0");

fn generator(seed: u64) -> Generator {
    Key::new(seed).with(SPLIT_STREAM).generator()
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

/// The samples whose part `keep` is true for, in the dataset's order. `part_of` holds each sample's.
fn subset<D>(dataset: &Arc<D>, part_of: &[usize], keep: impl Fn(usize) -> bool) -> Subset<D> {
    let indices = (0..part_of.len()).filter(|&index| keep(part_of[index])).collect();
    Subset { dataset: dataset.clone(), indices }
}

fn parts<D, const N: usize>(dataset: D, part_of: &[usize]) -> [Subset<D>; N] {
    let dataset = Arc::new(dataset);
    std::array::from_fn(|wanted| subset(&dataset, part_of, |part| part == wanted))
}

/// Rounds that each hold out one of `k` parts.
fn folds<D>(dataset: D, part_of: &[usize], k: usize) -> Vec<Fold<D>> {
    let dataset = Arc::new(dataset);
    let fold = |held_out| Fold {
        train: subset(&dataset, part_of, |part| part != held_out),
        valid: subset(&dataset, part_of, |part| part == held_out),
    };
    (0..k).map(fold).collect()
}

/// `what` names the things of which a fold needs at least one.
fn check_k(k: usize, count: usize, what: &str) -> Result<()> {
    if !(2..=count).contains(&k) {
        return Err(argument(format!(
            "k is {k}; give at least 2, and no more than the dataset's {count} {what}"
        )));
    }
    Ok(())
}
