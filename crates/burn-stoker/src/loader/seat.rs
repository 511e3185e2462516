//! How a thread shares a loader's cores, and its memory for reads, with the loader's other threads.
//!
//! burn's `get` is one opaque call that reads, decodes and transforms. A loader overlaps slow reads by
//! making that call on more threads than it has cores. Each has a [`Seat`], through which this
//! crate's data sets queue for a core before they work, and for room before they read. Outside a
//! loader, the functions here do nothing.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use stoker_core::context::Permits;
use stoker_core::stopwatch::{Stage, in_stage};

const NO_SAMPLE: usize = usize::MAX;

/// What the seats of one loader share.
pub(crate) struct Table {
    shares: Mutex<Shares>,
    bytes_freed: Condvar,
    max_bytes: u64,
}

struct Shares {
    free_cores: usize,
    /// The seats that wait for a core, by their turn. The oldest sample goes first, so that one which
    /// is decoded is finished before another is begun.
    queue: BTreeMap<u64, Arc<Seat>>,
    reserved_bytes: u64,
    awaiting_bytes: usize,
}

impl Table {
    pub fn new(cores: usize, max_bytes: u64) -> Arc<Self> {
        let shares = Shares {
            free_cores: cores,
            queue: BTreeMap::new(),
            reserved_bytes: 0,
            awaiting_bytes: 0,
        };
        Arc::new(Self { shares: Mutex::new(shares), bytes_freed: Condvar::new(), max_bytes })
    }

    fn shares(&self) -> MutexGuard<'_, Shares> {
        self.shares.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One thread's place at a [`Table`]. What it holds changes only under the table's lock.
pub(crate) struct Seat {
    table: Arc<Table>,
    core_granted: Condvar,
    has_core: AtomicBool,
    bytes: AtomicU64,
    is_queued: AtomicBool,
    /// Set once the loader has given up on the thread, which then holds and awaits nothing.
    is_vacated: AtomicBool,
    sample: AtomicUsize,
    /// It rises whenever the thread gets any further.
    steps: AtomicU64,
    file: Mutex<Option<PathBuf>>,
}

impl Seat {
    pub fn at(table: &Arc<Table>) -> Arc<Self> {
        Arc::new(Self {
            table: table.clone(),
            core_granted: Condvar::new(),
            has_core: AtomicBool::new(false),
            bytes: AtomicU64::new(0),
            is_queued: AtomicBool::new(false),
            is_vacated: AtomicBool::new(false),
            sample: AtomicUsize::new(NO_SAMPLE),
            steps: AtomicU64::new(0),
            file: Mutex::new(None),
        })
    }

    /// For a task whose `turn` rises from task to task.
    pub fn permits(self: &Arc<Self>, turn: u64) -> Box<dyn Permits> {
        Box::new(Turn(self.clone(), turn))
    }

    #[inline]
    pub fn begin_sample(&self, index: usize) {
        self.step();
        self.sample.store(index, Relaxed);
    }

    #[inline]
    pub fn end_sample(&self, has_permits: bool) {
        self.sample.store(NO_SAMPLE, Relaxed);
        if has_permits {
            *self.file.lock().unwrap_or_else(PoisonError::into_inner) = None;
            self.free_bytes();
        }
    }

    /// The sample that it is in, and a number that changes when it gets further. `None` between
    /// samples, and while it waits for other threads.
    pub fn progress(&self) -> Option<(usize, u64)> {
        let sample = self.sample.load(Relaxed);
        (sample != NO_SAMPLE && !self.is_queued.load(Relaxed))
            .then(|| (sample, self.steps.load(Relaxed)))
    }

    /// The last file that the sample has asked for.
    pub fn file(&self) -> Option<PathBuf> {
        self.file.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Takes back what it holds, and lets its thread run on unhindered.
    pub fn vacate(&self) {
        {
            let _shares = self.table.shares();
            self.is_vacated.store(true, Relaxed);
        }
        self.core_granted.notify_one();
        self.table.bytes_freed.notify_all();
        self.free_core();
        self.free_bytes();
    }

    pub fn is_vacated(&self) -> bool {
        self.is_vacated.load(Relaxed)
    }

    /// Only the seat's own thread calls this.
    #[inline]
    fn step(&self) {
        self.steps.store(self.steps.load(Relaxed) + 1, Relaxed);
    }

    fn wait_until<'a>(
        &self,
        signal: &Condvar,
        shares: MutexGuard<'a, Shares>,
        is_served: impl Fn(&Shares) -> bool,
    ) -> MutexGuard<'a, Shares> {
        self.is_queued.store(true, Relaxed);
        let wait = || signal.wait_while(shares, |shares| !is_served(shares) && !self.is_vacated());
        let shares = in_stage(Stage::Queue, wait).unwrap_or_else(PoisonError::into_inner);
        self.step();
        self.is_queued.store(false, Relaxed);
        shares
    }

    fn take_core(self: &Arc<Self>, turn: u64) {
        let mut shares = self.table.shares();
        if shares.free_cores > 0 && !self.is_vacated() {
            shares.free_cores -= 1;
            return self.has_core.store(true, Relaxed);
        }
        shares.queue.insert(turn, self.clone());
        self.wait_until(&self.core_granted, shares, |_| self.has_core.load(Relaxed))
            .queue
            .remove(&turn);
    }

    fn free_core(&self) {
        let mut shares = self.table.shares();
        if !self.has_core.swap(false, Relaxed) {
            return;
        }
        let next =
            std::iter::from_fn(|| shares.queue.pop_first()).find(|(_, next)| !next.is_vacated());
        match next {
            Some((_, next)) => {
                next.has_core.store(true, Relaxed);
                drop(shares);
                next.core_granted.notify_one();
            }
            None => shares.free_cores += 1,
        }
    }

    fn take_bytes(&self, bytes: u64) {
        let Table { bytes_freed, max_bytes, .. } = &*self.table;
        let fits = |shares: &Shares| {
            shares.reserved_bytes == 0 || shares.reserved_bytes.saturating_add(bytes) <= *max_bytes
        };
        let mut shares = self.table.shares();
        // A seat that holds anything does not wait, since others may be waiting for that.
        if !fits(&shares) && self.bytes.load(Relaxed) == 0 && !self.has_core.load(Relaxed) {
            shares.awaiting_bytes += 1;
            shares = self.wait_until(bytes_freed, shares, fits);
            shares.awaiting_bytes -= 1;
        }
        if !self.is_vacated() {
            shares.reserved_bytes += bytes;
            self.bytes.fetch_add(bytes, Relaxed);
        }
    }

    fn free_bytes(&self) {
        let mut shares = self.table.shares();
        shares.reserved_bytes -= self.bytes.swap(0, Relaxed);
        if shares.awaiting_bytes > 0 {
            self.table.bytes_freed.notify_all();
        }
    }
}

struct Turn(Arc<Seat>, u64);

impl Permits for Turn {
    fn begin_reading(&self, path: &Path) {
        *self.0.file.lock().unwrap_or_else(PoisonError::into_inner) = Some(path.into());
    }

    fn reserve_bytes(&self, bytes: u64) {
        self.0.take_bytes(bytes);
    }

    fn acquire_core(&self) {
        self.0.take_core(self.1);
    }

    fn release_core(&self) {
        self.0.free_core();
    }
}
