use std::any::Any;
use std::sync::Arc;

use super::parts::keep_flagged;
use super::points::Points;
use super::{Canvas, Geometry, Move};
use crate::failure::incompatible;
use crate::{Result, Size};

/// Points `[x, y]` on an image of a known size. They keep their order, but for the
/// [pairs that a mirror swaps](Self::flip_order).
///
/// Beside [`Boxes`](super::Boxes) in a target, each box owns an equal run of them, which is dropped with it.
///
/// They are continuous coordinates, as boxes are: the first pixel spans 0 to 1. With `continuous(false)` they are pixel indices. A point that
/// leaves the image stays invisible. Mirroring two points or more is an error without a flip order, which is `[]` if none swap.
///
/// ```
/// # extern crate stoker_vision as burn_stoker;
/// # use burn_stoker::{target::*, transform::*, *};
/// let eyes = KeyPoints::new([[2.0, 3.0], [5.0, 3.0]], 8)?.flip_order([1, 0])?;
/// let (_, eyes) = RandomHorizontalFlip::new(1.0).apply_with(ndarray::Array2::<u8>::zeros((8, 8)), eyes)?;
/// assert_eq!(eyes.points(), [[3.0, 3.0], [6.0, 3.0]]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct KeyPoints {
    points: Points<2>,
    visible: Vec<bool>,
    canvas: Canvas,
    continuous: bool,
}

impl KeyPoints {
    /// Points on an image of size `canvas`. Mark one that is not visible by placing it outside.
    ///
    /// # Errors
    /// If a point is not finite.
    pub fn new(
        points: impl IntoIterator<Item = [f32; 2]>,
        canvas: impl Into<Size>,
    ) -> Result<Self> {
        let points = Points::new(points, "place a missing one outside the image, at [-1, -1]")?;
        let canvas = Canvas::new(canvas);
        let visible = points.list.iter().map(|&point| is_inside(point, canvas.size)).collect();
        Ok(Self { points, visible, canvas, continuous: true })
    }

    setters! {
        /// Whether the first pixel spans 0 to 1, so that its centre is `[0.5, 0.5]`. That is the default, as
        /// for boxes. With `false` the points are pixels' numbers, and that centre is `[0, 0]`.
        continuous: bool;
    }

    /// Names the point that takes each one's place in a mirror image, such as `[0, 2, 1]` for a nose, a left
    /// eye and a right eye. `[]` says that none change places. Without it, mirroring two points or more is an error.
    ///
    /// # Errors
    /// If `order` does not pair the points.
    pub fn flip_order(self, order: impl Into<Arc<[usize]>>) -> Result<Self> {
        Ok(Self { points: self.points.with_flip_order(Some(order.into()))?, ..self })
    }

    /// Each point, even where it has left the image.
    pub fn points(&self) -> &[[f32; 2]] {
        &self.points.list
    }

    /// Whether each point has been inside the image at every step.
    pub fn visible(&self) -> &[bool] {
        &self.visible
    }

    /// The size of the image that the points are on.
    pub fn canvas(&self) -> Size {
        self.canvas.size
    }

    pub(crate) fn clamp(&mut self) {
        let Size { height, width } = self.canvas.size;
        let limits = [width, height].map(|side| side.saturating_sub(1) as f32);
        for (point, _) in
            self.points.list.iter_mut().zip(&self.visible).filter(|(_, visible)| !**visible)
        {
            *point = std::array::from_fn(|axis| point[axis].clamp(0.0, limits[axis]));
        }
    }
}

impl Geometry for KeyPoints {
    fn canvas_mut(&mut self) -> &mut Canvas {
        &mut self.canvas
    }

    fn follow(&mut self, change: &Move, before: Size) -> Result<()> {
        let (after, mirrors) = (change.canvas_after(before), change.mirrors(before));
        let (to_place, mut at) = (if self.continuous { 0.0 } else { 0.5 }, 0);
        self.points.follow(mirrors, |point| {
            let from = point.map(|coordinate| coordinate + to_place);
            let to = change.map_as_torchvision(from, before);
            // A flip takes the first edge, which is inside, to the last, and loses no point by that.
            self.visible[at] &=
                is_inside(to, after) || (is_on_edge(from, before) && is_on_edge(to, after));
            at += 1;
            to.map(|coordinate| coordinate - to_place)
        });
        if mirrors {
            self.points.mirror(&mut self.visible);
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        self.points.check()
    }

    fn keep(&mut self, is_kept: &[bool]) -> Result<()> {
        let (count, boxes) = (self.visible.len(), is_kept.len());
        if !count.is_multiple_of(boxes) {
            return Err(incompatible(format!(
                "{count} key points cannot be shared equally among {boxes} boxes, so they cannot be dropped \
                 with them; give each box as many, or make them an array of one if they describe the whole image"
            )));
        }
        let is_kept = Vec::from_iter((0..count).map(|point| is_kept[point / (count / boxes)]));
        self.points.keep(&is_kept);
        keep_flagged(&mut self.visible, &is_kept);
        Ok(())
    }

    fn join(&mut self, other: &dyn Any) -> Result<()> {
        if let Some(other) = other.downcast_ref::<Self>() {
            self.points.append(&other.points);
            self.visible.extend(&other.visible);
        }
        Ok(())
    }

    fn heap_size(&self) -> usize {
        size_of_val(self.points()) + size_of_val(self.visible())
    }
}

fn is_inside([x, y]: [f32; 2], canvas: Size) -> bool {
    (0.0..canvas.width as f32).contains(&x) && (0.0..canvas.height as f32).contains(&y)
}

fn is_on_edge([x, y]: [f32; 2], canvas: Size) -> bool {
    let [right, bottom] = [canvas.width, canvas.height].map(|side| side as f32);
    (0.0..=right).contains(&x)
        && (0.0..=bottom).contains(&y)
        && ([0.0, right].contains(&x) || [0.0, bottom].contains(&y))
}
