//! Making one batch: the work that a worker does.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use burn::tensor::Device;
use stoker_core::stopwatch::{Stage, measure};
use stoker_vision::internal::{Scope, in_scope};

use super::skipped::Skipped;
use super::statistics::Recorder;
use crate::batch::{Sheets, TryBatcher, with_context};
use crate::failure::catch_panic;
use crate::sampler::{Epoch, Order, Stream, check_indices};
use crate::{Error, Result};

/// Reading the clock for every sample would cost small images a few per cent.
const TIMED_EVERY: usize = 8;

/// What the batches of one pass over the data share.
pub(super) struct Pass {
    pub epoch: Epoch,
    pub order: Order,
    pub device: Device,
    /// Set when the iterator is dropped.
    pub abandoned: AtomicBool,
}

/// A data set and its batcher, with the type of the items hidden.
pub(super) trait Source<O>: Send + Sync {
    /// The batch at `positions` in the order.
    fn load(&self, pass: &Pass, positions: Range<usize>) -> Result<Loaded<O>>;
}

pub(super) struct Loaded<O> {
    /// `None` if no sample is left.
    pub batch: Option<O>,
    /// Why each of the others was left out.
    pub skipped: Vec<Error>,
}

/// Reads the item at an index onto the end of a list.
pub(super) type ReadInto<I> = Box<dyn Fn(usize, &mut Vec<I>) -> Result<()> + Send + Sync>;

pub(super) struct BatchSource<I, B> {
    pub read: ReadInto<I>,
    pub batcher: B,
    pub statistics: Arc<Recorder>,
    /// Set if bad files are to be skipped.
    pub skipped: Option<Arc<Skipped>>,
}

impl<I, B: TryBatcher<I>> Source<B::Batch> for BatchSource<I, B> {
    fn load(&self, pass: &Pass, positions: Range<usize>) -> Result<Loaded<B::Batch>> {
        let mut skipped = Vec::new();
        loop {
            // A JPEG that nothing has decoded yet shows its damage only in the batcher.
            match (self.load_except(pass, positions.clone(), &mut skipped), &self.skipped) {
                (Ok(batch), _) => return Ok(Loaded { batch, skipped }),
                (Err(error), Some(record)) if is_new(&error, &skipped) => {
                    skipped.push(record.record(error)?)
                }
                (Err(error), _) => return Err(error),
            }
        }
    }
}

fn is_new(error: &Error, skipped: &[Error]) -> bool {
    error.samples().len() == 1 && skipped.iter().all(|known| known.samples() != error.samples())
}

impl<I, B: TryBatcher<I>> BatchSource<I, B> {
    fn load_except(
        &self,
        pass: &Pass,
        positions: Range<usize>,
        skipped: &mut Vec<Error>,
    ) -> Result<Option<B::Batch>> {
        let known = skipped.len();
        let samples_key = pass.epoch.key(Stream::Sample);
        let batch_key =
            pass.epoch.key(Stream::Batch).with(pass.order.shared_position(positions.start));
        let (start, first, mut timed) = (Instant::now(), positions.start, [Duration::ZERO; 2]);
        let mut items = Vec::with_capacity(positions.len());
        let mut indices = Vec::with_capacity(positions.len());
        for position in positions {
            if pass.abandoned.load(Ordering::Relaxed) {
                return Ok(None);
            }
            let index = pass.order.get(position).expect("the order's length was checked");
            check_indices(&[index], pass.epoch.dataset_len())
                .map_err(|error| error.with_context("the sampler"))?;
            if skipped[..known].iter().any(|error| error.samples() == [index]) {
                continue;
            }
            let read = || {
                Scope::of_sample(
                    samples_key.with(pass.order.shared_position(position)),
                    pass.epoch.identity(index),
                    pass.epoch.number(),
                )
                .enter(|| (self.read)(index, &mut items))
            };
            let read = || catch_panic("the data set or a transform", read);
            let outcome = if (position - first) % TIMED_EVERY == 0 {
                let (outcome, times) = measure(Stage::Read, read);
                let transforming = times[Stage::Decode] + times[Stage::Transform];
                let whole = times[Stage::Read] + transforming;
                timed = [timed[0] + whole, timed[1] + transforming];
                outcome
            } else {
                read()
            };
            match outcome.map_err(|error| error.with_samples([index])) {
                Ok(()) => indices.push(index),
                Err(error) => {
                    skipped.push(self.skipped.as_ref().ok_or_else(|| error.clone())?.record(error)?)
                }
            }
        }
        if items.is_empty() {
            return Ok(None);
        }

        let fetching = start.elapsed();
        let make_batch = || in_scope(batch_key, || self.batcher.try_batch(items, &pass.device));
        let ((batch, indices), times) = measure(Stage::Batch, || {
            with_context(indices, &Sheets::default(), || catch_panic("the batcher", make_batch))
        });
        self.statistics.update(|statistics| {
            let transforming =
                fetching.mul_f64(timed[1].div_duration_f64(timed[0].max(Duration::from_nanos(1))));
            statistics.reading += fetching.saturating_sub(transforming);
            statistics.transforming += transforming;
            statistics.batching += times[Stage::Batch];
            statistics.uploading += times[Stage::Upload];
        });
        batch.map(Some).map_err(|error| {
            if error.samples().is_empty() { error.with_samples(indices) } else { error }
        })
    }
}
