//! Turning samples into tensors.

mod backend;
pub(crate) mod collate;
pub(crate) mod executor;
mod host;
mod images;
mod instances;
mod items;
mod memo;
mod memory;
mod mix;
pub(crate) mod numbers;
mod offloaded;
pub(crate) mod options;
mod pairs;
mod route;
mod spatial;
pub(crate) mod staging;
pub(crate) mod upload;
mod windows;

use burn::data::dataloader::batcher::Batcher;
use burn::tensor::Device;

pub(crate) use backend::Backend;
pub use collate::Collate;
pub use host::HostBatcher;
pub use images::{ImageBatch, ImageBatcher, MultiViewBatch};
pub use instances::InstancesBatch;
pub use items::{ItemBatch, ItemBatcher};
pub use mix::{CutMix, MixMode, MixUp, MixUpOrCutMix};
pub use numbers::{ArrayBatch, SequenceBatch};
pub use options::{OptionBatch, PartialBatch};
pub use spatial::{BoxesBatch, FlowBatch, KeyPointsBatch, RotatedBoxesBatch};
use stoker_data::collate::{BatchContext, Slot};
pub use stoker_data::collate::{BatchInfo, HostBatch, Sequence, current_indices};
/// A field that cannot be batched does not compile, and the error names it:
///
/// ```compile_fail,E0277
/// #[derive(burn_stoker::batch::Collate)]
/// struct Row {
///     when: std::time::Instant,
/// }
/// ```
///
/// Neither does an array that may have to move with the image:
///
/// ```compile_fail,E0277
/// #[derive(burn_stoker::batch::Collate)]
/// struct Scene {
///     image: burn_stoker::Image,
///     depths: ndarray::Array2<f32>,
/// }
/// ```
///
/// Each has its attribute:
///
/// ```
/// #[derive(burn_stoker::batch::Collate)]
/// struct Scene {
///     image: burn_stoker::Image,
///     #[collate(fixed)]
///     camera: ndarray::Array2<f32>,
///     #[collate(list, fixed)]
///     when: std::time::Instant,
/// }
/// ```
pub use stoker_derive::Collate;
pub use upload::Upload;
pub use windows::WindowBatch;

use crate::Result;

/// Makes a [`TryBatcher`] one of burn's too.
macro_rules! batcher_that_panics {
    ($batcher:ty) => {
        impl<I, O> burn::data::dataloader::batcher::Batcher<I, O> for $batcher
        where
            Self: crate::batch::TryBatcher<I, Batch = O>,
        {
            fn batch(&self, items: Vec<I>, device: &burn::tensor::Device) -> O {
                self.try_batch(items, device).unwrap_or_else(|error| panic!("{error}"))
            }
        }
    };
}

use batcher_that_panics;

/// What the batcher `B` has left to do on the device for a batch of type `O`.
#[doc(hidden)]
pub type Staged<B, O> = Box<dyn FnOnce(&B, &Device) -> Result<O> + Send>;

/// burn's `Batcher`, for batchers that can fail.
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

impl<I: 'static, O: 'static> TryBatcher<I> for Box<dyn Batcher<I, O>> {
    type Batch = O;

    fn try_batch(&self, items: Vec<I>, device: &Device) -> Result<O> {
        Ok(self.batch(items, device))
    }
}
