//! From host memory to a device.

use std::sync::{Mutex, PoisonError};

use burn::tensor::{DType, Device, FloatDType, Int, Tensor, TensorData};
use stoker_vision::internal::Finish;

use super::pool::Lease;
use crate::Layout;

/// What [`ImageBatcher`](super::ImageBatcher) sends to the device.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Upload {
    /// Bytes to an accelerator where that is possible, and floats otherwise.
    #[default]
    Auto,
    /// Finished f32 values.
    Floats,
    /// Bytes, a quarter of the traffic, which the device scales and shifts. It is an error if more
    /// than that is left to do after ToTensor.
    Bytes,
}

/// burn tells a device's backend only in its debug text, unless that backend is a dependency.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Backend {
    /// Takes only memory that it can own, and would copy any other twice.
    NdArray,
    LibTorchCpu,
    /// Software adapters too, whose kernels run on the cores that could have made the floats.
    OtherCpu,
    Accelerator,
}

impl Backend {
    pub fn of(device: &Device) -> Self {
        static KNOWN: Mutex<Vec<(Device, Backend)>> = Mutex::new(Vec::new());
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&(_, backend)) = known.iter().find(|(known, _)| known == device) {
            return backend;
        }
        let backend = Self::find(device);
        known.push((device.clone(), backend));
        backend
    }

    fn find(device: &Device) -> Self {
        match format!("{device:?}") {
            text if text.contains("NdArray") => Self::NdArray,
            text if text.contains("LibTorch(Cpu") => Self::LibTorchCpu,
            text if text.contains("Flex") => Self::OtherCpu,
            #[cfg(feature = "wgpu")]
            _ if device.identity().is_some_and(|identity| identity.physical.is_none()) => {
                Self::OtherCpu
            }
            _ => Self::Accelerator,
        }
    }
}

pub(super) fn staged<const D: usize>(
    buffer: Lease,
    shape: [usize; D],
    dtype: DType,
    device: &Device,
) -> TensorData {
    let mut data = TensorData::from_bytes(buffer.into_bytes(), shape, dtype);
    // Pinned memory lets the copy run beside the training step.
    device.staging(std::iter::once(&mut data));
    data
}

/// How many bytes to set aside for `len` values on this device.
pub(super) fn byte_len(len: usize, device: &Device) -> usize {
    if device.supports_dtype(DType::U8) { len } else { len.next_multiple_of(4) }
}

/// `buffer` has [`byte_len`] bytes.
pub(super) fn bytes(
    buffer: Lease,
    shape: [usize; 4],
    layout: Layout,
    finish: &Finish,
    dtype: FloatDType,
    device: &Device,
) -> Tensor<4> {
    let len: usize = shape.iter().product();
    let bytes: Tensor<4, Int> = if device.supports_dtype(DType::U8) {
        Tensor::from_data(staged(buffer, shape, DType::U8, device), (device, DType::U8))
    } else {
        let words = Tensor::<2, Int>::from_data(
            staged(buffer, [len.div_ceil(4), 1], DType::I32, device),
            (device, DType::I32),
        );
        let shifts = Tensor::<2, Int>::from_data([[0, 8, 16, 24]], (device, DType::I32));
        words
            .bitwise_right_shift(shifts)
            .bitwise_and_scalar(0xff)
            .flatten::<1>(0, 1)
            .narrow(0, 0, len)
            .reshape(shape)
    };
    let by_channel =
        if layout == Layout::Chw { [1, finish.len(), 1, 1] } else { [1, 1, 1, finish.len()] };
    let [scale, shift] = [0, 1].map(|part| {
        Tensor::<4>::from_data(
            TensorData::new(finish.iter().map(|pair| pair[part]).collect(), by_channel),
            (device, DType::F32),
        )
    });
    (bytes.cast(FloatDType::F32) * scale + shift).cast(dtype)
}
