//! Lazy transforms of any burn `Dataset`.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use burn_dataset::{Dataset, DatasetError};
use stoker_core::context::Context;
use stoker_vision::internal::{Key, Scope, borrowing_scopes, is_in_scope, lending_scopes};

use super::draws::Draws;
use super::keys::len_and_keys;
use super::labelled::forward_labels;
use super::{Labelled, Sample, assert_in_range, get_many};
use crate::{Error, Result};

/// Reads from a dataset and transforms, with the type of the items between the two hidden.
trait Reader<D, O>: Send + Sync {
    fn get(&self, dataset: &D, index: usize, context: &Context) -> Result<O>;

    /// `scopes` has one for each index.
    fn get_many(
        &self,
        dataset: &D,
        indices: &[usize],
        scopes: &mut Vec<Scope>,
        context: &Context,
    ) -> Result<Vec<O>>;
}

struct Step<F, I, E> {
    transform: F,
    /// Whether the dataset beneath may leave decoding to this step.
    decodes: bool,
    /// Whether that dataset has been seen to draw random numbers outside its transforms.
    source_draws: AtomicBool,
    item: std::marker::PhantomData<fn() -> (I, E)>,
}

impl<F: Fn(I) -> Result<O>, I, E, O> Step<F, I, E> {
    #[inline]
    fn read<R>(&self, context: &Context, read: impl FnOnce() -> R) -> R {
        if self.decodes { context.deferring_decoding(read) } else { read() }
    }

    #[inline]
    fn apply(&self, item: I, context: &Context) -> Result<O> {
        context.transforming(|| (self.transform)(item))
    }
}

impl<D, F, I, E, O> Reader<D, O> for Step<F, I, E>
where
    D: Dataset<I, E>,
    E: std::error::Error + Send + Sync + 'static,
    F: Fn(I) -> Result<O> + Send + Sync,
{
    fn get(&self, dataset: &D, index: usize, context: &Context) -> Result<O> {
        self.apply(self.read(context, || dataset.get(index)).map_err(Error::other)?, context)
    }

    /// The draws inside a `get_many` cannot be told apart by sample. So a dataset that makes any is
    /// read again one sample at a time, and the items are always those of `get`.
    fn get_many(
        &self,
        dataset: &D,
        indices: &[usize],
        scopes: &mut Vec<Scope>,
        context: &Context,
    ) -> Result<Vec<O>> {
        let named =
            |index: usize, item: Result<O>| item.map_err(|error| error.with_samples([index]));
        if !self.source_draws.load(Relaxed) {
            let (mut shared, mut lent) = (Scope::new(Key::new(0)), scopes.clone());
            let items = shared.resume(|| {
                lending_scopes(&mut lent, || self.read(context, || get_many(dataset, indices)))
            });
            if !shared.has_drawn() {
                *scopes = lent;
                let samples = indices.iter().zip(scopes).zip(items?);
                return samples
                    .map(|((&index, scope), item)| {
                        named(index, scope.resume(|| self.apply(item, context)))
                    })
                    .collect();
            }
            self.source_draws.store(true, Relaxed);
        }
        let samples = indices.iter().zip(scopes);
        samples
            .map(|(&index, scope)| named(index, scope.resume(|| self.get(dataset, index, context))))
            .collect()
    }
}

/// The dataset that [`DatasetExt::transform`](super::DatasetExt::transform) makes.
///
/// In a `Loader`, the loader's seed decides the random draws. Elsewhere
/// they follow this dataset's [`seed`](Self::seed), the index, and how often that index was read, by it or by a clone.
pub struct Transformed<D, O> {
    dataset: D,
    reader: Arc<dyn Reader<D, O>>,
    draws: Draws,
}

impl<D: Clone, O> Clone for Transformed<D, O> {
    fn clone(&self) -> Self {
        Self {
            dataset: self.dataset.clone(),
            reader: self.reader.clone(),
            draws: self.draws.clone(),
        }
    }
}

impl<D, O> Transformed<D, O> {
    pub(super) fn new<I: 'static, E>(
        dataset: D,
        decodes: bool,
        transform: impl Fn(I) -> Result<O> + Send + Sync + 'static,
    ) -> Self
    where
        D: Dataset<I, E>,
        E: std::error::Error + Send + Sync + 'static,
    {
        let step = Step {
            transform,
            decodes,
            source_draws: AtomicBool::new(false),
            item: Default::default(),
        };
        Self { draws: Draws::new(len_and_keys(|| dataset.len())), dataset, reader: Arc::new(step) }
    }

    /// The seed of the draws made outside a loader. In a chain, the last one counts. The default is 0.
    #[must_use]
    pub fn seed(mut self, seed: u64) -> Self {
        self.draws.seed = seed;
        self
    }

    /// The dataset beneath the transform.
    pub fn dataset(&self) -> &D {
        &self.dataset
    }
}

impl<D: Send + Sync, O> Dataset<O> for Transformed<D, O> {
    #[inline]
    fn get(&self, index: usize) -> Result<O, DatasetError> {
        self.draws.get(index, |context| self.reader.get(&self.dataset, index, context))
    }

    fn get_many(&self, indices: Vec<usize>) -> Result<Vec<O>, DatasetError> {
        indices.iter().for_each(|&index| assert_in_range(index, self.draws.len));
        let get_many = |scopes: &mut Vec<_>| {
            Ok(Context::with(|context| {
                self.reader.get_many(&self.dataset, &indices, scopes, context)
            })?)
        };
        if !is_in_scope() {
            return get_many(
                &mut indices.iter().map(|&index| self.draws.own_scope(index)).collect(),
            );
        }
        // Without a scope for each, the samples draw from the caller's, one after another.
        borrowing_scopes(|scopes| match scopes.len() == indices.len() {
            true => get_many(scopes),
            false => indices.iter().map(|&index| self.get(index)).collect(),
        })
    }

    fn len(&self) -> usize {
        self.draws.answer_len()
    }
}

/// What a closure makes of a target is not known without reading the sample, so these are the classes
/// from before it. [`Retargeted`](super::Retargeted) changes targets and labels together.
impl<D: Labelled, O> Labelled for Transformed<D, O> {
    forward_labels!(|own| own.dataset);

    fn labels_are_targets(&self) -> bool {
        false
    }
}

impl<D, O> fmt::Debug for Transformed<D, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transformed")
            .field("len", &self.draws.len)
            .field("seed", &self.draws.seed)
            .finish_non_exhaustive()
    }
}

/// The dataset that [`DatasetExt::transform_first`](super::DatasetExt::transform_first) makes: a
/// [`Transformed`] that keeps its targets.
#[derive(Debug)]
pub struct TransformedFirst<D, T = Sample>(pub(super) Transformed<D, T>);

impl<D: Clone, T> Clone for TransformedFirst<D, T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<D, T> TransformedFirst<D, T> {
    /// See [`Transformed::seed`].
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self(self.0.seed(seed))
    }

    /// The dataset beneath the transform.
    pub fn dataset(&self) -> &D {
        self.0.dataset()
    }
}

impl<D: Send + Sync, T> Dataset<T> for TransformedFirst<D, T> {
    #[inline]
    fn get(&self, index: usize) -> Result<T, DatasetError> {
        self.0.get(index)
    }

    fn get_many(&self, indices: Vec<usize>) -> Result<Vec<T>, DatasetError> {
        self.0.get_many(indices)
    }

    fn len(&self) -> usize {
        self.0.len()
    }
}

impl<D: Labelled, T> Labelled for TransformedFirst<D, T> {
    forward_labels!(|own| own.dataset());

    fn labels_are_targets(&self) -> bool {
        self.dataset().labels_are_targets()
    }
}
