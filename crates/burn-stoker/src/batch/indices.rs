//! The indices of the batch in the making, for which burn's `Batcher` has no argument.

use std::cell::RefCell;

thread_local! {
    static INDICES: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

/// The data set indices of the items that a [`Loader`](crate::loader::Loader) has handed to the
/// batcher on this thread. It is empty anywhere else, burn's own loader included.
pub fn current_indices() -> Vec<usize> {
    INDICES.with_borrow(Vec::clone)
}

/// `work` must not panic. Gives the indices back.
pub(crate) fn with_indices<R>(indices: Vec<usize>, work: impl FnOnce() -> R) -> (R, Vec<usize>) {
    let outer = INDICES.replace(indices);
    let result = work();
    (result, INDICES.replace(outer))
}
