//! Moving a target by its image's plan.
//!
//! The image records its moves, and the target follows them after each step. So a user's step that is
//! built from `Image`'s own methods moves targets without knowing of them.

use std::fmt;

use super::geometry::follow;
use super::{Geometry, Instances, Move, Target, downcast, pair, parts_of, require_aligned};
use crate::failure::incompatible;
use crate::image::plan::Op;
use crate::image::settle;
use crate::{Image, PaddingMode, Result, Size};

/// The target that is going through a pipeline with an image. See
/// [`Transform::transform_with`](crate::transform::Transform::transform_with).
#[derive(Default)]
pub struct Targets<'a> {
    target: Option<&'a mut dyn Target>,
    /// How many of the image's recorded ops the target has followed.
    followed: usize,
}

impl Targets<'_> {
    /// Each part of the type `G`, as it lies on `image`.
    ///
    /// # Errors
    /// If the target cannot follow what the step has done to `image` so far.
    pub fn find<G: Geometry>(&mut self, image: &Image) -> Result<Vec<&mut G>> {
        Ok(self.on(image)?.into_iter().flat_map(parts_of).filter_map(downcast).collect())
    }

    /// The whole target, if there is one, as it lies on `image`.
    pub(crate) fn on(&mut self, image: &Image) -> Result<Option<&mut dyn Target>> {
        if self.target.is_none() && image.has_target() {
            return Err(incompatible(
                "it needs the target, but a step of your own runs it without; \
                 implement `transform_with` for that step, and pass the targets on",
            ));
        }
        self.catch_up(image)?;
        Ok(self.target.as_deref_mut().map(|target| target as _))
    }

    /// Follows the moves that `image` has made since the last call.
    #[inline]
    pub(crate) fn catch_up(&mut self, image: &Image) -> Result<()> {
        match self.target.as_deref_mut() {
            Some(target) => follow_ops(target, image, &mut self.followed),
            None => Ok(()),
        }
    }
}

fn follow_ops(target: &mut dyn Target, image: &Image, followed: &mut usize) -> Result<()> {
    for op in image.ops_since(*followed)? {
        if let Op::Move(change, _) = op {
            parts_of(target).try_for_each(|part| follow(part, change))?;
        }
        *followed += 1;
    }
    Ok(())
}

impl fmt::Debug for Targets<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Targets").finish_non_exhaustive()
    }
}

/// Runs `step` on the image, and moves the target as the image moved.
#[inline]
pub fn with_target(
    mut image: Image,
    target: &mut impl Target,
    step: impl FnOnce(Image, &mut Targets) -> Result<Image>,
) -> Result<Image> {
    if parts_of(target).len() == 0 {
        return step(image, &mut Targets::default());
    }
    pair(&mut image, target);
    require_aligned(&image, target)?;
    let (outer, followed) = image.start_recording(true);
    let mut targets = Targets { target: Some(target), followed };
    let mut output = image.through(|image| step(image, &mut targets))?;
    targets.catch_up(&output).map_err(|error| output.blame(error))?;
    output.stop_recording(outer);
    for part in parts_of(target) {
        part.dense().map_or(Ok(()), |dense| settle(&mut dense.image))?;
        part.check().map_err(|error| output.blame(error))?;
    }
    pair(&mut output, target);
    Ok(output)
}

/// Runs `step` on the image alone, so that it shows afterwards if the target was left behind.
#[inline]
pub fn without_target(
    mut image: Image,
    target: &mut impl Target,
    step: impl FnOnce(Image) -> Result<Image>,
) -> Result<Image> {
    pair(&mut image, target);
    image.through(step)
}

/// Pads a target's masks at the right and bottom, as a batch pads its image to `padded`. Coordinates
/// stay on the unpadded canvas, by which they may be normalised.
pub fn pad_target(target: &mut impl Target, padded: Size) -> Result<()> {
    for part in parts_of(target) {
        let Size { height, width } = part.canvas_mut().size;
        if part.dense().is_some() {
            let padding = [0, 0, padded.width - width, padded.height - height].into();
            follow(part, &Move::Pad(padding, PaddingMode::Constant))?;
        } else if let Some(instances) = downcast::<Instances>(part) {
            instances.padded = Some(padded);
        }
    }
    Ok(())
}
