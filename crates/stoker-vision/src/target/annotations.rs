//! A target's moving parts ride on the image, so any transform that is built from `Image`'s own
//! methods moves them, a user's included.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Boxes, KeyPoints, Mask, Parts, Target};
use crate::failure::incompatible;
use crate::image::trail::{Moment, leave_target};
use crate::image::{Move, Placement, Riders};
use crate::{Image, PaddingMode, Result, Size};

#[derive(Clone)]
pub(crate) struct Annotations {
    pub masks: Vec<Mask>,
    pub boxes: Vec<Boxes>,
    pub key_points: Vec<KeyPoints>,
    /// Shared with every copy, so it tells of moves made by a copy that was then dropped.
    moves: Arc<AtomicUsize>,
}

impl Annotations {
    /// Those that ride on `image`.
    pub fn of(image: &mut Image) -> Option<&mut Self> {
        (image.state.carried.riders_mut()? as &mut dyn Any).downcast_mut()
    }

    fn moves(riders: &dyn Riders) -> Option<usize> {
        (riders as &dyn Any).downcast_ref::<Self>().map(|own| own.moves.load(Ordering::Relaxed))
    }
}

impl Riders for Annotations {
    fn copy(&self) -> Arc<dyn Riders> {
        Arc::new(self.clone())
    }

    fn follow(&mut self, change: Move) -> Result<()> {
        self.moves.fetch_add(1, Ordering::Relaxed);
        self.boxes.iter_mut().for_each(|boxes| boxes.follow(change));
        self.key_points.iter_mut().for_each(|points| points.follow(change));
        self.masks.iter_mut().try_for_each(|mask| mask.follow(change))
    }
}

/// Runs a step that may answer with a brand-new image, which knows nothing of what this one carries.
#[inline]
pub(crate) fn carrying_over(
    mut image: Image,
    step: impl FnOnce(Image) -> Result<Image>,
) -> Result<Image> {
    image.state.carried.trail.is_continued = true;
    let (size, trail) = (image.size(), image.state.carried.trail.clone());
    let riding =
        image.state.carried.riders.clone().map(|riders| (Annotations::moves(&*riders), riders));
    let mut output = step(image)?;
    if let Some((moves, riders)) = riding.filter(|_| output.state.carried.riders.is_none()) {
        if output.size() != size
            || output.state.carried.trail.placement != Placement::ORIGINAL
            || Annotations::moves(&*riders) != moves
        {
            return Err(incompatible(
                "it moves the pixels and makes a new image, which the target cannot follow; \
                 move them with Image's own methods, in a step of their own",
            ));
        }
        output.state.carried.riders = Some(riders);
    }
    if !output.state.carried.trail.is_continued {
        output.state.carried.trail = trail.continued_by(size, &output);
    }
    Ok(output)
}

/// Runs `step` on the image with the target's parts riding on it.
pub fn with_target(
    mut image: Image,
    target: &mut impl Target,
    step: impl FnOnce(Image) -> Result<Image>,
) -> Result<Image> {
    fn copy<T: Clone>(parts: &[&mut T]) -> Vec<T> {
        parts.iter().map(|part| T::clone(part)).collect()
    }
    fn put_back<T>(parts: Vec<&mut T>, moved: &mut Vec<T>, made: fn(&mut T) -> &mut Moment) {
        for (part, moved) in parts.into_iter().zip(moved.drain(..)) {
            *part = moved;
            *made(part) = Moment::now();
        }
    }

    let mut parts = Parts::default();
    target.parts(&mut parts);
    if parts.is_empty() {
        return step(image);
    }
    parts.require_on(&image)?;
    let Parts { masks, boxes, key_points } = parts;
    image.state.carried.riders = Some(Arc::new(Annotations {
        masks: copy(&masks),
        boxes: copy(&boxes),
        key_points: copy(&key_points),
        moves: Arc::default(),
    }));
    let mut output = carrying_over(image, step)?;
    if let Some(moved) = Annotations::of(&mut output) {
        moved.masks.iter_mut().try_for_each(Mask::settle)?;
        put_back(masks, &mut moved.masks, |mask| &mut mask.made);
        put_back(boxes, &mut moved.boxes, |boxes| &mut boxes.made);
        put_back(key_points, &mut moved.key_points, |points| &mut points.made);
    }
    output.state.carried.riders = None;
    leave_target(&mut output);
    Ok(output)
}

/// Runs `step` on the image alone, so that a batch can tell if that moves it away from its target.
#[inline]
pub fn without_target(
    mut image: Image,
    step: impl FnOnce(Image) -> Result<Image>,
) -> Result<Image> {
    leave_target(&mut image);
    carrying_over(image, step)
}

/// Checks that the target still lies on `image`, and pads its masks as the image is about to be.
#[inline]
pub fn fit_target(target: &mut impl Target, image: &Image, padded: Size) -> Result<()> {
    let mut parts = Parts::default();
    target.parts(&mut parts);
    if parts.is_empty() {
        return Ok(());
    }
    parts.require_on(image)?;
    let padding = [0, 0, padded.width - image.width(), padded.height - image.height()].into();
    parts
        .masks
        .into_iter()
        .try_for_each(|mask| mask.follow(Move::Pad(padding, PaddingMode::Constant)))
}

impl Parts<'_> {
    #[inline]
    fn is_empty(&self) -> bool {
        self.masks.is_empty() && self.boxes.is_empty() && self.key_points.is_empty()
    }

    fn require_on(&self, image: &Image) -> Result<()> {
        let parts = (self.masks.iter().map(|mask| (mask.image().size(), mask.made)))
            .chain(self.boxes.iter().map(|boxes| (boxes.canvas(), boxes.made)))
            .chain(self.key_points.iter().map(|points| (points.canvas(), points.made)));
        for (canvas, made) in parts {
            let problem = if canvas != image.size() {
                format!(
                    "is {}, but its target is for one of {canvas}; make them alike, and",
                    image.size()
                )
            } else if image.state.carried.trail.has_left(made, canvas) {
                "was flipped, turned or shifted without its target;".into()
            } else {
                continue;
            };
            return Err(image.blame(incompatible(format!(
                "the image {problem} move both with a pipeline in `transform`, or drop the target: \
                 `transform_first`, `transform_views` and `map_image` move the image alone"
            ))));
        }
        Ok(())
    }
}
