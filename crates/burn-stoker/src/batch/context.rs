//! What a loader knows of the batch in the making, for which burn's `Batcher` has no argument.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use super::sheet::{Sheet, Sheets};
use crate::Error;

thread_local! {
    static INDICES: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
    static HAS_COPIES: Cell<bool> = const { Cell::new(false) };
    /// For each view, the memory that its images were rendered into ahead of the batch.
    static SHEETS: RefCell<Vec<Option<Arc<Sheet>>>> = const { RefCell::new(Vec::new()) };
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

/// Whether the sampler gives samples several times on purpose.
pub(super) fn has_copies() -> bool {
    HAS_COPIES.get()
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

pub(super) fn take_sheet(view: usize) -> Option<Arc<Sheet>> {
    SHEETS.with_borrow_mut(|sheets| sheets.get_mut(view)?.take())
}

/// `work` must not panic. Gives the indices back.
pub(crate) fn with_context<R>(
    indices: Vec<usize>,
    has_copies: bool,
    sheets: &Sheets,
    work: impl FnOnce() -> R,
) -> (R, Vec<usize>) {
    let outer =
        (INDICES.replace(indices), SHEETS.replace(sheets.take()), HAS_COPIES.replace(has_copies));
    let result = work();
    SHEETS.set(outer.1);
    HAS_COPIES.set(outer.2);
    (result, INDICES.replace(outer.0))
}
