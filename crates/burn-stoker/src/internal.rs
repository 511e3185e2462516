//! What the `stoker` program must know of this build, and what `#[derive(Collate)]` expands to. It is no part of
//! the interface.

pub use burn::tensor::Device;
pub use stoker_data::collate::item;
pub use stoker_data::dataset::image_item::{Followers, Input, Pictures};

use crate::batch::Backend;
pub use crate::batch::collate::{Visit, collate_at_once, describe, stage_field};
pub use crate::batch::numbers::Stack;
pub use crate::batch::options::{CollateOption, stage_partial};
pub use crate::batch::staging::{Pending, Staging};
pub use crate::device::split_device_name;

/// Each feature that a bug report should name, and whether it is on.
pub const FEATURES: [(&str, bool); 8] = [
    ("flex", cfg!(feature = "flex")),
    ("ndarray", cfg!(feature = "ndarray")),
    ("wgpu", cfg!(feature = "wgpu")),
    ("tch", cfg!(feature = "tch")),
    ("cuda", cfg!(feature = "cuda")),
    ("fusion", cfg!(feature = "fusion")),
    ("parquet", cfg!(feature = "parquet")),
    ("remote", cfg!(feature = "remote")),
];

/// Whether `device` is sent bytes by default.
pub fn is_accelerator(device: &Device) -> bool {
    Backend::of(device).is_accelerator()
}

/// The device, by its own name if it has one.
pub fn device_description(device: &Device) -> String {
    #[cfg(any(feature = "wgpu", feature = "cuda"))]
    if let Some(identity) = device.identity() {
        return format!("{} ({})", identity.name, identity.fingerprint);
    }
    format!("{device:?}")
}
