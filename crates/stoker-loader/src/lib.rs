//! The loader of `burn-stoker`, without devices and tensors. Use it through that crate, whose manual says
//! what is promised.
//!
//! A [`RawLoader`] counts the epochs, and saves and restores its state. For each epoch it hands a
//! [`Collator`] and the dataset's [`Items`] to its threads, and [`RawBatches`] gives their batches in order.
//!
//! | module | holds |
//! |---|---|
//! | `scheduler` | the state machine that decides who does what, with no thread and no clock |
//! | `pool` | the threads that carry out its orders |
//! | `permits` | where those threads wait for a core or for memory |
//! | `job` | what those threads do for a batch: read, collate and upload |
//! | `loader` | epochs, slices, endless iteration, skipped samples and the saved state |

mod job;
mod limits;
mod loader;
mod permits;
mod pool;
mod scheduler;
mod serial_rayon;
mod statistics;
mod steps;

pub use job::{AnyBatch, Collated, Collator, Items};
pub use limits::{Options, UPLOADERS};
pub use loader::{LoaderState, PairState, RawBatches, RawEndless, RawLoader, Settings, StartEpoch};
pub use pool::Clock;
pub use statistics::{LoaderStatistics, Stage};
