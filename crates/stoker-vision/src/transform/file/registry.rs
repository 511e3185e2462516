//! Every built-in transform that holds no other, by its name in a file.

use std::any::Any;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::Depth;
use crate::target::BoxFormat;
use crate::transform::*;

pub(super) type Arguments = Map<String, Value>;

pub(super) struct Entry {
    pub name: &'static str,
    pub required: &'static [&'static str],
    /// Every argument, with its default, or with any valid value if it is required.
    pub template: fn() -> Value,
    pub read: fn(&Arguments) -> serde_json::Result<Arc<dyn Transform>>,
    /// The arguments of a step, if it is of this type.
    pub write: fn(&dyn Any) -> Option<Value>,
}

#[inline(never)]
pub(super) fn arguments_of(step: &impl Serialize) -> Value {
    serde_json::to_value(step).expect("arguments are numbers, names and lists")
}

/// Reading from a map alone, and not from any value, halves the code that each type adds to a web page.
fn read<T: Transform + DeserializeOwned>(
    arguments: &Arguments,
) -> serde_json::Result<Arc<dyn Transform>> {
    Ok(Arc::new(T::deserialize(arguments)?))
}

macro_rules! entries {
    ($($type:ident::$make:ident($($required:ident = $example:expr),*)),* $(,)?) => {
        &[$(Entry {
            name: stringify!($type),
            required: &[$(stringify!($required)),*],
            template: || arguments_of(&$type::$make($($example),*)),
            read: read::<$type>,
            write: |step| step.downcast_ref::<$type>().map(arguments_of),
        }),*]
    };
}

pub(super) const ENTRIES: &[Entry] = entries![
    AlternatingFlip::new(),
    AugMix::new(),
    AutoAugment::default(),
    CenterCrop::new(size = 1),
    ClampBoundingBoxes::new(),
    ClampKeyPoints::new(),
    ClassLimitedCrop::new(size = 1),
    ColorJitter::new(),
    ConvertBoundingBoxFormat::new(format = BoxFormat::Xyxy),
    Crop::new(top = 0, left = 0, size = 1),
    Cutout::new(size = 1),
    ElasticTransform::new(),
    FixedSizeCrop::new(size = 1),
    FormatInstances::new(),
    GaussianBlur::new(kernel_size = 1),
    GaussianNoise::new(),
    Grayscale::new(),
    Identity::new(),
    Jpeg::new(quality = 1),
    Letterbox::new(size = 1),
    LinearTransformation::new(transformation_matrix = &[[1.0]], mean_vector = [0.0]),
    Normalize::new(mean = [0.0], std = [1.0]),
    Pad::new(padding = 0),
    RandAugment::new(),
    RandomAdjustSharpness::new(sharpness_factor = 1.0),
    RandomAffine::new(degrees = 0),
    RandomAutocontrast::default(),
    RandomChannelPermutation::new(),
    RandomCrop::new(size = 1),
    RandomEqualize::default(),
    RandomErasing::default(),
    RandomGrayscale::default(),
    RandomHorizontalFlip::default(),
    RandomHsv::new(),
    RandomInvert::default(),
    RandomIoUCrop::new(),
    RandomLighting::new(alpha = 0.0),
    RandomPerspective::default(),
    RandomPhotometricDistort::new(),
    RandomPosterize::new(bits = 8),
    RandomQuarterTurn::new(),
    RandomResize::new(min_size = 1, max_size = 2),
    RandomResizedCrop::new(size = 1),
    RandomRotation::new(degrees = 0),
    RandomShortestSize::new(min_size = [1]),
    RandomSizeCrop::new(min_size = 1, max_size = 1),
    RandomSolarize::new(threshold = 0.0),
    RandomVerticalFlip::default(),
    RandomZoomOut::new(),
    ReduceLabels::new(),
    Resize::new(size = 1),
    Rgb::new(),
    Rotate::new(degrees = 0),
    SanitizeBoundingBoxes::new(),
    ScaleJitter::new(target_size = 1),
    TightenBoxes::new(),
    TimmAugment::new(policy = "rand"),
    ToDtype::new(dtype = Depth::F32),
    ToImage::new(),
    ToTensor::new(),
    TrivialAugmentWide::new(),
];
