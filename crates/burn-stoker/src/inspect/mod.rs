//! Opening data of any kind, as the `stoker` program does.
//!
//! ```no_run
//! use burn_stoker::inspect::DataPath;
//! use burn_stoker::prelude::*;
//!
//! let train = DataPath::new("pets").split("train").open()?;
//! println!("{} samples of {:?}", train.len(), train.classes());
//! # Ok::<(), burn_stoker::Error>(())
//! ```

mod any_batch;

pub use any_batch::AnyTargetBatch;
pub use stoker_data::inspect::*;

use super::batch;
