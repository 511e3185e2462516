//! Data sets, transforms, samplers and a fast, reproducible data loader for burn.
//!
//! ```
//! use burn::tensor::Device;
//! use burn_stoker::prelude::*;
//!
//! let images = ndarray::Array4::<u8>::zeros((100, 32, 32, 3));
//! let labels: Vec<usize> = (0..100).map(|index| index % 10).collect();
//!
//! let augment = Compose::new()
//!     .then(RandomCrop::new(32).padding(4))
//!     .then(RandomHorizontalFlip::default())
//!     .then(ToTensor::new())
//!     .then(Normalize::cifar10());
//! let train = ArrayDataset::new(images, labels)?.transform_first(augment);
//!
//! let loader = Loader::builder(train).batch_size(25).shuffle(true).device(&Device::flex()).build()?;
//! for batch in loader.iter() {
//!     assert_eq!(batch?.images.dims(), [25, 3, 32, 32]);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Data flows one way: [`dataset`], [`transform`], [`batch`], device. A [`sampler`] chooses the
//! indices, and the [`loader`] schedules the work.

#[cfg(feature = "burn")]
pub mod batch;
#[cfg(feature = "burn")]
mod data_loader;
#[cfg(feature = "burn")]
mod device;
#[cfg(feature = "burn")]
pub mod inspect;
#[cfg(feature = "burn")]
#[doc(hidden)]
pub mod internal;
#[cfg(feature = "burn")]
pub mod loader;
#[cfg(feature = "burn")]
mod mapper;
#[cfg(feature = "burn")]
mod on_device;
#[cfg(feature = "serving")]
mod preprocessor;
#[cfg(feature = "plain-tch")]
pub mod tch;
#[cfg(feature = "burn")]
mod tensor;
#[cfg(feature = "train")]
mod training;

#[cfg(feature = "burn")]
pub use device::device_by_name;
#[cfg(feature = "burn")]
pub use mapper::{ImageMapper, IntoMapper, TensorMapper};
#[cfg(feature = "serving")]
pub use preprocessor::PreprocessorTensorExt;
#[cfg(any(feature = "burn", feature = "plain-tch"))]
use stoker_core::failure;
pub use stoker_core::print_warnings;
#[doc(inline)]
#[cfg(feature = "data")]
pub use stoker_data::{Pretrained, Storage, dataset, download, pack, sampler};
pub use stoker_vision::{
    ColorMode, DecodeOptions, Depth, Error, ErrorKind, FileFormat, Fill, Image, ImageStack,
    Interpolation, IntoImage, Layout, MAX_OUTPUT_PIXELS, Origin, Padding, PaddingMode, Pixel,
    Result, Setting, Size, random, target, transform,
};
pub use stoker_vision::{ImageInput, ModelConfig, Preprocessed, Preprocessor};
#[cfg(feature = "burn")]
pub use tensor::{ImageTensorExt, TensorSamples, TransformTensorExt};
#[cfg(feature = "train")]
pub use training::SupervisedTrainingExt;

/// What most programs need: `use burn_stoker::prelude::*;`.
#[cfg(feature = "burn")]
pub mod prelude {
    pub use burn::data::dataloader::DataLoader;
    #[doc(no_inline)]
    pub use stoker_data::prelude::*;

    #[cfg(feature = "train")]
    pub use crate::SupervisedTrainingExt;
    pub use crate::batch::{
        Collate, CutMix, ImageBatch, ImageBatcher, ItemBatch, ItemBatcher, MixMode, MixUp,
        MixUpOrCutMix, WindowBatch,
    };
    pub use crate::loader::Loader;
    pub use crate::{ImageTensorExt, IntoMapper, TransformTensorExt};
    pub use crate::{Preprocessor, PreprocessorTensorExt};
}
