//! From host memory to a device. Nothing here waits for it.
//!
//! That rules out `Device::staging`, which blocks until the device's thread has worked through its
//! queue. wgpu then declines, and CUDA and ROCm pin a copy of under 100 MB by themselves.

use burn::tensor::kind::Basic;
use burn::tensor::{
    AllocationProperty, Bytes, DType, Device, Element, FloatDType, Int, StreamId, Tensor,
    TensorCreationOptions, TensorData,
};
use stoker_core::context::Context;
use stoker_data::collate::Memory;

use super::library::HostArray;
use super::memo::Memo;

/// A tensor of the batch in the making, which counts towards the loader's `prefetch_bytes`.
pub(crate) fn tensor<const D: usize, K: Basic>(
    values: Vec<impl Element>,
    shape: [usize; D],
    options: impl Into<TensorCreationOptions>,
) -> Tensor<D, K> {
    Context::note_collated_bytes(size_of_val(values.as_slice()));
    lasting_tensor(values, shape, options)
}

/// A [`tensor`] of f32, whatever the device's own type.
pub(super) fn floats<const D: usize>(
    values: Vec<f32>,
    shape: [usize; D],
    device: &Device,
) -> Tensor<D> {
    tensor(values, shape, (device, DType::F32))
}

/// The [`tensor`] of `array`, which has `D` axes.
pub(super) fn array<const D: usize, K: Basic>(
    HostArray { values, shape }: HostArray<impl Element>,
    options: impl Into<TensorCreationOptions>,
) -> Tensor<D, K> {
    tensor(values, shape.try_into().expect("the type of what was collated gives the rank"), options)
}

/// Like [`array()`], in f32, or in f64 if that is the device's own type.
pub(super) fn exact_floats<const D: usize>(
    values: HostArray<impl Element>,
    device: &Device,
) -> Tensor<D> {
    let is_wide = device.settings().float_dtype == FloatDType::F64;
    array(values, (device, if is_wide { DType::F64 } else { DType::F32 }))
}

/// A tensor that belongs to no one batch. It travels flat, since CUDA and ROCm pad each row of an
/// upload, however short it is.
pub(super) fn lasting_tensor<const D: usize, K: Basic>(
    values: Vec<impl Element>,
    shape: [usize; D],
    options: impl Into<TensorCreationOptions>,
) -> Tensor<D, K> {
    let flat = [values.len()];
    Context::note_sent_bytes(size_of_val(values.as_slice()));
    if D == 1 || values.is_empty() {
        return Tensor::from_data(TensorData::new(values, shape), options);
    }
    Tensor::<1, K>::from_data(TensorData::new(values, flat), options).reshape(shape)
}

/// How many bytes to set aside for `len` values on this device.
pub(super) fn byte_len(len: usize, device: &Device) -> usize {
    if device.supports_dtype(DType::U8) { len } else { len.next_multiple_of(4) }
}

/// Lends all of `memory` to burn, as values of `dtype`. burn copies it only to change it in place.
pub(super) fn lend(memory: Box<dyn Memory>, dtype: DType) -> TensorData {
    struct Owner(Box<dyn Memory>);

    impl AsRef<[u8]> for Owner {
        fn as_ref(&self) -> &[u8] {
            self.0.bytes()
        }
    }

    let len = memory.bytes().len() / dtype.size();
    Context::note_sent_bytes(memory.bytes().len());
    let bytes =
        Bytes::from_shared(bytes::Bytes::from_owner(Owner(memory)), AllocationProperty::Native);
    TensorData::from_bytes(bytes, [len], dtype)
}

/// The small tensors that every batch needs, which stay on their devices. Each stream has its own, since under
/// fusion a clone of another stream's tensor waits for that stream's queue.
#[derive(Default)]
pub(super) struct Constants {
    floats: Memo<(StreamId, [usize; 4], Vec<u32>), Tensor<4>>,
    byte_shifts: Memo<StreamId, Tensor<2, Int>>,
}

impl Constants {
    pub fn floats(&self, values: Vec<f32>, shape: [usize; 4], device: &Device) -> Tensor<4> {
        let key = (StreamId::current(), shape, bytemuck::cast_slice(&values).to_vec());
        self.floats.get(device, key, || lasting_tensor(values, shape, (device, DType::F32)))
    }

    /// The f32 values of `buffer`, which has [`byte_len`] bytes.
    pub fn finish_bytes(
        &self,
        buffer: Box<dyn Memory>,
        shape: [usize; 4],
        finish: [(Vec<f32>, [usize; 4]); 2],
        device: &Device,
    ) -> Tensor<4> {
        let send = |dtype| Tensor::<1, Int>::from_data(lend(buffer, dtype), (device, dtype));
        let bytes = match device.supports_dtype(DType::U8) {
            true => send(DType::U8),
            false => self.unpack(send(DType::I32), device).narrow(0, 0, shape.iter().product()),
        };
        let [scale, shift] = finish.map(|(each, shape)| self.floats(each, shape, device));
        bytes.reshape(shape).cast(FloatDType::F32) * scale + shift
    }

    fn unpack(&self, words: Tensor<1, Int>, device: &Device) -> Tensor<1, Int> {
        let shifts = || lasting_tensor(vec![0, 8, 16, 24], [1, 4], (device, DType::I32));
        words
            .unsqueeze_dim::<2>(1)
            .bitwise_right_shift(self.byte_shifts.get(device, StreamId::current(), shifts))
            .bitwise_and_scalar(0xff)
            .flatten(0, 1)
    }
}
