//! Laying a batch's images side by side in host memory, ready to be sent to a device.

mod buffer;
mod context;
mod host;
pub mod item;
mod pool;
mod shared;
mod stacking;

pub use buffer::{Allocate, BatchBuffer, Memory, Values};
pub use context::{BatchContext, current_indices};
pub use host::HostBatch;
pub use pool::{BufferPool, Lease, untouched_zeros, zeros};
pub use shared::{SharedBuffers, Slot};
pub use stacking::{
    are_bytes, check_alike, check_targets, paths_of, prepare, require_floats, stack,
};
