//! Host memory that a batch's images are rendered into.

use std::any::Any;

use stoker_core::failure::out_of_memory;
use stoker_data::collate::{BatchBuffer, BufferPool, Memory, Values};

use super::library::{Device, Tensor};
use super::storage::Storage;
use super::upload;
use crate::Result;

/// A pool is of no use, since nothing tells when a tensor's last view is dropped.
pub(super) fn allocate(
    shape: [usize; 4],
    values: Values,
    _: &Device,
    _: &BufferPool,
) -> Result<Box<dyn Memory>> {
    let len = shape.into_iter().fold(1, usize::saturating_mul);
    let memory: Option<Box<dyn Memory>> = match values {
        Values::Floats => Storage::<f32>::arbitrary(len).map(|floats| Box::new(floats) as _),
        Values::Bytes => Storage::<u8>::arbitrary(len).map(|bytes| Box::new(bytes) as _),
    };
    memory.ok_or_else(|| out_of_memory(len.saturating_mul(values.size())))
}

/// For a buffer from [`allocate`].
pub(super) fn into_tensor(
    BatchBuffer { memory, shape, .. }: BatchBuffer,
    device: &Device,
) -> Tensor<4> {
    match (memory as Box<dyn Any>).downcast::<Storage<f32>>() {
        Ok(floats) => upload::send(*floats, &shape, device),
        Err(other) => {
            let bytes = other.downcast::<Storage<u8>>().expect("it was allocated here");
            upload::send(*bytes, &shape, device)
        }
    }
}
