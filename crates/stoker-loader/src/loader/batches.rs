//! Handing an epoch's batches to the consumer, and keeping the cursor that a state is saved from.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use stoker_core::context::Context;
use stoker_core::{Error, Result};
use stoker_data::sampler::{Epoch, Order};

use super::epochs::{Cursor, FINISHED, Point};
use super::{RawLoader, Shared};
use crate::job::{AnyBatch, Loaded, Meter, Pass, Work};
use crate::pool::Queue;
use crate::scheduler::{Action, Outcome};
use crate::serial_rayon::SerialRayon;
use crate::steps::Steps;

/// The batches of one epoch, in order. One that fails comes out as an `Err`, and the others follow.
pub struct RawBatches {
    // The queue comes first, so that it is cancelled before the threads are waited for.
    supply: Supply,
    shared: Arc<Shared>,
    epoch: Epoch,
    /// The batches that have not been handed to the consumer.
    steps: Steps,
    /// The number of positions in the epoch, with any before the point that it was resumed at.
    len: usize,
    cursor: Cursor,
    /// Where the cursor was before the latest batch.
    before_latest: usize,
    /// How many of the samples that were handed over were skipped.
    skipped: usize,
}

enum Supply {
    Threads(Queue),
    Consumer(Arc<dyn Work>),
    /// The sampler has failed. The error is given once.
    None(Option<Error>),
}

impl RawBatches {
    pub(super) fn start(loader: &RawLoader, work: Box<dyn FnOnce(Pass) -> Arc<dyn Work>>) -> Self {
        let ((point, cursor), shared) = (loader.epochs.advance(), loader.shared.clone());
        let (epoch, settings) = (loader.epoch_of(point.epoch), &shared.settings);
        let order = shared.checked_order(&epoch).map(|order| order.starting_at(point.offset));
        let bounds = order.as_ref().map_or(shared.shape.bounds.as_ref(), Order::bounds);
        let steps = loader.steps_from(point, bounds);
        let len = loader.steps_from(Point { position: 0, ..point }, bounds).positions().len();
        let pass = order.map(|order| Pass {
            has_equal_steps: settings
                .equal_steps
                .unwrap_or(loader.device().is_some() || order.whole().1.has_equal_steps()),
            epoch,
            order,
            skips_bad_files: settings.skip_bad_files,
            rayon: SerialRayon::new(),
            calls_get_many: settings.options.get_many,
            offload: settings.offload.clone(),
        });
        let supply = match (pass.map(work), &shared.pool) {
            (Ok(work), Some(pool)) => Supply::Threads(pool.open(work, steps.clone())),
            (Ok(work), None) => Supply::Consumer(work),
            (Err(error), _) => Supply::None(Some(error)),
        };
        let batches = Self {
            supply,
            shared,
            epoch,
            steps,
            len,
            cursor,
            before_latest: point.position,
            skipped: 0,
        };
        batches.move_cursor();
        batches
    }

    /// How many of the epoch's samples have been handed over, and how many it has.
    pub fn progress(&self) -> [usize; 2] {
        [self.len.saturating_sub(self.steps.positions().len()), self.len]
    }

    /// Whether every batch has been handed over.
    pub(super) fn is_finished(&self) -> bool {
        self.steps.start().is_none()
    }

    /// Leaves the latest batch out of a state that is saved now, as if it had failed.
    pub(super) fn uncount_latest(&self) {
        self.cursor.store(self.before_latest, Ordering::Relaxed);
    }

    fn move_cursor(&self) -> usize {
        let position = self.steps.start().unwrap_or(FINISHED);
        self.cursor.store(position, Ordering::Relaxed);
        position
    }

    /// The cursor stays before a batch that fails until the consumer asks for another, so that a state
    /// which is saved at the error goes on with that batch.
    fn next_batch(&mut self) -> Option<Result<AnyBatch>> {
        if let Supply::None(failure) = &mut self.supply {
            if let Some(error) = failure.take() {
                return Some(Err(error));
            }
            self.steps = Steps::default();
        }
        loop {
            self.before_latest = self.move_cursor();
            let positions = self.steps.next()?;
            if let Some(batch) = self.take(positions).transpose() {
                return Some(batch.inspect(|_| _ = self.move_cursor()));
            }
        }
    }

    /// Skipped samples are counted here, in order, so that the workers have no say in the verdict.
    fn take(&mut self, positions: Range<usize>) -> Result<Option<AnyBatch>> {
        let Loaded { batch, skipped } = match &self.supply {
            Supply::Threads(queue) => queue.next()?,
            Supply::Consumer(work) => self.load_here(work.clone(), positions),
            Supply::None(_) => unreachable!("an epoch with no order has no steps"),
        };
        self.skipped += skipped.len();
        let verdict = self.shared.skipped.record(&skipped, self.skipped, self.len);
        batch.and_then(|batch| verdict.map(|()| batch))
    }

    /// Does all of a batch's tasks on the consumer's thread.
    fn load_here(&self, work: Arc<dyn Work>, positions: Range<usize>) -> Loaded {
        let (job, context) = (work.begin(positions), Context::default());
        let mut meter = Meter::new(&context, None);
        context.enter(|| {
            if job.run(&Action::ReadAndCollate, &mut meter) == Outcome::NeedsUpload {
                job.run(&Action::Upload, &mut meter);
            }
        });
        self.shared.statistics.add_work(&meter.times, 1.0);
        self.shared.statistics.add_sent(context.sent_bytes.get());
        job.take_result()
    }
}

impl Iterator for RawBatches {
    type Item = Result<AnyBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let (start, item) = (Instant::now(), self.next_batch());
        self.shared.statistics.add_wait(start.elapsed(), item.is_some());
        item
    }
}

impl fmt::Debug for RawBatches {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batches")
            .field("epoch", &self.epoch)
            .field("positions_left", &self.steps.positions())
            .finish_non_exhaustive()
    }
}
