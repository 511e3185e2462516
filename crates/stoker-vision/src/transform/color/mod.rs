//! Transforms that change colours. They take 0 as black, so they come before Normalize.

mod degrade;
mod jitter;
mod mixing;
mod tone;

pub use degrade::{GaussianBlur, GaussianNoise, Jpeg};
pub use jitter::{ColorJitter, RandomHsv};
pub use mixing::{RandomChannelPermutation, RandomLighting, RandomPhotometricDistort};
pub use tone::*;
