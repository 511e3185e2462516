//! Moving a target by its image's plan.
//!
//! The image records its moves, and the target follows them after each step. So a user's step that is
//! built from `Image`'s own methods moves targets without knowing of them.

use std::fmt;

use super::geometry::follow;
use super::{
    Canvas, Dense, Follows, Geometry, Instances, Move, Parts, Target, downcast, pair, parts_of,
    require_aligned,
};
use crate::failure::incompatible;
use crate::image::plan::Op;
use crate::image::settle;
use crate::{Depth, Image, PaddingMode, Result, Size};

/// The target that is going through a pipeline with an image. See
/// [`Transform::transform_with`](crate::transform::Transform::transform_with).
#[derive(Default)]
pub struct Targets<'a> {
    target: Option<&'a mut dyn Target>,
    progress: Progress,
}

/// How far a target has followed its image.
struct Progress {
    /// The number of recorded ops.
    followed: usize,
    /// The image's depth after those.
    depth: Depth,
    /// Whether the ops that come now are for the input alone.
    is_input_only: bool,
}

impl Default for Progress {
    fn default() -> Self {
        Self { followed: 0, depth: Depth::U8, is_input_only: false }
    }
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
            Some(target) => self.progress.follow(target, image),
            None => Ok(()),
        }
    }

    /// Runs `step`, whose ops reach only the pictures that are inputs too.
    pub(crate) fn input_only(
        &mut self,
        image: Image,
        step: impl FnOnce(Image, &mut Self) -> Result<Image>,
    ) -> Result<Image> {
        if self.on(&image)?.is_none() || self.progress.is_input_only {
            return step(image, self);
        }
        self.progress.is_input_only = true;
        let output = step(image, self).and_then(|output| self.catch_up(&output).map(|()| output));
        self.progress.is_input_only = false;
        let output = output?;
        for dense in self.find::<Dense>(&output)? {
            dense.fit_scale(
                "crop before InputOnly, and resize inside it to a whole fraction of that crop",
            )?;
        }
        Ok(output)
    }
}

impl Progress {
    fn follow(&mut self, target: &mut dyn Target, image: &Image) -> Result<()> {
        for op in image.ops_since(self.followed)? {
            let mut parts = parts_of(target).enumerate();
            parts.try_for_each(|(position, part)| self.follow_op(part, position, op))?;
            self.followed += 1;
            match *op {
                Op::Rescale(_) => self.depth = Depth::F32,
                Op::Convert(depth, _) => self.depth = depth,
                _ => {}
            }
        }
        // A step that has made a new image may have given it any depth.
        self.depth = image.depth();
        Ok(())
    }

    fn follow_op(&self, part: &mut dyn Geometry, position: usize, op: &Op) -> Result<()> {
        let (is_shared, dense) = (!self.is_input_only, downcast::<Dense>(part));
        match (op, dense) {
            (Op::Move(change, sampling), Some(input)) if input.follows == Follows::Input => {
                input.repeat_move(change, sampling)
            }
            (Op::Move(Move::Resize(size), _), Some(picture))
                if !is_shared && picture.is_picture() =>
            {
                picture.canvas = Canvas::new(*size);
                Ok(())
            }
            (Op::Move(change, _), _) if is_shared || matches!(change, Move::Resize(_)) => {
                follow(part, change)
            }
            (Op::Move(..), _) => Err(incompatible(
                "it would move the input away from its target; take it out of InputOnly, which may only resize",
            )),
            (_, Some(dense)) if is_shared || dense.follows == Follows::Input => {
                dense.repeat(op, self.depth, position)
            }
            _ => Ok(()),
        }
    }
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
    let pictures =
        parts_of(target).filter_map(downcast::<Dense>).filter(|dense| dense.is_picture());
    pictures.for_each(|picture| picture.image.choose_executor());
    let (outer, followed) = image.start_recording(true);
    let progress = Progress { followed, depth: image.depth(), is_input_only: false };
    let mut targets = Targets { target: Some(target), progress };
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

/// Runs `step` on the image and on the pictures that are inputs too. It shows afterwards if the rest of the
/// target was left behind.
#[inline]
pub fn without_target(
    mut image: Image,
    target: &mut impl Target,
    step: impl FnOnce(Image, &mut Targets) -> Result<Image>,
) -> Result<Image> {
    struct Inputs<'a>(Vec<&'a mut Dense>);

    impl Target for Inputs<'_> {
        fn parts<'a>(&'a mut self, parts: &mut Parts<'a>) {
            self.0.iter_mut().for_each(|input| input.parts(parts));
        }
    }

    pair(&mut image, target);
    let pictures = parts_of(target).filter_map(downcast::<Dense>);
    let mut inputs = Inputs(pictures.filter(|dense| dense.follows == Follows::Input).collect());
    match inputs.0.is_empty() {
        true => image.through(|image| step(image, &mut Targets::default())),
        false => with_target(image, &mut inputs, step),
    }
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
