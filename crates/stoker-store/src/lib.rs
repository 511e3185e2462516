//! Bytes, and where they live: disks, archives, servers and shards. It knows nothing of pixels.
//!
//! This crate is a part of `burn-stoker`, and only what that re-exports is a promise to users.

// Some helpers serve only what `remote` and `parquet` add.
#![cfg_attr(not(feature = "remote"), allow(dead_code))]

mod first_reads;
#[cfg(unix)]
mod kept_open;
mod local;
mod object;
mod paths;

pub use first_reads::FirstReads;
pub use local::LocalFile;
pub use object::{InMemory, Object, Part, Reader};
pub use paths::{expand_home, extension_of};

#[cfg(feature = "data")]
mod archive;
#[cfg(feature = "data")]
mod cache;
#[cfg(feature = "data")]
pub mod download;
#[cfg(feature = "data")]
mod file_lock;
#[cfg(feature = "data")]
mod image_names;
#[cfg(feature = "data")]
mod net;
#[cfg(feature = "data")]
mod packed_json;
#[cfg(feature = "data")]
mod progress;
#[cfg(feature = "data")]
#[cfg_attr(not(feature = "remote"), path = "no_remote.rs")]
mod remote;
#[cfg(feature = "data")]
pub mod shards;
#[cfg(feature = "data")]
mod storage;
#[cfg(feature = "data")]
mod threads;
#[cfg(feature = "data")]
mod tree;

#[cfg(feature = "data")]
pub use {
    image_names::has_image_extension,
    storage::Storage,
    threads::in_parallel,
    tree::{Listing, Tree, is_remote},
};
