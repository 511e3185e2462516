//! A target's moving parts ride on the image, so any transform that is built from `Image`'s own
//! methods moves them, a user's included.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Boxes, Dense, Instances, KeyPoints, Part, Target, parts_of};
use crate::failure::incompatible;
use crate::image::trail::{Moment, leave_target};
use crate::image::{Move, Placement, Riders, settle};
use crate::{Image, PaddingMode, Result, Size};

#[derive(Clone, Default)]
pub(crate) struct Annotations {
    pub masks: Vec<Dense>,
    dense: Vec<Dense>,
    pub boxes: Vec<Boxes>,
    pub key_points: Vec<KeyPoints>,
    pub instances: Vec<Instances>,
    /// Shared with every copy, so it tells of moves made by a copy that was then dropped.
    moves: Arc<AtomicUsize>,
}

impl Annotations {
    /// Those that ride on `image`.
    pub fn of(image: &mut Image) -> Option<&mut Self> {
        (image.state.carried.riders_mut()? as &mut dyn Any).downcast_mut()
    }

    fn add(&mut self, part: &Part) {
        match part {
            Part::Mask(ids) => self.masks.push(Dense::clone(ids)),
            Part::Dense(values) => self.dense.push(Dense::clone(values)),
            Part::Boxes(boxes) => self.boxes.push(Boxes::clone(boxes)),
            Part::KeyPoints(points) => self.key_points.push(KeyPoints::clone(points)),
            Part::Instances(instances) => self.instances.push(Instances::clone(instances)),
        }
    }

    /// Undoes the last [`add`](Self::add) of its kind, into `part`.
    fn give_back(&mut self, part: &mut Part) {
        fn last_into<T>(moved: &mut Vec<T>, part: &mut T) {
            moved.pop().into_iter().for_each(|moved| *part = moved);
        }
        match part {
            Part::Mask(ids) => last_into(&mut self.masks, ids),
            Part::Dense(values) => last_into(&mut self.dense, values),
            Part::Boxes(boxes) => last_into(&mut self.boxes, boxes),
            Part::KeyPoints(points) => last_into(&mut self.key_points, points),
            Part::Instances(instances) => last_into(&mut self.instances, instances),
        }
        *part.made() = Moment::now();
    }

    /// The corners of every box, alone or an object's.
    pub fn corners(&mut self) -> impl Iterator<Item = &mut [f32; 4]> {
        let objects = self.instances.iter_mut().flat_map(|instances| &mut instances.objects);
        self.boxes
            .iter_mut()
            .flat_map(|boxes| &mut boxes.corners)
            .chain(objects.map(|object| &mut object.corners))
    }

    fn planes(&mut self) -> impl Iterator<Item = &mut Dense> {
        self.masks.iter_mut().chain(&mut self.dense)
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
        self.instances.iter_mut().for_each(|instances| instances.follow(change));
        self.planes().try_for_each(|plane| plane.follow(change))
    }
}

/// Runs a step that may answer with a brand-new image, which knows nothing of what this one carries.
#[inline]
pub(crate) fn carrying_over(
    mut image: Image,
    step: impl FnOnce(Image) -> Result<Image>,
) -> Result<Image> {
    image.state.carried.trail.is_continued = true;
    let (size, row) = (image.size(), image.state.carried.row);
    let trail = image.state.carried.trail.clone();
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
        output.state.carried.row = row;
    }
    Ok(output)
}

/// Runs `step` on the image with the target's parts riding on it.
pub fn with_target(
    mut image: Image,
    target: &mut impl Target,
    step: impl FnOnce(Image) -> Result<Image>,
) -> Result<Image> {
    let (mut parts, mut riders) = (parts_of(target), Annotations::default());
    if parts.is_empty() {
        return step(image);
    }
    for part in &mut parts {
        part.require_on(&image)?;
        riders.add(part);
    }
    image.state.carried.riders = Some(Arc::new(riders));
    let mut output = carrying_over(image, step)?;
    if let Some(moved) = Annotations::of(&mut output) {
        moved.planes().try_for_each(|plane| settle(&mut plane.image))?;
        parts.iter_mut().rev().for_each(|part| moved.give_back(part));
    }
    parts.iter().try_for_each(Part::require_known_sides).map_err(|error| output.blame(error))?;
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
    parts_of(target).into_iter().try_for_each(|mut part| {
        part.require_on(image)?;
        let padding = [0, 0, padded.width - image.width(), padded.height - image.height()].into();
        match part {
            Part::Mask(plane) | Part::Dense(plane) => {
                plane.follow(Move::Pad(padding, PaddingMode::Constant))?
            }
            Part::Instances(instances) => instances.padded = Some(padded),
            Part::Boxes(_) | Part::KeyPoints(_) => {}
        }
        Ok(())
    })
}

/// Drops the objects of which no area is left in the image.
pub fn drop_unseen_objects(target: &mut impl Target) {
    for part in parts_of(target) {
        if let Part::Instances(instances) = part {
            instances.retain(|object| object.box_area() > 0.0);
        }
    }
}
