//! The life of one thread: it asks for a task, runs it, and reports what it has measured.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use stoker_core::context::Context;
use stoker_core::stopwatch::Stage;
use stoker_core::{Error, ErrorKind, Result, Setting};

use super::monitor::Signal;
use super::system::{ThreadClock, wake_without_interrupting};
use super::{Shared, State, Thread};
use crate::job::{Job, Meter};
use crate::permits::ThreadStatus;
use crate::scheduler::{Action, Measurement, Outcome, Probe, Role, Task, ThreadId};

/// This is as much as a main thread has, so that code which runs with no workers also runs with some.
const STACK_BYTES: usize = 8 << 20;

impl State {
    /// The job of a task's batch, which its first task creates.
    fn job(&mut self, task: &Task) -> Arc<dyn Job> {
        let queue = self.queues.get_mut(&task.batch.queue).expect("a task's queue is open");
        let begin = || (queue.work.clone().begin(task.positions.clone()), None);
        queue.jobs.entry(task.batch.number).or_insert_with(begin).0.clone()
    }
}

impl Shared {
    pub(super) fn spawn(self: &Arc<Self>, state: &mut State, id: ThreadId, role: Role) {
        let name = match role {
            Role::Worker => format!("stoker-{id}"),
            Role::Reader => format!("stoker_reader{id}"),
            Role::Uploader => format!("stoker_upload{id}"),
        };
        let (shared, status) = (self.clone(), ThreadStatus::new(&self.ledger, id));
        let (builder, own_status) = (std::thread::Builder::new().name(name), status.clone());
        match builder.stack_size(STACK_BYTES).spawn(move || shared.serve(id, role, &own_status)) {
            Ok(handle) => {
                drop(state.threads.insert(id, Thread { handle, status, has_ended: false }))
            }
            Err(error) => {
                status.revoke();
                state.scheduler.spawn_failed(id);
                if role == Role::Worker {
                    let error =
                        Error::new(ErrorKind::Io, format!("cannot start worker {id} ({error})"));
                    state.refusal.get_or_insert(error.with_fix("lower {}", [Setting::NumWorkers]));
                }
            }
        }
    }

    fn serve(self: &Arc<Self>, id: ThreadId, role: Role, status: &Arc<ThreadStatus>) {
        if role == Role::Reader {
            wake_without_interrupting();
        }
        let mut state = self.state.lock();
        while !state.scheduler.should_end(id) {
            let task = state.scheduler.next_task(id);
            self.obey(&mut state);
            let Some(task) = task else {
                state = state.wait(Signal::Task(role), None);
                continue;
            };
            let job = state.job(&task);
            drop(state);
            let (outcome, measurement) = self.run(&task, &*job, status);
            // If the batch is no longer wanted, this drops its items.
            let _ = catch_unwind(AssertUnwindSafe(|| drop(job)));
            state = self.state.lock();
            let reported = *outcome.as_ref().unwrap_or(&Outcome::Finished);
            let is_wanted = state.scheduler.finish_task(id, &task, reported, measurement);
            if let (true, Err(error)) = (is_wanted, outcome) {
                state.fail(task.batch, error);
            }
        }
        state.threads.entry(id).and_modify(|thread| thread.has_ended = true);
        state.scheduler.thread_ended(id);
        self.obey(&mut state);
    }

    fn run(
        &self,
        task: &Task,
        job: &dyn Job,
        status: &Arc<ThreadStatus>,
    ) -> (Result<Outcome>, Option<Measurement>) {
        let permits = task.priority.map(|priority| status.permits(priority));
        let context = permits.map_or_else(Context::default, Context::with_permits);
        let mut meter = Meter::new(&context, Some(status));
        let (clock, start) = (task.is_probed.then(ThreadClock::now).flatten(), Instant::now());
        let run = || context.enter(|| job.run(&task.action, &mut meter));
        let outcome = catch_unwind(AssertUnwindSafe(run));
        let (elapsed, times) = (start.elapsed(), meter.times);
        let threads_per_worker = task.peers as f64 / self.limits.workers as f64;
        match task.action {
            Action::Upload => self.statistics.add_upload(&times, threads_per_worker),
            _ => self.statistics.add_work(&times, threads_per_worker.ceil()),
        }
        self.statistics.add_sent(context.sent_bytes.get());

        let (part, reads, collates) = match &task.action {
            Action::Read(part) => (part, true, false),
            Action::ReadAndCollate => (&task.positions, true, true),
            Action::Collate => (&task.positions, false, true),
            Action::Upload => (&task.positions, false, false),
        };
        let batching = collates.then(|| times[Stage::Batch] + times[Stage::Upload]);
        let reading = elapsed.saturating_sub(times[Stage::Queue] + batching.unwrap_or_default());
        let probe = clock.and_then(|earlier| {
            let Probe { running, sleeping } = ThreadClock::now()?.since(earlier);
            // A wait for a permit, or a sleep in a transform, is no slow read.
            let sleeping = sleeping.saturating_sub(times[Stage::Queue]);
            let off_core = reading.saturating_sub(context.time_on_core());
            Some(Probe { running, sleeping: sleeping.min(off_core) })
        });
        // A task that was cut short says nothing about what samples cost.
        let measurement = job.needs(part.end - 1).then_some(Measurement {
            samples: part.len(),
            reading: reads.then_some(reading),
            batching,
            probe,
            sample_bytes: meter.sample_bytes,
            collated_bytes: meter.collated_bytes,
        });
        // A job turns every other panic into an error of its own.
        let outcome = outcome.map_err(|_| {
            Error::new(ErrorKind::Panic, "a worker panicked while dropping an item")
                .with_samples(job.indices())
        });
        (outcome, measurement)
    }
}
