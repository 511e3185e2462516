//! The parts of a target that move, whatever their kind.

use super::{Boxes, Dense, Instances, KeyPoints, Mask, Target};
use crate::failure::incompatible;
use crate::image::Move;
use crate::image::trail::Moment;
use crate::{Image, Result, Size};

/// Collects what moves with an image. See [`Target`].
#[derive(Debug, Default)]
pub struct Parts<'a>(pub(crate) Vec<Part<'a>>);

#[derive(Debug)]
pub(crate) enum Part<'a> {
    Mask(&'a mut Dense),
    Dense(&'a mut Dense),
    Boxes(&'a mut Boxes),
    KeyPoints(&'a mut KeyPoints),
    Instances(&'a mut Instances),
}

impl Target for Mask {
    fn parts<'a>(&'a mut self, parts: &mut Parts<'a>) {
        parts.0.push(Part::Mask(&mut self.ids));
    }
}

macro_rules! moving_targets {
    ($($target:ident),*) => {$(
        impl Target for $target {
            fn parts<'a>(&'a mut self, parts: &mut Parts<'a>) {
                parts.0.push(Part::$target(self));
            }
        }
    )*};
}

moving_targets!(Dense, Boxes, KeyPoints, Instances);

#[inline]
pub(crate) fn parts_of(target: &mut impl Target) -> Vec<Part<'_>> {
    let mut parts = Parts::default();
    target.parts(&mut parts);
    parts.0
}

impl Part<'_> {
    /// The size of the image that it is for.
    pub fn canvas(&self) -> Result<Size> {
        match self {
            Self::Mask(values) | Self::Dense(values) => values.canvas(),
            Self::Boxes(boxes) => Ok(boxes.canvas()),
            Self::KeyPoints(points) => Ok(points.canvas()),
            Self::Instances(instances) => Ok(instances.canvas()),
        }
    }

    pub fn made(&mut self) -> &mut Moment {
        match self {
            Self::Mask(values) | Self::Dense(values) => &mut values.made,
            Self::Boxes(boxes) => &mut boxes.made,
            Self::KeyPoints(points) => &mut points.made,
            Self::Instances(instances) => &mut instances.made,
        }
    }

    pub fn follow(&mut self, change: Move) -> Result<()> {
        match self {
            Self::Mask(values) | Self::Dense(values) => return values.follow(change),
            Self::Boxes(boxes) => boxes.follow(change),
            Self::KeyPoints(points) => points.follow(change),
            Self::Instances(instances) => instances.follow(change),
        }
        Ok(())
    }

    /// Refuses key points that were mirrored with no flip order.
    pub fn require_known_sides(&self) -> Result<()> {
        match self {
            Self::KeyPoints(points) => points.flip_order.require_known_sides(),
            Self::Instances(instances) => {
                instances.objects.iter().try_for_each(|own| own.flip_order.require_known_sides())
            }
            Self::Mask(_) | Self::Dense(_) | Self::Boxes(_) => Ok(()),
        }
    }

    pub fn require_on(&mut self, image: &Image) -> Result<()> {
        let canvas = self.canvas().map_err(|error| image.blame(error))?;
        let problem = if canvas != image.size() {
            format!(
                "is {}, but its target is for one of {canvas}; make them alike, and",
                image.size()
            )
        } else if image.state.carried.trail.has_left(*self.made(), canvas) {
            "was flipped, turned or shifted without its target;".into()
        } else {
            return Ok(());
        };
        Err(image.blame(incompatible(format!(
            "the image {problem} move both with a pipeline in `transform`, or drop the target: \
             `transform_first`, `transform_views` and `map_image` move the image alone"
        ))))
    }
}
