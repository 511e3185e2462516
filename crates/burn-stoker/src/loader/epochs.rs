//! Counting epochs, for a loader and for its slices.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Each slice counts for itself, since each is iterated once an epoch. A slice that is made anew
/// for every epoch finds its earlier count here, so it does not repeat one epoch for ever.
#[derive(Default)]
pub(super) struct EpochCounter(Mutex<Counts>);

#[derive(Default)]
struct Counts {
    next: u64,
    slices: HashMap<Range<usize>, Arc<EpochCounter>>,
}

impl EpochCounter {
    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn peek(&self) -> u64 {
        self.counts().next
    }

    pub fn advance(&self) -> u64 {
        let mut counts = self.counts();
        let epoch = counts.next;
        counts.next = epoch.wrapping_add(1);
        epoch
    }

    pub fn set(&self, epoch: u64) {
        let mut counts = self.counts();
        counts.next = epoch;
        counts.slices.values().for_each(|slice| slice.set(epoch));
    }

    pub fn of_slice(&self, positions: Range<usize>) -> Arc<Self> {
        let mut counts = self.counts();
        let next = counts.next;
        let slice = counts.slices.entry(positions).or_default();
        slice.set(slice.peek().max(next));
        slice.clone()
    }
}
