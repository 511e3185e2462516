//! Bytes, and where they live: disks, archives, servers and shards. It knows nothing of pixels.
//!
//! This crate is a part of `burn-stoker`, and only what that re-exports is a promise to users.

// Some helpers serve only what `remote` and `parquet` add.
#![cfg_attr(not(feature = "remote"), allow(dead_code))]

mod archive;
mod cache;
mod config;
pub mod download;
mod expansion;
mod file_lock;
mod first_reads;
mod image_names;
mod index_cache;
mod net;
mod object;
mod packed_json;
mod paths;
mod progress;
#[cfg_attr(not(feature = "remote"), path = "no_remote.rs")]
mod remote;
mod secrets;
pub mod shards;
mod threads;
mod tree;
mod volume;

pub use first_reads::FirstReads;
pub use image_names::has_image_extension;
pub use object::{InMemory, Part};
pub use paths::{expand_home, extension_of};
pub use stoker_core::object::{LocalFile, Object, Reader};
pub use threads::in_parallel;
pub use tree::{Storage, Tree, is_remote};
pub use volume::Listing;
