//! Datasets, transforms, samplers and a fast, reproducible data loader for burn: what torchvision and `DataLoader` are to PyTorch.
//!
//! A program has three parts. A [dataset] gives samples by index, [transforms](transform) augment each one as it is read, and a
//! [`Loader`](loader::Loader) gathers them into tensors on a device.
//!
//! ```
//! use burn::tensor::Device;
//! use burn_stoker::prelude::*;
//!
//! // 1. A dataset. For a folder of photos, write `ImageFolder::open("pets")?`.
//! let images = ndarray::Array4::<u8>::zeros((100, 32, 32, 3));
//! let dataset = ArrayDataset::new(images, (0..100usize).map(|index| index % 10))?;
//! let [train, valid] = stratified_split(dataset, [0.8, 0.2], 7)?;
//!
//! // 2. Transforms, with torchvision's names. Nothing runs yet.
//! let augment = Compose::new()
//!     .then(RandomCrop::new(32).padding(4))
//!     .then(RandomHorizontalFlip::default())
//!     .then(ToTensor::new())
//!     .then(Normalize::cifar10());
//! let train = train.transform_first(augment);
//!
//! // 3. A loader. Each loop over it is the next epoch, and the seed decides every batch.
//! let loader = Loader::builder(train).batch_size(20).shuffle(true).seed(7).device(&Device::flex()).build()?;
//! for batch in &loader {
//!     let ImageBatch { images, targets, .. } = batch?;
//!     assert_eq!((images.dims(), targets.dims()), ([20, 3, 32, 32], [20]));
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! `transform_first` changes the image alone. `transform` also moves its masks, boxes and key points. Each batch is a `Result`, so a
//! file that cannot be read is an [`Error`] that names it.
//!
//! # Samples that are not an image and a class
//!
//! Derive [`Collate`](macro@batch::Collate) for a struct. Its batch has the same field names.
//!
//! ```
//! use burn_stoker::prelude::*;
//!
//! #[derive(Clone, Collate)]
//! struct Review {
//!     tokens: Vec<u32>,
//!     stars: f32,
//! }
//!
//! let reviews = InMemory::new((1..=4).map(|len| Review { tokens: vec![7; len], stars: 4.5 }));
//! let ReviewBatch { tokens, stars, .. } = Loader::builder(reviews).batch_size(4).build()?.iter().next().unwrap()?;
//! assert_eq!((tokens.values.dims(), tokens.lengths, stars.dims()), ([4, 4], vec![1, 2, 3, 4], [4]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Where to look
//!
//! | to | see |
//! |---|---|
//! | open your files, of any layout | [`DataPath`](dataset::DataPath); for rows, [`Table`](dataset::Table) |
//! | read from a bucket or the Hub | [`Storage`] |
//! | decode grey, 16-bit or many bands | [`DecodeOptions`] |
//! | use a pretrained model's preprocessing | [`Pretrained`] |
//! | move masks, boxes and key points, or undo the moves | [`target`], [`Origin`] |
//! | choose the order, an epoch's length, or a process's share | [`sampler`] |
//! | set workers, prefetch and memory; save and resume | [`LoaderBuilder`](loader::LoaderBuilder), [`Loader::state`](loader::Loader::state) |
//! | pad, mix, or batch in your own way | [`batch`] |
//! | seed a transform outside a loader | [`random::with_seed`] |
//! | make one image a tensor, or transform tensors | [`ImageTensorExt`], [`TransformTensorExt`] |
//! | serve a model | [`Preprocessor`] |
//!
//! The book, in the repository's `docs/`, has a tutorial and a guide for each job.
//!
//! # Features
//!
//! | feature | adds |
//! |---|---|
//! | `parquet` | Parquet files |
//! | `remote` | URLs: HTTP, the Hugging Face Hub, S3, Google Cloud Storage and Azure |
//! | `train` | burn's `train`, and resuming its `SupervisedTraining` together with a loader |
//! | `flex`, `ndarray`, `wgpu`, `tch`, `cuda` | that backend of burn's, and its name for [`device_by_name`] |
//! | `fusion` | burn's `fusion` and `autotune`, and this library's own GPU kernels |
//! | `plain-tch` | batches of `tch::Tensor`s, in the module `tch` |
//! | `burn-items` | burn's own vision items as samples |
//! | `burn` (default), `data`, `serving` | everything; datasets with no tensors; `Preprocessor` alone, with no C |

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

/// What a training program names: `use burn_stoker::prelude::*;`.
///
/// That is every transform of [`transform`], the datasets and splits of [`dataset`], the samplers of [`sampler`], the targets of
/// [`target`], the [`Loader`](loader::Loader) with its batchers, and the traits whose methods those use. Types that are only given back,
/// the traits for extending the library, `Result`, `Error` and `random` are imported by name.
#[cfg(feature = "burn")]
pub mod prelude {
    pub use burn::data::dataloader::DataLoader;
    #[doc(no_inline)]
    pub use stoker_data::prelude::*;

    #[cfg(feature = "train")]
    pub use crate::SupervisedTrainingExt;
    pub use crate::batch::{
        Collate, CutMix, ImageBatch, ImageBatcher, ItemBatcher, MixMode, MixUp, MixUpOrCutMix,
        WindowBatch,
    };
    pub use crate::loader::Loader;
    pub use crate::{ImageTensorExt, IntoMapper, TransformTensorExt};
    pub use crate::{Preprocessor, PreprocessorTensorExt};
}
