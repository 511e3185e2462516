//! The trait of all batchers.

use stoker_data::collate::{BatchContext, Slot};

use super::library::Device;
use crate::Result;

/// What the batcher `B` has left to do on the device for a batch of type `O`.
#[doc(hidden)]
pub type Staged<B, O> = Box<dyn FnOnce(&B, &Device) -> Result<O> + Send>;

/// burn's `Batcher`, for batchers that can fail. It is PyTorch's `collate_fn`.
///
/// Build on [`ImageBatcher`](super::ImageBatcher) to keep its speed. On a GPU a batcher runs on one of two uploader threads, so do
/// heavy work on the host in the dataset.
///
/// ```
/// # use burn_stoker::prelude::*;
/// # let dataset = ArrayDataset::new(ndarray::Array4::<u8>::zeros((10, 8, 8, 3)), 0..10)?.transform_first(ToTensor::new());
/// use burn::tensor::{Device, Tensor};
/// use burn_stoker::batch::TryBatcher;
///
/// /// Yields each image as one row.
/// struct Flatten(ImageBatcher);
///
/// impl TryBatcher<Sample> for Flatten {
///     type Batch = Tensor<2>;
///
///     fn try_batch(&self, items: Vec<Sample>, device: &Device) -> burn_stoker::Result<Tensor<2>> {
///         Ok(self.0.try_batch(items, device)?.images.flatten(1, 3))
///     }
/// }
///
/// let loader = Loader::builder(dataset).batch_size(4).batcher(Flatten(ImageBatcher::new())).build()?;
/// assert_eq!(loader.iter().next().unwrap()?.dims(), [4, 192]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot batch items of type `{I}`",
    note = "the default batcher takes structs with `#[derive(Collate)]`, and images whose target implements `Collate`",
    note = "for a pair that is not an image and its target, give the loader `.batcher(ItemBatcher::new())`",
    note = "a burn `Batcher` goes to `.burn_batcher(..)`"
)]
pub trait TryBatcher<I>: Send + Sync + 'static {
    /// What the loader yields.
    type Batch;

    /// Checks the arguments, when the loader is built.
    fn validate(&self) -> Result<()> {
        Ok(())
    }

    /// Does any work on one item that need not wait for the rest, on the thread that read it.
    #[doc(hidden)]
    fn prepare(&self, item: &mut I, slot: Slot<'_>, device: &Device) -> Result<()> {
        let _ = (item, slot, device);
        Ok(())
    }

    /// Does the part of [`try_batch`](Self::try_batch) that needs no device, and gives the rest. A loader may run
    /// the two on different threads.
    #[doc(hidden)]
    fn stage(
        &self,
        items: Vec<I>,
        batch: &BatchContext,
        device: &Device,
    ) -> Result<Staged<Self, Self::Batch>>
    where
        I: Send + 'static,
        Self: Sized,
    {
        let _ = (batch, device);
        Ok(Box::new(move |batcher, device| batcher.try_batch(items, device)))
    }

    /// Makes one batch on `device`.
    fn try_batch(&self, items: Vec<I>, device: &Device) -> Result<Self::Batch>;
}
