//! Images and pipelines, on burn's tensors.

mod image;
mod transform;

pub use image::ImageTensorExt;
pub use transform::{TensorSamples, TransformTensorExt};
