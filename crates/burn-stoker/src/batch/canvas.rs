//! Host memory that a batch is rendered into, chosen so that the backend need not copy it.

use burn::tensor::{DType, Device, FloatDType, Tensor};

use super::backend::Backend;
use super::pool::{BufferPool, Lease, zeros};
use super::upload;
use crate::Result;

/// What a canvas holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// Finished values, for this backend.
    Floats(Backend),
    /// Values before their scale and shift, which the device then does.
    Bytes,
}

impl Form {
    pub fn value_bytes(self) -> usize {
        if self == Self::Bytes { 1 } else { size_of::<f32>() }
    }
}

pub(super) struct Canvas {
    memory: Memory,
    pub shape: [usize; 4],
    pub form: Form,
}

enum Memory {
    Lent(Lease),
    Given(Vec<f32>),
    #[cfg(feature = "tch")]
    LibTorch(Box<libtorch::Blank>),
}

impl Canvas {
    /// Its values are arbitrary until they are written.
    pub fn new(shape: [usize; 4], form: Form, device: &Device, pool: &BufferPool) -> Result<Self> {
        let len = shape.iter().product();
        let own = match form {
            Form::Bytes => Some(Memory::Lent(pool.take(upload::byte_len(len, device))?)),
            Form::Floats(Backend::NdArray) => Some(Memory::Given(zeros(len)?)),
            #[cfg(feature = "tch")]
            Form::Floats(Backend::LibTorchCpu) => {
                libtorch::Blank::new(shape, device).map(Box::new).map(Memory::LibTorch)
            }
            Form::Floats(_) => None,
        };
        let memory = own.map_or_else(|| pool.take(len * size_of::<f32>()).map(Memory::Lent), Ok)?;
        Ok(Self { memory, shape, form })
    }

    /// `T` is the form's type, or `u8` for the bytes of either.
    pub fn values_mut<T: bytemuck::Pod>(&mut self) -> &mut [T] {
        match &mut self.memory {
            Memory::Lent(lease) => lease.values_mut(),
            Memory::Given(values) => bytemuck::cast_slice_mut(values),
            #[cfg(feature = "tch")]
            Memory::LibTorch(blank) => bytemuck::cast_slice_mut(blank.values_mut()),
        }
    }

    /// The memory of bytes, or of floats for a backend that takes any.
    pub fn into_lease(self) -> Lease {
        let Memory::Lent(lease) = self.memory else {
            unreachable!("the form has memory of its own")
        };
        lease
    }

    /// For floats.
    pub fn into_tensor(self, dtype: FloatDType, device: &Device) -> Tensor<4> {
        let options = (device, DType::from(dtype));
        match self.memory {
            Memory::Lent(lease) => {
                Tensor::<1>::from_data(upload::flat_data(lease, DType::F32), options)
                    .reshape(self.shape)
            }
            Memory::Given(values) => upload::tensor(values, self.shape, options),
            #[cfg(feature = "tch")]
            Memory::LibTorch(blank) => blank.into_tensor().cast(dtype),
        }
    }
}

/// libtorch's `from_data` zeroes a tensor on OpenMP's threads and then copies into it, which takes
/// longer than making the batch.
#[cfg(feature = "tch")]
#[allow(unsafe_code, deprecated, reason = "burn still ships its libtorch backend")]
mod libtorch {
    use std::ptr::NonNull;

    use burn::backend::{LibTorch, LibTorchDevice};
    use burn::tensor::{DType, Device, Tensor};

    /// A tensor in host memory that nobody else has seen.
    pub struct Blank {
        tensor: Tensor<4>,
        values: NonNull<[f32]>,
    }

    impl Blank {
        pub fn new(shape: [usize; 4], device: &Device) -> Option<Self> {
            let tensor = Tensor::<4>::empty(shape, (device, DType::F32));
            let raw =
                tensor.clone().without_autodiff().try_into_primitive::<LibTorch>().ok()?.tensor;
            let is_plain = raw.device() == LibTorchDevice::Cpu.into()
                && raw.is_contiguous()
                && raw.kind().elt_size_in_bytes() == size_of::<f32>();
            let start = NonNull::<f32>::new(raw.data_ptr().cast()).filter(|_| is_plain)?;
            // SAFETY: the tensor owns this many contiguous floats. No slice may be made of them
            // while they are uninitialised.
            unsafe { start.write_bytes(0, raw.numel()) };
            Some(Self { tensor, values: NonNull::slice_from_raw_parts(start, raw.numel()) })
        }

        pub fn values_mut(&mut self) -> &mut [f32] {
            // SAFETY: these are the tensor's contiguous, aligned floats, which `new` has
            // initialised. `self` holds the only handle, which keeps them alive.
            unsafe { self.values.as_mut() }
        }

        pub fn into_tensor(self) -> Tensor<4> {
            self.tensor
        }
    }
}
