//! Which batches are wanted, and which thread does what next.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Limits;
use super::pace::Pace;
use crate::Result;
use crate::loader::job::{Erased, Job, Work};
use crate::loader::steps::Steps;

/// The two kinds of thread.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// One of a fixed number, which alone make batches. On a GPU, each thread that does gets a
    /// stream and a memory pool of its own.
    Worker,
    /// One of as many as slow reads call for. While there are any, they take all samples.
    Reader,
}

/// A job on the board.
pub(super) struct Ticket {
    pub job: Job,
    pub work: Arc<dyn Work>,
    progress: Mutex<Progress>,
}

struct Progress {
    /// Each with its first position.
    parts: Vec<(usize, Erased)>,
    unread: usize,
    outcome: Option<Result<Erased>>,
}

impl Ticket {
    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Gives whether that was the last part.
    pub fn add_part(&self, positions: Range<usize>, part: Erased) -> bool {
        let mut progress = self.progress();
        progress.parts.push((positions.start, part));
        progress.unread -= positions.len();
        progress.unread == 0
    }

    pub fn take_parts(&self) -> Vec<Erased> {
        let mut parts = std::mem::take(&mut self.progress().parts);
        parts.sort_unstable_by_key(|&(start, _)| start);
        parts.into_iter().map(|(_, part)| part).collect()
    }

    /// The first outcome stands, and nothing more is read.
    pub fn settle(&self, outcome: Result<Erased>) {
        self.job.cancel();
        self.progress().outcome.get_or_insert(outcome);
    }

    fn is_settled(&self) -> bool {
        self.progress().outcome.is_some()
    }

    pub fn take_outcome(&self) -> Option<Result<Erased>> {
        self.progress().outcome.take()
    }
}

pub(super) enum Duty {
    Whole,
    Part(Range<usize>),
    Finish,
}

/// The batches that one iterator wants.
pub(super) struct Feed {
    id: u64,
    work: Arc<dyn Work>,
    /// The batches that have no job yet.
    unopened: Steps,
    tickets: VecDeque<Arc<Ticket>>,
    pub is_awaited: bool,
}

impl Feed {
    pub fn cancel(&self) {
        self.tickets.iter().for_each(|ticket| ticket.job.cancel());
    }

    pub fn pop_settled(&mut self) -> Option<Arc<Ticket>> {
        self.tickets.pop_front_if(|ticket| ticket.is_settled())
    }
}

#[derive(Default)]
pub(super) struct Board {
    feeds: Vec<Feed>,
    /// The one job that has positions which no thread has taken, and those positions.
    current: Option<(Arc<Ticket>, Range<usize>)>,
    /// Jobs whose parts have all been read.
    pub finishable: VecDeque<Arc<Ticket>>,
    pub pace: Pace,
    last_id: u64,
}

impl Board {
    /// A number that rises with every call.
    pub fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn add_feed(&mut self, work: Arc<dyn Work>, unopened: Steps) -> u64 {
        let id = self.next_id();
        self.feeds.push(Feed { id, work, unopened, tickets: VecDeque::new(), is_awaited: false });
        id
    }

    pub fn feed(&mut self, id: u64) -> &mut Feed {
        self.feeds
            .iter_mut()
            .find(|feed| feed.id == id)
            .expect("a feed lasts as long as its handle")
    }

    pub fn remove_feed(&mut self, id: u64) -> Option<Feed> {
        let position = self.feeds.iter().position(|feed| feed.id == id)?;
        Some(self.feeds.remove(position))
    }

    /// Whether a consumer is waiting for `ticket`.
    pub fn is_awaited(&self, ticket: &Arc<Ticket>) -> bool {
        let awaits =
            |feed: &Feed| feed.tickets.front().is_some_and(|front| Arc::ptr_eq(front, ticket));
        self.feeds.iter().any(|feed| feed.is_awaited && awaits(feed))
    }

    pub fn has_samples_to_read(&self, limits: &Limits) -> bool {
        self.current.is_some() || self.neediest_feed(limits).is_some()
    }

    /// Of those with room in their window, the one that is least far ahead.
    fn neediest_feed(&self, limits: &Limits) -> Option<usize> {
        let window = self.pace.window(limits);
        let has_room = |feed: &Feed| {
            !feed.unopened.positions().is_empty()
                && feed.tickets.len() < window.max(feed.is_awaited.into())
        };
        (0..self.feeds.len())
            .filter(|&at| has_room(&self.feeds[at]))
            .min_by_key(|&at| self.feeds[at].tickets.len())
    }

    /// Takes the next samples of the current job, or of a new one.
    pub fn take_samples(&mut self, role: Role, limits: &Limits) -> Option<(Arc<Ticket>, Duty)> {
        let (ticket, untaken) = self.current.take().or_else(|| self.open_job(limits))?;
        // A job may be larger than the batch size, and still not be for sharing.
        let len = if ticket.job.needs(untaken.start) && limits.can_split {
            self.pace.part_len(limits)
        } else {
            untaken.len()
        };
        let part = untaken.start..untaken.start + len.min(untaken.len());
        if part.end < untaken.end {
            self.current = Some((ticket.clone(), part.end..untaken.end));
        }
        let is_whole = role == Role::Worker && part == ticket.job.positions;
        Some((ticket, if is_whole { Duty::Whole } else { Duty::Part(part) }))
    }

    fn open_job(&mut self, limits: &Limits) -> Option<(Arc<Ticket>, Range<usize>)> {
        let neediest = self.neediest_feed(limits)?;
        let feed = &mut self.feeds[neediest];
        let positions = feed.unopened.next()?;
        let progress =
            Mutex::new(Progress { parts: Vec::new(), unread: positions.len(), outcome: None });
        let ticket = Arc::new(Ticket {
            job: Job::new(positions.clone()),
            work: feed.work.clone(),
            progress,
        });
        feed.tickets.push_back(ticket.clone());
        Some((ticket, positions))
    }
}
