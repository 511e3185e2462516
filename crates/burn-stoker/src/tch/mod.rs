//! The loader and its batches for plain `tch`. It needs the feature `plain-tch`, and none of burn's tensors.
//!
//! These are the modules of the same names at the crate's root, compiled for `tch::Tensor`s. So they have the same
//! settings, seeds and saved state, and their examples show burn's tensors. Data sets, transforms and samplers are
//! the root's own.

#![allow(clippy::duplicate_mod, reason = "each file is compiled once for each tensor library")]
#![allow(clippy::clone_on_copy, reason = "burn's device is not Copy")]

pub mod batch;
#[path = "../inspect/mod.rs"]
pub mod inspect;
#[path = "../loader/mod.rs"]
pub mod loader;

pub use batch::library::{Bool, Float, Int, Tensor};

/// What most programs need: `use burn_stoker::tch::prelude::*;`.
pub mod prelude {
    #[doc(no_inline)]
    pub use stoker_data::prelude::*;

    pub use super::batch::{
        Collate, CutMix, ImageBatch, ImageBatcher, ItemBatch, ItemBatcher, MixMode, MixUp,
        MixUpOrCutMix, WindowBatch,
    };
    pub use super::loader::Loader;
}
