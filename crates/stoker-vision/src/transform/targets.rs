//! Steps that change a target, and leave the image alone.

use serde::{Deserialize, Serialize};

use super::{Transform, check};
use crate::failure::incompatible;
use crate::target::{Annotations, BoxFormat, Boxes, KeyPoints};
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

pub(super) fn boxes_of(image: &mut Image) -> Result<&mut [Boxes]> {
    Ok(&mut annotations_with(image, "boxes", |annotations| !annotations.boxes.is_empty())?.boxes)
}

/// Drops the boxes that are too small or reach outside the image, together with their labels.
/// It belongs after the last crop.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SanitizeBoundingBoxes {
    min_size: f64,
    min_area: f64,
}

impl SanitizeBoundingBoxes {
    /// Keeps boxes of at least one pixel each way.
    pub fn new() -> Self {
        Self { min_size: 1.0, min_area: 1.0 }
    }

    setters! {
        /// The shortest side to keep.
        min_size: f64;
        /// The smallest area to keep.
        min_area: f64;
    }
}

default_is_new!(SanitizeBoundingBoxes);

impl Transform for SanitizeBoundingBoxes {
    fn transform(&self, mut image: Image) -> Result<Image> {
        self.validate()?;
        let (height, width) = (image.height() as f32, image.width() as f32);
        for boxes in boxes_of(&mut image)? {
            boxes.retain(|[left, top, right, bottom]| {
                let (across, down) = (f64::from(right - left), f64::from(bottom - top));
                across.min(down) >= self.min_size
                    && across * down >= self.min_area
                    && left.min(top) >= 0.0
                    && right <= width
                    && bottom <= height
            });
        }
        Ok(image)
    }

    fn validate(&self) -> Result<()> {
        check::number("min_size", self.min_size, check::POSITIVE)?;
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

new_is_default!(ClampBoundingBoxes, ClampKeyPoints);

impl Transform for ClampBoundingBoxes {
    fn transform(&self, mut image: Image) -> Result<Image> {
        boxes_of(&mut image)?.iter_mut().for_each(Boxes::clamp);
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
        boxes_of(&mut image)?.iter_mut().for_each(|boxes| boxes.format = self.format);
        Ok(image)
    }
}
