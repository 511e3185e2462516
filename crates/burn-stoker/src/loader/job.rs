//! One batch in the making, with the types of its items and of itself hidden.

use std::any::Any;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use stoker_core::context::Context;
use stoker_core::stopwatch::Times;
use stoker_data::collate::SharedBuffers;

use crate::loader::seat::Seat;

pub(super) type Erased = Box<dyn Any + Send>;

/// What the threads that make one batch share.
pub(super) struct Job {
    /// In the epoch's order.
    pub positions: Range<usize>,
    pub buffers: SharedBuffers,
    /// No position from this one on is needed, since the batch has failed before it or is unwanted.
    needed_below: AtomicUsize,
}

impl Job {
    pub fn new(positions: Range<usize>) -> Self {
        Self {
            positions,
            buffers: SharedBuffers::default(),
            needed_below: AtomicUsize::new(usize::MAX),
        }
    }

    #[inline]
    pub fn needs(&self, position: usize) -> bool {
        position < self.needed_below.load(Relaxed)
    }

    pub fn fail_at(&self, position: usize) {
        self.needed_below.fetch_min(position + 1, Relaxed);
    }

    pub fn cancel(&self) {
        self.needed_below.store(0, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        !self.needs(0)
    }
}

/// The thread that works on a job, and what it measures meanwhile.
pub(super) struct Effort<'a> {
    /// It is the thread's context for as long as the work lasts.
    pub context: &'a Context,
    /// `None` on the consumer's thread.
    pub seat: Option<&'a Seat>,
    /// Whether reading the clock for every sample costs nothing to speak of.
    pub times_every_sample: bool,
    pub times: Times,
    /// What the samples that were read take in a batch, as far as is known.
    pub bytes: usize,
}

impl<'a> Effort<'a> {
    pub fn new(context: &'a Context, seat: Option<&'a Seat>) -> Self {
        Self {
            context,
            seat,
            times_every_sample: context.permits().is_some(),
            times: Times::default(),
            bytes: 0,
        }
    }
}

/// The batches of one pass over the data.
pub(super) trait Work: Send + Sync {
    /// Reads all of a job's samples, and makes its batch.
    fn whole(&self, job: &Job, effort: &mut Effort) -> Erased;

    /// Reads some of a job's samples.
    fn part(&self, job: &Job, positions: Range<usize>, effort: &mut Effort) -> Erased;

    /// Makes a job's batch from all its parts, in order.
    fn finish(&self, job: &Job, parts: Vec<Erased>, effort: &mut Effort) -> Erased;

    /// The data set indices of a job's samples.
    fn indices(&self, job: &Job) -> Vec<usize>;
}
