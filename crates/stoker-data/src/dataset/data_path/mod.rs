//! The one builder of every dataset that is read from a path, and its presets.

mod builder;
mod presets;

pub use builder::DataPath;
pub(crate) use builder::require_to_apply;
pub use presets::{
    HubDataset, ImageFolder, ImageList, ImageNet, Npy, Parquet, Voc, WebDataset, Yolo,
};
