//! Noticing a thread that is stuck in a sample. A waiting consumer keeps the watch, so it needs no
//! thread of its own.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::board::Role;
use super::monitor::{Locked, Signal};
use super::{Shared, State};
use crate::loader::seat::Seat;
use crate::{Error, ErrorKind, Setting};

/// What was last seen of one thread.
#[derive(Default)]
pub(super) struct Watch {
    /// Its progress, and since when that has not changed.
    seen: Option<((usize, u64), Instant)>,
    pub is_reported: bool,
}

impl Watch {
    /// The sample that the thread is in, and for how long at least.
    fn look(&mut self, seat: &Seat) -> Option<(usize, Duration)> {
        let progress = seat.progress();
        if progress != self.seen.map(|(progress, _)| progress) {
            *self = Self {
                seen: progress.map(|progress| (progress, Instant::now())),
                is_reported: false,
            };
        }
        self.seen.map(|((sample, _), since)| (sample, since.elapsed()))
    }
}

pub(super) fn stuck(seat: &Seat, sample: usize, message: String) -> Error {
    let error = Error::new(ErrorKind::TimedOut, message).with_samples([sample]);
    seat.file().into_iter().fold(error, Error::with_path)
}

impl Shared {
    /// How long a consumer waits between two patrols.
    pub(super) fn patrol_period(&self) -> Duration {
        let shortest = self.limits.timeout.unwrap_or(Duration::MAX).min(self.limits.warn_after);
        (shortest / 8).clamp(Duration::from_millis(1), Duration::from_millis(500))
    }

    /// Gives up on the threads that are past the time-out, and gives the warnings that are due.
    pub(super) fn patrol(self: &Arc<Self>, state: &mut Locked<State>) -> Vec<Error> {
        let mut warnings = Vec::new();
        for number in 0..state.crew.members.len() {
            let Some(member) = &mut state.crew.members[number] else { continue };
            let Some((sample, time)) = member.watch.look(&member.seat) else { continue };
            if let Some(timeout) = self.limits.timeout.filter(|&timeout| time >= timeout) {
                let message = format!("it has not come within {timeout:?}");
                let error = stuck(&member.seat, sample, message)
                    .with_fix("check the storage, or raise {}", [Setting::ReadTimeout]);
                warnings.extend(self.give_up(state, number, error));
            } else if time >= self.limits.warn_after && !member.watch.is_reported {
                member.watch.is_reported = true;
                let message = format!(
                    "still waiting for it after {time:.1?}; check the storage, or set read_timeout to fail such a batch"
                );
                warnings.push(stuck(&member.seat, sample, message));
            }
        }
        warnings
    }

    /// Fails the thread's batch. The thread cannot be stopped, so it is left to end by itself, and
    /// another takes its place. Gives the error if that cannot be started.
    fn give_up(
        self: &Arc<Self>,
        state: &mut Locked<State>,
        number: usize,
        error: Error,
    ) -> Option<Error> {
        let member = state.crew.members[number].take()?;
        member.seat.vacate();
        if let Some(ticket) = member.ticket.and_then(|ticket| ticket.upgrade()) {
            ticket.settle(Err(error));
        }
        state.crew.readers -= usize::from(member.role == Role::Reader);
        let failure = (member.role == Role::Worker).then(|| self.hire(state, Role::Worker).err());
        self.rouse(state);
        state.signal(Signal::Change);
        failure.flatten()
    }
}
