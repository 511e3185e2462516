//! Host memory that a batch is rendered into, chosen so that the backend need not copy it.

use std::any::Any;

use burn::tensor::{DType, Device, FloatDType, Tensor};
use stoker_data::collate::{BatchBuffer, BufferPool, Memory, Values, zeros};

use super::backend::Backend;
use super::upload;
use crate::Result;

pub(super) fn allocate(
    shape: [usize; 4],
    values: Values,
    device: &Device,
    pool: &BufferPool,
) -> Result<Box<dyn Memory>> {
    let len = shape.iter().product();
    match (values, Backend::of(device)) {
        (Values::Bytes, _) => Ok(Box::new(pool.take(upload::byte_len(len, device))?)),
        (_, Backend::NdArray) => Ok(Box::new(zeros(len)?)),
        #[cfg(feature = "tch")]
        (_, Backend::LibTorchCpu) if let Some(blank) = libtorch::Blank::new(shape, device) => {
            Ok(Box::new(blank))
        }
        _ => pool.allocate(shape, values),
    }
}

/// For a buffer of floats.
pub(super) fn into_tensor(
    BatchBuffer { mut memory, shape, .. }: BatchBuffer,
    dtype: FloatDType,
    device: &Device,
) -> Tensor<4> {
    let (options, any) = ((device, DType::from(dtype)), &mut *memory as &mut dyn Any);
    #[cfg(feature = "tch")]
    if let Some(blank) = any.downcast_ref::<libtorch::Blank>() {
        let tensor = blank.tensor();
        stoker_core::context::Context::note_sent_bytes(blank.bytes().len());
        drop(memory);
        return tensor.cast(dtype);
    }
    match any.downcast_mut::<Vec<f32>>() {
        Some(values) => upload::tensor(std::mem::take(values), shape, options),
        None => Tensor::<1>::from_data(upload::lend(memory, DType::F32), options).reshape(shape),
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
    use stoker_data::collate::Memory;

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

        /// The memory is written no more after this.
        pub fn tensor(&self) -> Tensor<4> {
            self.tensor.clone()
        }
    }

    // SAFETY: the pointer is to the tensor's own memory, and a tensor may go to any thread.
    unsafe impl Send for Blank {}
    // SAFETY: a shared borrow only reads that memory.
    unsafe impl Sync for Blank {}

    impl Memory for Blank {
        fn bytes(&self) -> &[u8] {
            // SAFETY: these are the tensor's contiguous, aligned floats, which `new` has
            // initialised. `self` holds a handle, which keeps them alive.
            bytemuck::cast_slice(unsafe { self.values.as_ref() })
        }

        fn bytes_mut(&mut self) -> &mut [u8] {
            // SAFETY: as above, and nobody else has a handle while they are written.
            bytemuck::cast_slice_mut(unsafe { self.values.as_mut() })
        }
    }
}
