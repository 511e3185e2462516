//! Turning samples into `tch::Tensor`s.

// What tch does in its own way.
pub(super) mod library;
mod memory;
mod route;
mod storage;
mod upload;

#[path = "../../batch/batcher.rs"]
mod batcher;
#[path = "../../batch/collate.rs"]
mod collate;
#[doc(hidden)]
#[path = "../../batch/derived.rs"]
pub mod derived;
#[path = "../../batch/host.rs"]
mod host;
#[path = "../../batch/images.rs"]
mod images;
#[path = "../../batch/instances.rs"]
mod instances;
#[path = "../../batch/items.rs"]
mod items;
#[path = "../../batch/mix/mod.rs"]
mod mix;
#[path = "../../batch/numbers.rs"]
mod numbers;
#[path = "../../batch/options.rs"]
mod options;
#[path = "../../batch/pairs.rs"]
mod pairs;
#[path = "../../batch/spatial.rs"]
mod spatial;
#[path = "../../batch/stacker.rs"]
mod stacker;
#[path = "../../batch/staging.rs"]
mod staging;
#[path = "../../batch/windows.rs"]
mod windows;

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
pub use stoker_data::collate::{BatchInfo, HostBatch, Sequence};
pub use stoker_derive::CollateForTch as Collate;
pub use windows::WindowBatch;
