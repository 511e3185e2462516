//! Reading a batch's samples, and making the batch of them.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use burn::data::dataset::Dataset;
use burn::tensor::Device;
use stoker_core::context::Context;
use stoker_core::stopwatch::{Stage, Times};
use stoker_data::collate::{BatchContext, Slot};
use stoker_vision::internal::{Scope, lending_scopes};

use super::job::{Effort, Erased, Job, Work};
use super::seat::Seat;
use super::skipped::is_bad_file;
use crate::batch::TryBatcher;
use crate::failure::catch_panic;
use crate::sampler::{Epoch, Order, Stream, check_indices};
use crate::{Error, Result};

/// Reading the clock for every sample would cost small images a few per cent.
const TIMED_EVERY: usize = 8;
const MAX_BORROWING_TRIES: usize = 1000;
const READER: &str = "the data set or a transform";

/// What the batches of one pass over the data share.
pub(super) struct Pass {
    pub epoch: Epoch,
    pub order: Order,
    pub device: Device,
    /// Whether a batch with no sample left borrows one, since others wait for its step.
    pub has_equal_steps: bool,
}

impl Pass {
    #[inline]
    fn index(&self, position: usize) -> Result<usize> {
        let index = self.order.get(position).expect("the order's length was checked");
        check_indices(&[index], self.epoch.dataset_len())
            .map_err(|error| error.with_context("the sampler"))?;
        Ok(index)
    }

    fn scopes(&self) -> impl Fn(usize, usize) -> Scope {
        let key = self.epoch.key(Stream::Sample);
        move |position, index| {
            let key = key.with(self.order.shared_position(position));
            Scope::of_sample(key, self.epoch.identity(index), self.epoch.number())
        }
    }

    fn batch_key(&self, job: &Job) -> stoker_vision::internal::Key {
        self.epoch.key(Stream::Batch).with(self.order.shared_position(job.positions.start))
    }
}

/// A burn `Dataset`, with the type of its error hidden.
pub(super) trait Items<I>: Send + Sync {
    /// Reads an item onto the end of a list.
    fn get_into(&self, index: usize, items: &mut Vec<I>) -> Result<()>;

    fn get_many(&self, indices: &[usize]) -> Result<Vec<I>>;
}

pub(super) fn items_of<I, E: std::error::Error + Send + Sync + 'static>(
    dataset: impl Dataset<I, E> + 'static,
) -> Arc<dyn Items<I>> {
    struct Of<D, E>(D, std::marker::PhantomData<E>);

    impl<D: Dataset<I, E>, I, E: std::error::Error + Send + Sync + 'static> Items<I> for Of<D, E> {
        fn get_into(&self, index: usize, items: &mut Vec<I>) -> Result<()> {
            self.0.get(index).map(|item| items.push(item)).map_err(Error::other)
        }

        fn get_many(&self, indices: &[usize]) -> Result<Vec<I>> {
            crate::dataset::get_many(&self.0, indices)
        }
    }

    Arc::new(Of(dataset, std::marker::PhantomData))
}

/// The outcome of a job.
pub(super) struct Loaded<O> {
    /// `None` if no sample is left.
    pub batch: Result<Option<O>>,
    /// Why each of the others was left out.
    pub skipped: Vec<Error>,
}

/// Some of a batch's samples.
pub(super) struct Part<I> {
    items: Vec<I>,
    indices: Vec<usize>,
    skipped: Vec<Error>,
    /// No sample after this was read.
    failure: Option<Error>,
}

impl<I> Part<I> {
    fn with_capacity(len: usize) -> Self {
        Self {
            items: Vec::with_capacity(len),
            indices: Vec::with_capacity(len),
            skipped: Vec::new(),
            failure: None,
        }
    }
}

/// A data set and its batcher, with the type of the items hidden. The methods are those of [`Work`].
pub(super) trait Source<O>: Send + Sync {
    fn whole(&self, pass: &Pass, job: &Job, effort: &mut Effort) -> Loaded<O>;

    fn part(&self, pass: &Pass, job: &Job, positions: Range<usize>, effort: &mut Effort) -> Erased;

    fn finish(&self, pass: &Pass, job: &Job, parts: Vec<Erased>, effort: &mut Effort) -> Loaded<O>;
}

pub(super) struct BatchSource<I, B> {
    pub items: Arc<dyn Items<I>>,
    pub batcher: B,
    pub skips_bad_files: bool,
    pub calls_get_many: bool,
    /// Lets a part go to another thread. `None` unless the items are `Send`.
    pub pack: Option<fn(Part<I>) -> Erased>,
}

impl<I: 'static, B: TryBatcher<I>> Source<B::Batch> for BatchSource<I, B> {
    fn whole(&self, pass: &Pass, job: &Job, effort: &mut Effort) -> Loaded<B::Batch> {
        let part = self.read(pass, job, job.positions.clone(), effort);
        self.make_batch(pass, job, part, effort)
    }

    fn part(&self, pass: &Pass, job: &Job, positions: Range<usize>, effort: &mut Effort) -> Erased {
        self.pack.expect("only items that are Send are read in parts")(
            self.read(pass, job, positions, effort),
        )
    }

    fn finish(
        &self,
        pass: &Pass,
        job: &Job,
        parts: Vec<Erased>,
        effort: &mut Effort,
    ) -> Loaded<B::Batch> {
        let mut all = Part::with_capacity(job.positions.len());
        for part in parts {
            let mut part = part.downcast::<Part<I>>().expect("this source packed the part");
            all.items.append(&mut part.items);
            all.indices.append(&mut part.indices);
            all.skipped.append(&mut part.skipped);
            all.failure = part.failure.take();
            if all.failure.is_some() {
                break;
            }
        }
        self.make_batch(pass, job, all, effort)
    }
}

impl<I, B: TryBatcher<I>> BatchSource<I, B> {
    fn read(
        &self,
        pass: &Pass,
        job: &Job,
        positions: Range<usize>,
        effort: &mut Effort,
    ) -> Part<I> {
        if !self.calls_get_many || job.is_cancelled() {
            return self.read_each(pass, job, positions, &[], effort);
        }
        let (part, times) =
            effort.context.stopwatch.measure(Stage::Read, || self.read_many(pass, job, effort));
        effort.times += times;
        match part {
            // Only `get` can tell which samples are the bad ones.
            Err(error) if self.skips_bad_files && is_bad_file(&error) => {
                self.read_each(pass, job, positions, &[], effort)
            }
            Err(error) => Part { failure: Some(error), ..Part::with_capacity(0) },
            Ok(part) => part,
        }
    }

    /// Passes over the samples that `known_bad` names.
    fn read_each(
        &self,
        pass: &Pass,
        job: &Job,
        positions: Range<usize>,
        known_bad: &[Error],
        effort: &mut Effort,
    ) -> Part<I> {
        let (start, mut times, scope) = (Instant::now(), Times::default(), pass.scopes());
        let (mut part, context) = (Part::with_capacity(positions.len()), effort.context);
        for (count, position) in positions.take_while(|&position| job.needs(position)).enumerate() {
            context.next_index.set(pass.order.get(position + 1));
            let sample = pass.index(position).and_then(|index| {
                if known_bad.iter().any(|error| error.samples() == [index]) {
                    return Ok(());
                }
                let slot = slot(job, position, context);
                let mut read = || {
                    self.read_one(
                        index,
                        scope(position, index),
                        slot,
                        &pass.device,
                        &mut part,
                        effort.seat,
                    )
                };
                if !effort.times_every_sample && count % TIMED_EVERY != 0 {
                    return read();
                }
                let (sample, own) = context.stopwatch.measure(Stage::Read, read);
                times += own;
                sample
            });
            effort.bytes += effort.context.sample_bytes.take();
            match sample {
                Ok(()) => {}
                Err(error) if self.skips_bad_files && is_bad_file(&error) => {
                    part.skipped.push(error)
                }
                Err(error) => {
                    part.failure = Some(error);
                    job.fail_at(position);
                }
            }
        }
        effort.times += times.scaled_to(start.elapsed());
        part
    }

    #[inline]
    fn read_one(
        &self,
        index: usize,
        scope: Scope,
        slot: Slot,
        device: &Device,
        part: &mut Part<I>,
        seat: Option<&Seat>,
    ) -> Result<()> {
        seat.inspect(|seat| seat.begin_sample(index));
        let read = catch_panic(READER, || {
            scope.enter_in(slot.context, || self.items.get_into(index, &mut part.items))?;
            self.batcher.prepare(&mut part.items[part.indices.len()], slot, device)
        });
        seat.inspect(|seat| seat.end_sample(slot.context.permits().is_some()));
        if let Err(error) = read {
            part.items.truncate(part.indices.len());
            return Err(error.with_samples([index]));
        }
        part.indices.push(index);
        Ok(())
    }

    fn read_many(&self, pass: &Pass, job: &Job, effort: &mut Effort) -> Result<Part<I>> {
        let indices = job
            .positions
            .clone()
            .map(|position| pass.index(position))
            .collect::<Result<Vec<_>>>()?;
        let (samples, scope) = (job.positions.clone().zip(indices.iter().copied()), pass.scopes());
        let mut scopes = samples.map(|(position, index)| scope(position, index)).collect();
        // The data set's own draws follow the batch, on another stream than the batcher's.
        let key = pass.batch_key(job).with(u64::MAX);
        effort.seat.inspect(|seat| seat.begin_sample(indices[0]));
        let items = catch_panic(READER, || {
            Scope::of_batch(key, pass.epoch.number())
                .enter(|| lending_scopes(&mut scopes, || self.items.get_many(&indices)))
        });
        effort.seat.inspect(|seat| seat.end_sample(effort.context.permits().is_some()));
        // An index that comes from deep in the data set may not be the loader's.
        let items = items.map_err(|error| error.with_samples(indices.clone()))?;
        effort.bytes += effort.context.sample_bytes.take() * items.len();
        Ok(Part { items, indices, skipped: Vec::new(), failure: None })
    }

    fn make_batch(
        &self,
        pass: &Pass,
        job: &Job,
        part: Part<I>,
        effort: &mut Effort,
    ) -> Loaded<B::Batch> {
        let mut loaded = self.plain_batch(pass, job, part, effort);
        if pass.has_equal_steps && matches!(loaded.batch, Ok(None)) && !job.is_cancelled() {
            loaded.batch = self.borrowed_batch(pass, job, &loaded.skipped, effort).map(Some);
        }
        loaded
    }

    /// A batch of the first sample after `job` that can be read.
    fn borrowed_batch(
        &self,
        pass: &Pass,
        job: &Job,
        skipped: &[Error],
        effort: &mut Effort,
    ) -> Result<B::Batch> {
        let len = pass.order.len();
        for position in
            (job.positions.end..).take(len.min(MAX_BORROWING_TRIES)).map(|position| position % len)
        {
            let own = Job::new(position..position + 1);
            let part = self.read_each(pass, &own, own.positions.clone(), &[], effort);
            if let Some(batch) = self.plain_batch(pass, &own, part, effort).batch? {
                return Ok(batch);
            }
        }
        let error = skipped.last().expect("a batch has samples").clone();
        Err(error.with_context("no sample of this batch can be read, nor any soon after it"))
    }

    fn plain_batch(
        &self,
        pass: &Pass,
        job: &Job,
        part: Part<I>,
        effort: &mut Effort,
    ) -> Loaded<B::Batch> {
        let Part { items, indices, mut skipped, failure } = part;
        if failure.is_some() || items.is_empty() || job.is_cancelled() {
            return Loaded { batch: failure.map_or(Ok(None), Err), skipped };
        }
        let scope = Scope::of_batch(pass.batch_key(job), pass.epoch.number());
        let (context, own) = (
            effort.context,
            Rc::new(BatchContext::new(indices, pass.order.has_copies(), &job.buffers)),
        );
        let batch = || scope.enter_in(context, || self.batcher.try_batch(items, &pass.device));
        let (batch, times) = context.stopwatch.measure(Stage::Batch, || {
            context.provide(own.clone(), || catch_panic("the batcher", batch))
        });
        let indices = &own.indices;
        effort.times += times;
        match batch {
            // A JPEG that nothing has decoded yet shows its damage only here. The batcher has used
            // up the items, so the others are read again.
            Err(error)
                if self.skips_bad_files
                    && is_bad_file(&error)
                    && matches!(error.samples(), [index] if indices.contains(index)) =>
            {
                skipped.push(error);
                let mut again = self.read_each(pass, job, job.positions.clone(), &skipped, effort);
                again.skipped.extend(skipped);
                self.plain_batch(pass, job, again, effort)
            }
            Err(error) if error.samples().is_empty() => {
                Loaded { batch: Err(error.with_samples(indices.clone())), skipped }
            }
            batch => Loaded { batch: batch.map(Some), skipped },
        }
    }
}

#[inline]
fn slot<'a>(job: &'a Job, position: usize, context: &'a Context) -> Slot<'a> {
    let Job { buffers, positions, .. } = job;
    Slot { buffers, position: position - positions.start, batch_len: positions.len(), context }
}

/// A source on one pass, for threads that know none of its types. A finished job is a [`Loaded`].
pub(super) struct Assignment<O> {
    pub source: Arc<dyn Source<O>>,
    pub pass: Pass,
}

impl<O: Send + 'static> Work for Assignment<O> {
    fn whole(&self, job: &Job, effort: &mut Effort) -> Erased {
        Box::new(self.source.whole(&self.pass, job, effort))
    }

    fn part(&self, job: &Job, positions: Range<usize>, effort: &mut Effort) -> Erased {
        self.source.part(&self.pass, job, positions, effort)
    }

    fn finish(&self, job: &Job, parts: Vec<Erased>, effort: &mut Effort) -> Erased {
        Box::new(self.source.finish(&self.pass, job, parts, effort))
    }

    fn indices(&self, job: &Job) -> Vec<usize> {
        job.positions.clone().filter_map(|position| self.pass.order.get(position)).collect()
    }
}
