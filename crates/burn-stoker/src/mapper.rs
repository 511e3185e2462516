//! Pipelines as burn `Mapper`s.

use std::sync::atomic::{AtomicU64, Ordering};

use burn::data::dataset::transform::Mapper;
use burn::tensor::{Device, Tensor};
use stoker_core::context::Context;
use stoker_vision::internal::{Key, in_scope, is_in_scope, require_aligned};

use crate::dataset::{IntoSample, Sample};
use crate::transform::Transform;
use crate::{ImageTensorExt, Result, TransformTensorExt};

/// Makes any transform a burn `Mapper`, for burn's `MapperDataset`.
pub trait IntoMapper: Transform + Sized {
    /// A mapper that transforms each item's image.
    fn into_mapper(self) -> ImageMapper<Self> {
        ImageMapper { transform: self, seed: 0, calls: AtomicU64::new(0) }
    }
}

impl<T: Transform> IntoMapper for T {}

/// A burn `Mapper` from any [`IntoSample`] to a [`Sample`], and from a float tensor of images to
/// [another](TransformTensorExt::apply_to_tensor).
///
/// `Mapper::map` cannot fail, so it panics where [`try_map`](Self::try_map) gives an error. It is
/// not told the index either: outside a [`Loader`](crate::loader::Loader), its draws follow the
/// order of the calls. [`transform_first`](crate::dataset::DatasetExt::transform_first) has neither
/// drawback.
#[derive(Debug)]
pub struct ImageMapper<T> {
    transform: T,
    seed: u64,
    calls: AtomicU64,
}

impl<T: Transform> ImageMapper<T> {
    /// The seed of the draws made outside a loader. The default is 0.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// A mapper that goes on to put each image on `device`.
    pub fn to_tensor(self, device: &Device) -> TensorMapper<T> {
        TensorMapper { images: self, device: device.clone() }
    }

    /// Transforms one item.
    pub fn try_map<I: IntoSample>(&self, item: I) -> Result<Sample<I::Target>> {
        let apply =
            |image| Context::with(|context| context.transforming(|| self.transform.apply(image)));
        self.seeded(|| {
            let Sample { image, target, .. } = item.into_sample()?;
            let Sample { image, mut target, .. } = Sample::new(image, target).map_image(apply)?;
            require_aligned(&image, &mut target).map(|()| Sample::new(image, target))
        })
    }

    fn seeded<R>(&self, map: impl FnOnce() -> R) -> R {
        if is_in_scope() {
            return map();
        }
        in_scope(Key::new(self.seed).with(self.calls.fetch_add(1, Ordering::Relaxed)), map)
    }
}

impl<T: Transform, I: IntoSample + Clone> Mapper<I, Sample<I::Target>> for ImageMapper<T> {
    fn map(&self, item: &I) -> Sample<I::Target> {
        self.try_map(item.clone()).unwrap_or_else(|error| panic!("{error}"))
    }
}

impl<T: Transform, const D: usize> Mapper<Tensor<D>, Tensor<D>> for ImageMapper<T> {
    fn map(&self, images: &Tensor<D>) -> Tensor<D> {
        let mapped = self.seeded(|| self.transform.apply_to_tensor(images.clone()));
        mapped.unwrap_or_else(|error| panic!("{error}"))
    }
}

/// An [`ImageMapper`] whose output is a `Tensor<3>` on a device, and the target.
#[derive(Debug)]
pub struct TensorMapper<T> {
    images: ImageMapper<T>,
    device: Device,
}

impl<T: Transform> TensorMapper<T> {
    /// Transforms and uploads one item.
    pub fn try_map<I: IntoSample>(&self, item: I) -> Result<(Tensor<3>, I::Target)> {
        let sample = self.images.try_map(item)?;
        Ok((sample.image.to_tensor(&self.device)?, sample.target))
    }
}

impl<T: Transform, I: IntoSample + Clone> Mapper<I, (Tensor<3>, I::Target)> for TensorMapper<T> {
    fn map(&self, item: &I) -> (Tensor<3>, I::Target) {
        self.try_map(item.clone()).unwrap_or_else(|error| panic!("{error}"))
    }
}
