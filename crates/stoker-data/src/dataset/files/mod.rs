//! Datasets of image files, whatever layout those were found in.

mod coco_detection;
mod coco_results;
pub(crate) mod detection;
pub(super) mod id;
mod image_files;
mod kept;
mod orientation;
mod rotated;
pub(super) mod segmentation;
mod source;
mod stored;
pub(super) mod targets;

pub use coco_detection::CocoDetection;
pub use coco_results::CocoResults;
pub use detection::DetectionFiles;
pub use image_files::ImageFiles;
pub use rotated::RotatedFiles;
pub use segmentation::SegmentationFolder;
pub(super) use source::{Files, Names};
pub(crate) use stored::Stored;
