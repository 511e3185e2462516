//! The threads of a loader, which outlive its epochs. They tell the [scheduler](crate::scheduler) what
//! has happened, and carry out its orders.
//!
//! Users' code runs, and their values are dropped, only while the scheduler is unlocked.

mod monitor;
mod system;
mod thread;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use stoker_core::{Error, ErrorKind, Result, Setting, warn};
use stoker_vision::internal::release_memory;

use self::monitor::{Locked, Monitor, Signal};
use crate::job::{Job, Loaded, Work};
use crate::limits::Limits;
use crate::permits::{SharedLedger, ThreadStatus};
use crate::scheduler::{BatchId, Order, Progress, QueueId, Scheduler, ThreadId};
use crate::statistics::Recorder;
use crate::steps::Steps;

/// How often a shutdown looks whether its threads are still worth waiting for.
const SHUTDOWN_PERIOD: Duration = Duration::from_millis(100);

/// Gives the time since any fixed moment. Stuck samples are judged by it.
pub type Clock = Arc<dyn Fn() -> Duration + Send + Sync>;

/// Dropping it ends the threads.
pub(crate) struct Pool(Arc<Shared>);

struct Shared {
    limits: Limits,
    state: Monitor<State>,
    ledger: Arc<SharedLedger>,
    statistics: Arc<Recorder>,
    started: Instant,
    clock: Option<Clock>,
}

struct State {
    scheduler: Scheduler,
    /// A thread that was abandoned has no entry.
    threads: BTreeMap<ThreadId, Thread>,
    queues: BTreeMap<QueueId, QueueData>,
    /// They wait here for a consumer, which gives them once it has unlocked.
    warnings: Vec<Error>,
    /// Why the system has first refused a worker.
    refusal: Option<Error>,
}

struct Thread {
    handle: JoinHandle<()>,
    status: Arc<ThreadStatus>,
    has_ended: bool,
}

/// The data of a queue that the scheduler knows by its id.
struct QueueData {
    work: Arc<dyn Work>,
    /// By the batch's number. A time-out or a panic overrides whatever the job comes to.
    jobs: BTreeMap<usize, (Arc<dyn Job>, Option<Error>)>,
}

impl State {
    fn fail(&mut self, batch: BatchId, error: Error) {
        let queue = self.queues.get_mut(&batch.queue);
        if let Some((job, failure)) = queue.and_then(|queue| queue.jobs.get_mut(&batch.number)) {
            job.cancel();
            *failure = Some(error);
        }
    }
}

fn progress(threads: &BTreeMap<ThreadId, Thread>) -> impl Fn(ThreadId) -> Option<Progress> {
    |id| threads.get(&id)?.status.progress()
}

/// An error about a stuck sample, with the file that it last asked for.
fn stuck(status: &ThreadStatus, sample: usize, message: impl Into<String>) -> Error {
    let error = Error::new(ErrorKind::TimedOut, message).with_samples([sample]);
    status.file().into_iter().fold(error, Error::with_path)
}

impl Shared {
    /// Carries out the scheduler's orders. Every event is followed by this.
    fn obey(self: &Arc<Self>, state: &mut Locked<State>) {
        while let Some(order) = state.scheduler.next_order() {
            match order {
                Order::Spawn(id, role) => self.spawn(state, id, role),
                Order::Wake(role) => state.signal(Signal::Task(role)),
                Order::WakeConsumers => state.signal(Signal::Consumers),
                Order::Warn { thread, sample, time } => {
                    let message = format!(
                        "still waiting for it after {time:.1?}; check the storage, or set read_timeout to fail such a batch"
                    );
                    let warning = stuck(&state.threads[&thread].status, sample, message);
                    state.warnings.push(warning);
                }
                Order::Abandon { thread, sample, batch } => {
                    let Some(Thread { status, .. }) = state.threads.remove(&thread) else {
                        continue;
                    };
                    let timeout = self.limits.timeout.unwrap_or_default();
                    let error =
                        stuck(&status, sample, format!("it has not come within {timeout:?}"))
                            .with_fix("check the storage, or raise {}", [Setting::ReadTimeout]);
                    status.revoke();
                    if let Some(batch) = batch {
                        state.fail(batch, error);
                    }
                }
            }
        }
    }
}

impl Pool {
    /// Without a `clock`, the system's is used.
    pub fn start(limits: Limits, statistics: Arc<Recorder>, clock: Option<Clock>) -> Result<Self> {
        let state = Monitor::new(State {
            scheduler: Scheduler::new(limits),
            threads: BTreeMap::new(),
            queues: BTreeMap::new(),
            warnings: Vec::new(),
            refusal: None,
        });
        let (ledger, started) = (SharedLedger::new(&limits), Instant::now());
        let pool = Self(Arc::new(Shared { limits, state, ledger, statistics, started, clock }));
        let refusal = {
            let mut state = pool.0.state.lock();
            pool.0.obey(&mut state);
            state.refusal.take()
        };
        refusal.map_or(Ok(pool), Err)
    }

    /// Starts on the batches of `steps`.
    pub fn open(&self, work: Arc<dyn Work>, steps: Steps) -> Queue {
        let mut state = self.0.state.lock();
        let id = state.scheduler.open_queue(steps);
        state.queues.insert(id, QueueData { work, jobs: BTreeMap::new() });
        self.0.obey(&mut state);
        Queue { shared: self.0.clone(), id }
    }

    /// Whether more reads in flight would help.
    pub fn lacks_readers(&self) -> bool {
        self.0.state.lock().scheduler.lacks_readers()
    }

    /// The number of threads that run a task or are about to. Those that wait for a permit do not count.
    pub fn active_threads(&self) -> usize {
        let state = self.0.state.lock();
        state.scheduler.active_threads().saturating_sub(self.0.ledger.waiting_threads())
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        let (shared, mut state) = (&self.0, self.0.state.lock());
        state.scheduler.shut_down(shared.started.elapsed());
        state.threads.values().for_each(|thread| thread.status.revoke());
        shared.state.wake_all();
        while state.scheduler.awaits_threads(shared.started.elapsed(), progress(&state.threads)) {
            state = state.wait(Signal::Consumers, Some(SHUTDOWN_PERIOD));
        }
        let threads = std::mem::take(&mut state.threads);
        drop(state);
        for Thread { handle, status, has_ended } in threads.into_values() {
            if has_ended {
                // Threads catch every panic, so there is nothing to report.
                let _ = handle.join();
            } else if let Some(Progress { sample, .. }) = status.progress() {
                let message = "the loader has ended without it, and left its thread behind";
                warn(stuck(&status, sample, message));
            }
        }
        release_memory();
    }
}

/// The batches of one iterator. Dropping it cancels those that are not delivered.
pub(crate) struct Queue {
    shared: Arc<Shared>,
    id: QueueId,
}

impl Queue {
    /// Waits for the next batch, of which there must be one.
    pub fn next(&self) -> Result<Loaded> {
        let (shared, mut inspected) = (&self.shared, Instant::now());
        let mut state = shared.state.lock();
        let period = state.scheduler.inspection_period();
        loop {
            let batch = state.scheduler.take_batch(self.id);
            shared.obey(&mut state);
            if let Some(BatchId { number, queue }) = batch {
                let entry = state.queues.get_mut(&queue).and_then(|own| own.jobs.remove(&number));
                drop(state);
                let (job, failure) = entry.expect("a finished batch has a job");
                return failure.map_or_else(|| Ok(job.take_result()), Err);
            }
            state = state.wait(Signal::Consumers, Some(period));
            if inspected.elapsed() >= period {
                drop(state);
                self.inspect();
                (state, inspected) = (shared.state.lock(), Instant::now());
            }
        }
    }

    fn inspect(&self) {
        let shared = &self.shared;
        let now = shared.clock.as_ref().map_or_else(|| shared.started.elapsed(), |clock| clock());
        let mut state = shared.state.lock();
        let (had_refusal, State { scheduler, threads, .. }) =
            (state.refusal.is_some(), &mut *state);
        scheduler.inspect(now, progress(threads));
        shared.obey(&mut state);
        let refusal = state.refusal.clone().filter(|_| !had_refusal);
        let warnings = std::mem::take(&mut state.warnings);
        drop(state);
        warnings.into_iter().chain(refusal).for_each(warn);
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let mut state = self.shared.state.lock();
        let data = state.queues.remove(&self.id);
        data.iter().flat_map(|data| data.jobs.values()).for_each(|(job, _)| job.cancel());
        state.scheduler.close_queue(self.id);
        self.shared.obey(&mut state);
        drop((state, data));
    }
}
