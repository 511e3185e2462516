//! Transforms that change the type, range or channels of the values.

mod channels;
mod linear;
pub(crate) mod normalize;
mod to_dtype;
mod to_image;
mod to_tensor;

pub use channels::{Grayscale, Rgb};
pub use linear::LinearTransformation;
pub use normalize::Normalize;
pub use to_dtype::ToDtype;
pub use to_image::ToImage;
pub use to_tensor::ToTensor;
