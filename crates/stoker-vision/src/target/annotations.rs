//! A target's moving parts ride on the image, so any transform that is built from `Image`'s own
//! methods moves them, a user's included.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Boxes, KeyPoints, Mask, Parts, Target};
use crate::image::Warp;
use crate::{Error, Image, Padding, PaddingMode, Result, Size};

/// One change of an image's geometry.
#[derive(Clone, Copy)]
pub(crate) enum Move<'a> {
    Crop { top: usize, left: usize, size: Size },
    Pad(Padding, PaddingMode),
    FlipHorizontal,
    FlipVertical,
    Resize(Size),
    Warp(Warp<'a>),
}

impl Move<'_> {
    pub fn canvas_after(self, canvas: Size) -> Size {
        match self {
            Self::Crop { size, .. } | Self::Resize(size) | Self::Warp(Warp::Project(_, size)) => {
                size
            }
            Self::Pad(padding, _) => padding.around(canvas),
            Self::FlipHorizontal | Self::FlipVertical | Self::Warp(Warp::Displace(_)) => canvas,
        }
    }

    /// Where the point `[x, y]` goes. The first pixel spans 0 to 1.
    pub fn map(self, point: [f32; 2], canvas: Size) -> [f32; 2] {
        let ([x, y], height, width) =
            (point.map(f64::from), canvas.height as f64, canvas.width as f64);
        let moved = match self {
            Self::Crop { top, left, .. } => [x - left as f64, y - top as f64],
            Self::Pad(padding, _) => [x + padding.left as f64, y + padding.top as f64],
            Self::FlipHorizontal => [width - x, y],
            Self::FlipVertical => [x, height - y],
            Self::Resize(size) => [x * size.width as f64 / width, y * size.height as f64 / height],
            Self::Warp(Warp::Project(projection, _)) => projection.map([x, y]),
            Self::Warp(Warp::Displace([right, down])) => {
                // The field says where outputs come from. Where it is smooth, its negative says where inputs go.
                let pixel = (y as usize).min(canvas.height - 1) * canvas.width
                    + (x as usize).min(canvas.width - 1);
                [x - f64::from(right[pixel]), y - f64::from(down[pixel])]
            }
        };
        moved.map(|coordinate| coordinate as f32)
    }
}

#[derive(Clone)]
pub(crate) struct Annotations {
    pub masks: Vec<Mask>,
    pub boxes: Vec<Boxes>,
    pub key_points: Vec<KeyPoints>,
    /// Shared with every copy, so it tells of moves made by a copy that was then dropped.
    moves: Arc<AtomicUsize>,
}

impl Image {
    /// Call it before the image itself moves.
    #[inline]
    pub(crate) fn follow(&mut self, change: Move) -> Result<()> {
        self.state.has_moved |= !matches!(change, Move::Crop { size, .. } if size == self.size());
        match &mut self.state.annotations {
            Some(annotations) => Arc::make_mut(annotations).follow(change),
            None => Ok(()),
        }
    }
}

impl Annotations {
    fn follow(&mut self, change: Move) -> Result<()> {
        self.moves.fetch_add(1, Ordering::Relaxed);
        self.boxes.iter_mut().for_each(|boxes| boxes.follow(change));
        self.key_points.iter_mut().for_each(|points| points.follow(change));
        self.masks.iter_mut().try_for_each(|mask| mask.follow(change))
    }
}

/// Runs a step that may answer with a brand-new image, which knows nothing of the annotations.
#[inline]
pub(crate) fn keeping_annotations(
    image: Image,
    step: impl FnOnce(Image) -> Result<Image>,
) -> Result<Image> {
    let Some(annotations) = image.state.annotations.clone() else {
        let had_moved = image.state.has_moved;
        let mut output = step(image)?;
        output.state.has_moved |= had_moved;
        return Ok(output);
    };
    let (size, moves) = (image.size(), annotations.moves.load(Ordering::Relaxed));
    let mut output = step(image)?;
    if output.state.annotations.is_none() {
        if output.size() != size
            || output.state.has_moved
            || annotations.moves.load(Ordering::Relaxed) != moves
        {
            return Err(Error::incompatible(
                "it moves the pixels and makes a new image, which the target cannot follow; \
                 move them with Image's own methods, in a step of their own",
            ));
        }
        output.state.annotations = Some(annotations);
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
    fn put_back<T>(parts: Vec<&mut T>, moved: Vec<T>) {
        parts.into_iter().zip(moved).for_each(|(part, moved)| *part = moved);
    }

    let mut parts = Parts::default();
    target.parts(&mut parts);
    if parts.is_empty() {
        return step(image);
    }
    parts.require_on(&image)?;
    let Parts { masks, boxes, key_points } = parts;
    image.state.annotations = Some(Arc::new(Annotations {
        masks: copy(&masks),
        boxes: copy(&boxes),
        key_points: copy(&key_points),
        moves: Arc::default(),
    }));
    let mut output = keeping_annotations(image, step)?;
    if let Some(moved) = output.state.annotations.take().map(Arc::unwrap_or_clone) {
        put_back(masks, moved.masks);
        put_back(boxes, moved.boxes);
        put_back(key_points, moved.key_points);
    }
    Ok(output)
}

/// Runs `step` on the image alone, and notes if that moves it away from its target.
#[inline]
pub fn without_target(
    mut image: Image,
    step: impl FnOnce(Image) -> Result<Image>,
) -> Result<Image> {
    let (size, had_left) = (image.size(), image.state.has_left_target);
    image.state.has_moved = false;
    let mut output = step(image)?;
    // A new size is left to tell for itself, since the caller may go on to resize the target to match.
    output.state.has_left_target |= had_left || (output.state.has_moved && output.size() == size);
    Ok(output)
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
        let masks = self.masks.iter().map(|mask| mask.image().size());
        let mut canvases = masks
            .chain(self.boxes.iter().map(|boxes| boxes.canvas()))
            .chain(self.key_points.iter().map(|points| points.canvas()));
        let problem = match canvases.find(|&canvas| canvas != image.size()) {
            Some(canvas) => format!(
                "the image is {}, but its target is for one of {canvas}; make them alike, and",
                image.size()
            ),
            None if image.state.has_left_target => {
                "the image was flipped, turned or shifted without its target;".into()
            }
            None => return Ok(()),
        };
        Err(image.blame(Error::incompatible(format!(
            "{problem} move both with `transform`, not `transform_first`"
        ))))
    }
}
