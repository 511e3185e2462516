//! The memory that a batch's images are rendered into.

use std::any::Any;

use crate::Result;

/// What a buffer holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Values {
    /// Finished f32 values.
    Floats,
    /// Bytes before their scale and shift, which the device then does.
    Bytes,
}

impl Values {
    /// The bytes of one value.
    pub fn size(self) -> usize {
        if self == Self::Bytes { 1 } else { size_of::<f32>() }
    }
}

/// Host memory, aligned for f32, of a kind that some backend can take without a copy.
pub trait Memory: Any + Send + Sync {
    /// All of it.
    fn bytes(&self) -> &[u8];

    /// All of it, for writing.
    fn bytes_mut(&mut self) -> &mut [u8];
}

impl Memory for Vec<f32> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(self)
    }
}

/// Gives memory for so many values of a shape. What it holds is arbitrary.
pub type Allocate<'a> = &'a dyn Fn([usize; 4], Values) -> Result<Box<dyn Memory>>;

/// A batch's images in host memory.
pub struct BatchBuffer {
    /// It may be a few bytes longer than the values.
    pub memory: Box<dyn Memory>,
    /// The number of images, and the shape of each.
    pub shape: [usize; 4],
    /// The kind of its values.
    pub values: Values,
}

impl BatchBuffer {
    pub(super) fn new(shape: [usize; 4], values: Values, allocate: Allocate) -> Result<Self> {
        Ok(Self { memory: allocate(shape, values)?, shape, values })
    }
}
