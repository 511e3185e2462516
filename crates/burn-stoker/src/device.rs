//! Choosing a device at run time.

use burn::tensor::Device;

use crate::Result;
use crate::failure::argument;

/// The names that [`device_by_name`] knows, whether or not this build has their features.
pub const DEVICE_NAMES: &[&str] = &["flex", "ndarray", "wgpu", "libtorch", "cuda"];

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
        _ if DEVICE_NAMES.contains(&name) => {
            let feature = if name == "libtorch" { "tch" } else { name };
            Err(argument(format!(
                "the {name} device is not in this build; enable the cargo feature `{feature}`"
            )))
        }
        _ => Err(argument(format!(
            "there is no device called {name:?}; choose from {}",
            DEVICE_NAMES.join(", ")
        ))),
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
