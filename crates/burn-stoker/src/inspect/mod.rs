//! Looking at data of any kind: all that the `stoker` program does. It needs the `inspect` feature.
//!
//! ```no_run
//! use burn_stoker::inspect::{Checkup, DataPath, Summary};
//!
//! let data = DataPath::new("pets");
//! println!("{:?}", Summary::compute(&data.open()?, || ())?.classes);
//! for error in Checkup::run(&data.open_all()?, || ()).bad_samples {
//!     println!("{error}");
//! }
//! # Ok::<(), burn_stoker::Error>(())
//! ```

mod any_dataset;
mod any_target;
mod box_survey;
mod checkup;
mod data_path;
mod doctor;
mod formats;
mod machine;
mod pipeline;
mod preview;
mod single;
mod summary;
mod throughput;
mod warning;

pub use any_dataset::AnyDataset;
pub use any_target::{AnyTarget, AnyTargetBatch};
pub use checkup::{Checkup, Form, SampleId};
pub use data_path::DataPath;
pub use doctor::{Doctor, Measurement, Trial};
pub use formats::WrittenIndex;
pub use machine::Machine;
pub use preview::Preview;
pub use single::{apply_on_device, save_image};
// For the `stoker` program, and no part of the interface.
pub use summary::Summary;
pub use throughput::Throughput;
pub use warning::{Concern, Warning};
#[doc(hidden)]
pub use {
    pipeline::open_pipeline, stoker_core::failure::catch_panic, stoker_core::printable,
    stoker_vision::internal::AnyPipeline,
};
