//! What the `stoker` program must know of this build. It is no part of the interface.

use burn::tensor::Device;

pub use crate::batch::library::is_accelerator;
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

/// The device, by its own name if it has one.
pub fn device_description(device: &Device) -> String {
    #[cfg(any(feature = "wgpu", feature = "cuda"))]
    if let Some(identity) = device.identity() {
        return format!("{} ({})", identity.name, identity.fingerprint);
    }
    format!("{device:?}")
}
