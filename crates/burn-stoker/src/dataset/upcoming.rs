//! A loader's hint of the next index. In a shuffled epoch of small images, the wait for each label to
//! come from memory is otherwise a tenth of the time.

use std::cell::Cell;

thread_local! {
    static NEXT_INDEX: Cell<usize> = const { Cell::new(usize::MAX) };
}

#[inline]
pub(crate) fn announce_next(index: usize) {
    NEXT_INDEX.set(index);
}

/// Starts to bring the next index's value into the cache. Beneath a wrapper that changes indices it is
/// the wrong value, which does no harm.
#[inline]
pub(super) fn prefetch_next<T>(values: &[T]) {
    stoker_core::cpu::prefetch(values, NEXT_INDEX.get());
}
