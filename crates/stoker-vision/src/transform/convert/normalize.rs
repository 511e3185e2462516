use serde::{Deserialize, Serialize};

use crate::failure::{argument, incompatible};
use crate::transform::Transform;
use crate::{Depth, Image, Result};

/// Makes each value `(value - mean) / std`, with its channel's figures. It follows
/// [`ToTensor`](super::ToTensor).
///
/// One mean or one deviation serves any number of channels. The presets for MNIST, Fashion-MNIST
/// and CIFAR use the deviation over all pixels of the training split.
///
/// ```
/// # extern crate stoker_vision as burn_stoker;
/// # use burn_stoker::{target::*, transform::*, *};
/// let signed = Compose::new().then(ToTensor::new()).then(Normalize::new([0.5], [0.5]));
/// assert_eq!(signed.apply(ndarray::array![[0u8, 255]])?.to_vec::<f32>()?, [-1.0, 1.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Normalize {
    #[serde(serialize_with = "crate::transform::file::short_floats")]
    #[serde(deserialize_with = "crate::transform::file::one_or_many")]
    mean: Vec<f32>,
    #[serde(serialize_with = "crate::transform::file::short_floats")]
    #[serde(deserialize_with = "crate::transform::file::one_or_many")]
    std: Vec<f32>,
    inverse: bool,
}

impl Normalize {
    /// Normalises with these figures, which are in the units that ToTensor outputs.
    pub fn new(mean: impl AsRef<[f32]>, std: impl AsRef<[f32]>) -> Self {
        Self { mean: mean.as_ref().to_vec(), std: std.as_ref().to_vec(), inverse: false }
    }

    /// The figures of MNIST.
    pub fn mnist() -> Self {
        Self::new([0.1307], [0.3081])
    }

    /// The figures of Fashion-MNIST.
    pub fn fashion_mnist() -> Self {
        Self::new([0.2860], [0.3530])
    }

    /// The figures of CIFAR-10.
    pub fn cifar10() -> Self {
        Self::new([0.4914, 0.4822, 0.4465], [0.2470, 0.2435, 0.2616])
    }

    /// The figures of CIFAR-100.
    pub fn cifar100() -> Self {
        Self::new([0.5071, 0.4865, 0.4409], [0.2673, 0.2564, 0.2762])
    }

    /// The figures that torchvision's ImageNet models were trained with.
    pub fn imagenet() -> Self {
        Self::new([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
    }

    /// The step that undoes this one: `value * std + mean`.
    #[must_use]
    pub fn inverse(&self) -> Self {
        Self { inverse: !self.inverse, ..self.clone() }
    }

    /// The means, as they were given.
    pub fn mean(&self) -> &[f32] {
        &self.mean
    }

    /// The standard deviations, as they were given.
    pub fn std(&self) -> &[f32] {
        &self.std
    }
}

/// For each of `channels`, the pair that makes the step `(value - shift) * scale`.
#[inline]
fn shifts_and_scales(
    normalize: &Normalize,
    channels: usize,
) -> Result<impl Fn(usize) -> (f32, f32)> {
    normalize.validate()?;
    let figures = normalize.mean.len().max(normalize.std.len());
    if figures != 1 && figures != channels {
        let fix = match figures {
            3 => "put the Rgb transform before it, or give figures for each channel",
            _ => "give figures for each channel",
        };
        return Err(incompatible(format!(
            "it has figures for {figures} channels, but the image has {channels}; {fix}"
        )));
    }
    Ok(|channel: usize| {
        let of_channel = |figures: &[f32]| figures[channel.min(figures.len() - 1)];
        let (mean, std) = (of_channel(&normalize.mean), of_channel(&normalize.std));
        if normalize.inverse { (-mean / std, std) } else { (mean, 1.0 / std) }
    })
}

impl Transform for Normalize {
    fn transform(&self, mut image: Image) -> Result<Image> {
        let shift_and_scale = shifts_and_scales(self, image.channels())?;
        if image.depth() != Depth::F32 {
            return Err(incompatible(format!(
                "it takes f32 values, but the image is {}; put it after ToTensor",
                image.depth()
            )));
        }
        image.rescale(shift_and_scale)?;
        image.count_normalization(if self.inverse { -1 } else { 1 });
        Ok(image)
    }

    #[inline]
    fn validate(&self) -> Result<()> {
        let Self { mean, std, .. } = self;
        let fewer = mean.len().min(std.len());
        if fewer == 0 || (fewer != 1 && mean.len() != std.len()) {
            return Err(argument(format!(
                "mean has {} values and std has {}; give one of each for each channel",
                mean.len(),
                std.len()
            )));
        }
        if !mean.iter().all(|mean| mean.is_finite()) {
            return Err(argument(format!("mean is {mean:?}; give finite numbers")));
        }
        if !std.iter().all(|std| (f32::MIN_POSITIVE..=f32::MAX).contains(std)) {
            return Err(argument(format!(
                "std is {std:?}; give finite numbers above 0, and 1 for a constant channel"
            )));
        }
        Ok(())
    }
}
