use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use burn::data::dataset::{Dataset, DatasetError};
use stoker_vision::internal::{
    Key, compact, compact_size, forbid_reduced_scale, has_drawn, in_scope, with_target,
};

use super::transformed::with_loading_deferred;
use super::{IntoSample, Labelled, Sample, assert_in_range};
use crate::failure::argument;
use crate::target::Target;
use crate::{Error, Interpolation, Result};

/// The data set that [`DatasetExt::cached`](super::DatasetExt::cached) makes.
///
/// Samples are kept in the order in which they are first read, until the budget is spent, and are
/// never evicted: under a shuffle, any eviction would only trade one miss for another. A sample is
/// the same whether it was kept or not.
pub struct Cached<D, T = usize> {
    dataset: D,
    read: fn(&D, usize) -> Result<Sample<T>>,
    slots: Box<[OnceLock<Box<Sample<T>>>]>,
    max_side: Option<(usize, Shrink<T>)>,
    budget: usize,
    used: AtomicUsize,
}

type Shrink<T> = fn(Sample<T>, usize) -> Result<Sample<T>>;

impl<D, T> Cached<D, T> {
    pub(super) fn new<I: IntoSample<Target = T>, E: std::error::Error + Send + Sync + 'static>(
        dataset: D,
        budget: usize,
    ) -> Self
    where
        D: Dataset<I, E>,
    {
        Self {
            read: |dataset, index| dataset.get(index).map_err(Error::other)?.into_sample(),
            slots: (0..dataset.len()).map(|_| OnceLock::new()).collect(),
            dataset,
            max_side: None,
            budget,
            used: AtomicUsize::new(0),
        }
    }

    /// Shrinks each image whose longer side is above `max_side`, so that more of them fit. Masks,
    /// boxes and key points shrink with it.
    #[must_use]
    pub fn max_side(mut self, max_side: usize) -> Self
    where
        T: Target,
    {
        self.slots.iter_mut().for_each(|slot| drop(slot.take()));
        Self { max_side: Some((max_side, shrink)), used: AtomicUsize::new(0), ..self }
    }

    /// How much of the budget is spent.
    pub fn bytes_used(&self) -> usize {
        self.used.load(Ordering::Relaxed)
    }

    /// The data set beneath the cache.
    pub fn dataset(&self) -> &D {
        &self.dataset
    }

    fn read_fixed(&self, index: usize) -> Result<Sample<T>> {
        in_scope(Key::new(0), || {
            let (sample, _) = with_loading_deferred(|| (self.read)(&self.dataset, index));
            if has_drawn() {
                return Err(argument(
                    "a random step comes before the cache, which would freeze its draws; put it after `cached`",
                ));
            }
            match self.max_side {
                Some((max_side, shrink)) => shrink(sample?, max_side),
                None => sample,
            }
        })
    }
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
        with_target(image, &mut target, |image| image.resize(size, Interpolation::Bilinear))?;
    Ok(Sample::new(image, target))
}

impl<D, T: Clone> Cached<D, T> {
    fn read_and_keep(&self, index: usize) -> Result<Sample<T>> {
        let mut sample = self.read_fixed(index)?;
        forbid_reduced_scale(&mut sample.image);
        let bytes = compact_size(&sample.image) + size_of::<Sample<T>>();
        let reserve = |used: usize| used.checked_add(bytes).filter(|&used| used <= self.budget);
        if self.used.fetch_update(Ordering::Relaxed, Ordering::Relaxed, reserve).is_ok() {
            let kept = compact(&mut sample.image)
                .map(|()| self.slots[index].set(Box::new(sample.clone())).is_ok());
            if !matches!(kept, Ok(true)) {
                self.used.fetch_sub(bytes, Ordering::Relaxed);
            }
            kept?;
        }
        Ok(sample)
    }
}

impl<D: Send + Sync, T: Clone + Send + Sync> Dataset<Sample<T>> for Cached<D, T> {
    fn get(&self, index: usize) -> Result<Sample<T>, DatasetError> {
        assert_in_range(index, self.slots.len());
        match self.slots[index].get() {
            Some(kept) => Ok(Sample::clone(kept)),
            None => self
                .read_and_keep(index)
                .map_err(|error| DatasetError::new(error.with_samples([index]))),
        }
    }

    fn len(&self) -> usize {
        self.slots.len()
    }
}

impl<D: Labelled, T> Labelled for Cached<D, T> {
    fn labels(&self) -> Vec<usize> {
        self.dataset.labels()
    }

    fn classes(&self) -> Vec<String> {
        self.dataset.classes()
    }
}

impl<D, T> fmt::Debug for Cached<D, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cached")
            .field("budget", &self.budget)
            .field("used", &self.used)
            .finish_non_exhaustive()
    }
}
