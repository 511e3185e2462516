use stoker_data::collate::{BatchContext, BufferPool, HostBatch};

use super::library::Device;
use super::{Slot, Staged, TryBatcher};
use crate::Result;
use crate::dataset::IntoSample;

/// Makes [`HostBatch`]es, whatever the loader's device.
#[derive(Debug, Clone, Default)]
pub struct HostBatcher(BufferPool);

impl HostBatcher {
    /// A batcher of f32 images that all have one shape.
    pub fn new() -> Self {
        Self::default()
    }
}

impl<I: IntoSample<Target: Send + 'static>> TryBatcher<I> for HostBatcher {
    type Batch = HostBatch<I::Target>;

    fn prepare(&self, item: &mut I, slot: Slot<'_>, _: &Device) -> Result<()> {
        HostBatch::prepare(item.image_mut(), slot, &self.0)
    }

    fn stage(
        &self,
        items: Vec<I>,
        batch: &BatchContext,
        _: &Device,
    ) -> Result<Staged<Self, Self::Batch>> {
        let batch = HostBatch::collate(I::into_samples(items)?, batch, &self.0)?;
        Ok(Box::new(move |_, _| Ok(batch)))
    }

    fn try_batch(&self, items: Vec<I>, _: &Device) -> Result<Self::Batch> {
        HostBatch::collate(I::into_samples(items)?, &BatchContext::current(), &self.0)
    }
}
