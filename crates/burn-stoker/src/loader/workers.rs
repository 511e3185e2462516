//! Threads that outlive the epoch.
//!
//! On a GPU each thread gets a stream and a memory pool of its own, so threads made anew for every
//! epoch would use up the device's memory.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use crate::{Error, ErrorKind, Result, Setting};

/// As much as a main thread has, so that code which runs with no workers also runs with some.
const STACK_BYTES: usize = 8 << 20;

type Job = Box<dyn FnOnce() + Send>;

pub(super) struct Workers {
    queue: Arc<Queue>,
    threads: Vec<JoinHandle<()>>,
}

struct Queue {
    /// `None` once the workers are to end.
    jobs: Mutex<Option<VecDeque<Job>>>,
    changed: Condvar,
}

impl Queue {
    fn jobs(&self) -> MutexGuard<'_, Option<VecDeque<Job>>> {
        self.jobs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn next(&self) -> Option<Job> {
        let is_idle =
            |jobs: &mut Option<VecDeque<Job>>| jobs.as_ref().is_some_and(VecDeque::is_empty);
        self.changed
            .wait_while(self.jobs(), is_idle)
            .unwrap_or_else(PoisonError::into_inner)
            .as_mut()?
            .pop_front()
    }
}

impl Workers {
    pub fn spawn(count: usize) -> Result<Self> {
        let queue =
            Arc::new(Queue { jobs: Mutex::new(Some(VecDeque::new())), changed: Condvar::new() });
        let mut workers = Self { queue, threads: Vec::new() };
        for number in 0..count {
            let queue = workers.queue.clone();
            let work = move || {
                while let Some(job) = queue.next() {
                    // Jobs report their own panics; this is for one in a `Drop`, after the report.
                    let _ = catch_unwind(AssertUnwindSafe(job));
                }
            };
            let thread = thread::Builder::new()
                .name(format!("stoker-{number}"))
                .stack_size(STACK_BYTES)
                .spawn(work);
            let refused = |error| {
                Error::new(ErrorKind::Io, format!("cannot start worker {number} ({error})"))
                    .with_fix("lower {}", [Setting::NumWorkers])
            };
            workers.threads.push(thread.map_err(refused)?);
        }
        Ok(workers)
    }

    pub fn submit(&self, job: impl FnOnce() + Send + 'static) {
        if let Some(jobs) = self.queue.jobs().as_mut() {
            jobs.push_back(Box::new(job));
        }
        self.queue.changed.notify_one();
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        let _unstarted = self.queue.jobs().take();
        self.queue.changed.notify_all();
        for thread in self.threads.drain(..) {
            // Workers catch every panic, so there is nothing to report.
            let _ = thread.join();
        }
    }
}
