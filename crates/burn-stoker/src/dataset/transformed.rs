//! Lazy transforms of any burn `Dataset`.

use std::cell::Cell;
use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use burn::data::dataset::{Dataset, DatasetError};
use stoker_vision::internal::{
    Key, in_sample_scope, is_in_scope, run_step, watching_moves, with_target, without_target,
};

use super::{Cached, IntoSample, Labelled, MultiView, Sample, assert_in_range};
use crate::target::Target;
use crate::transform::{Transform, Views};
use crate::{Error, Image, Result, timing};

/// `transform_first` and `transform`, on every burn `Dataset`. Nothing runs until a sample is read.
pub trait DatasetExt<I: 'static, E: std::error::Error + Send + Sync + 'static>:
    Dataset<I, E> + Sized + 'static
{
    /// Transforms each sample's image, and leaves its target as it is. A batch refuses masks, boxes
    /// and key points that this leaves behind.
    fn transform_first(self, transform: impl Transform) -> TransformedFirst<Self, I::Target>
    where
        I: IntoSample,
    {
        TransformedFirst(Transformed::new(self, move |dataset: &Self, index| {
            read_and_transform(
                || dataset.get(index).map_err(Error::other),
                |image, _| without_target(image, |image| run_step(&transform, image)),
            )
        }))
    }

    /// Makes several views of each sample's image. The target stays as it is, so a batch refuses
    /// masks, boxes and key points that any view has moved away from.
    fn transform_views(self, views: impl Into<Views>) -> Transformed<Self, MultiView<I::Target>>
    where
        I: IntoSample,
    {
        let views = views.into();
        Transformed::new(self, move |dataset: &Self, index| {
            let sample = dataset.get(index).map_err(Error::other)?.into_sample()?;
            Ok(MultiView::new(timing::mark(|| views.apply(sample.image))?, sample.target))
        })
    }

    /// Keeps decoded images in memory, up to `budget` bytes, and reads the rest anew each time.
    /// Put it before the random transforms, so that they stay fresh.
    ///
    /// ```no_run
    /// # use burn_stoker::prelude::*;
    /// let photos = ImageFolder::open("photos")?.cached(4 << 30).max_side(512);
    /// let train = photos.transform_first(RandomResizedCrop::new(224));
    /// # Ok::<(), burn_stoker::Error>(())
    /// ```
    fn cached(self, budget: usize) -> Cached<Self, I::Target>
    where
        I: IntoSample,
    {
        Cached::new(self, budget)
    }

    /// Transforms each whole sample, with a closure, or with a pipeline, which moves the target's
    /// masks, boxes and key points together with the image.
    ///
    /// ```
    /// # use burn_stoker::prelude::*;
    /// # let digits = ArrayDataset::new(ndarray::Array3::<u8>::zeros((1, 8, 8)), [7usize])?;
    /// let odd = digits.transform(|sample: Sample| Ok(sample.map_target(|digit| digit % 2)));
    /// assert_eq!(odd.get(0)?.target, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    fn transform<Kind, F: SampleTransform<I, Kind>>(
        self,
        transform: F,
    ) -> Transformed<Self, F::Output> {
        Transformed::new(self, move |dataset: &Self, index| {
            transform.run(|| dataset.get(index).map_err(Error::other))
        })
    }
}

impl<D: Dataset<I, E> + 'static, I: 'static, E: std::error::Error + Send + Sync + 'static>
    DatasetExt<I, E> for D
{
}

/// What [`DatasetExt::transform`] takes: a [`Transform`], or a closure from an item to a
/// [`Result`] of any other. `Kind` is inferred, and only tells the two apart.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot transform a whole `{I}`",
    note = "give a closure like `|sample: Sample| Ok(sample)`, or a pipeline if the target implements `Target`",
    note = "to change the image alone, use `transform_first`"
)]
pub trait SampleTransform<I, Kind>: sealed::Sealed<I, Kind> + Send + Sync + 'static {
    /// The transformed item.
    type Output;

    #[doc(hidden)]
    fn run(&self, read: impl FnOnce() -> Result<I>) -> Result<Self::Output>;
}

mod sealed {
    pub trait Sealed<I, Kind> {}
    pub struct Closure;
    pub struct Pipeline;

    impl<F: Fn(I) -> crate::Result<O>, I, O> Sealed<I, Closure> for F {}
    impl<T: super::Transform, I> Sealed<I, Pipeline> for T {}
}

impl<F: Fn(I) -> Result<O> + Send + Sync + 'static, I, O> SampleTransform<I, sealed::Closure>
    for F
{
    type Output = O;

    fn run(&self, read: impl FnOnce() -> Result<I>) -> Result<O> {
        let item = read()?;
        timing::mark(|| watching_moves(|| self(item)))
    }
}

impl<T: Transform, I: IntoSample<Target: Target>> SampleTransform<I, sealed::Pipeline> for T {
    type Output = Sample<I::Target>;

    fn run(&self, read: impl FnOnce() -> Result<I>) -> Result<Self::Output> {
        read_and_transform(read, |image, target| {
            with_target(image, target, |image| run_step(self, image))
        })
    }
}

thread_local! {
    static IS_LOADING_DEFERRED: Cell<bool> = const { Cell::new(false) };
}

/// Runs `read`, telling the transformed data sets in it to leave files undecoded, since more crops
/// may follow. Also gives whether the caller was told the same.
#[inline]
pub(super) fn with_loading_deferred<R>(read: impl FnOnce() -> R) -> (R, bool) {
    struct Restore(bool);

    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            IS_LOADING_DEFERRED.set(self.0);
        }
    }

    let outer = Restore(IS_LOADING_DEFERRED.replace(true));
    (read(), outer.0)
}

#[inline]
fn read_and_transform<I: IntoSample>(
    read: impl FnOnce() -> Result<I>,
    transform: impl FnOnce(Image, &mut I::Target) -> Result<Image>,
) -> Result<Sample<I::Target>> {
    let (item, is_deferred) = with_loading_deferred(read);
    let Sample { image, mut target } = item?.into_sample()?;
    let image = timing::mark(|| {
        let mut image = transform(image, &mut target)?;
        if !is_deferred {
            image.load()?;
        }
        Ok::<_, Error>(image)
    })?;
    Ok(Sample::new(image, target))
}

type Read<D, O> = Box<dyn Fn(&D, usize) -> Result<O> + Send + Sync>;

/// The data set that [`DatasetExt::transform`] makes.
///
/// In a [`Loader`](crate::loader::Loader), the loader's seed decides the random draws. Elsewhere
/// they follow this data set's [`seed`](Self::seed), the index, and how often that index was read.
pub struct Transformed<D, O> {
    dataset: D,
    len: usize,
    read: Read<D, O>,
    seed: u64,
    times_read: OnceLock<Box<[AtomicU32]>>,
}

impl<D, O> Transformed<D, O> {
    fn new<I, E>(dataset: D, read: impl Fn(&D, usize) -> Result<O> + Send + Sync + 'static) -> Self
    where
        D: Dataset<I, E>,
        E: std::error::Error + Send + Sync + 'static,
    {
        Self {
            len: dataset.len(),
            dataset,
            read: Box::new(read),
            seed: 0,
            times_read: OnceLock::new(),
        }
    }

    /// The seed of the draws made outside a loader. In a chain, the last one counts. The default is 0.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The data set beneath the transform.
    pub fn dataset(&self) -> &D {
        &self.dataset
    }

    #[cold]
    fn read_in_own_scope(&self, index: usize) -> Result<O> {
        let counts =
            self.times_read.get_or_init(|| (0..self.len).map(|_| AtomicU32::new(0)).collect());
        let times_read = counts[index].fetch_add(1, Ordering::Relaxed);
        let identity = Key::new(self.seed).with(index as u64);
        in_sample_scope(identity.with(times_read.into()), identity, times_read.into(), || {
            (self.read)(&self.dataset, index)
        })
    }
}

impl<D: Send + Sync, O> Dataset<O> for Transformed<D, O> {
    #[inline]
    fn get(&self, index: usize) -> Result<O, DatasetError> {
        assert_in_range(index, self.len);
        let item = if is_in_scope() {
            (self.read)(&self.dataset, index)
        } else {
            self.read_in_own_scope(index)
        };
        item.map_err(|error| DatasetError::new(error.with_samples([index])))
    }

    fn len(&self) -> usize {
        self.len
    }
}

impl<D, O> fmt::Debug for Transformed<D, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transformed")
            .field("len", &self.len)
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}

/// The data set that [`DatasetExt::transform_first`] makes: a [`Transformed`] that keeps its labels.
#[derive(Debug)]
pub struct TransformedFirst<D, T = usize>(Transformed<D, Sample<T>>);

impl<D, T> TransformedFirst<D, T> {
    /// See [`Transformed::seed`].
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self(self.0.seed(seed))
    }

    /// The data set beneath the transform.
    pub fn dataset(&self) -> &D {
        self.0.dataset()
    }
}

impl<D: Send + Sync, T> Dataset<Sample<T>> for TransformedFirst<D, T> {
    #[inline]
    fn get(&self, index: usize) -> Result<Sample<T>, DatasetError> {
        self.0.get(index)
    }

    fn len(&self) -> usize {
        self.0.len
    }
}

impl<D: Labelled, T> Labelled for TransformedFirst<D, T> {
    fn labels(&self) -> Vec<usize> {
        self.dataset().labels()
    }

    fn classes(&self) -> Vec<String> {
        self.dataset().classes()
    }
}
