//! What threads do for one batch. The pool knows it only through [`Work`] and [`Job`], which hide the
//! types of the items and of the batch.

mod batching;
mod reading;

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use stoker_core::context::Context;
use stoker_core::stopwatch::Times;
use stoker_core::{Error, Result};
use stoker_data::collate::{BatchContext, Slot};

pub use self::reading::Items;
pub(crate) use self::reading::{Pass, Source};
use crate::permits::ThreadStatus;
use crate::scheduler::{Action, Outcome};

/// A batch of the type that its [`Collator`] makes.
pub type AnyBatch = Box<dyn Any + Send>;

/// A batcher, bound to the device that its batches go to.
pub trait Collator<I>: Send + Sync + 'static {
    /// Does any work on one item that need not wait for the rest, on the thread that read it.
    fn prepare(&self, item: &mut I, slot: Slot<'_>) -> Result<()>;

    /// Makes a batch on a worker, or the part of it that needs no accelerator.
    fn collate(&self, items: Vec<I>, batch: &BatchContext) -> Result<Collated>;
}

/// What a worker has made of a batch's items.
pub enum Collated {
    /// The batch itself.
    Finished(AnyBatch),
    /// What is left to do on one of the loader's [uploaders](crate::UPLOADERS).
    Staged(Box<dyn FnOnce() -> Result<AnyBatch> + Send>),
}

/// The result of a job.
pub(crate) struct Loaded {
    /// `None` if no sample is left.
    pub batch: Result<Option<AnyBatch>>,
    /// Why each of the others was left out.
    pub skipped: Vec<Error>,
}

/// The batches of one pass over the data.
pub(crate) trait Work: Send + Sync {
    /// The job of the batch at `positions` in the epoch's order. It runs none of the user's code yet.
    fn begin(self: Arc<Self>, positions: Range<usize>) -> Arc<dyn Job>;
}

/// One batch, which holds what each of its tasks leaves for the next.
pub(crate) trait Job: Send + Sync {
    fn run(&self, action: &Action, meter: &mut Meter) -> Outcome;

    /// Stops the reading, since the batch is no longer wanted.
    fn cancel(&self);

    /// Whether the batch has been neither cancelled nor failed by a sample before `position`.
    fn needs(&self, position: usize) -> bool;

    /// The dataset indices of its samples.
    fn indices(&self) -> Vec<usize>;

    /// It is called once, after a task has given [`Outcome::Finished`].
    fn take_result(&self) -> Loaded;
}

/// The thread that runs a task, and what it measures meanwhile.
pub(crate) struct Meter<'a> {
    /// It is the thread's context for as long as the task lasts.
    context: &'a Context,
    /// `None` on the consumer's thread.
    thread: Option<&'a ThreadStatus>,
    pub times: Times,
    /// What the samples that were read hold, as far as is known.
    pub sample_bytes: usize,
    /// What the batcher has added to that. `None` unless it has succeeded.
    pub collated_bytes: Option<usize>,
}

impl<'a> Meter<'a> {
    pub fn new(context: &'a Context, thread: Option<&'a ThreadStatus>) -> Self {
        Self { context, thread, times: Times::default(), sample_bytes: 0, collated_bytes: None }
    }

    /// Runs `read`, which must not panic, and shows the sample to anyone who looks for stuck ones.
    #[inline]
    fn in_sample<R>(&self, index: usize, read: impl FnOnce() -> R) -> R {
        self.thread.inspect(|thread| thread.begin_sample(index));
        let result = read();
        self.thread.inspect(|thread| thread.end_sample(self.context.permits().is_some()));
        result
    }
}
