//! What a dataset keeps in memory of its shards' indexes, within a budget.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Once, PoisonError, RwLock, Weak};

use stoker_core::budget::Budget;
use stoker_core::pages::release_free_pages;
use stoker_core::{Error, ErrorKind, Result, Setting, warn};

use crate::threads::lock;

/// One sample needs several entries, which must not evict each other however large they are.
const FEWEST_ENTRIES: usize = 8;
/// What an entry takes beside its value.
const OVERHEAD: usize = 192;
/// Uses are counted up to this, so that threads do not write to an entry at each read.
const COUNTED_USES: u8 = 16;
/// What a photo takes in either format's index, with some to spare.
const SAMPLE_BYTES: u64 = 96;
/// Free memory goes back to the system each time so much has been evicted.
const BYTES_TO_RELEASE: usize = 64 << 20;
const WASTED_ENTRIES_TO_WARN: usize = 256;

/// The oldest entries are evicted first.
pub(crate) struct IndexCache {
    given_budget: Option<u64>,
    default_budget: AtomicU64,
    queue: Mutex<Queue>,
    warning: Once,
}

#[derive(Default)]
struct Queue {
    entries: VecDeque<(Weak<dyn Evict>, Footprint)>,
    bytes: u64,
    unreleased_bytes: usize,
    /// The entries that were evicted nearly unused, since one last was not.
    wasted: usize,
}

/// How large a value is.
#[derive(Clone, Copy)]
pub(crate) struct Footprint {
    pub bytes: usize,
    /// The samples that it locates. It is 0 for a value that opening the data reads too.
    pub samples: usize,
}

trait Evict: Send + Sync {
    /// Drops the value, and gives how often that was used.
    fn evict(&self) -> u8;
}

/// A value that the first thread to need it makes, and that is made again if its cache has evicted it.
pub(crate) struct Cached<T>(Arc<Entry<T>>);

struct Entry<T> {
    value: RwLock<Option<Arc<T>>>,
    making: Mutex<()>,
    uses: AtomicU8,
}

impl<T: Send + Sync> Evict for Entry<T> {
    fn evict(&self) -> u8 {
        *self.value.write().unwrap_or_else(PoisonError::into_inner) = None;
        self.uses.swap(0, Relaxed)
    }
}

impl<T: Send + Sync + 'static> Cached<T> {
    pub fn new() -> Self {
        Self(Entry { value: None.into(), making: Mutex::new(()), uses: 0.into() }.into())
    }

    /// The value, if it is in memory.
    pub fn known(&self) -> Option<Arc<T>> {
        let Entry { value, uses, .. } = &*self.0;
        let value = value.read().unwrap_or_else(PoisonError::into_inner).clone()?;
        if uses.load(Relaxed) < COUNTED_USES {
            uses.fetch_add(1, Relaxed);
        }
        Some(value)
    }

    /// A failure is not kept.
    pub fn get(
        &self,
        cache: &IndexCache,
        make: impl FnOnce() -> Result<(T, Footprint)>,
    ) -> Result<Arc<T>> {
        if let Some(value) = self.known() {
            return Ok(value);
        }
        let _making = lock(&self.0.making);
        if let Some(value) = self.known() {
            return Ok(value);
        }
        let (value, footprint) = make()?;
        let value = Arc::new(value);
        *self.0.value.write().unwrap_or_else(PoisonError::into_inner) = Some(value.clone());
        self.0.uses.store(1, Relaxed);
        cache.admit(Arc::downgrade(&self.0) as _, footprint);
        Ok(value)
    }
}

impl IndexCache {
    pub fn new(given_budget: Option<u64>) -> Self {
        let default_budget = Budget::of_process().shard_index_bytes(0).into();
        Self { given_budget, default_budget, queue: Mutex::default(), warning: Once::new() }
    }

    /// Raises the default budget, if the indexes of so many `samples` can then be held whole.
    pub fn make_room_for(&self, samples: u64) {
        let budget = Budget::of_process().shard_index_bytes(samples.saturating_mul(SAMPLE_BYTES));
        self.default_budget.fetch_max(budget, Relaxed);
    }

    pub fn budget(&self) -> u64 {
        self.given_budget.unwrap_or_else(|| self.default_budget.load(Relaxed))
    }

    fn admit(&self, entry: Weak<dyn Evict>, footprint: Footprint) {
        let mut queue = lock(&self.queue);
        queue.entries.push_back((entry, footprint));
        queue.bytes += (footprint.bytes + OVERHEAD) as u64;
        while queue.bytes > self.budget()
            && queue.entries.len() > FEWEST_ENTRIES
            && let Some((oldest, Footprint { bytes, samples })) = queue.entries.pop_front()
        {
            queue.bytes -= (bytes + OVERHEAD) as u64;
            queue.unreleased_bytes += bytes;
            let uses = oldest.upgrade().map(|oldest| usize::from(oldest.evict()));
            if let Some(uses) = uses.filter(|_| samples > 0) {
                let is_wasted = 4 * uses <= samples.min(COUNTED_USES.into());
                queue.wasted = if is_wasted { queue.wasted + 1 } else { 0 };
            }
        }
        let is_thrashing = queue.wasted >= WASTED_ENTRIES_TO_WARN;
        let releases = queue.unreleased_bytes >= BYTES_TO_RELEASE;
        queue.unreleased_bytes %= BYTES_TO_RELEASE;
        drop(queue);
        if releases {
            release_free_pages();
        }
        if is_thrashing {
            let cause = "the shards' indexes do not fit in memory, so this order reads one for nearly every sample";
            let fix = "raise Storage::index_bytes, or use {}";
            let error = Error::new(ErrorKind::Other, cause).with_fix(fix, [Setting::BlockShuffle]);
            self.warning.call_once(|| warn(error));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_values_are_dropped_and_made_again() {
        let (cache, alive) = (IndexCache::new(Some(10 * (1000 + OVERHEAD as u64))), Arc::new(()));
        let entries = Vec::from_iter((0..30).map(|_| Cached::new()));
        let is_made = |at: usize| {
            let mut is_made = false;
            let make = || {
                is_made = true;
                Ok((alive.clone(), Footprint { bytes: 1000, samples: 0 }))
            };
            entries[at].get(&cache, make).unwrap();
            is_made
        };
        assert!((0..30).all(is_made));
        assert_eq!(Arc::strong_count(&alive) - 1, 10);
        assert_eq!([29, 20, 19, 21, 20].map(is_made), [false, false, true, false, true]);
    }

    #[test]
    fn only_an_order_that_hardly_uses_its_entries_is_warned_of() {
        let warns = [1, 20].map(|uses| {
            let cache = IndexCache::new(Some(0));
            for entry in Vec::from_iter((0..400).map(|_| Cached::new())).iter() {
                let make = || Ok(((), Footprint { bytes: 1, samples: 20 }));
                (0..uses).for_each(|_| drop(entry.get(&cache, make)));
            }
            cache.warning.is_completed()
        });
        assert_eq!(warns, [true, false]);
    }
}
