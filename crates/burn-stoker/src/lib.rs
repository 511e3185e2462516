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

pub mod batch;
pub mod dataset;
mod device;
#[cfg(feature = "inspect")]
pub mod inspect;
pub mod loader;
mod mapper;
mod pretrained;
pub mod sampler;
mod seat;
mod tensor;
#[cfg(feature = "train")]
mod training;

pub use device::device_by_name;
#[doc(hidden)]
pub use device::split_device_name;
pub use mapper::{ImageMapper, IntoMapper, TensorMapper};
pub use pretrained::Pretrained;
use stoker_core::failure;
pub use stoker_core::print_warnings;
#[doc(inline)]
pub use stoker_store::{Storage, download};
pub use stoker_vision::{
    ColorMode, DecodeOptions, Depth, Error, ErrorKind, Fill, Image, ImageStack, Interpolation,
    IntoImage, Layout, MAX_OUTPUT_PIXELS, Origin, Padding, PaddingMode, Pixel, Result, Setting,
    Size, random, target, transform,
};
pub use tensor::{ImageTensorExt, NormalizeTensorExt};
#[cfg(feature = "train")]
pub use training::SupervisedTrainingExt;

/// What most programs need: `use burn_stoker::prelude::*;`.
pub mod prelude {
    pub use burn::data::dataloader::DataLoader;
    pub use burn::data::dataset::{Dataset, DatasetError};

    #[cfg(feature = "train")]
    pub use crate::SupervisedTrainingExt;
    pub use crate::batch::{
        Collate, CutMix, ImageBatch, ImageBatcher, MixMode, MixUp, MixUpOrCutMix,
    };
    pub use crate::dataset::{
        ArrayDataset, ChannelStatistics, Cifar10, Cifar100, CocoDetection, CocoResults, DatasetExt,
        DetectionFiles, Emnist, FashionMnist, HubDataset, ImageFiles, ImageFolder, ImageList,
        ImageNet, IntoSample, Joined, Kmnist, Labelled, Mnist, NamedClasses, Npy, Parquet, Paths,
        Retargeted, Sample, SegmentationFolder, Subset, Tiles, TinyImageNet, Voc, WebDataset, Yolo,
        Zipped, indices_per_class, k_fold, random_split, stratified_k_fold, stratified_split,
    };
    pub use crate::loader::Loader;
    pub use crate::sampler::{
        AspectRatioSampler, BlockShuffleSampler, ClassBalancedSampler, DistributedSampler,
        MixtureSampler, PermutationSampler, PkSampler, RandomSampler, Rank, RepeatedSampler,
        Sampler, SequentialSampler, SubsetRandomSampler, WeightedRandomSampler,
    };
    pub use crate::target::{
        BoxFormat, Boxes, Dense, Instance, InstanceMask, Instances, KeyPoints, Mask, Stitcher,
        Target,
    };
    pub use crate::transform::*;
    pub use crate::{
        ColorMode, DecodeOptions, Depth, Image, ImageStack, ImageTensorExt, Interpolation,
        IntoImage, IntoMapper, Layout, NormalizeTensorExt, PaddingMode, Pretrained, Size, Storage,
    };
}
