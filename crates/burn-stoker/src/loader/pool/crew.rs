//! The threads: how they start, what each does, and how they end.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use stoker_core::context::Context;
use stoker_core::stopwatch::Stage;

use super::board::{Duty, Role, Ticket};
use super::clock::ThreadClock;
use super::monitor::{Locked, Signal};
use super::pace::Measurement;
use super::scheduling::wake_without_interrupting;
use super::watch::Watch;
use super::{Shared, State};
use crate::loader::job::Effort;
use crate::loader::seat::Seat;
use crate::{Error, ErrorKind, Result, Setting};

/// As much as a main thread has, so that code which runs with no workers also runs with some.
const STACK_BYTES: usize = 8 << 20;

pub(super) struct Member {
    pub role: Role,
    pub seat: Arc<Seat>,
    pub thread: JoinHandle<()>,
    /// What it has in hand.
    pub ticket: Option<Weak<Ticket>>,
    pub watch: Watch,
    pub has_ended: bool,
}

#[derive(Default)]
pub(super) struct Crew {
    /// By the number of each thread. One that was given up on leaves `None`.
    pub members: Vec<Option<Member>>,
    /// By role: those that are starting, or waiting for a task.
    idle: [usize; 2],
    pub readers: usize,
    /// Set once the system has refused a thread.
    is_full: bool,
}

struct Task {
    ticket: Arc<Ticket>,
    duty: Duty,
    /// `None` for samples that are too quick to queue for anything.
    turn: Option<u64>,
    is_probed: bool,
    /// How many threads were taking samples.
    threads: usize,
}

/// What is left to do with the board after a task.
struct Done {
    measurement: Option<Measurement>,
    is_finishable: bool,
}

impl Shared {
    pub(super) fn hire(self: &Arc<Self>, state: &mut State, role: Role) -> Result<()> {
        let (shared, seat, number) =
            (self.clone(), Seat::at(&self.table), state.crew.members.len());
        let own_seat = seat.clone();
        let name = if role == Role::Worker { "stoker-" } else { "stoker_reader" };
        let thread = thread::Builder::new().name(format!("{name}{number}")).stack_size(STACK_BYTES);
        let thread =
            thread.spawn(move || shared.serve(number, role, &own_seat)).map_err(|error| {
                Error::new(ErrorKind::Io, format!("cannot start worker {number} ({error})"))
                    .with_fix("lower {}", [Setting::NumWorkers])
            })?;
        let member =
            Member { role, seat, thread, ticket: None, watch: Watch::default(), has_ended: false };
        state.crew.members.push(Some(member));
        state.crew.idle[role as usize] += 1;
        state.crew.readers += usize::from(role == Role::Reader);
        Ok(())
    }

    /// Wakes or starts a thread if there is a task for one. That thread does the same in turn.
    pub(super) fn rouse(self: &Arc<Self>, state: &mut Locked<State>) {
        let has_samples = state.board.has_samples_to_read(&self.limits);
        if has_samples && self.has_room_for_reader(state, 0) {
            if state.crew.idle[Role::Reader as usize] > 0 {
                state.signal(Signal::TaskForReader);
            } else if !state.crew.is_full {
                state.crew.is_full = self.hire(state, Role::Reader).is_err();
            }
        }
        let has_task =
            !state.board.finishable.is_empty() || (has_samples && self.do_workers_read(state));
        if has_task && state.crew.idle[Role::Worker as usize] > 0 {
            state.signal(Signal::TaskForWorker);
        }
    }

    /// `own` is 1 if the caller is a reader that counts as busy.
    fn has_room_for_reader(&self, state: &State, own: usize) -> bool {
        let busy = state.crew.readers - state.crew.idle[Role::Reader as usize];
        busy - own < state.board.pace.readers(&self.limits)
    }

    fn do_workers_read(&self, state: &State) -> bool {
        state.board.pace.readers(&self.limits) == 0
            || (state.crew.readers == 0 && state.crew.is_full)
    }

    fn serve(self: &Arc<Self>, number: usize, role: Role, seat: &Arc<Seat>) {
        if role == Role::Reader {
            wake_without_interrupting();
        }
        let mut state = self.state.lock();
        state.crew.idle[role as usize] -= 1;
        while !seat.is_vacated() {
            let Some(task) = self.take_task(&mut state, role) else {
                state.crew.idle[role as usize] += 1;
                // The pace may have changed, and with it who is to read.
                self.rouse(&mut state);
                let signal = if role == Role::Worker {
                    Signal::TaskForWorker
                } else {
                    Signal::TaskForReader
                };
                state = state.wait(signal, None);
                state.crew.idle[role as usize] -= 1;
                continue;
            };
            if let Some(member) = &mut state.crew.members[number] {
                member.ticket = Some(Arc::downgrade(&task.ticket));
            }
            self.rouse(&mut state);
            drop(state);
            state = self.carry_out(task, seat);
        }
        if let Some(member) = &mut state.crew.members[number] {
            member.has_ended = true;
        }
        state.signal(Signal::Change);
    }

    fn take_task(&self, state: &mut State, role: Role) -> Option<Task> {
        let finishable =
            if role == Role::Worker { state.board.finishable.pop_front() } else { None };
        let (ticket, duty) = match (finishable, role) {
            (Some(ticket), _) => (ticket, Duty::Finish),
            (_, Role::Worker) if !self.do_workers_read(state) => return None,
            (_, Role::Reader) if !self.has_room_for_reader(state, 1) => return None,
            _ => state.board.take_samples(role, &self.limits)?,
        };
        let is_seated =
            (role == Role::Reader || !state.board.pace.is_quick()) && !matches!(duty, Duty::Finish);
        Some(Task {
            ticket,
            duty,
            turn: is_seated.then(|| state.board.next_id()),
            is_probed: is_seated && state.board.pace.is_time_to_probe(),
            threads: self.limits.workers.max(state.board.pace.readers(&self.limits)),
        })
    }

    /// Users' code runs, and their values are dropped, only while the board is unlocked.
    fn carry_out(&self, task: Task, seat: &Arc<Seat>) -> Locked<'_, State> {
        let (done, ticket) = (self.perform(&task, seat), task.ticket);
        let mut state = self.state.lock();
        if let Some(measurement) = done.measurement.filter(|_| !seat.is_vacated()) {
            state.board.pace.add(measurement);
        }
        if done.is_finishable {
            state.board.finishable.push_back(ticket);
            return state;
        }
        if ticket.job.is_cancelled() && state.board.is_awaited(&ticket) {
            state.signal(Signal::Change);
        }
        let Some(unwanted) = Arc::into_inner(ticket) else { return state };
        drop(state);
        let _ = catch_unwind(AssertUnwindSafe(|| drop(unwanted)));
        self.state.lock()
    }

    fn perform(&self, task: &Task, seat: &Arc<Seat>) -> Done {
        let Task { ticket, duty, .. } = task;
        let Ticket { job, work, .. } = &**ticket;
        let context = task
            .turn
            .map_or_else(Context::default, |turn| Context::with_permits(seat.permits(turn)));
        let mut effort = Effort::new(&context, Some(seat));
        let run = || {
            catch_unwind(AssertUnwindSafe(|| match duty {
                Duty::Whole => work.whole(job, &mut effort),
                Duty::Part(positions) => work.part(job, positions.clone(), &mut effort),
                Duty::Finish => work.finish(job, ticket.take_parts(), &mut effort),
            }))
        };
        let (clock, start) = (task.is_probed.then(ThreadClock::now).flatten(), Instant::now());
        let (result, on_core) = (context.enter(run), context.time_on_core());
        let (times, elapsed) = (effort.times, start.elapsed());
        let batching = if let Duty::Part(_) = duty {
            Duration::ZERO
        } else {
            times[Stage::Batch] + times[Stage::Upload]
        };
        let reading = elapsed.saturating_sub(times[Stage::Queue] + batching);
        // Sleep in a queue, or in a transform, is no read.
        let probe = clock.and_then(|earlier| Some(ThreadClock::now()?.since(earlier))).map(
            |[running, slept]| {
                [
                    running,
                    slept.saturating_sub(times[Stage::Queue]).min(reading.saturating_sub(on_core)),
                ]
            },
        );
        let positions = if let Duty::Part(positions) = duty { positions } else { &job.positions };
        // A task that was cut short says nothing of the pace.
        let measurement = job.needs(positions.end - 1).then(|| Measurement {
            samples: positions.len(),
            reading: (!matches!(duty, Duty::Finish)).then_some(reading),
            batching: (!matches!(duty, Duty::Part(_))).then_some(batching),
            probe,
            bytes: effort.bytes,
        });
        self.statistics.add_work(&times, task.threads.div_ceil(self.limits.workers));
        let mut is_finishable = false;
        match (result, duty) {
            (Ok(part), Duty::Part(positions)) => {
                is_finishable = ticket.add_part(positions.clone(), part)
            }
            (Ok(batch), _) => ticket.settle(Ok(batch)),
            // The source reports all other panics itself.
            (Err(_), _) => {
                let error =
                    Error::new(ErrorKind::Panic, "a worker panicked while dropping an item");
                ticket.settle(Err(error.with_samples(work.indices(job))));
            }
        }
        Done { measurement, is_finishable }
    }
}
