use std::fmt;
use std::path::PathBuf;

use burn::tensor::Device;

use super::images::{paths_of, render_into, shape_of};
use super::indices::indices_of;
use super::pool::{BufferPool, Lease};
use super::{TryBatcher, batcher_that_panics};
use crate::Result;
use crate::dataset::IntoSample;

/// A batch that stays in host memory, for a tensor library other than burn.
pub struct HostBatch<T = usize> {
    buffer: Lease,
    shape: [usize; 4],
    targets: Vec<T>,
    indices: Vec<usize>,
    paths: Vec<Option<PathBuf>>,
}

impl<T> HostBatch<T> {
    /// The images' values, in row-major order.
    pub fn values(&self) -> &[f32] {
        bytemuck::cast_slice(self.buffer.as_ref())
    }

    /// `[batch, channels, height, width]`, unless ToTensor was given another layout.
    pub fn shape(&self) -> [usize; 4] {
        self.shape
    }

    /// Each sample's target.
    pub fn targets(&self) -> &[T] {
        &self.targets
    }

    /// Each sample's index in the loader's data set.
    pub fn indices(&self) -> &[usize] {
        &self.indices
    }

    /// Each image's file, if it has one.
    pub fn paths(&self) -> &[Option<PathBuf>] {
        &self.paths
    }
}

impl<T> fmt::Debug for HostBatch<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostBatch").field("shape", &self.shape).finish_non_exhaustive()
    }
}

/// Makes [`HostBatch`]es, whatever the loader's device.
#[derive(Debug, Clone, Default)]
pub struct HostBatcher(BufferPool);

impl HostBatcher {
    /// A batcher of f32 images that all have one shape.
    pub fn new() -> Self {
        Self::default()
    }
}

impl<I: IntoSample> TryBatcher<I> for HostBatcher {
    type Batch = HostBatch<I::Target>;

    fn try_batch(&self, items: Vec<I>, _: &Device) -> Result<Self::Batch> {
        let indices = indices_of(items.len());
        let samples = I::into_samples(items)?;
        let images = samples.iter().map(|sample| &sample.image);
        let shape = shape_of(images.clone(), &indices)?;
        let mut buffer = self.0.take(shape.iter().product::<usize>() * size_of::<f32>());
        render_into(images, &indices, buffer.values_mut())?;
        Ok(HostBatch {
            buffer,
            shape,
            paths: paths_of(samples.iter().map(|sample| &sample.image)),
            targets: samples.into_iter().map(|sample| sample.target).collect(),
            indices,
        })
    }
}

batcher_that_panics!(HostBatcher);
