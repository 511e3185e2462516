//! The threads of a loader, which outlive its epochs.
//!
//! An iterator opens a [`Feed`] of batches. Threads open a job for each batch as the window allows,
//! take its samples a part at a time, and a worker makes the batch once all are read.

mod board;
mod clock;
mod crew;
mod monitor;
mod pace;
mod scheduling;
mod watch;

use std::sync::Arc;
use std::time::{Duration, Instant};

use stoker_core::warn;
use stoker_vision::internal::release_memory;

use self::board::{Board, Role};
use self::crew::{Crew, Member};
use self::monitor::{Monitor, Signal};
use super::job::{Erased, Work};
use super::statistics::Recorder;
use super::steps::Steps;
use crate::Result;
use crate::loader::seat::Table;

/// How long dropping a loader waits for a thread that is in a sample, and for any other, which may
/// be using the device.
const PATIENCE: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(10)];

pub(super) struct Limits {
    pub workers: usize,
    /// How many more threads than `workers` may be at work, when there are readers.
    pub spare_cores: usize,
    pub batch_size: usize,
    /// Whether several threads can read the samples of one batch.
    pub can_split: bool,
    /// Whether threads other than the workers can read.
    pub can_overlap: bool,
    /// `None` lets the pace decide, up to `max_readers`.
    pub readers: Option<usize>,
    pub max_readers: usize,
    pub read_bytes: u64,
    /// In batches. `None` lets the pace decide, within `prefetch_bytes`.
    pub prefetch: Option<usize>,
    pub prefetch_bytes: u64,
    pub warn_after: Duration,
    pub timeout: Option<Duration>,
}

/// Dropping it ends the threads.
pub(super) struct Pool(Arc<Shared>);

struct Shared {
    limits: Limits,
    state: Monitor<State>,
    table: Arc<Table>,
    statistics: Arc<Recorder>,
}

#[derive(Default)]
struct State {
    board: Board,
    crew: Crew,
}

impl Pool {
    pub fn start(limits: Limits, statistics: Arc<Recorder>) -> Result<Self> {
        let table = Table::new(limits.workers + limits.spare_cores, limits.read_bytes);
        let pool = Self(Arc::new(Shared { limits, state: Monitor::default(), table, statistics }));
        (0..pool.0.limits.workers)
            .try_for_each(|_| pool.0.hire(&mut pool.0.state.lock(), Role::Worker))?;
        Ok(pool)
    }

    /// Starts on the batches of `steps`.
    pub fn open(&self, work: Arc<dyn Work>, steps: Steps) -> Feed {
        let mut state = self.0.state.lock();
        let id = state.board.add_feed(work, steps);
        self.0.rouse(&mut state);
        Feed { shared: self.0.clone(), id }
    }

    /// Whether more reads in flight would help.
    pub fn lacks_readers(&self) -> bool {
        self.0.state.lock().board.pace.lacks_readers(&self.0.limits)
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        let (start, mut state) = (Instant::now(), self.0.state.lock());
        state.crew.members.iter().flatten().for_each(|member| member.seat.vacate());
        self.0.state.wake_all();
        let is_worth_waiting = |member: &Member| {
            let is_in_sample = member.seat.progress().is_some();
            let is_stuck = is_in_sample && member.watch.is_reported;
            !member.has_ended && !is_stuck && start.elapsed() < PATIENCE[usize::from(!is_in_sample)]
        };
        while state.crew.members.iter().flatten().any(is_worth_waiting) {
            state = state.wait(Signal::Change, Some(PATIENCE[0] / 10));
        }
        let members = std::mem::take(&mut state.crew.members);
        // A thread that ends later still looks for its entry.
        state.crew.members.resize_with(members.len(), || None);
        let unfinished = std::mem::take(&mut state.board);
        drop((state, unfinished));
        for Member { seat, thread, has_ended, .. } in members.into_iter().flatten() {
            if has_ended {
                // Threads catch every panic, so there is nothing to report.
                let _ = thread.join();
            } else if let Some((sample, _)) = seat.progress() {
                warn(watch::stuck(
                    &seat,
                    sample,
                    "the loader has ended without it, and left its thread behind".into(),
                ));
            }
        }
        release_memory();
    }
}

/// The batches of one pass. Dropping it cancels those that are not delivered.
pub(super) struct Feed {
    shared: Arc<Shared>,
    id: u64,
}

impl Feed {
    /// Waits for the next batch, of which there must be one.
    pub fn next(&self) -> Result<Erased> {
        let (shared, period) = (&self.shared, self.shared.patrol_period());
        let (mut state, mut patrolled) = (shared.state.lock(), Instant::now());
        loop {
            let feed = state.board.feed(self.id);
            let settled = feed.pop_settled();
            feed.is_awaited = settled.is_none();
            shared.rouse(&mut state);
            if let Some(ticket) = settled {
                drop(state);
                return ticket.take_outcome().expect("the ticket is settled");
            }
            state = state.wait(Signal::Change, Some(period));
            if patrolled.elapsed() >= period {
                let warnings = shared.patrol(&mut state);
                drop(state);
                warnings.into_iter().for_each(warn);
                (state, patrolled) = (shared.state.lock(), Instant::now());
            }
        }
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        let mut state = self.shared.state.lock();
        let feed = state.board.remove_feed(self.id).inspect(board::Feed::cancel);
        self.shared.rouse(&mut state);
        drop((state, feed));
    }
}
