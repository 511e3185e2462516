//! Opening and looking at data of any kind.

mod any_dataset;
mod any_target;
mod box_survey;
mod checkup;
mod data_path;
mod formats;
mod pipeline;
mod preview;
mod settings;
mod single;
mod summary;
mod warning;

pub use any_dataset::AnyDataset;
pub use any_target::AnyTarget;
pub use checkup::{Checkup, Form, SampleId};
pub use formats::WrittenIndex;
#[doc(hidden)]
pub use pipeline::open_pipeline;
pub use preview::Preview;
pub use settings::DataPath;
pub use single::save_image;
pub use summary::Summary;
pub use warning::{Concern, Warning};
