//! Makes real threads wait for the permits that the [`Ledger`] hands out.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use stoker_core::context::Permits;
use stoker_core::stopwatch::{Stage, in_stage};

use crate::limits::Limits;
use crate::scheduler::{Ledger, Progress, Resource, ThreadId};

const NO_SAMPLE: usize = usize::MAX;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct SharedLedger(Mutex<Inner>);

struct Inner {
    ledger: Ledger,
    waiting: BTreeMap<ThreadId, Arc<ThreadStatus>>,
}

impl SharedLedger {
    pub fn new(limits: &Limits) -> Arc<Self> {
        Arc::new(Self(Mutex::new(Inner { ledger: Ledger::new(limits), waiting: BTreeMap::new() })))
    }

    pub fn waiting_threads(&self) -> usize {
        lock(&self.0).ledger.waiting_threads()
    }

    /// Lets `release` name the threads that may go on, and wakes them once the ledger is unlocked.
    fn wake_after(&self, release: impl FnOnce(&mut Ledger, &mut dyn FnMut(ThreadId))) {
        let (mut inner, mut woken) = (lock(&self.0), Vec::new());
        let Inner { ledger, waiting } = &mut *inner;
        release(ledger, &mut |id| woken.extend(waiting.remove(&id)));
        woken.iter().for_each(|thread| thread.is_waiting.store(false, Relaxed));
        drop(inner);
        woken.iter().for_each(|thread| thread.granted.notify_one());
    }
}

/// What other threads can see of one thread. It has cache lines of its own, since its thread writes
/// to it for every sample.
#[repr(align(128))]
pub(crate) struct ThreadStatus {
    id: ThreadId,
    ledger: Arc<SharedLedger>,
    granted: Condvar,
    /// It changes only while the ledger is locked.
    is_waiting: AtomicBool,
    sample: AtomicUsize,
    ticks: AtomicU64,
    file: Mutex<Option<PathBuf>>,
}

impl ThreadStatus {
    pub fn new(ledger: &Arc<SharedLedger>, id: ThreadId) -> Arc<Self> {
        lock(&ledger.0).ledger.add_thread(id);
        Arc::new(Self {
            id,
            ledger: ledger.clone(),
            granted: Condvar::new(),
            is_waiting: AtomicBool::new(false),
            sample: AtomicUsize::new(NO_SAMPLE),
            ticks: AtomicU64::new(0),
            file: Mutex::new(None),
        })
    }

    /// The permits of a task with this priority.
    pub fn permits(self: &Arc<Self>, priority: u64) -> Box<dyn Permits> {
        let (has_core, undecoded_file, has_reserved) = Default::default();
        Box::new(TaskPermits {
            thread: self.clone(),
            priority,
            has_core,
            undecoded_file,
            has_reserved,
        })
    }

    #[inline]
    pub fn begin_sample(&self, index: usize) {
        self.tick();
        self.sample.store(index, Relaxed);
    }

    /// It takes no lock unless the task has permits.
    #[inline]
    pub fn end_sample(&self, has_permits: bool) {
        self.sample.store(NO_SAMPLE, Relaxed);
        if has_permits {
            self.release_bytes();
        }
    }

    fn release_bytes(&self) {
        *lock(&self.file) = None;
        self.ledger.wake_after(|ledger, wake| {
            ledger.release(self.id, Resource::DecodedBytes, &mut *wake);
            ledger.release(self.id, Resource::FileBytes, wake);
        });
    }

    /// Only this thread writes the count, so it needs no atomic addition.
    #[inline]
    fn tick(&self) {
        self.ticks.store(self.ticks.load(Relaxed) + 1, Relaxed);
    }

    /// `None` between samples, and while it waits for a permit.
    pub fn progress(&self) -> Option<Progress> {
        let sample = self.sample.load(Relaxed);
        (sample != NO_SAMPLE && !self.is_waiting.load(Relaxed))
            .then(|| Progress { sample, ticks: self.ticks.load(Relaxed) })
    }

    /// The last file that its sample has asked for.
    pub fn file(&self) -> Option<PathBuf> {
        lock(&self.file).clone()
    }

    /// Takes back its permits, and never makes it wait again.
    pub fn revoke(&self) {
        self.ledger.wake_after(|ledger, wake| ledger.remove_thread(self.id, wake));
    }
}

struct TaskPermits {
    thread: Arc<ThreadStatus>,
    priority: u64,
    has_core: Cell<bool>,
    /// Set once a whole file has been read whose header is still to come. Files that are read by windows
    /// are never decoded whole, so their headers do not count.
    undecoded_file: Cell<Option<Caller>>,
    has_reserved: Cell<bool>,
}

/// What has asked for a file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Caller {
    DataSet,
    /// It has a core, and may hold a lock of the user's that other threads with cores wait for.
    Step,
}

/// A batcher can read files too, after the last sample has given its bytes back.
impl Drop for TaskPermits {
    fn drop(&mut self) {
        if self.has_reserved.get() {
            self.thread.release_bytes();
        }
    }
}

impl TaskPermits {
    fn acquire(&self, resource: Resource, amount: u64) {
        let (thread, mut inner) = (&self.thread, lock(&self.thread.ledger.0));
        if inner.ledger.request(thread.id, self.priority, resource, amount) {
            return;
        }
        thread.tick();
        thread.is_waiting.store(true, Relaxed);
        inner.waiting.insert(thread.id, thread.clone());
        let wait = || thread.granted.wait_while(inner, |_| thread.is_waiting.load(Relaxed));
        drop(in_stage(Stage::Queue, wait));
    }
}

impl Permits for TaskPermits {
    fn begin_reading(&self, path: &Path) {
        *lock(&self.thread.file) = Some(path.into());
    }

    fn reserve_bytes(&self, bytes: u64) {
        self.acquire(Resource::FileBytes, bytes);
        self.undecoded_file.set(Some(if self.has_core.get() {
            Caller::Step
        } else {
            Caller::DataSet
        }));
        self.has_reserved.set(true);
    }

    fn reserve_decoded_bytes(&self, bytes: u64) {
        match self.undecoded_file.take() {
            None => return,
            // A thread that keeps its core is not made to wait.
            Some(Caller::Step) => return self.acquire(Resource::DecodedBytes, bytes),
            Some(Caller::DataSet) => {}
        }
        // A header is read on a core. The samples that hold the memory need that core to finish, so a
        // thread gives it up if it has to wait.
        let (id, had_core) = (self.thread.id, self.has_core.get());
        if lock(&self.thread.ledger.0).ledger.try_acquire(id, Resource::DecodedBytes, bytes) {
            return;
        }
        self.release_core();
        self.acquire(Resource::DecodedBytes, bytes);
        if had_core {
            self.acquire_core();
        }
    }

    fn acquire_core(&self) {
        self.acquire(Resource::Core, 1);
        self.has_core.set(true);
    }

    fn release_core(&self) {
        self.has_core.set(false);
        let id = self.thread.id;
        self.thread.ledger.wake_after(|ledger, wake| ledger.release(id, Resource::Core, wake));
    }
}
