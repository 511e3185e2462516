//! Datasets, and lazy views of any burn `Dataset`.
//!
//! | to | use |
//! |---|---|
//! | open any folder, export, archive or URL | [`DataPath`] |
//! | open one layout | [`ImageFolder`], [`ImageList`], [`SegmentationFolder`], [`CocoDetection`], [`Yolo`], [`Voc`], [`Parquet`], [`WebDataset`], [`HubDataset`], [`Npy`], [`ImageNet`] |
//! | download a small classic | [`Mnist`], [`FashionMnist`], [`Kmnist`], [`Cifar10`], [`Cifar100`] |
//! | wrap what you have | [`ImageFiles`], [`ArrayDataset`], [`InMemory`] |
//! | read rows, series, tokens or clips | [`Table`], [`Encoder`], [`Windows`], [`TokenFile`], [`Clips`] |
//! | transform or cache | [`DatasetExt`] |
//! | split | [`random_split`], [`stratified_split`], [`group_split`], [`time_split`], and each one's `k_fold` |
//! | select, join or relabel | [`Subset`], [`Joined`], [`Zipped`], [`NamedClasses`], [`Retargeted`], [`WithLabels`], [`Tiles`] |
//!
//! Any other burn `Dataset` can be transformed if its items are `(image, target)` pairs or implement [`IntoSample`]. The feature
//! `burn-items` implements that for burn's `MnistItem`, and for its `ImageDatasetItem` with one label.

mod array;
pub(crate) mod builtin;
#[cfg(feature = "burn-items")]
mod burn_items;
mod cached;
mod classes;
mod combined;
pub(crate) mod data_path;
pub(crate) mod deferred;
mod draws;
mod ext;
pub(crate) mod files;
mod formats;
mod frames;
#[doc(hidden)]
pub mod image_item;
mod in_memory;
mod inventory;
mod joined;
#[doc(hidden)]
pub mod keys;
mod labelled;
pub(crate) mod layout;
pub(crate) mod names;
pub(crate) mod npy;
pub(crate) mod options;
mod paths;
mod retargeted;
mod sample;
mod sharded;
mod split;
mod statistics;
mod subset;
pub(crate) mod table;
pub(crate) mod text;
mod texts;
mod tiles;
mod transformed;
pub(crate) mod warning;
mod windows;
mod with_labels;
mod zipped;

pub use array::ArrayDataset;
pub use builtin::{
    Builtin, BuiltinBuilder, Cifar10, Cifar100, Emnist, FashionMnist, Kmnist, Mnist,
};
pub use cached::Cached;
pub use classes::NamedClasses;
pub use combined::Combined;
pub use data_path::{
    DataPath, HubDataset, ImageFolder, ImageList, ImageNet, Npy, Parquet, Voc, WebDataset, Yolo,
};
pub use ext::{DatasetExt, SampleTransform};
pub use files::{
    CocoDetection, CocoResults, DetectionFiles, ImageFiles, RotatedFiles, SegmentationFolder,
};
pub use frames::Frames;
pub use image_item::ImageItem;
pub use in_memory::InMemory;
pub use joined::{Either, Joined};
pub use labelled::Labelled;
pub use options::DataLayout;
pub use paths::Paths;
pub use retargeted::Retargeted;
pub use sample::{IntoSample, MultiView, Sample};
pub use split::{
    Fold, Share, group_k_fold, group_split, indices_per_class, k_fold, random_split,
    stratified_group_k_fold, stratified_group_split, stratified_k_fold, stratified_split,
    time_k_fold, time_split,
};
pub use statistics::ChannelStatistics;
pub use subset::Subset;
pub use table::{ColumnSummary, Encoder, FittedEncoder, Impute, Rows, Table};
pub use tiles::Tiles;
pub use transformed::{Transformed, TransformedFirst};
pub use windows::{
    Clips, Series, SeriesRows, SlidingWindow, TokenFile, TokenFormat, TokenWindows, Window, Windows,
};
pub use with_labels::WithLabels;
pub use zipped::Zipped;

#[doc(hidden)]
pub use crate::sampler::{Blocks, Sharded};

/// burn's `Dataset::get` is documented to panic out of range.
#[inline]
#[track_caller]
fn assert_in_range(index: usize, len: usize) {
    assert!(index < len, "index {index} is out of range for a dataset of {len} samples");
}

/// Calls `get`. Wrappers keep this as a pointer, which hides the type of the items from theirs.
fn read_sample<I: ImageItem, E: std::error::Error + Send + Sync + 'static>(
    dataset: &impl burn_dataset::Dataset<I, E>,
    index: usize,
) -> crate::Result<Sample<I::Target>> {
    dataset.get(index).map_err(crate::Error::other)?.split()
}

/// Calls `get_many`, which must give one item for each index.
#[doc(hidden)]
pub fn get_many<I, E: std::error::Error + Send + Sync + 'static>(
    dataset: &impl burn_dataset::Dataset<I, E>,
    indices: &[usize],
) -> crate::Result<Vec<I>> {
    let items = dataset.get_many(indices.to_vec()).map_err(crate::Error::other)?;
    if items.len() != indices.len() {
        let (found, asked) = (items.len(), indices.len());
        let message =
            format!("get_many gave {found} items for {asked} indices; make it give one for each");
        return Err(crate::failure::incompatible(message));
    }
    Ok(items)
}
