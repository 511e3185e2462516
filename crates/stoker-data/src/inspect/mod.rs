//! Opening data of any kind.

mod any_dataset;
mod any_target;
mod data_path;
mod formats;
mod settings;
mod warning;

#[doc(hidden)]
pub use any_dataset::About;
pub use any_dataset::AnyDataset;
pub use any_target::AnyTarget;
#[doc(hidden)]
pub use formats::WrittenIndex;
pub use settings::DataPath;
pub use warning::{Concern, Warning};

#[doc(hidden)]
pub use crate::dataset::files::detection::SLACK as BOX_SLACK;
