//! Choosing a device at run time.

use burn::tensor::Device;

use crate::Result;
use crate::failure::argument;

/// Each device's name, and the cargo feature that it needs.
const DEVICES: [(&str, &str); 5] = [
    ("flex", "flex"),
    ("ndarray", "ndarray"),
    ("wgpu", "wgpu"),
    ("libtorch", "tch"),
    ("cuda", "cuda"),
];

/// The device called `flex`, `ndarray`, `wgpu`, `libtorch` or `cuda`.
///
/// # Errors
/// If the name is unknown, or this crate was built without the device's feature.
#[allow(deprecated, reason = "burn still ships its ndarray and libtorch backends")]
pub fn device_by_name(name: &str) -> Result<Device> {
    match name {
        #[cfg(feature = "flex")]
        "flex" => Ok(Device::flex()),
        #[cfg(feature = "ndarray")]
        "ndarray" => Ok(Device::ndarray()),
        #[cfg(feature = "wgpu")]
        "wgpu" => Ok(Device::wgpu(Default::default())),
        #[cfg(feature = "tch")]
        "libtorch" => Ok(Device::libtorch()),
        #[cfg(feature = "cuda")]
        "cuda" => Ok(Device::cuda(0)),
        _ => Err(argument(match DEVICES.iter().find(|(known, _)| *known == name) {
            Some((_, feature)) => format!(
                "the {name} device is not in this build; enable the cargo feature `{feature}`"
            ),
            None => format!(
                "there is no device called {name:?}; choose from {}",
                DEVICES.map(|(name, _)| name).join(", ")
            ),
        })),
    }
}
