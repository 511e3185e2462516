//! Transforms that change colours. They take 0 as black, so they come before Normalize.

mod adjust;
mod jitter;

pub use jitter::{ColorJitter, Jitter};
