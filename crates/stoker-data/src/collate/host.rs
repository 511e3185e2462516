use std::fmt;
use std::path::PathBuf;

use super::{
    BatchContext, BatchInfo, BufferPool, Memory, Slot, Values, arrange, check_alike, prepare, stack,
};
use crate::dataset::Sample;
use crate::target::Target;
use crate::{Image, Origin, Result};

/// A batch that stays in host memory, for a tensor library other than burn.
pub struct HostBatch<T = usize> {
    memory: Box<dyn Memory>,
    shape: [usize; 4],
    targets: Vec<T>,
    info: BatchInfo,
}

impl<T> HostBatch<T> {
    /// The batch of `samples`, in memory from `pool`.
    #[doc(hidden)]
    pub fn collate(
        mut samples: Vec<Sample<T>>,
        batch: &BatchContext,
        pool: &BufferPool,
    ) -> Result<Self>
    where
        T: Target,
    {
        let info = arrange(&mut samples, None, batch)?;
        let (images, targets): (Vec<_>, _) =
            samples.into_iter().map(|sample| (sample.image, sample.target)).unzip();
        check_alike(&images, batch)?;
        let buffer =
            stack(images, 0, Values::Floats, batch, &|shape, values| pool.allocate(shape, values))?;
        Ok(Self { memory: buffer.memory, shape: buffer.shape, targets, info })
    }

    /// The images' values, in row-major order.
    pub fn values(&self) -> &[f32] {
        bytemuck::cast_slice(self.memory.bytes())
    }

    /// `[batch, channels, height, width]`, unless ToTensor was given another layout.
    pub fn shape(&self) -> [usize; 4] {
        self.shape
    }

    /// Each sample's target.
    pub fn targets(&self) -> &[T] {
        &self.targets
    }

    /// Each sample's index in the loader's dataset.
    pub fn indices(&self) -> &[usize] {
        &self.info.indices
    }

    /// Each image's file, if it has one.
    pub fn paths(&self) -> &[Option<PathBuf>] {
        &self.info.paths
    }

    /// Each image's original size, and the inverse transform for predictions.
    pub fn origins(&self) -> &[Origin] {
        &self.info.origins
    }

    /// See [`BatchInfo::keys`].
    pub fn keys(&self) -> Vec<String> {
        self.info.keys()
    }
}

impl<T> fmt::Debug for HostBatch<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostBatch").field("shape", &self.shape).finish_non_exhaustive()
    }
}

impl HostBatch {
    /// Does what can be done to one image before its batch is complete.
    #[doc(hidden)]
    pub fn prepare(image: Option<&mut Image>, slot: Slot, pool: &BufferPool) -> Result<()> {
        let images = image.map(std::slice::from_mut).unwrap_or_default();
        prepare(0, images, slot, |_| Some(Values::Floats), &|shape, values| {
            pool.allocate(shape, values)
        })
    }
}

#[cfg(test)]
mod tests {
    use stoker_core::context::Context;

    use super::*;
    use crate::Layout;
    use crate::collate::SharedBuffers;

    #[test]
    fn images_lie_side_by_side_whether_or_not_they_were_rendered_ahead() {
        const LEN: usize = 128 * 128;
        let values = |number: usize| Vec::from_iter((0..LEN).map(|at| (number * LEN + at) as f32));
        // The last case is a batch that has lost a sample since its images were rendered.
        for (prepared, kept) in [(0, &[0, 1, 2][..]), (3, &[0, 1, 2]), (3, &[0, 2])] {
            let (pool, buffers, context) =
                (BufferPool::default(), SharedBuffers::default(), Context::default());
            let image =
                |number| Image::from_vec(values(number), [1, 128, 128], Layout::Chw).unwrap();
            let mut images = [0, 1, 2].map(image);
            for (position, image) in images.iter_mut().enumerate().take(prepared).rev() {
                let slot = Slot { buffers: &buffers, position, batch_len: 3, context: &context };
                HostBatch::prepare(Some(image), slot, &pool).unwrap();
            }
            let samples = images.into_iter().zip(0..).filter(|(_, number)| kept.contains(number));
            let samples = samples.map(|(image, number)| Sample::new(image, number)).collect();
            let batch = HostBatch::collate(
                samples,
                &BatchContext::new(kept.into(), false, &buffers),
                &pool,
            )
            .unwrap();
            assert_eq!(
                (batch.shape(), batch.targets(), batch.indices()),
                ([kept.len(), 1, 128, 128], kept, kept)
            );
            assert!(
                batch.values() == Vec::from_iter(kept.iter().flat_map(|&number| values(number)))
            );
        }
    }
}
