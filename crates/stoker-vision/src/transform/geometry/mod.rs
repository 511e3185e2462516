//! Transforms that move pixels.

mod crop;
mod flip;
mod pad;
mod resize;
mod resized_crop;

pub use crop::{CenterCrop, RandomCrop};
pub use flip::{RandomHorizontalFlip, RandomVerticalFlip};
pub use pad::Pad;
pub use resize::{Resize, ResizeTarget};
pub use resized_crop::RandomResizedCrop;
