use std::fmt;
use std::path::PathBuf;

use burn::tensor::Device;

use super::backend::Backend;
use super::canvas::Form;
use super::context::indices_of;
use super::pool::Lease;
use super::stacking::{Stacker, check_alike, paths_of};
use super::{Slot, TryBatcher, batcher_that_panics};
use crate::dataset::IntoSample;
use crate::{Image, Origin, Result};

const FORM: Form = Form::Floats(Backend::OtherCpu);

/// A batch that stays in host memory, for a tensor library other than burn.
pub struct HostBatch<T = usize> {
    buffer: Lease,
    shape: [usize; 4],
    targets: Vec<T>,
    indices: Vec<usize>,
    paths: Vec<Option<PathBuf>>,
    origins: Vec<Origin>,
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

    /// Each image's original size, and the way back there for predictions.
    pub fn origins(&self) -> &[Origin] {
        &self.origins
    }
}

impl<T> fmt::Debug for HostBatch<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostBatch").field("shape", &self.shape).finish_non_exhaustive()
    }
}

/// Makes [`HostBatch`]es, whatever the loader's device.
#[derive(Debug, Clone, Default)]
pub struct HostBatcher(Stacker);

impl HostBatcher {
    /// A batcher of f32 images that all have one shape.
    pub fn new() -> Self {
        Self::default()
    }
}

impl<I: IntoSample> TryBatcher<I> for HostBatcher {
    type Batch = HostBatch<I::Target>;

    fn prepare(&self, item: &mut I, slot: Slot<'_>) -> Result<()> {
        self.0.prepare(item.image_mut().map(std::slice::from_mut).unwrap_or_default(), slot, |_| {
            Some(FORM)
        })
    }

    fn try_batch(&self, items: Vec<I>, device: &Device) -> Result<Self::Batch> {
        let indices = indices_of(items.len());
        let (images, targets): (Vec<_>, _) =
            I::into_samples(items)?.into_iter().map(|sample| (sample.image, sample.target)).unzip();
        check_alike(&images, &indices)?;
        let (paths, origins) = (paths_of(&images), images.iter().map(Image::origin).collect());
        let canvas = self.0.stack(images, 0, FORM, &indices, device)?;
        Ok(HostBatch {
            shape: canvas.shape,
            buffer: canvas.into_lease(),
            targets,
            indices,
            paths,
            origins,
        })
    }
}

batcher_that_panics!(HostBatcher);
