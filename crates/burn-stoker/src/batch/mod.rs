//! Turning samples into tensors.

// `tch/batch/mod.rs` includes many of these files too. Those name no tensor library but by `library`.
mod backend;
mod batcher;
mod collate;
#[doc(hidden)]
pub mod derived;
pub(crate) mod executor;
mod host;
mod images;
mod instances;
mod items;
pub(crate) mod library;
mod memo;
mod memory;
mod mix;
mod mix_tensors;
mod numbers;
mod offloaded;
mod options;
mod pairs;
mod route;
mod spatial;
mod stacker;
mod staging;
pub(crate) mod upload;
mod windows;

use burn::data::dataloader::batcher::Batcher;
use burn::tensor::Device;

pub use batcher::{Staged, TryBatcher};
pub use collate::Collate;
pub use host::HostBatcher;
pub use images::{ImageBatch, ImageBatcher, MultiViewBatch};
pub use instances::InstancesBatch;
pub use items::{ItemBatch, ItemBatcher};
pub use mix::{CutMix, MixMode, MixUp, MixUpOrCutMix};
pub use numbers::{ArrayBatch, SequenceBatch};
pub use options::{OptionBatch, PartialBatch};
pub use spatial::{BoxesBatch, FlowBatch, KeyPointsBatch, RotatedBoxesBatch};
pub use stacker::Upload;
use stoker_data::collate::Slot;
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
pub use windows::WindowBatch;

use crate::Result;

impl<I: 'static, O: 'static> TryBatcher<I> for Box<dyn Batcher<I, O>> {
    type Batch = O;

    fn try_batch(&self, items: Vec<I>, device: &Device) -> Result<O> {
        Ok(self.batch(items, device))
    }
}

/// Makes each [`TryBatcher`] one of burn's too.
macro_rules! batchers_that_panic {
    ($($batcher:ty),*) => {$(
        impl<I, O> Batcher<I, O> for $batcher
        where
            Self: TryBatcher<I, Batch = O>,
        {
            fn batch(&self, items: Vec<I>, device: &Device) -> O {
                self.try_batch(items, device).unwrap_or_else(|error| panic!("{error}"))
            }
        }
    )*};
}

batchers_that_panic!(ImageBatcher, ItemBatcher, HostBatcher, MixUp, CutMix, MixUpOrCutMix);
