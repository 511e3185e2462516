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

mod any_batch;
mod doctor;
mod machine;
mod single;
mod throughput;

pub use any_batch::AnyTargetBatch;
pub use doctor::{Doctor, Measurement, Trial};
pub use machine::Machine;
pub use single::apply_on_device;
pub use stoker_data::inspect::*;
pub use throughput::Throughput;
// For the `stoker` program, and no part of the interface.
#[doc(hidden)]
pub use {
    stoker_core::failure::catch_panic, stoker_core::printable, stoker_vision::internal::AnyPipeline,
};
