//! Reading a batch's samples, each with its own random state and its own error.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use burn_dataset::Dataset;
use stoker_core::failure::catch_panic;
use stoker_core::offload::Offload;
use stoker_core::random::scope::{Key, Scope, lending_scopes};
use stoker_core::stopwatch::{Stage, Times};
use stoker_core::{Error, ErrorKind, Result};
use stoker_data::collate::{SharedBuffers, Slot};
use stoker_data::sampler::{Epoch, Order, Stream, check_indices};

use super::{Collator, Meter};
use crate::serial_rayon::SerialRayon;

/// Reading the clock for every sample would cost small images a few per cent.
const TIMED_EVERY: usize = 8;
/// How far ahead a dataset is told of the rows to come, which is about as many as are read while memory answers.
const ROWS_AHEAD: usize = 16;
const READER: &str = "the dataset or a transform";

/// What the batches of one pass over the data share.
pub(crate) struct Pass {
    pub epoch: Epoch,
    pub order: Order,
    /// Whether a batch with no sample left borrows one, since others wait for its step.
    pub has_equal_steps: bool,
    pub skips_bad_files: bool,
    pub calls_get_many: bool,
    pub offload: Option<Arc<Offload>>,
    pub rayon: SerialRayon,
}

impl Pass {
    #[inline]
    fn index(&self, position: usize) -> Result<usize> {
        let index = self.order.get(position).expect("the order's length was checked");
        check_indices(&[index], self.epoch.dataset_len())
            .map_err(|error| error.with_context("the sampler"))?;
        Ok(index)
    }

    /// Gives the random state of the sample with a position and an index.
    #[inline]
    fn scopes(&self) -> impl Fn(usize, usize) -> Scope {
        let (epoch, key) = (self.epoch, self.epoch.key(Stream::Sample));
        move |position, index| {
            let key = key.with(self.order.shared_position(position));
            Scope::of_sample(key, epoch.identity(index), epoch.number())
        }
    }

    pub(super) fn batch_key(&self, batch: &Batch) -> Key {
        self.epoch.key(Stream::Batch).with(self.order.shared_position(batch.positions.start))
    }

    /// Only a damaged or missing file is skipped. A failing disk or a wrong pipeline would empty the epoch.
    pub(super) fn skips(&self, error: &Error) -> bool {
        self.skips_bad_files && matches!(error.kind(), ErrorKind::BadFile | ErrorKind::NotFound)
    }
}

/// A burn `Dataset` of `I`, with its own type and that of its error hidden.
pub struct Items<I>(Arc<dyn AnyDataset<I>>);

trait AnyDataset<I>: Send + Sync {
    /// Reads an item onto the end of a list.
    fn get_into(&self, index: usize, items: &mut Vec<I>) -> Result<()>;

    /// Calls `get` for each sample of `run`, up to the first that fails or is no longer needed. The caller has
    /// entered a random scope, which this replaces.
    fn get_run(&self, run: Run, items: &mut Vec<I>) -> Result<()>;

    fn get_many(&self, indices: &[usize]) -> Result<Vec<I>>;
}

/// Samples that follow each other in a batch, from the position `start` on.
#[derive(Clone, Copy)]
struct Run<'a> {
    pass: &'a Pass,
    batch: &'a Batch,
    start: usize,
    indices: &'a [usize],
    meter: &'a Meter<'a>,
}

impl<D: Dataset<I, E>, I, E> AnyDataset<I> for (D, PhantomData<E>)
where
    E: std::error::Error + Send + Sync + 'static,
{
    #[inline]
    fn get_into(&self, index: usize, items: &mut Vec<I>) -> Result<()> {
        self.0.get(index).map(|item| items.push(item)).map_err(Error::other)
    }

    fn get_run(&self, run: Run, items: &mut Vec<I>) -> Result<()> {
        let Run { pass, batch, start, indices, meter: &Meter { context, thread, .. } } = run;
        let scope = pass.scopes();
        for (count, &index) in indices.iter().enumerate() {
            if !batch.needs(start + count) {
                break;
            }
            thread.inspect(|thread| thread.begin_sample(index));
            context.next_index.set(indices.get(count + ROWS_AHEAD).copied());
            scope(start + count, index).replace_in(context);
            self.get_into(index, items)?;
        }
        Ok(())
    }

    fn get_many(&self, indices: &[usize]) -> Result<Vec<I>> {
        stoker_data::dataset::get_many(&self.0, indices)
    }
}

impl<I> Items<I> {
    /// The items of `dataset`.
    pub fn new<E: std::error::Error + Send + Sync + 'static>(
        dataset: impl Dataset<I, E> + 'static,
    ) -> Self {
        Self(Arc::new((dataset, PhantomData)))
    }
}

impl<I> Clone for Items<I> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// What the threads that read one batch share.
pub(super) struct Batch {
    /// In the epoch's order.
    pub positions: Range<usize>,
    pub buffers: SharedBuffers,
    /// No position from this one on is needed, since the batch has failed before it or is cancelled.
    needed_below: AtomicUsize,
}

impl Batch {
    pub fn new(positions: Range<usize>) -> Self {
        Self { positions, buffers: SharedBuffers::default(), needed_below: usize::MAX.into() }
    }

    #[inline]
    pub fn needs(&self, position: usize) -> bool {
        position < self.needed_below.load(Relaxed)
    }

    pub fn stop_at(&self, position: usize) {
        self.needed_below.fetch_min(position, Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        !self.needs(0)
    }
}

/// Some of a batch's samples.
pub(super) struct Part<I> {
    pub items: Vec<I>,
    pub indices: Vec<usize>,
    pub skipped: Vec<Error>,
    /// No sample after the one that caused it was read.
    pub failure: Option<Error>,
}

impl<I> Part<I> {
    fn with_capacity(len: usize) -> Self {
        let (items, indices) = (Vec::with_capacity(len), Vec::with_capacity(len));
        Self { items, indices, skipped: Vec::new(), failure: None }
    }

    /// Joins parts, each with its first position, up to the first that has failed.
    pub fn join(mut parts: Vec<(usize, Self)>) -> Self {
        parts.sort_unstable_by_key(|&(start, _)| start);
        let mut all = Self::with_capacity(parts.iter().map(|(_, part)| part.items.len()).sum());
        for (_, mut part) in parts {
            all.items.append(&mut part.items);
            all.indices.append(&mut part.indices);
            all.skipped.append(&mut part.skipped);
            all.failure = part.failure;
            if all.failure.is_some() {
                break;
            }
        }
        all
    }
}

/// A dataset and its batcher, on one pass.
pub(crate) struct Source<I, C> {
    pub items: Items<I>,
    pub collator: C,
    pub pass: Pass,
}

impl<I, C: Collator<I>> Source<I, C> {
    /// With `get_many`, the positions are those of the whole batch.
    pub(super) fn read(
        &self,
        batch: &Batch,
        positions: Range<usize>,
        meter: &mut Meter,
    ) -> Part<I> {
        if !self.pass.calls_get_many || batch.is_cancelled() {
            return self.read_each(batch, positions, &[], meter);
        }
        let (part, times) =
            meter.context.stopwatch.measure(Stage::Read, || self.read_many(batch, meter));
        meter.times += times;
        match part {
            // Only `get` can tell which samples are the bad ones.
            Err(error) if self.pass.skips(&error) => self.read_each(batch, positions, &[], meter),
            Err(error) => Part { failure: Some(error), ..Part::with_capacity(0) },
            Ok(part) => part,
        }
    }

    /// Passes over the samples that `known_bad` names.
    pub(super) fn read_each(
        &self,
        batch: &Batch,
        positions: Range<usize>,
        known_bad: &[Error],
        meter: &mut Meter,
    ) -> Part<I> {
        let (pass, context) = (&self.pass, meter.context);
        let (start, mut times, scope) = (Instant::now(), Times::default(), pass.scopes());
        // Only cheap samples go without permits.
        let times_every_sample = context.permits().is_some();
        let mut part = Part::with_capacity(positions.len());
        let mut position = positions.start;
        while position < positions.end && batch.needs(position) {
            context.next_index.set(pass.order.get(position + 1));
            context.later_index.set(pass.order.get(position + 2));
            let mut sample = pass.index(position).and_then(|index| {
                if known_bad.iter().any(|error| error.samples() == [index]) {
                    return Ok(());
                }
                let slot = Slot {
                    buffers: &batch.buffers,
                    position: position - batch.positions.start,
                    batch_len: batch.positions.len(),
                    context,
                };
                let mut read =
                    || self.read_one(index, scope(position, index), slot, &mut part, meter);
                if !times_every_sample && !(position - positions.start).is_multiple_of(TIMED_EVERY)
                {
                    return read();
                }
                let (sample, own) = context.stopwatch.measure(Stage::Read, read);
                times += own;
                sample
            });
            let bytes = context.take_sample_bytes();
            meter.sample_bytes += bytes;
            if sample.is_ok() && bytes == 0 && !times_every_sample && known_bad.is_empty() {
                (position, sample) =
                    self.read_run(batch, position + 1..positions.end, &mut part, meter);
            }
            match sample {
                Ok(()) => {}
                Err(error) if pass.skips(&error) => part.skipped.push(error),
                Err(error) => {
                    part.failure = Some(error);
                    batch.stop_at(position + 1);
                }
            }
            position += 1;
        }
        meter.times += times.scaled_to(start.elapsed());
        part
    }

    #[inline]
    fn read_one(
        &self,
        index: usize,
        scope: Scope,
        slot: Slot,
        part: &mut Part<I>,
        meter: &Meter,
    ) -> Result<()> {
        let read = meter.in_sample(index, || {
            catch_panic(READER, || {
                self.pass.rayon.run(|| {
                    part.items.truncate(part.indices.len());
                    scope.enter_in(slot.context, || self.items.0.get_into(index, &mut part.items))
                })?;
                self.collator.prepare(&mut part.items[part.indices.len()], slot)
            })
        });
        if let Err(error) = read {
            part.items.truncate(part.indices.len());
            return Err(error.with_samples([index]));
        }
        part.indices.push(index);
        Ok(())
    }

    /// Reads cheap samples that hold no images, such as a table's rows. Their time is the wait for memory, and
    /// only in a loop this short does the processor overlap those waits. It gives the last position that it has
    /// dealt with, and the outcome there.
    fn read_run(
        &self,
        batch: &Batch,
        positions: Range<usize>,
        part: &mut Part<I>,
        meter: &Meter,
    ) -> (usize, Result<()>) {
        let (pass, start, before) = (&self.pass, positions.start, part.items.len());
        // A bad index ends the run, and is then met by the caller.
        part.indices.extend(positions.map_while(|position| pass.index(position).ok()));
        let run = Run { pass, batch, start, indices: &part.indices[before..], meter };
        let Some(&first) = run.indices.first() else { return (start - 1, Ok(())) };
        let read = || {
            part.items.truncate(before);
            let scope = pass.scopes()(start, first);
            scope.enter_in(meter.context, || self.items.0.get_run(run, &mut part.items))
        };
        let outcome = meter.in_sample(first, || catch_panic(READER, || pass.rayon.run(read)));
        let end = start + part.items.len() - before;
        let unread = part.indices.drain(part.items.len()..).take(1);
        match outcome {
            Ok(()) => (end - 1, Ok(())),
            Err(error) => (end, Err(error.with_samples(Vec::from_iter(unread)))),
        }
    }

    fn read_many(&self, batch: &Batch, meter: &mut Meter) -> Result<Part<I>> {
        let (pass, positions) = (&self.pass, batch.positions.clone());
        let indices = positions.clone().map(|at| pass.index(at)).collect::<Result<Vec<_>>>()?;
        let scope = pass.scopes();
        let scopes =
            || positions.clone().zip(&indices).map(|(at, &index)| scope(at, index)).collect();
        // The dataset's own draws follow the batch, on another stream than the batcher's.
        let own = Scope::of_batch(pass.batch_key(batch).with(u64::MAX), pass.epoch.number());
        let read =
            || own.enter(|| lending_scopes(&mut scopes(), || self.items.0.get_many(&indices)));
        let items = meter.in_sample(indices[0], || catch_panic(READER, || pass.rayon.run(read)));
        // An index that comes from deep in the dataset may not be the loader's.
        let items = items.map_err(|error| error.with_samples(indices.clone()))?;
        meter.sample_bytes += meter.context.take_sample_bytes() * items.len();
        Ok(Part { items, indices, skipped: Vec::new(), failure: None })
    }
}
