//! Stopwatches that work deep inside a data set or batcher can reach.

use std::cell::Cell;
use std::time::{Duration, Instant};

thread_local! {
    /// `None` while nobody is asking, so that the clock is not read.
    static MARKED: Cell<Option<Duration>> = const { Cell::new(None) };
}

/// Runs `work`, and counts its time for whoever is measuring: a transform within a read, or an
/// upload within a batcher.
#[inline]
pub(crate) fn mark<R>(work: impl FnOnce() -> R) -> R {
    let started = MARKED.get().map(|before| (before, Instant::now()));
    let result = work();
    if let Some((before, start)) = started {
        MARKED.set(Some(before + start.elapsed()));
    }
    result
}

/// Runs `work`, which must not panic, and gives its whole time and the marked part of it.
pub(crate) fn measure<R>(work: impl FnOnce() -> R) -> (R, [Duration; 2]) {
    let (outer, start) = (MARKED.replace(Some(Duration::ZERO)), Instant::now());
    let result = work();
    (result, [start.elapsed(), MARKED.replace(outer).unwrap_or_default()])
}
