//! From the samples that were read to a batch, in one stage or two, and with the bad ones left out.

use std::ops::Range;
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use stoker_core::failure::catch_panic;
use stoker_core::random::scope::Scope;
use stoker_core::stopwatch::Stage;
use stoker_core::{Error, Result};
use stoker_data::collate::BatchContext;

use super::reading::{Batch, Part, Source};
use super::{AnyBatch, Collated, Collator, Job, Loaded, Meter, Work};
use crate::scheduler::{Action, Outcome};
use crate::serial_rayon::SerialRayon;

const MAX_BORROWING_TRIES: usize = 1000;

impl<I: Send + 'static, C: Collator<I>> Work for Source<I, C> {
    fn begin(self: Arc<Self>, positions: Range<usize>) -> Arc<dyn Job> {
        let stored = Mutex::new(Stored { parts: Vec::new(), upload: None, result: None });
        Arc::new(BatchJob { source: self, batch: Batch::new(positions), stored })
    }
}

struct BatchJob<I, C> {
    source: Arc<Source<I, C>>,
    batch: Batch,
    stored: Mutex<Stored<I>>,
}

/// What one task leaves for the next.
struct Stored<I> {
    /// Each has its first position.
    parts: Vec<(usize, Part<I>)>,
    upload: Option<(Attempt, Step<I>)>,
    result: Option<Loaded>,
}

/// What has been learnt of a batch's samples so far.
#[derive(Default)]
struct Attempt {
    skipped: Vec<Error>,
    /// The later sample that stands in for a batch with none left, and how many were tried before it.
    borrowed: Option<(Batch, usize)>,
}

enum Step<I> {
    Collate(Part<I>),
    Upload(Box<dyn FnOnce() -> Result<AnyBatch> + Send>, BatcherState),
    Done(Result<Option<AnyBatch>>),
}

/// It passes from the host's stage to the device's, so that two stages draw just as one would.
struct BatcherState {
    context: BatchContext,
    scope: Scope,
}

impl BatcherState {
    /// Runs a stage of the batcher. It gives `None` if the batch must be made again, with serial rayon calls.
    fn run(
        self,
        rayon: &SerialRayon,
        meter: &mut Meter,
        stage: impl FnOnce(&BatchContext) -> Result<Collated>,
    ) -> (Result<Option<Collated>>, Self) {
        let (own, mut scope, context) = (Rc::new(self.context), self.scope, meter.context);
        let (collated, times) = context.stopwatch.measure(Stage::Batch, || {
            context.provide(own.clone(), || {
                catch_panic("the batcher", || {
                    rayon.attempt(|| scope.resume(|| stage(&own))).transpose()
                })
            })
        });
        meter.times += times;
        let bytes = context.collated_bytes.take();
        meter.collated_bytes = collated.is_ok().then_some(bytes);
        let context = Rc::into_inner(own).expect("no batcher keeps its context");
        (collated, Self { context, scope })
    }
}

impl<I: Send + 'static, C: Collator<I>> Job for BatchJob<I, C> {
    fn run(&self, action: &Action, meter: &mut Meter) -> Outcome {
        let (source, batch) = (&self.source, &self.batch);
        if let Some(offload) = &source.pass.offload {
            meter.context.offload.get_or_init(|| offload.clone());
        }
        let (attempt, step) = match action {
            Action::Read(positions) => {
                let part = source.read(batch, positions.clone(), meter);
                let has_failed = part.failure.is_some();
                self.stored().parts.push((positions.start, part));
                return if has_failed { Outcome::ReadFailed } else { Outcome::Read };
            }
            Action::ReadAndCollate => (
                Attempt::default(),
                Step::Collate(source.read(batch, batch.positions.clone(), meter)),
            ),
            Action::Collate => {
                let parts = std::mem::take(&mut self.stored().parts);
                (Attempt::default(), Step::Collate(Part::join(parts)))
            }
            Action::Upload => self.stored().upload.take().expect("the batch was staged"),
        };
        self.advance(attempt, step, *action == Action::Upload, meter)
    }

    fn cancel(&self) {
        self.batch.stop_at(0);
    }

    fn needs(&self, position: usize) -> bool {
        self.batch.needs(position)
    }

    fn indices(&self) -> Vec<usize> {
        self.batch.positions.clone().filter_map(|at| self.source.pass.order.get(at)).collect()
    }

    fn take_result(&self) -> Loaded {
        self.stored().result.take().expect("the batch is finished")
    }
}

impl<I, C: Collator<I>> BatchJob<I, C> {
    fn stored(&self) -> MutexGuard<'_, Stored<I>> {
        self.stored.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Goes on until the batch is finished, or must pass to an uploader.
    fn advance(
        &self,
        mut attempt: Attempt,
        mut step: Step<I>,
        may_upload: bool,
        meter: &mut Meter,
    ) -> Outcome {
        loop {
            step = match step {
                Step::Collate(part) => self.collate(&mut attempt, part, meter),
                Step::Upload(upload, state) if may_upload => {
                    let ran = state
                        .run(&self.source.pass.rayon, meter, |_| upload().map(Collated::Finished));
                    self.after_batcher(&mut attempt, ran, meter)
                }
                Step::Upload(..) => {
                    self.stored().upload = Some((attempt, step));
                    return Outcome::NeedsUpload;
                }
                Step::Done(batch) => {
                    self.stored().result = Some(Loaded { batch, skipped: attempt.skipped });
                    return Outcome::Finished;
                }
            };
        }
    }

    fn collate(&self, attempt: &mut Attempt, part: Part<I>, meter: &mut Meter) -> Step<I> {
        let (Part { items, indices, skipped, failure }, pass) = (part, &self.source.pass);
        if attempt.borrowed.is_none() {
            attempt.skipped.splice(..0, skipped);
        }
        if failure.is_some() || self.batch.is_cancelled() {
            return Step::Done(failure.map_or(Ok(None), Err));
        }
        if items.is_empty() {
            return if pass.has_equal_steps {
                self.borrow(attempt, meter)
            } else {
                Step::Done(Ok(None))
            };
        }
        let batch = attempt.borrowed.as_ref().map_or(&self.batch, |(borrowed, _)| borrowed);
        let state = BatcherState {
            context: BatchContext::new(indices, pass.order.has_copies(), &batch.buffers),
            scope: Scope::of_batch(pass.batch_key(batch), pass.epoch.number()),
        };
        let ran = state.run(&self.source.pass.rayon, meter, |context| {
            self.source.collator.collate(items, context)
        });
        self.after_batcher(attempt, ran, meter)
    }

    fn after_batcher(
        &self,
        attempt: &mut Attempt,
        (collated, state): (Result<Option<Collated>>, BatcherState),
        meter: &mut Meter,
    ) -> Step<I> {
        let error = match collated {
            Ok(Some(Collated::Finished(batch))) => return Step::Done(Ok(Some(batch))),
            Ok(Some(Collated::Staged(upload))) => return Step::Upload(upload, state),
            Ok(None) => return self.read_again(attempt, meter),
            Err(error) => error,
        };
        let (source, indices) = (&self.source, state.context.indices);
        match error.samples() {
            [] => Step::Done(Err(error.with_samples(indices))),
            // A JPEG that nothing has decoded yet shows its damage only here. The batcher has used up
            // the items, so the others are read again.
            [index] if indices.contains(index) && source.pass.skips(&error) => {
                if attempt.borrowed.is_some() {
                    return self.borrow(attempt, meter);
                }
                attempt.skipped.push(error);
                self.read_again(attempt, meter)
            }
            _ => Step::Done(Err(error)),
        }
    }

    /// Reads the samples that the batcher was given, but for any that are now known to be bad.
    fn read_again(&self, attempt: &Attempt, meter: &mut Meter) -> Step<I> {
        let batch = attempt.borrowed.as_ref().map_or(&self.batch, |(borrowed, _)| borrowed);
        let positions = batch.positions.clone();
        Step::Collate(match attempt.skipped.is_empty() {
            true => self.source.read(batch, positions, meter),
            false => self.source.read_each(batch, positions, &attempt.skipped, meter),
        })
    }

    /// Reads the next sample after the batch that has not been tried, as a batch of its own.
    fn borrow(&self, attempt: &mut Attempt, meter: &mut Meter) -> Step<I> {
        let tried = attempt.borrowed.as_ref().map_or(0, |(_, earlier)| earlier + 1);
        let len = self.source.pass.order.len();
        if tried == len.min(MAX_BORROWING_TRIES) {
            let error = attempt.skipped.last().expect("a batch has samples").clone();
            let context = "no sample of this batch can be read, nor any soon after it";
            return Step::Done(Err(error.with_context(context)));
        }
        let position = (self.batch.positions.end + tried) % len;
        let (batch, _) = attempt.borrowed.insert((Batch::new(position..position + 1), tried));
        Step::Collate(self.source.read_each(batch, batch.positions.clone(), &[], meter))
    }
}
