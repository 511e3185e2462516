use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Instant;

use burn::data::dataloader::{DataLoaderIterator, Progress};
use burn::data::dataset::DatasetError;
use stoker_core::context::Context;
use stoker_core::warn;

use super::epochs::{Cursor, FINISHED, Place};
use super::job::{Effort, Job};
use super::pool::Feed;
use super::source::{Assignment, Loaded, Pass};
use super::steps::Steps;
use super::{Loader, Shared};
use crate::Result;
use crate::sampler::Epoch;

/// The batches of one epoch, in order. Nothing is read for an epoch before its iterator is made.
///
/// A batch that fails comes out as an `Err` in its place, and the batches after it follow.
/// `Error::from` gives back the [`Error`](crate::Error) inside. Dropping the iterator cancels what
/// was prefetched.
pub struct Batches<O> {
    // The feed comes first, so that it is cancelled before the threads are waited for.
    supply: Supply,
    shared: Arc<Shared<O>>,
    epoch: Epoch,
    /// The batches that have not been handed to the consumer.
    steps: Steps,
    /// The number of positions in the epoch, with any before the place that it was resumed at.
    len: usize,
    cursor: Cursor,
    /// How many of the samples that were handed over were skipped.
    skipped: usize,
    warns_of_errors: bool,
}

enum Supply {
    Threads(Feed),
    Consumer(Pass),
    /// The sampler has failed. The error is given once.
    None(Option<crate::Error>),
}

impl<O: Send + 'static> Batches<O> {
    pub(super) fn start(loader: &Loader<O>) -> Self {
        let ((place, cursor), shared) = (loader.epochs.advance(), loader.shared.clone());
        let (epoch, (steps, is_sliced)) = (shared.epoch(place.epoch), loader.steps_from(place));
        let pass = shared.checked_order(&epoch).map(|order| Pass {
            has_equal_steps: shared
                .equal_steps
                .unwrap_or(is_sliced || order.whole().1.has_equal_steps()),
            epoch,
            order: order.starting_at(place.offset),
            device: loader.device.clone(),
        });
        let supply = match (pass, &shared.pool) {
            (Ok(pass), Some(pool)) => {
                let work = Arc::new(Assignment { source: shared.source.clone(), pass });
                Supply::Threads(pool.open(work, steps.clone()))
            }
            (Ok(pass), None) => Supply::Consumer(pass),
            (Err(error), _) => Supply::None(Some(error)),
        };
        let len = loader.steps_from(Place { position: 0, ..place }).0.positions().len();
        let batches =
            Self { supply, shared, epoch, steps, len, cursor, skipped: 0, warns_of_errors: false };
        batches.move_cursor();
        batches
    }

    pub(super) fn warning_of_errors(self) -> Self {
        Self { warns_of_errors: true, ..self }
    }

    fn move_cursor(&self) {
        let position = self.steps.positions().next().unwrap_or(FINISHED);
        self.cursor.store(position, Ordering::Relaxed);
    }

    /// The cursor stays before a batch that fails until the consumer asks for another, so that a state
    /// which is saved at the error goes on with that batch.
    fn next_batch(&mut self) -> Option<Result<O>> {
        if let Supply::None(failure) = &mut self.supply {
            if let Some(error) = failure.take() {
                return Some(Err(error));
            }
            self.steps = Steps::default();
        }
        loop {
            self.move_cursor();
            let positions = self.steps.next()?;
            if let Some(batch) = self.take(positions).transpose() {
                return Some(batch.inspect(|_| self.move_cursor()));
            }
        }
    }

    /// Skipped samples are counted here, in order, so that the workers have no say in the verdict.
    fn take(&mut self, positions: Range<usize>) -> Result<Option<O>> {
        let Loaded { batch, skipped } = match &self.supply {
            Supply::Threads(feed) => *feed.next()?.downcast().expect("the feed is of this loader"),
            Supply::Consumer(pass) => {
                let context = Context::default();
                let mut effort = Effort::new(&context, None);
                let loaded = context
                    .enter(|| self.shared.source.whole(pass, &Job::new(positions), &mut effort));
                self.shared.statistics.add_work(&effort.times, 1);
                loaded
            }
            Supply::None(_) => unreachable!("an epoch with no order has no steps"),
        };
        self.skipped += skipped.len();
        let verdict = self.shared.skipped.record(&skipped, self.skipped, self.len);
        batch.and_then(|batch| verdict.map(|()| batch))
    }

    fn delivered(&self) -> usize {
        self.len.saturating_sub(self.steps.positions().len())
    }
}

impl<O: Send + 'static> Iterator for Batches<O> {
    type Item = Result<O, DatasetError>;

    fn next(&mut self) -> Option<Self::Item> {
        let (start, item) = (Instant::now(), self.next_batch());
        self.shared.statistics.update(|statistics| {
            statistics.batches += u64::from(item.is_some());
            statistics.waiting += start.elapsed();
        });
        if let Some(Err(error)) = item.as_ref().filter(|_| self.warns_of_errors) {
            warn(format_args!("a batch has failed: {error}"));
        }
        item.map(|batch| batch.map_err(DatasetError::new))
    }
}

impl<O: Send + 'static> DataLoaderIterator<O> for Batches<O> {
    fn progress(&self) -> Progress {
        Progress::new(self.delivered(), self.len, Some("items".to_owned()))
    }
}

impl<O> fmt::Debug for Batches<O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batches")
            .field("epoch", &self.epoch)
            .field("positions_left", &self.steps.positions())
            .finish_non_exhaustive()
    }
}
