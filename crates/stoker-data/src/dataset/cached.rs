use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use burn_dataset::{Dataset, DatasetError};
use stoker_core::context::Context;
use stoker_vision::internal::{
    Key, Scope, compact, compact_size, compact_target, forbid_reduced_scale, lending_scopes,
    require_aligned, run_postponed, size_of_target, with_target,
};

use super::keys::{self, Keys, len_and_keys};
use super::labelled::forward_labels;
use super::{ImageItem, Labelled, Sample, assert_in_range, get_many, read_sample};
use crate::failure::argument;
use crate::target::Target;
use crate::{Interpolation, Result};

/// The dataset that [`DatasetExt::cached`](super::DatasetExt::cached) makes.
///
/// Samples are kept in the order in which they are first read, until the budget is spent, and are
/// never evicted: under a shuffle, any eviction would only trade one miss for another. A sample is
/// the same whether it was kept or not, so each file is decoded whole at its first reading, and one
/// that is damaged anywhere fails either way.
///
/// The budget counts images and masks, and targets that are objects, boxes, key points, values or text.
///
/// A random transform beneath the cache is an error, since its random numbers would be frozen.
pub struct Cached<D, T = usize, O = Sample<T>> {
    dataset: D,
    read: fn(&D, usize) -> Result<Sample<T>>,
    read_many: ReadMany<D, T>,
    join: fn(Sample<T>) -> Result<O>,
    slots: Box<[Slot<T>]>,
    max_side: Option<usize>,
    keys: Keys,
    budget: usize,
    used: AtomicUsize,
}

/// It holds `None` for a sample that has been decoded whole, but did not fit.
type Slot<T> = OnceLock<Option<Box<Sample<T>>>>;
type ReadMany<D, T> = fn(&D, &[usize]) -> Result<Vec<Sample<T>>>;

impl<D, T, O> Cached<D, T, O> {
    pub(super) fn new<
        I: ImageItem<Target = T, Output = O>,
        E: std::error::Error + Send + Sync + 'static,
    >(
        dataset: D,
        budget: usize,
    ) -> Self
    where
        D: Dataset<I, E>,
    {
        let (len, keys) = len_and_keys(|| dataset.len());
        Self {
            keys,
            read: read_sample,
            read_many: |dataset, indices| {
                get_many(dataset, indices)?.into_iter().map(I::split).collect()
            },
            join: I::join,
            slots: (0..len).map(|_| OnceLock::new()).collect(),
            dataset,
            max_side: None,
            budget,
            used: AtomicUsize::new(0),
        }
    }

    /// Shrinks each image whose longer side is above `max_side`, so that more of them fit. Masks,
    /// boxes and key points shrink with it.
    #[must_use]
    pub fn max_side(mut self, max_side: usize) -> Self {
        self.slots.iter_mut().for_each(|slot| drop(slot.take()));
        Self { max_side: Some(max_side), used: AtomicUsize::new(0), ..self }
    }

    /// How much of the budget is spent.
    #[doc(hidden)]
    pub fn bytes_used(&self) -> usize {
        self.used.load(Ordering::Relaxed)
    }

    /// The dataset beneath the cache.
    pub fn dataset(&self) -> &D {
        &self.dataset
    }
}

/// Runs `read`, of `count` samples, and refuses any random draw in it.
fn without_draws<R>(count: usize, read: impl FnOnce() -> Result<R>) -> Result<R> {
    let (mut scope, mut scopes) = (Scope::new(Key::new(0)), vec![Scope::new(Key::new(0)); count]);
    let read = || Context::with(|context| context.deferring_decoding(read));
    let samples = scope.resume(|| lending_scopes(&mut scopes, read));
    if scope.has_drawn() || scopes.iter().any(Scope::has_drawn) {
        return Err(argument(
            "a random step comes before the cache, which would freeze its draws; put it after `cached`",
        ));
    }
    samples
}

fn shrink<T: Target>(sample: Sample<T>, max_side: usize) -> Result<Sample<T>> {
    if max_side == 0 {
        return Err(argument("max_side is 0; give at least 1"));
    }
    let Sample { image, mut target } = sample;
    let longer = image.height().max(image.width());
    let size = [image.height(), image.width()]
        .map(|side| ((side * max_side.min(longer) + longer / 2) / longer).max(1));
    let image =
        with_target(image, &mut target, |image, _| image.resize(size, Interpolation::Bilinear))?;
    Ok(Sample::new(image, target))
}

impl<D, T: Target + Clone + 'static, O> Cached<D, T, O> {
    fn kept(&self, index: usize) -> Option<&Sample<T>> {
        assert_in_range(index, self.slots.len());
        self.slots[index].get()?.as_deref()
    }

    /// The steps beneath a cache leave it to the last one of the chain to check the target.
    #[inline]
    fn leaving(&self, index: usize, mut sample: Sample<T>) -> Result<O> {
        let item = match require_aligned(&sample.image, &mut sample.target) {
            Err(error) if !Context::with(Context::defers_decoding) => Err(error),
            _ => (self.join)(sample),
        };
        item.map_err(|error| error.with_samples([index]))
    }

    /// Makes a sample that has just been read what it would be if it were kept.
    fn admit(&self, index: usize, sample: Sample<T>) -> Result<Sample<T>> {
        let admit = || {
            let mut sample = match self.max_side {
                Some(max_side) => shrink(sample, max_side)?,
                None => sample,
            };
            forbid_reduced_scale(&mut sample.image);
            run_postponed(&mut sample.image)?;
            if self.slots[index].get().is_some() { Ok(sample) } else { self.keep(index, sample) }
        };
        Context::with(|context| context.on_core(admit)).map_err(|error| error.with_samples([index]))
    }

    fn keep(&self, index: usize, mut sample: Sample<T>) -> Result<Sample<T>> {
        sample.image.load()?;
        let target_size = size_of_target(&mut sample.target);
        let bytes = compact_size(&sample.image) + size_of::<Sample<T>>() + target_size;
        let reserve = |used: usize| used.checked_add(bytes).filter(|&used| used <= self.budget);
        if self.used.fetch_update(Ordering::Relaxed, Ordering::Relaxed, reserve).is_err() {
            self.slots[index].get_or_init(|| None);
            return Ok(sample);
        }
        let is_kept = compact(&mut sample.image).map(|()| {
            let mut kept = sample.clone();
            compact_target(&mut kept.target);
            self.slots[index].set(Some(Box::new(kept))).is_ok()
        });
        if !matches!(is_kept, Ok(true)) {
            self.used.fetch_sub(bytes, Ordering::Relaxed);
        }
        is_kept.map(|_| sample)
    }
}

impl<D: Send + Sync, T: Target + Clone + Send + Sync + 'static, O> Dataset<O> for Cached<D, T, O> {
    fn get(&self, index: usize) -> Result<O, DatasetError> {
        if let Some(kept) = self.kept(index) {
            return Ok(self.leaving(index, kept.clone())?);
        }
        let sample = without_draws(0, || (self.read)(&self.dataset, index));
        let sample = self.admit(index, sample.map_err(|error| error.with_samples([index]))?)?;
        Ok(self.leaving(index, sample)?)
    }

    fn get_many(&self, indices: Vec<usize>) -> Result<Vec<O>, DatasetError> {
        let mut samples: Vec<_> = indices.iter().map(|&index| self.kept(index).cloned()).collect();
        let (missing, slots): (Vec<_>, Vec<_>) =
            indices.iter().copied().zip(&mut samples).filter(|(_, kept)| kept.is_none()).unzip();
        if !missing.is_empty() {
            let read = without_draws(missing.len(), || (self.read_many)(&self.dataset, &missing))?;
            for ((index, slot), sample) in missing.into_iter().zip(slots).zip(read) {
                *slot = Some(self.admit(index, sample)?);
            }
        }
        let samples = indices.into_iter().zip(samples.into_iter().flatten());
        Ok(samples.map(|(index, sample)| self.leaving(index, sample)).collect::<Result<_>>()?)
    }

    fn len(&self) -> usize {
        keys::answer(self.slots.len(), || self.keys.clone())
    }
}

impl<D: Labelled, T, O> Labelled for Cached<D, T, O> {
    forward_labels!(|own| own.dataset);

    fn labels_are_targets(&self) -> bool {
        self.dataset.labels_are_targets()
    }
}

impl<D, T, O> fmt::Debug for Cached<D, T, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cached")
            .field("budget", &self.budget)
            .field("used", &self.used)
            .finish_non_exhaustive()
    }
}
