//! Sharing slow work among threads: doing it at once, doing it once, and not doing too much of it.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::hash::Hash;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;

use stoker_core::Result;
use stoker_core::failure::catch_panic;

/// No lock here guards anything that a panic could leave half made.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Maps `items` on up to `threads` threads, for work that mostly waits. The results keep their
/// order, and the error is that of the first item that failed.
pub fn in_parallel<T: Send, U: Send>(
    items: impl IntoIterator<Item = T>,
    threads: usize,
    work: impl Fn(T) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    let items: Vec<_> = items.into_iter().enumerate().collect();
    let helpers = threads.min(items.len()).saturating_sub(1);
    let (queue, done) = (Mutex::new(items.into_iter()), Mutex::new(Vec::new()));
    let has_failed = AtomicBool::new(false);
    let next = || if has_failed.load(Relaxed) { None } else { lock(&queue).next() };
    let serve = || {
        while let Some((position, item)) = next() {
            let result = work(item).inspect_err(|_| has_failed.store(true, Relaxed));
            lock(&done).push((position, result));
        }
    };
    thread::scope(|scope| {
        // If the system refuses a thread, the others do its share.
        (0..helpers).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, serve)));
        serve();
    });
    let mut done = std::mem::take(&mut *lock(&done));
    done.sort_by_key(|&(position, _)| position);
    done.into_iter().map(|(_, result)| result).collect()
}

/// What has been made and not yet taken.
struct Ahead<T> {
    /// The next position to be made, and the next to be taken.
    next: usize,
    awaited: usize,
    made: HashMap<usize, Result<(T, u64)>>,
    bytes: u64,
}

/// Has `make` run for each of `positions` on up to `threads` threads, and `take` get its values in order on this one,
/// until either fails. `make` also gives a value's bytes, so that only so many wait for their turn.
pub(crate) fn in_order<T: Send>(
    positions: Range<usize>,
    threads: usize,
    make: impl Fn(usize) -> Result<(T, u64)> + Sync,
    mut take: impl FnMut(usize, T) -> Result<()>,
) -> Result<()> {
    const MOST_AHEAD: usize = 4096;
    const MOST_BYTES: u64 = 64 << 20;
    let Range { start, end } = positions;
    let state = Mutex::new(Ahead { next: start, awaited: start, made: HashMap::new(), bytes: 0 });
    let changed = Condvar::new();
    // Makes the next value, or else waits for a change.
    let step = |mut ahead: MutexGuard<Ahead<T>>| {
        if ahead.next >= end.min(ahead.awaited + MOST_AHEAD) || ahead.bytes >= MOST_BYTES {
            return drop(changed.wait(ahead));
        }
        let position = ahead.next;
        ahead.next += 1;
        drop(ahead);
        let made = catch_panic("reading a sample", || make(position));
        let mut ahead = lock(&state);
        ahead.bytes += made.as_ref().map_or(0, |(_, bytes)| *bytes);
        ahead.made.insert(position, made);
        changed.notify_all();
    };
    let help = || {
        while let Some(ahead) = Some(lock(&state)).filter(|ahead| ahead.next < end) {
            step(ahead);
        }
    };
    let lead = || {
        for position in start..end {
            let (value, bytes) = loop {
                let mut ahead = lock(&state);
                match ahead.made.remove(&position) {
                    Some(made) => break made?,
                    None => step(ahead),
                }
            };
            take(position, value)?;
            let mut ahead = lock(&state);
            (ahead.awaited, ahead.bytes) = (position + 1, ahead.bytes - bytes);
            changed.notify_all();
        }
        Ok(())
    };
    thread::scope(|scope| {
        // If the system refuses a thread, the others do its share.
        (1..threads.min(end.saturating_sub(start)))
            .for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, help)));
        let outcome = catch_panic("writing a sample", lead);
        lock(&state).next = end;
        changed.notify_all();
        outcome
    })
}

/// A value that the first thread to need it makes, while the others wait. A failure is not kept.
pub(crate) struct Lazy<T> {
    value: OnceLock<T>,
    making: Mutex<()>,
}

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Lazy<T> {
    pub const fn new() -> Self {
        Self { value: OnceLock::new(), making: Mutex::new(()) }
    }

    pub fn get(&self, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        Ok(self.get_if_found(|| make().map(Some))?.expect("it was made"))
    }

    /// Like `get`, for a search that may find nothing, which is not kept either.
    fn get_if_found(&self, find: impl FnOnce() -> Result<Option<T>>) -> Result<Option<&T>> {
        if let Some(value) = self.value.get() {
            return Ok(Some(value));
        }
        let _making = lock(&self.making);
        match self.value.get() {
            Some(value) => Ok(Some(value)),
            None => Ok(find()?.map(|value| self.value.get_or_init(|| value))),
        }
    }
}

/// A [`Lazy`] for each key.
pub(crate) struct Memo<K, T>(Mutex<HashMap<K, Arc<Lazy<T>>>>);

impl<K, T> Default for Memo<K, T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, T: Clone> Memo<K, T> {
    pub fn get(&self, key: K, make: impl FnOnce() -> Result<T>) -> Result<T> {
        let lazy = lock(&self.0).entry(key).or_default().clone();
        lazy.get(make).cloned()
    }

    /// Like `get`, but what is not found is looked for again, since a server may lack it only for now.
    pub fn get_if_found(
        &self,
        key: K,
        find: impl FnOnce() -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let lazy = lock(&self.0).entry(key).or_default().clone();
        Ok(lazy.get_if_found(find)?.cloned())
    }

    /// The value, if it has been made.
    pub fn known<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<T>
    where
        K: Borrow<Q>,
    {
        lock(&self.0).get(key)?.value.get().cloned()
    }
}

/// An amount, of bytes or of connections, that threads take from and give back.
pub(crate) struct Allowance {
    limit: u64,
    taken: Mutex<u64>,
    returned: Condvar,
}

impl Allowance {
    pub const fn new(limit: u64) -> Self {
        Self { limit, taken: Mutex::new(0), returned: Condvar::new() }
    }

    /// Runs `work` once `amount` is free. An amount past the limit runs alone.
    pub fn spend<R>(&self, amount: u64, work: impl FnOnce() -> R) -> R {
        struct Taken<'a>(&'a Allowance, u64);

        impl Drop for Taken<'_> {
            fn drop(&mut self) {
                *lock(&self.0.taken) -= self.1;
                self.0.returned.notify_all();
            }
        }

        let amount = amount.min(self.limit);
        let free =
            self.returned.wait_while(lock(&self.taken), |taken| *taken + amount > self.limit);
        *free.unwrap_or_else(PoisonError::into_inner) += amount;
        let _taken = Taken(self, amount);
        work()
    }
}
