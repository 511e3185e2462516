use std::fmt;

use burn_dataset::{Dataset, DatasetError};
use stoker_core::context::Context;
use stoker_core::offload::Reason;

use super::deferred::finish;
use super::draws::{Draws, each_in_its_scope};
use super::keys::len_and_keys;
use super::labelled::forward_labels;
use super::{ImageItem, Labelled, Sample, read_sample};
use crate::failure::argument;
use crate::target::Target;
use crate::transform::Combine;
use crate::{ErrorKind, Result, random};

/// The dataset that [`DatasetExt::combined`](super::DatasetExt::combined) makes.
///
/// A sample's partners are any samples of the dataset beneath. They follow from the loader's seed and the
/// sample's place in the epoch, so workers, processes and a resume change nothing. All are read before the
/// step takes a core. A partner that cannot be read fails the sample, with an error that names its file.
///
/// Put any [`cached`](super::DatasetExt::cached) between a fixed resize and this, so that no partner is resized twice. Only the parts
/// of a partner that stay in view are decoded. Partners come from the whole dataset, so remote data should fit its disk cache.
pub struct Combined<D, T, O = Sample<T>> {
    dataset: D,
    read: fn(&D, usize) -> Result<Sample<T>>,
    join: fn(Sample<T>) -> Result<O>,
    step: Box<dyn Combine<T>>,
    name: &'static str,
    p: f64,
    until_epoch: u64,
    draws: Draws,
}

impl<D, T: Target + 'static, O> Combined<D, T, O> {
    pub(super) fn new<
        I: ImageItem<Target = T, Output = O>,
        E: std::error::Error + Send + Sync + 'static,
    >(
        dataset: D,
        step: impl Combine<T>,
    ) -> Self
    where
        D: Dataset<I, E>,
    {
        let path = std::any::type_name_of_val(&step).split('<').next().unwrap_or_default();
        Self {
            draws: Draws::new(len_and_keys(|| dataset.len())),
            dataset,
            read: read_sample,
            join: I::join,
            step: Box::new(step),
            name: path.rsplit("::").next().unwrap_or(path),
            p: 1.0,
            until_epoch: u64::MAX,
        }
    }

    /// The probability that a sample is combined at all. The default is 1.
    #[must_use]
    pub fn p(self, p: f64) -> Self {
        Self { p, ..self }
    }

    /// Leaves the samples as they are from this epoch on, counted from 0.
    #[must_use]
    pub fn until_epoch(self, until_epoch: u64) -> Self {
        Self { until_epoch, ..self }
    }

    /// See [`Transformed::seed`](super::Transformed::seed).
    #[must_use]
    pub fn seed(mut self, seed: u64) -> Self {
        self.draws.seed = seed;
        self
    }

    /// The dataset beneath the step.
    pub fn dataset(&self) -> &D {
        &self.dataset
    }

    fn combine(&self, index: usize, context: &Context) -> Result<Sample<T>> {
        if !(0.0..=1.0).contains(&self.p) {
            return Err(argument(format!("p is {}; give a number from 0 to 1", self.p))
                .with_context(self.name));
        }
        let mut rng = random::rng();
        if random::epoch() >= self.until_epoch || !rng.chance(self.p) {
            return (self.read)(&self.dataset, index);
        }
        let read = |index| {
            let Sample { image, target } =
                context.deferring_decoding(|| (self.read)(&self.dataset, index))?;
            Ok((image, target))
        };
        let partners = Vec::from_iter((0..self.step.partners()).map(|_| rng.below(self.draws.len)));
        let (own, partners) =
            (read(index)?, partners.into_iter().map(read).collect::<Result<_>>()?);
        context.offload.get().inspect(|offload| offload.note(self.name, Reason::HostOnly));
        let combine = || {
            let (image, target) =
                self.step.combine(own, partners).map_err(|error| match error.kind() {
                    ErrorKind::BadFile => error,
                    _ => error.with_context(self.name),
                })?;
            finish(image, target)
        };
        context.transforming(combine)
    }
}

impl<D: Send + Sync, T: Target + 'static, O> Dataset<O> for Combined<D, T, O> {
    fn get(&self, index: usize) -> Result<O, DatasetError> {
        self.draws.get(index, |context| self.combine(index, context).and_then(self.join))
    }

    fn get_many(&self, indices: Vec<usize>) -> Result<Vec<O>, DatasetError> {
        each_in_its_scope(&indices, |index| self.get(index))
    }

    fn len(&self) -> usize {
        self.draws.answer_len()
    }
}

/// A sample keeps its own label, whatever its partners' are.
impl<D: Labelled, T, O> Labelled for Combined<D, T, O> {
    forward_labels!(|own| own.dataset);

    fn labels_are_targets(&self) -> bool {
        false
    }
}

impl<D, T, O> fmt::Debug for Combined<D, T, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Combined")
            .field("step", &self.name)
            .field("len", &self.draws.len)
            .finish_non_exhaustive()
    }
}
