//! Steps that change a target, and leave the image alone.

use std::sync::Once;

use serde::{Deserialize, Serialize};
use stoker_core::warn;

use super::{Transform, check};
use crate::failure::incompatible;
use crate::pixel::Value;
use crate::target::{Annotations, BoxFormat, Boxes, Instance, Instances, KeyPoints};
use crate::{Image, Result};

pub(super) fn annotations_with<'a>(
    image: &'a mut Image,
    what: &str,
    has: impl Fn(&Annotations) -> bool,
) -> Result<&'a mut Annotations> {
    let missing = || {
        incompatible(format!(
            "the sample has no {what}; give it a target that has them, and use `transform`, not `transform_first`"
        ))
    };
    Annotations::of(image).filter(|annotations| has(annotations)).ok_or_else(missing)
}

/// Those that have boxes, alone or as objects.
pub(super) fn boxes_of(image: &mut Image) -> Result<&mut Annotations> {
    annotations_with(image, "boxes", |own| !own.boxes.is_empty() || !own.instances.is_empty())
}

fn instances_of(image: &mut Image) -> Result<&mut [Instances]> {
    Ok(&mut annotations_with(image, "Instances", |own| !own.instances.is_empty())?.instances)
}

/// Drops the boxes that are too small or reach outside the image, together with their labels.
/// It belongs after the last crop.
///
/// [`Instances`] are cut to the image first, and are dropped whole, with their masks and key points.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SanitizeBoundingBoxes {
    min_size: f64,
    min_area: f64,
    min_visibility: Option<f64>,
}

impl SanitizeBoundingBoxes {
    /// Keeps boxes of at least one pixel each way.
    pub fn new() -> Self {
        Self { min_size: 1.0, min_area: 1.0, min_visibility: None }
    }

    setters! {
        /// The shortest side to keep.
        min_size: f64;
        /// The smallest area to keep.
        min_area: f64;
        /// The least [share of its box](Instance::visibility) that an object must have kept. It needs [`Instances`].
        min_visibility: Some f64;
    }
}

/// Programs pick their own masks and key points by `Boxes::ids`, so those are left as they are.
fn warn_of_parting() {
    static WARNING: Once = Once::new();
    WARNING.call_once(|| {
        warn("SanitizeBoundingBoxes dropped boxes, but not their masks or key points; use Instances, or pick them by Boxes::ids")
    });
}

default_is_new!(SanitizeBoundingBoxes);

impl Transform for SanitizeBoundingBoxes {
    fn transform(&self, mut image: Image) -> Result<Image> {
        self.validate()?;
        if self.min_visibility.is_some() {
            instances_of(&mut image)?;
        }
        let (size, annotations) = (image.size(), boxes_of(&mut image)?);
        let is_sound = |[left, top, right, bottom]: [f32; 4]| {
            let (across, down) = (f64::from(right - left), f64::from(bottom - top));
            across.min(down) >= self.min_size
                && across * down >= self.min_area
                && left.min(top) >= 0.0
                && right <= size.width as f32
                && bottom <= size.height as f32
        };
        let masks: usize = annotations.masks.iter().map(|mask| mask.image.channels()).sum();
        for boxes in &mut annotations.boxes {
            let count = boxes.len();
            boxes.retain(is_sound);
            if boxes.len() < count && (masks == count || !annotations.key_points.is_empty()) {
                warn_of_parting();
            }
        }
        for instances in &mut annotations.instances {
            instances.objects.retain_mut(|object| {
                object.clamp(size);
                is_sound(object.corners)
                    && f64::from(object.visibility()) >= self.min_visibility.unwrap_or(0.0)
            });
        }
        Ok(image)
    }

    fn validate(&self) -> Result<()> {
        check::number("min_size", self.min_size, check::POSITIVE)?;
        check::number("min_visibility", self.min_visibility.unwrap_or(0.0), 0.0..=1.0)?;
        check::number("min_area", self.min_area, 0.0..)
    }
}

/// Cuts boxes to the image. Geometric steps do that themselves, unless [`Boxes::clamping`] is off.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClampBoundingBoxes {}

/// Moves key points that are outside the image to its nearest pixel. They stay invisible.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ClampKeyPoints {}

/// Shrinks the box of each of the [`Instances`] that has a mask to that mask and its key points. A turn, or
/// a crop through an object, leaves its box too large. It belongs after the last of those.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TightenBoxes {}

new_is_default!(ClampBoundingBoxes, ClampKeyPoints, TightenBoxes, FormatInstances);

impl Transform for TightenBoxes {
    fn transform(&self, mut image: Image) -> Result<Image> {
        instances_of(&mut image)?
            .iter_mut()
            .flat_map(|own| &mut own.objects)
            .for_each(Instance::tighten);
        Ok(image)
    }
}

impl Transform for ClampBoundingBoxes {
    fn transform(&self, mut image: Image) -> Result<Image> {
        let (size, Annotations { boxes, instances, .. }) = (image.size(), boxes_of(&mut image)?);
        boxes.iter_mut().for_each(Boxes::clamp);
        instances.iter_mut().flat_map(|own| &mut own.objects).for_each(|object| object.clamp(size));
        Ok(image)
    }
}

impl Transform for ClampKeyPoints {
    fn transform(&self, mut image: Image) -> Result<Image> {
        let annotations = annotations_with(&mut image, "key points", |annotations| {
            !annotations.key_points.is_empty()
        })?;
        annotations.key_points.iter_mut().for_each(KeyPoints::clamp);
        Ok(image)
    }
}

/// Sets the format in which boxes are read out and batched.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ConvertBoundingBoxFormat {
    format: BoxFormat,
}

impl ConvertBoundingBoxFormat {
    /// Converts to `format`.
    pub fn new(format: BoxFormat) -> Self {
        Self { format }
    }
}

impl Transform for ConvertBoundingBoxFormat {
    fn transform(&self, mut image: Image) -> Result<Image> {
        let Annotations { boxes, instances, .. } = boxes_of(&mut image)?;
        boxes.iter_mut().for_each(|boxes| boxes.format = self.format);
        instances.iter_mut().for_each(|instances| instances.output.format = self.format);
        Ok(image)
    }
}

/// Says what a batch of [`Instances`] holds. Without it, that is corners in pixels, and no masks.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct FormatInstances {
    format: Option<BoxFormat>,
    normalize: bool,
    mask_stride: Option<usize>,
}

impl FormatInstances {
    setters! {
        /// The format of the boxes.
        format: Some BoxFormat;
        /// Whether boxes and key points are shares of their image's sides, before the batch pads it.
        normalize: bool;
        /// Asks for masks, with one value for each square of this side: that of its middle pixel.
        mask_stride: Some usize;
    }
}

impl Transform for FormatInstances {
    fn transform(&self, mut image: Image) -> Result<Image> {
        self.validate()?;
        for Instances { output, .. } in instances_of(&mut image)? {
            (output.is_normalized, output.mask_stride) = (self.normalize, self.mask_stride);
            output.format = self.format.unwrap_or(output.format);
        }
        Ok(image)
    }

    fn validate(&self) -> Result<()> {
        check::count("mask_stride", self.mask_stride.unwrap_or(1), 1..=1024)
    }
}

/// transformers' `do_reduce_labels`: a mask's id 0 becomes 255, which stays, and each other id one less.
/// A sample with no mask passes through.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ReduceLabels {}

new_is_default!(ReduceLabels);

impl Transform for ReduceLabels {
    fn transform(&self, mut image: Image) -> Result<Image> {
        let reduced = |id| if id == 0.0 || id == 255.0 { 255.0 } else { id - 1.0 };
        for mask in Annotations::of(&mut image).into_iter().flat_map(|own| &mut own.masks) {
            let ids = &mut mask.image;
            with_pixel!(ids.depth(), P => ids.map_points(|id: P| P::truncated(reduced(id.to_f32()))))?;
        }
        Ok(image)
    }
}
