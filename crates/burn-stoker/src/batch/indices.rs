//! The indices of the batch in the making, for which burn's `Batcher` has no argument.

use std::cell::RefCell;

use crate::Error;

thread_local! {
    static INDICES: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

/// The data set indices of the items that a [`Loader`](crate::loader::Loader) has handed to the
/// batcher on this thread. It is empty anywhere else, burn's own loader included.
pub fn current_indices() -> Vec<usize> {
    INDICES.with_borrow(Vec::clone)
}

/// The indices of `count` items, or none if a batcher that wraps the caller has added or dropped some.
pub(super) fn indices_of(count: usize) -> Vec<usize> {
    Some(current_indices()).filter(|indices| indices.len() == count).unwrap_or_default()
}

/// Names the samples at `positions` in a batch.
#[cold]
pub(super) fn blame(error: Error, indices: &[usize], positions: &[usize]) -> Error {
    match indices {
        [] => error.with_context(format!("batch positions {positions:?}")),
        _ => error
            .with_samples(positions.iter().map(|&position| indices[position]).collect::<Vec<_>>()),
    }
}

/// `work` must not panic. Gives the indices back.
pub(crate) fn with_indices<R>(indices: Vec<usize>, work: impl FnOnce() -> R) -> (R, Vec<usize>) {
    let outer = INDICES.replace(indices);
    let result = work();
    (result, INDICES.replace(outer))
}
