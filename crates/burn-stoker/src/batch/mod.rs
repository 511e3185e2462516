//! Turning samples into tensors.

mod collate;
mod images;
mod indices;
mod pool;

use burn::data::dataloader::batcher::Batcher;
use burn::tensor::Device;

pub use collate::Collate;
pub use images::{ImageBatch, ImageBatcher};
pub use indices::current_indices;
pub(crate) use indices::with_indices;

use crate::Result;

/// burn's `Batcher`, for batchers that can fail.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot batch items of type `{I}`",
    note = "the default batcher takes images whose target implements `Collate`; give the loader another with `.batcher(..)`"
)]
pub trait TryBatcher<I>: Send + Sync + 'static {
    /// What the loader yields.
    type Batch;

    /// Makes one batch on `device`.
    fn try_batch(&self, items: Vec<I>, device: &Device) -> Result<Self::Batch>;
}

impl<I: 'static, O: 'static> TryBatcher<I> for Box<dyn Batcher<I, O>> {
    type Batch = O;

    fn try_batch(&self, items: Vec<I>, device: &Device) -> Result<O> {
        Ok(self.batch(items, device))
    }
}
