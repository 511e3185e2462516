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
/// If the name is unknown, this crate was built without the device's feature, or its driver is missing.
#[allow(deprecated, reason = "burn still ships its ndarray and libtorch backends")]
pub fn device_by_name(name: &str) -> Result<Device> {
    match name {
        #[cfg(feature = "flex")]
        "flex" => Ok(Device::flex()),
        #[cfg(feature = "ndarray")]
        "ndarray" => Ok(Device::ndarray()),
        #[cfg(feature = "wgpu")]
        "wgpu" => opened(
            Device::wgpu(Default::default()),
            "install a Vulkan, Metal or DirectX 12 driver; without a GPU, Mesa's software Vulkan will do",
        ),
        #[cfg(feature = "tch")]
        "libtorch" => Ok(Device::libtorch()),
        #[cfg(feature = "cuda")]
        "cuda" => opened(Device::cuda(0), "install NVIDIA's driver and the CUDA toolkit"),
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

/// burn looks for the driver at a device's first use, and panics if there is none.
#[cfg(any(feature = "wgpu", feature = "cuda"))]
fn opened(device: Device, fix: &str) -> Result<Device> {
    let first_use = || {
        burn::tensor::Tensor::<1>::zeros([1], &device).try_into_data().map_err(crate::Error::other)
    };
    match crate::failure::catch_panic("burn", first_use) {
        Ok(_) => Ok(device),
        Err(cause) => Err(crate::Error::new(
            crate::ErrorKind::NotFound,
            format!("{device:?} cannot be opened ({cause}); {fix}"),
        )),
    }
}
