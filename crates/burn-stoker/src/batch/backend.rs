//! What kind of backend a device belongs to.

use burn::tensor::Device;

use super::memo::Memo;

/// burn tells a device's backend only in its debug text, unless that backend is a dependency.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Backend {
    /// Takes only memory that it can own, and would copy any other twice.
    NdArray,
    LibTorchCpu,
    /// Software adapters too, whose kernels run on the cores that could have made the floats.
    OtherCpu,
    Accelerator,
}

impl Backend {
    pub fn of(device: &Device) -> Self {
        thread_local! {
            static KNOWN: Memo<(), Backend> = const { Memo::new() };
        }
        KNOWN.with(|known| known.get(device, (), || Self::find(device)))
    }

    fn find(device: &Device) -> Self {
        match format!("{device:?}") {
            text if text.contains("NdArray") => Self::NdArray,
            text if text.contains("LibTorch(Cpu") => Self::LibTorchCpu,
            text if text.contains("Flex") || text.contains("Cube(Cpu") => Self::OtherCpu,
            #[cfg(feature = "wgpu")]
            _ if device.identity().is_some_and(|identity| identity.physical.is_none()) => {
                Self::OtherCpu
            }
            _ => Self::Accelerator,
        }
    }
}
