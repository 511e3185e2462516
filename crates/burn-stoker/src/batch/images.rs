use std::fmt;

use burn::data::dataloader::batcher::Batcher;
use burn::tensor::{DType, Device, Int, Tensor, TensorData};
use stoker_vision::internal::render_batch;

use super::pool::BufferPool;
use super::{Collate, TryBatcher, current_indices};
use crate::dataset::{IntoSample, Sample};
use crate::failure::{argument, incompatible};
use crate::tensor::require_floats;
use crate::{Error, Image, Result};

/// Images and their targets on a device. The targets are class indices by default.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ImageBatch<T = Tensor<1, Int>> {
    /// `[batch, channels, height, width]`, unless ToTensor was given another layout.
    pub images: Tensor<4>,
    /// See [`Collate`].
    pub targets: T,
    /// Each sample's index in the loader's data set. It is empty under burn's own loader, which
    /// does not tell a batcher the indices.
    pub indices: Vec<usize>,
}

/// The loader's default batcher. It renders each image straight into its place in one buffer, and
/// uploads that once.
///
/// As a burn `Batcher` it panics where [`try_batch`](TryBatcher::try_batch) gives an error.
#[derive(Clone, Default)]
pub struct ImageBatcher {
    buffers: BufferPool,
}

impl ImageBatcher {
    /// A batcher of f32 images that all have one shape.
    pub fn new() -> Self {
        Self::default()
    }

    fn stack<T>(
        &self,
        samples: &[Sample<T>],
        indices: &[usize],
        device: &Device,
    ) -> Result<Tensor<4>> {
        let blame = |error: Error, positions: &[usize]| match indices {
            [] => error.with_context(format!("batch positions {positions:?}")),
            _ => error.with_samples(
                positions.iter().map(|&position| indices[position]).collect::<Vec<_>>(),
            ),
        };
        let images = || samples.iter().map(|sample| &sample.image);
        let first = images()
            .next()
            .ok_or_else(|| argument("a batch needs at least one sample; give it some"))?;
        for (position, image) in images().enumerate() {
            require_floats(image).map_err(|error| blame(error, &[position]))?;
            require_alike(first, image).map_err(|error| blame(error, &[0, position]))?;
        }

        let [a, b, c] = first.shape();
        let shape = [samples.len(), a, b, c];
        let mut buffer = self.buffers.take(shape.iter().product::<usize>() * size_of::<f32>());
        render_batch(images(), buffer.values_mut())
            .map_err(|(position, error)| blame(error, &[position]))?;
        Ok(Tensor::from_data(
            TensorData::from_bytes(buffer.into_bytes(), shape, DType::F32),
            device,
        ))
    }
}

#[inline]
fn require_alike(first: &Image, other: &Image) -> Result<()> {
    let (difference, fix) = if first.size() != other.size() {
        (
            format!("{} and {} pixels", first.size(), other.size()),
            "add Resize with a height and a width, or a crop, to the pipeline",
        )
    } else if first.channels() != other.channels() {
        (
            format!("{} and {} channels", first.channels(), other.channels()),
            "add Rgb or Grayscale to the pipeline",
        )
    } else if first.layout() != other.layout() {
        (
            format!("layouts {:?} and {:?}", first.layout(), other.layout()),
            "add ToTensor to the pipeline",
        )
    } else {
        return Ok(());
    };
    let files = first.path().zip(other.path()).map_or(String::new(), |(first, other)| {
        format!(" ({} and {})", first.display(), other.display())
    });
    Err(incompatible(format!("images of {difference} cannot share a batch{files}; {fix}")))
}

impl<I: IntoSample<Target: Collate>> TryBatcher<I> for ImageBatcher {
    type Batch = ImageBatch<<I::Target as Collate>::Batch>;

    fn try_batch(&self, items: Vec<I>, device: &Device) -> Result<Self::Batch> {
        let mut indices = current_indices();
        if indices.len() != items.len() {
            // A batcher that wraps this one has added or dropped items.
            indices.clear();
        }
        let samples = I::into_samples(items)?;
        let images = self.stack(&samples, &indices, device)?;
        let targets =
            Collate::collate(samples.into_iter().map(|sample| sample.target).collect(), device)?;
        Ok(ImageBatch { images, targets, indices })
    }
}

impl<I: IntoSample<Target: Collate>> Batcher<I, ImageBatch<<I::Target as Collate>::Batch>>
    for ImageBatcher
{
    fn batch(&self, items: Vec<I>, device: &Device) -> ImageBatch<<I::Target as Collate>::Batch> {
        self.try_batch(items, device).unwrap_or_else(|error| panic!("{error}"))
    }
}

impl fmt::Debug for ImageBatcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ImageBatcher").finish_non_exhaustive()
    }
}
