//! The layouts that data can have.

use std::fmt;

macro_rules! layouts {
    ($($(#[$doc:meta])* $variant:ident $name:literal $phrase:literal $preset:literal;)*) => {
        /// How a dataset's files are laid out.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
        #[non_exhaustive]
        pub enum DataLayout {
            $($(#[$doc])* $variant,)*
        }

        impl DataLayout {
            pub(super) const NAMES: &[(&str, Self)] = &[$(($name, Self::$variant)),*];

            /// Its name in `stoker show` and `--read-as`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// What opens this layout and no other.
            pub(crate) fn preset(self) -> &'static str {
                match self { $(Self::$variant => $preset,)* }
            }
        }

        pub(super) const ALL: Set = &[$(DataLayout::$variant),*];

        /// A phrase for messages.
        impl fmt::Display for DataLayout {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self { $(Self::$variant => $phrase,)* })
            }
        }
    };
}

layouts! {
    /// A folder for each class.
    Classes "classes" "a folder for each class" "ImageFolder";
    /// Names that start with their class and end in a number, as `cat.1.jpg` does.
    Names "names" "a class in each file's name" "DataPath";
    /// Images with no targets.
    #[default]
    Images "images" "images with no targets" "DataPath";
    /// The Hub's `imagefolder`: a `metadata` file among the images, or else their innermost folders.
    ImageFolder "imagefolder" "the Hub's imagefolder" "ImageList";
    /// A list with a row for each image, or for each box.
    List "list" "a list of images" "ImageList";
    /// A file of text or of JSON for each image, such as its caption.
    Sidecars "sidecars" "images with a sidecar file each" "DataPath";
    /// A mask for each image.
    Masks "masks" "images and their masks" "DataPath or SegmentationFolder";
    /// COCO's JSON files.
    Coco "coco" "COCO data" "DataPath or CocoDetection";
    /// YOLO's text files, with a `data.yaml`, darknet's names or neither.
    Yolo "yolo" "YOLO data" "Yolo";
    /// Pascal VOC's XML files.
    Voc "voc" "Pascal VOC data" "Voc";
    /// Labelme's JSON files.
    Labelme "labelme" "Labelme data" "DataPath";
    /// Rows in CSV or JSON Lines that name no images.
    Table "table" "a table with no images" "Table";
    /// Parquet files.
    Parquet "parquet" "Parquet files" "Parquet";
    /// WebDataset's tar files.
    WebDataset "webdataset" "WebDataset's tar files" "WebDataset";
    /// ImageNet or Tiny ImageNet, as published.
    ImageNet "imagenet" "ImageNet" "ImageNet";
    /// A `.npy` or `.npz` file of many images.
    Arrays "arrays" "NumPy's arrays" "Npy";
    /// The files of MNIST, CIFAR and their like.
    Builtin "builtin" "a built-in dataset" "its own type";
}

impl DataLayout {
    pub(crate) fn is_shards(self) -> bool {
        SHARDS.contains(&self)
    }
}

// These are the sets that an option's definition names.
use DataLayout::*;
pub(super) type Set = &'static [DataLayout];
pub(super) const LOOSE: Set = &[
    Classes,
    Names,
    Images,
    ImageFolder,
    List,
    Sidecars,
    Masks,
    Coco,
    Yolo,
    Voc,
    Labelme,
    ImageNet,
];
pub(super) const SHARDS: Set = &[Parquet, WebDataset];
pub(super) const LISTS: Set = &[List, ImageFolder];
pub(super) const TABLES: Set = &[Table];
pub(super) const COLUMNS: Set = &[Table, List, ImageFolder, Sidecars, Parquet, WebDataset];
pub(super) const CLASSES: Set = &[Classes, Names, Images, ImageNet];
pub(super) const MASKS: Set = &[Masks];
pub(super) const COCO: Set = &[Coco];
pub(super) const YOLO: Set = &[Yolo];
pub(super) const VOC: Set = &[Voc];
pub(super) const LABELME: Set = &[Labelme];
pub(super) const ARRAYS: Set = &[Arrays];
