//! Steps that change a target, and leave the image alone.

use serde::{Deserialize, Serialize};

use super::{Transform, check};
use crate::failure::incompatible;
use crate::pixel::Value;
use crate::target::objects::retain_objects;
use crate::target::parts::has_objects;
use crate::target::{
    BoxFormat, Boxes, Geometry, Instance, Instances, KeyPoints, Mask, Target, Targets, downcast,
    parts_of,
};
use crate::{Error, Image, Result};

fn missing(what: &str) -> Error {
    incompatible(format!(
        "the sample has no {what}; give it a target that has them, and use `transform`, not `transform_first`"
    ))
}

/// The parts of the type `G`, of which there must be one. The error calls them `what`.
pub(super) fn required<'a, G: Geometry>(
    targets: &'a mut Targets,
    image: &Image,
    what: &str,
) -> Result<Vec<&'a mut G>> {
    Some(targets.find(image)?).filter(|parts| !parts.is_empty()).ok_or_else(|| missing(what))
}

/// The target, which must have boxes of some kind.
pub(super) fn with_boxes<'a>(
    targets: &'a mut Targets,
    image: &Image,
) -> Result<&'a mut dyn Target> {
    let target = targets.on(image)?.ok_or_else(|| missing("boxes"))?;
    if has_objects(target) { Ok(target) } else { Err(missing("boxes")) }
}

/// Drops the boxes that are too small or reach outside the image. It belongs after the last crop.
///
/// What belongs to a box goes with it: its label, its share of the [`KeyPoints`], its channel of a [`Mask`],
/// and its entry in any `Vec` of the target. [`Instances`] are cut to the image first.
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

default_is_new!(SanitizeBoundingBoxes);

impl Transform for SanitizeBoundingBoxes {
    transform_by_transform_with!();

    fn transform_with(&self, image: Image, targets: &mut Targets<'_>) -> Result<Image> {
        self.validate()?;
        if self.min_visibility.is_some() {
            required::<Instances>(targets, &image, "Instances")?;
        }
        let size = image.size();
        let is_sound = |[left, top, right, bottom]: [f32; 4]| {
            let (across, down) = (f64::from(right - left), f64::from(bottom - top));
            across.min(down) >= self.min_size
                && across * down >= self.min_area
                && left.min(top) >= 0.0
                && right <= size.width as f32
                && bottom <= size.height as f32
        };
        let least = self.min_visibility.unwrap_or(0.0);
        retain_objects(with_boxes(targets, &image)?, |objects, bounds| {
            let Some(Instances { objects, .. }) = downcast(objects) else {
                return bounds.iter().copied().map(is_sound).collect();
            };
            let is_kept = |object: &mut Instance| {
                object.clamp(size);
                is_sound(object.corners) && f64::from(object.visibility()) >= least
            };
            objects.iter_mut().map(is_kept).collect()
        })?;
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
    transform_by_transform_with!();

    fn transform_with(&self, image: Image, targets: &mut Targets<'_>) -> Result<Image> {
        required::<Instances>(targets, &image, "Instances")?
            .into_iter()
            .flat_map(|own| &mut own.objects)
            .for_each(Instance::tighten);
        Ok(image)
    }
}

impl Transform for ClampBoundingBoxes {
    transform_by_transform_with!();

    fn transform_with(&self, image: Image, targets: &mut Targets<'_>) -> Result<Image> {
        for part in parts_of(with_boxes(targets, &image)?) {
            if let Some(boxes) = downcast::<Boxes>(part) {
                boxes.clamp();
            } else if let Some(Instances { objects, .. }) = downcast(part) {
                objects.iter_mut().for_each(|object| object.clamp(image.size()));
            }
        }
        Ok(image)
    }
}

impl Transform for ClampKeyPoints {
    transform_by_transform_with!();

    fn transform_with(&self, image: Image, targets: &mut Targets<'_>) -> Result<Image> {
        required(targets, &image, "key points")?.into_iter().for_each(KeyPoints::clamp);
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
    transform_by_transform_with!();

    fn transform_with(&self, image: Image, targets: &mut Targets<'_>) -> Result<Image> {
        for part in parts_of(with_boxes(targets, &image)?) {
            if let Some(boxes) = downcast::<Boxes>(part) {
                boxes.format = self.format;
            } else if let Some(Instances { output, .. }) = downcast(part) {
                output.format = self.format;
            }
        }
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
    transform_by_transform_with!();

    fn transform_with(&self, image: Image, targets: &mut Targets<'_>) -> Result<Image> {
        self.validate()?;
        for Instances { output, .. } in required(targets, &image, "Instances")? {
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
    transform_by_transform_with!();

    fn transform_with(&self, image: Image, targets: &mut Targets<'_>) -> Result<Image> {
        let reduced = |id| if id == 0.0 || id == 255.0 { 255.0 } else { id - 1.0 };
        for mask in targets.find::<Mask>(&image)? {
            let ids = &mut mask.ids.image;
            with_pixel!(ids.depth(), P => ids.map_points(|id: P| P::truncated(reduced(id.to_f32()))))?;
        }
        Ok(image)
    }
}
