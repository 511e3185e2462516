//! The datasets, samplers and host collation of `burn-stoker`. Of burn it needs only `burn-dataset`, so it
//! builds without any tensors.
//!
//! A [`sampler`] chooses the indices, a [`dataset`] reads and transforms their samples, and [`collate`] lays
//! those side by side in host memory. Use it through `burn-stoker`, whose manual says what is promised.

pub mod collate;
pub mod dataset;
mod groups;
pub mod inspect;
pub mod pack;
mod pretrained;
pub mod sampler;

pub use pretrained::Pretrained;
use stoker_core::failure;
#[doc(inline)]
pub use stoker_store::{Storage, download};
pub use stoker_vision::{
    ColorMode, DecodeOptions, Depth, Error, ErrorKind, FileFormat, Fill, Image, ImageStack,
    Interpolation, IntoImage, Layout, MAX_OUTPUT_PIXELS, Origin, Padding, PaddingMode, Pixel,
    Result, Setting, Size, random, target, transform,
};

/// The part of `burn-stoker`'s prelude that needs no tensors.
pub mod prelude {
    pub use burn_dataset::{Dataset, DatasetError};

    pub use crate::collate::Sequence;
    pub use crate::dataset::{
        ArrayDataset, ChannelStatistics, Cifar10, Cifar100, Clips, CocoDetection, CocoResults,
        DataLayout, DataPath, DatasetExt, DetectionFiles, Emnist, Encoder, FashionMnist,
        FittedEncoder, Frames, HubDataset, ImageFiles, ImageFolder, ImageList, ImageNet, Impute,
        InMemory, IntoSample, Joined, Kmnist, Labelled, Mnist, NamedClasses, Npy, Parquet, Paths,
        Retargeted, Sample, SegmentationFolder, Series, SlidingWindow, Subset, Table, Tiles,
        TokenFile, TokenFormat, Voc, WebDataset, Windows, WithLabels, Yolo, Zipped, group_k_fold,
        group_split, indices_per_class, k_fold, random_split, stratified_group_k_fold,
        stratified_group_split, stratified_k_fold, stratified_split, time_k_fold, time_split,
    };
    pub use crate::inspect::{AnyDataset, AnyTarget};
    pub use crate::sampler::{
        AspectBuckets, AspectRatioSampler, BlockShuffleSampler, BucketSampler,
        ClassBalancedSampler, DistributedSampler, MixtureSampler, PermutationSampler, PkSampler,
        RandomSampler, Rank, RepeatedSampler, Sampler, SequentialSampler, SubsetRandomSampler,
        WeightedRandomSampler,
    };
    pub use crate::target::{
        BoxFormat, Boxes, Dense, Flow, Instance, InstanceMask, Instances, KeyPoints, Mask,
        RotatedBoxes, Stitcher, Target,
    };
    pub use crate::transform::*;
    pub use crate::{
        ColorMode, DecodeOptions, Depth, Image, Interpolation, IntoImage, Layout, PaddingMode,
        Pretrained, Size, Storage,
    };
}
