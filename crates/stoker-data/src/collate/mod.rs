//! Laying a batch's images and numbers side by side in host memory, ready to be sent to a device.

mod arrange;
mod array;
mod buffer;
mod context;
mod host;
mod info;
pub mod item;
mod numbers;
mod pool;
mod sequence;
mod shared;
mod stacking;
pub mod targets;

pub use arrange::{arrange, arrange_items, pad_to, padded_size};
pub use array::{Buffer, HostArray, Zeroed};
pub use buffer::{Allocate, BatchBuffer, Memory, Values};
pub use context::{BatchContext, current_indices};
pub use host::HostBatch;
pub use info::{BatchInfo, keys};
pub use numbers::{Number, Row, Stored};
pub use pool::{BufferPool, Lease, zeros};
pub use sequence::{Padded, Sequence, pad};
pub use shared::{SharedBuffers, Slot};
pub use stacking::{are_bytes, check_alike, check_targets, prepare, require_floats, stack};
