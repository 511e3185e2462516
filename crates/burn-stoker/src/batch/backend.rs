//! What kind of backend a device belongs to.

use burn::tensor::Device;

use super::memo::Memo;

/// burn tells a device's backend only in its debug text, unless that backend is a dependency.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Backend {
    /// Takes only memory that it can own, and would copy any other twice.
    NdArray,
    LibTorchCpu,
    Flex,
    /// CubeCL's kernels, on the cores that could have made the floats. Software adapters are of this kind.
    CubeCpu,
    CubeGpu,
    OtherAccelerator,
}

impl Backend {
    pub fn of(device: &Device) -> Self {
        thread_local! {
            static KNOWN: Memo<(), Backend> = const { Memo::new() };
        }
        KNOWN.with(|known| known.get(device, (), || Self::find(device)))
    }

    pub fn is_accelerator(self) -> bool {
        matches!(self, Self::CubeGpu | Self::OtherAccelerator)
    }

    /// Whether it compiles kernels as it runs.
    pub fn is_cubecl(self) -> bool {
        matches!(self, Self::CubeCpu | Self::CubeGpu)
    }

    fn find(device: &Device) -> Self {
        match format!("{device:?}") {
            text if text.contains("NdArray") => Self::NdArray,
            text if text.contains("LibTorch(Cpu") => Self::LibTorchCpu,
            text if text.contains("Flex") => Self::Flex,
            text if text.contains("Cube(Cpu") => Self::CubeCpu,
            #[cfg(feature = "wgpu")]
            _ if device.identity().is_some_and(|identity| identity.physical.is_none()) => {
                Self::CubeCpu
            }
            text if text.contains("Cube(") => Self::CubeGpu,
            _ => Self::OtherAccelerator,
        }
    }
}
