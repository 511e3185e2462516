//! Transforms that move pixels.

mod affine;
mod crop;
mod detection;
mod distort;
mod flip;
mod large_crops;
mod pad;
mod rescale;
mod resize;
mod resized_crop;

pub(super) use affine::Affine;
pub use affine::{RandomAffine, RandomQuarterTurn, RandomRotation, Rotate};
pub use crop::{CenterCrop, Crop, RandomCrop};
pub use detection::{RandomIoUCrop, RandomZoomOut};
pub use distort::{ElasticTransform, RandomPerspective};
pub use flip::{AlternatingFlip, RandomHorizontalFlip, RandomVerticalFlip};
pub use large_crops::{ClassLimitedCrop, FixedSizeCrop, RandomSizeCrop};
pub use pad::Pad;
pub use rescale::{Letterbox, RandomResize, RandomShortestSize, ScaleJitter};
pub use resize::{KeepRatio, Resize, ResizeTarget, Rounding};
pub use resized_crop::RandomResizedCrop;
pub(super) use resized_crop::draw_rectangle;
