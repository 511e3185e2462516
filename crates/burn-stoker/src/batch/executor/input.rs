//! What a program reads.

use burn::tensor::{Device, Int, Tensor};

#[derive(Clone)]
pub(crate) enum Input {
    /// Integers of this many bytes each, packed in i32, since not every device has a narrower type.
    Packed(Tensor<1, Int>, usize),
    /// f32 values.
    Floats(Tensor<1>),
    /// f32 images, with their channels first.
    Images(Tensor<4>),
}

impl Input {
    pub(super) fn device(&self) -> Device {
        match self {
            Self::Packed(words, _) => words.device(),
            Self::Floats(values) => values.device(),
            Self::Images(images) => images.device(),
        }
    }
}
