//! Bytes, and where they live: files, folders and downloads. It knows nothing of images.
//!
//! This crate is a part of `burn-stoker`, and only what that re-exports is a promise to users.

#[cfg(feature = "download")]
pub mod download;
mod object;
mod paths;
pub mod walk;

pub use object::{FirstReads, Object};
pub use paths::{expand_home, extension_of};
