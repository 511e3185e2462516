//! What the scheduler knows of each thread: its role, its task, and whether it is stuck.

use std::collections::BTreeMap;
use std::time::Duration;

use super::BatchId;

/// How long a shutdown waits for a thread that is in a sample, whose read may never return.
const SHUTDOWN_WAIT_IN_SAMPLE: Duration = Duration::from_secs(1);
/// How long it waits for any other. That one may be using the device, which should outlive it.
const SHUTDOWN_WAIT: Duration = Duration::from_secs(10);

pub(crate) type ThreadId = usize;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// One of a fixed number, which collate batches, and read their samples unless readers do.
    Worker,
    /// One of as many as slow reads call for. While any are wanted, they take all samples.
    Reader,
    /// One of the few that use an accelerator, where each thread gets a stream and a memory pool.
    Uploader,
}

impl Role {
    pub const ALL: [Self; 3] = [Self::Worker, Self::Reader, Self::Uploader];
}

/// Where a thread is while it runs a sample. A thread that waits for a permit has no progress.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Progress {
    /// The index in the dataset.
    pub sample: usize,
    /// It rises whenever the thread begins a sample or has waited for a permit.
    pub ticks: u64,
}

struct Thread {
    role: Role,
    /// The batch of its task. `None` while it is starting or idle.
    batch: Option<BatchId>,
    /// Its progress at the last inspection, and when that was first seen.
    seen: Option<(Progress, Duration)>,
    /// Whether a warning has named the sample in `seen`.
    is_stuck: bool,
}

#[derive(Default)]
pub(super) struct Threads {
    threads: BTreeMap<ThreadId, Thread>,
    next_id: ThreadId,
    count: [usize; Role::ALL.len()],
    busy: [usize; Role::ALL.len()],
    /// Set once the system has refused a thread.
    pub are_exhausted: bool,
}

impl Threads {
    pub fn add(&mut self, role: Role) -> ThreadId {
        let id = self.next_id;
        self.threads.insert(id, Thread { role, batch: None, seen: None, is_stuck: false });
        self.next_id += 1;
        self.count[role as usize] += 1;
        id
    }

    /// Gives the batch that the thread was working on.
    pub fn remove(&mut self, id: ThreadId) -> Option<BatchId> {
        let Thread { role, batch, .. } = self.threads.remove(&id)?;
        self.count[role as usize] -= 1;
        self.busy[role as usize] -= usize::from(batch.is_some());
        batch
    }

    /// `None` for a thread that was removed.
    pub fn role(&self, id: ThreadId) -> Option<Role> {
        self.threads.get(&id).map(|thread| thread.role)
    }

    pub fn count(&self, role: Role) -> usize {
        self.count[role as usize]
    }

    pub fn busy(&self, role: Role) -> usize {
        self.busy[role as usize]
    }

    /// Whether no thread has this role, and none can be started.
    pub fn cannot_have(&self, role: Role) -> bool {
        self.are_exhausted && self.count(role) == 0
    }

    pub fn begin_task(&mut self, id: ThreadId, batch: BatchId) {
        if let Some(thread) = self.threads.get_mut(&id) {
            thread.batch = Some(batch);
            self.busy[thread.role as usize] += 1;
        }
    }

    /// Gives `false` for a thread that was removed.
    pub fn end_task(&mut self, id: ThreadId) -> bool {
        let Some(thread) = self.threads.get_mut(&id) else { return false };
        thread.batch = None;
        self.busy[thread.role as usize] -= 1;
        true
    }

    /// Gives each thread that is in a sample, that sample, and for how long at least it has got no further.
    pub fn observe(
        &mut self,
        now: Duration,
        progress: impl Fn(ThreadId) -> Option<Progress>,
    ) -> Vec<(ThreadId, usize, Duration)> {
        let observe_one = |(&id, thread): (&ThreadId, &mut Thread)| {
            let progress = progress(id);
            if progress != thread.seen.map(|(seen, _)| seen) {
                (thread.seen, thread.is_stuck) = (progress.map(|progress| (progress, now)), false);
            }
            thread.seen.map(|(progress, since)| (id, progress.sample, now.saturating_sub(since)))
        };
        self.threads.iter_mut().filter_map(observe_one).collect()
    }

    /// Gives whether that is news.
    pub fn mark_stuck(&mut self, id: ThreadId) -> bool {
        self.threads.get_mut(&id).is_some_and(|own| !std::mem::replace(&mut own.is_stuck, true))
    }

    /// Whether a shutdown that has `waited` so far should wait on.
    pub fn is_any_worth_awaiting(
        &self,
        waited: Duration,
        progress: impl Fn(ThreadId) -> Option<Progress>,
    ) -> bool {
        self.threads.iter().any(|(&id, thread)| match progress(id) {
            Some(now) if thread.is_stuck && thread.seen.is_some_and(|(seen, _)| seen == now) => {
                false
            }
            Some(_) => waited < SHUTDOWN_WAIT_IN_SAMPLE,
            None => waited < SHUTDOWN_WAIT,
        })
    }
}
