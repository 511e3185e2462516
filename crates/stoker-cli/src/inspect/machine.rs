//! What a machine and a build have to work with.

use burn::tensor::{DType, Device};
use burn_stoker::internal::{FEATURES, device_description, is_accelerator};
use stoker_core::cpu;

const TYPES: [DType; 7] =
    [DType::U8, DType::I32, DType::I64, DType::F16, DType::BF16, DType::F32, DType::F64];

/// The facts that a bug report needs.
#[derive(Debug, Clone)]
pub struct Machine {
    /// The operating system and the processor's family.
    pub system: String,
    /// This process's share of the cores.
    pub cores: usize,
    /// The best set that the kernels use here.
    pub vector_instructions: &'static str,
    /// The library's features that are on.
    pub features: Vec<&'static str>,
    /// Each kind of image file, and what decodes it.
    pub decoders: Vec<(&'static str, &'static str)>,
    /// The device, by its own name if it has one.
    pub device: String,
    /// Whether it is sent bytes by default.
    pub is_accelerator: bool,
    /// The types that it computes in.
    pub types: Vec<&'static str>,
}

impl Machine {
    /// This machine, with `device`.
    pub fn with(device: &Device) -> Self {
        Self {
            system: format!("{} on {}", std::env::consts::OS, std::env::consts::ARCH),
            cores: stoker_core::machine::cores(),
            vector_instructions: cpu::level().name(),
            features: FEATURES.iter().filter(|(_, is_on)| *is_on).map(|(name, _)| *name).collect(),
            decoders: stoker_vision::internal::DECODERS.to_vec(),
            device: device_description(device),
            is_accelerator: is_accelerator(device),
            types: TYPES
                .iter()
                .filter(|&&dtype| device.supports_dtype(dtype))
                .map(DType::name)
                .collect(),
        }
    }
}
