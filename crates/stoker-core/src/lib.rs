//! What every crate of `burn-stoker` shares: the error, warnings, a read's context with its random draws and
//! its stopwatch, the share of the machine and its memory budget, readable objects, and the choice of vector
//! instructions.
//!
//! Only what `burn-stoker` re-exports is a promise to users.

pub mod budget;
pub mod context;
pub mod cpu;
mod error;
pub mod failure;
pub mod machine;
#[cfg(feature = "fs")]
pub mod object;
pub mod offload;
pub mod pages;
pub mod random;
mod setting;
pub mod stopwatch;
mod warning;

pub use error::{Error, ErrorKind, Result, printable};
pub use setting::{Flag, Setting};
pub use warning::{print_warnings, warn};
