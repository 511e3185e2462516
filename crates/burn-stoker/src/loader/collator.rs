//! Binds a batcher to a device, and chooses the threads that use that device.

use std::sync::Arc;

use stoker_data::collate::{BatchContext, Slot};
use stoker_loader::{AnyBatch, Collated, Collator};

use super::batch::TryBatcher;
use super::batch::library::Device;
use crate::Result;

pub(super) struct DeviceCollator<B, O> {
    pub batcher: Arc<B>,
    pub device: Device,
    /// Whether the batcher's device stage is left to the loader's uploaders. On a CPU backend it stays on
    /// the worker, whose cache holds the batch.
    pub uses_uploaders: bool,
    pub boxed: fn(O) -> AnyBatch,
}

impl<I: Send + 'static, B: TryBatcher<I, Batch = O>, O: 'static> Collator<I>
    for DeviceCollator<B, O>
{
    #[inline]
    fn prepare(&self, item: &mut I, slot: Slot<'_>) -> Result<()> {
        self.batcher.prepare(item, slot, &self.device)
    }

    fn collate(&self, items: Vec<I>, batch: &BatchContext) -> Result<Collated> {
        let (staged, boxed) = (self.batcher.stage(items, batch, &self.device)?, self.boxed);
        if !self.uses_uploaders {
            return staged(&self.batcher, &self.device).map(boxed).map(Collated::Finished);
        }
        let (batcher, device) = (self.batcher.clone(), self.device.clone());
        Ok(Collated::Staged(Box::new(move || staged(&batcher, &device).map(boxed))))
    }
}
