//! What a user has said of some data. `data_path.rs` has the methods that set it and open the data.

use std::path::PathBuf;

use crate::target::BoxFormat;
use crate::{DecodeOptions, Layout, Storage};

/// A path whose kind of data is detected, with settings for what cannot be. A setting that the kind
/// has no use for is ignored.
///
/// | the path | is read as |
/// |---|---|
/// | a folder of IDX files or of CIFAR's, the one above it, or CIFAR's archive | that data set |
/// | Parquet or tar shards: one, a pattern or a folder; `hf://datasets/OWNER/NAME` | a [`ShardsBuilder`](crate::dataset::ShardsBuilder)'s data |
/// | a `.yaml` file, or a folder with one or with `images/` and `labels/` | [`Yolo`](crate::dataset::Yolo) data |
/// | a folder with XML files for its images | [`Voc`](crate::dataset::Voc) data |
/// | a folder of `train/`, `test/` and the like | splits, each of the next three kinds |
/// | a folder with `images/` and `masks/` | a [`SegmentationFolder`](crate::dataset::SegmentationFolder) |
/// | a folder with a list of its labels | that list |
/// | any other folder | an [`ImageFolder`](crate::dataset::ImageFolder), with no classes if it has no folders |
/// | `.csv`, `.tsv`, `.txt`, `.jsonl` | an [`ImageList`](crate::dataset::ImageList) |
/// | `.json` | a [`CocoDetection`](crate::dataset::CocoDetection) |
/// | `.npy`, `.npz` | an [`Npy`](crate::dataset::Npy) |
///
/// A zip or tar file is a folder. All but the first kind and the last may be at a URL.
#[derive(Debug, Clone)]
#[must_use]
pub struct DataPath {
    pub(super) path: PathBuf,
    pub(super) storage: Storage,
    pub(super) config: Option<String>,
    pub(super) image_column: Option<String>,
    pub(super) mask_column: Option<String>,
    pub(super) drop_unlabelled: bool,
    pub(super) split: Option<String>,
    pub(super) unlabelled: bool,
    pub(super) classes: Option<Vec<String>>,
    pub(super) excluded: Vec<PathBuf>,
    pub(super) root: Option<PathBuf>,
    pub(super) encoding: Option<String>,
    pub(super) path_column: Option<String>,
    pub(super) label_column: Option<String>,
    pub(super) path_template: Option<String>,
    pub(super) header: Option<bool>,
    pub(super) layout: Option<Layout>,
    pub(super) images_array: Option<String>,
    pub(super) targets_array: Option<String>,
    pub(super) targets_file: Option<PathBuf>,
    pub(super) suffixes: [String; 2],
    pub(super) allow_unpaired: bool,
    pub(super) mask_colors: Option<Vec<([u8; 3], u16)>>,
    pub(super) drop_bad_boxes: bool,
    pub(super) keep_crowds: bool,
    pub(super) box_format: Option<BoxFormat>,
    pub(super) flip_order: Option<Vec<usize>>,
    pub(super) instances: bool,
    pub(super) class_masks: bool,
    pub(super) decoding: DecodeOptions,
    pub(super) exif_orientation: Option<bool>,
}
