use std::collections::VecDeque;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Instant;

use burn::data::dataloader::{DataLoaderIterator, Progress};
use burn::data::dataset::DatasetError;

use super::epochs::{Cursor, FINISHED};
use super::source::{Loaded, Pass};
use super::{Loader, Shared};
use crate::failure::{argument, catch_panic};
use crate::sampler::{Epoch, Order};
use crate::{Error, ErrorKind, Result};

/// The batches of one epoch, in order.
///
/// A batch that fails comes out as an `Err` in its place, and the batches after it follow.
/// `Error::from` gives back the [`Error`] inside. Dropping the iterator cancels what was prefetched.
pub struct Batches<O> {
    shared: Arc<Shared<O>>,
    pass: Arc<Pass>,
    sampler_failure: Option<Error>,
    positions: Range<usize>,
    cursor: Cursor,
    /// Positions before this one have been handed to the consumer.
    delivered: usize,
    /// Positions before this one have been handed to the workers.
    submitted: usize,
    in_flight: VecDeque<Receiver<Result<Loaded<O>>>>,
    /// How many of the delivered positions were skipped.
    skipped: usize,
}

impl<O: Send + 'static> Batches<O> {
    pub(super) fn start(loader: &Loader<O>) -> Self {
        let (place, cursor) = loader.epochs.advance();
        let shared = loader.shared.clone();
        let epoch = Epoch::new(shared.seed, place.epoch, shared.dataset_len);
        let (order, positions, sampler_failure) = match checked_order(&shared, &epoch) {
            Ok(order) => (order, loader.positions.clone(), None),
            Err(error) => (Vec::new().into(), 0..0, Some(error)),
        };
        let pass = Arc::new(Pass {
            epoch,
            order,
            device: loader.device.clone(),
            abandoned: AtomicBool::new(false),
        });
        let start = place.position.clamp(positions.start, positions.end);
        let mut batches = Self {
            shared,
            pass,
            sampler_failure,
            positions,
            cursor,
            delivered: start,
            submitted: start,
            in_flight: VecDeque::new(),
            skipped: 0,
        };
        batches.move_cursor();
        batches.submit_up_to(batches.shared.prefetch);
        batches
    }

    fn move_cursor(&self) {
        self.cursor.store(
            if self.delivered < self.positions.end { self.delivered } else { FINISHED },
            Ordering::Relaxed,
        );
    }

    fn batch_at(&self, start: usize) -> Range<usize> {
        start..start.saturating_add(self.shared.batch_size).min(self.positions.end)
    }

    fn submit_up_to(&mut self, in_flight: usize) {
        let Some(workers) = &self.shared.workers else { return };
        while self.in_flight.len() < in_flight && self.submitted < self.positions.end {
            let positions = self.batch_at(self.submitted);
            self.submitted = positions.end;
            let (source, pass) = (self.shared.source.clone(), self.pass.clone());
            let (sender, receiver) = sync_channel(1);
            // Sending fails only if the iterator is gone, and then nobody wants the batch.
            workers.submit(move || drop(sender.send(source.load(&pass, positions))));
            self.in_flight.push_back(receiver);
        }
    }

    /// Skipped samples are counted here, in order, so that the workers have no say in the verdict.
    fn take_next(&mut self) -> Result<Option<O>> {
        let Loaded { batch, mut skipped } = self.receive()?;
        self.skipped += skipped.len();
        if let Some((record, latest)) = self.shared.skipped.as_ref().zip(skipped.pop()) {
            record.check_share(self.skipped, self.positions.len(), latest)?;
        }
        Ok(batch)
    }

    fn receive(&mut self) -> Result<Loaded<O>> {
        let positions = self.batch_at(self.delivered);
        self.delivered = positions.end;
        self.move_cursor();
        self.submit_up_to(1);
        let Some(receiver) = self.in_flight.pop_front() else {
            return self.shared.source.load(&self.pass, positions);
        };
        let batch = receiver.recv().unwrap_or_else(|_| {
            let indices: Vec<_> =
                positions.filter_map(|position| self.pass.order.get(position)).collect();
            Err(Error::new(ErrorKind::Panic, "a worker panicked while dropping an item")
                .with_samples(indices))
        });
        self.submit_up_to(self.shared.prefetch);
        batch
    }
}

pub(super) fn checked_order<O>(shared: &Shared<O>, epoch: &Epoch) -> Result<Order> {
    let order = catch_panic("the sampler", || Ok(shared.sampler.order(epoch)))?;
    if order.len() != shared.num_samples {
        return Err(argument(format!(
            "the sampler gave {} indices, but its num_samples is {}; make Sampler::num_samples return the order's length",
            order.len(),
            shared.num_samples
        )));
    }
    Ok(order)
}

impl<O: Send + 'static> Iterator for Batches<O> {
    type Item = Result<O, DatasetError>;

    fn next(&mut self) -> Option<Self::Item> {
        let start = Instant::now();
        let mut item = self.sampler_failure.take().map(Err);
        while item.is_none() && self.delivered < self.positions.end {
            item = self.take_next().transpose();
        }
        self.shared.statistics.update(|statistics| {
            statistics.batches += u64::from(item.is_some());
            statistics.waiting += start.elapsed();
        });
        item.map(|batch| batch.map_err(DatasetError::new))
    }
}

impl<O: Send + 'static> DataLoaderIterator<O> for Batches<O> {
    fn progress(&self) -> Progress {
        Progress::new(
            self.delivered - self.positions.start,
            self.positions.len(),
            Some("items".to_owned()),
        )
    }
}

impl<O> Drop for Batches<O> {
    fn drop(&mut self) {
        self.pass.abandoned.store(true, Ordering::Relaxed);
    }
}

impl<O> fmt::Debug for Batches<O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batches")
            .field("epoch", &self.pass.epoch)
            .field("delivered", &self.delivered)
            .finish_non_exhaustive()
    }
}
