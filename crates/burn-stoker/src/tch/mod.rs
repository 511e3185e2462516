//! The loader and its batches for plain `tch`. It needs the feature `plain-tch`, and none of burn's tensors.
//!
//! These are the modules of the same names at the crate's root, compiled for `tch::Tensor`s. So they have the same
//! settings, seeds and saved state, and their examples show burn's tensors. Datasets, transforms and samplers are
//! the root's own.
//!
//! | | on burn | on tch |
//! |---|---|---|
//! | a tensor | `Tensor<4>`, `Tensor<1, Int>`, `Tensor<2, Bool>` | a `tch::Tensor` of `Float`, `Int64` or `Bool` |
//! | the default device | burn's | the CPU |
//! | half precision | `dtype(FloatDType::F16)` | `dtype(Kind::Half)` |
//! | cloning a batch | `clone` | `shallow_clone` on its tensors |
//! | transforms on the device, `to_tensor`, and burn's traits | yes | no |
//!
//! A struct derives `Collate` for the library whose derive is in scope. Workers write each batch straight into libtorch's memory,
//! so on the CPU nothing is copied. For a GPU, two threads copy the prefetched batches over, from memory that is not pinned.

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
        Collate, CutMix, ImageBatch, ImageBatcher, ItemBatcher, MixMode, MixUp, MixUpOrCutMix,
        WindowBatch,
    };
    pub use super::loader::Loader;
}
