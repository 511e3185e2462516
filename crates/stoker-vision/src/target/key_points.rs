use std::sync::Arc;

use super::flip_order::FlipOrder;
use crate::failure::argument;
use crate::image::trail::Moment;
use crate::image::{Move, Projection};
use crate::{Result, Size};

/// Points `[x, y]` on an image of a known size. None is ever dropped, and they keep their order, but for
/// the [pairs that a mirror swaps](Self::flip_order).
#[derive(Debug, Clone, PartialEq)]
pub struct KeyPoints {
    points: Vec<[f32; 2]>,
    visible: Vec<bool>,
    canvas: Size,
    continuous: bool,
    pub(super) flip_order: FlipOrder,
    pub(super) made: Moment,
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
        let points: Vec<_> = points.into_iter().collect();
        if let Some(point) =
            points.iter().find(|point| !point.iter().all(|coordinate| coordinate.is_finite()))
        {
            return Err(argument(format!(
                "the key point {point:?} is not finite; place a missing one outside the image, at [-1, -1]"
            )));
        }
        let canvas = canvas.into();
        Ok(Self {
            visible: points.iter().map(|&point| is_inside(point, canvas)).collect(),
            points,
            canvas,
            continuous: true,
            flip_order: FlipOrder::Unknown { is_mirrored: false },
            made: Moment::now(),
        })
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
        Ok(Self { flip_order: FlipOrder::new(Some(order.into()), self.points.len())?, ..self })
    }

    /// Each point, even where it has left the image.
    pub fn points(&self) -> &[[f32; 2]] {
        &self.points
    }

    /// Whether each point has been inside the image at every step.
    pub fn visible(&self) -> &[bool] {
        &self.visible
    }

    /// The size of the image that the points are on.
    pub fn canvas(&self) -> Size {
        self.canvas
    }

    pub(super) fn heap_size(&self) -> usize {
        size_of_val(&*self.points) + size_of_val(&*self.visible)
    }

    pub(crate) fn append(&mut self, other: &Self) {
        self.flip_order =
            FlipOrder::joined([&*self, other].map(|set| (&set.flip_order, set.points.len())));
        self.points.extend(&other.points);
        self.visible.extend(&other.visible);
    }

    pub(crate) fn clamp(&mut self) {
        let limits =
            [self.canvas.width, self.canvas.height].map(|side| side.saturating_sub(1) as f32);
        for (point, _) in
            self.points.iter_mut().zip(&self.visible).filter(|(_, visible)| !**visible)
        {
            *point = std::array::from_fn(|axis| point[axis].clamp(0.0, limits[axis]));
        }
    }

    pub(super) fn follow(&mut self, change: Move) {
        let (before, after) = (self.canvas, change.canvas_after(self.canvas));
        let to_place = if self.continuous { 0.0 } else { 0.5 };
        for (point, visible) in self.points.iter_mut().zip(&mut self.visible) {
            let from = point.map(|coordinate| coordinate + to_place);
            let to = change.map(from, before);
            // A flip takes the first edge, which is inside, to the last, and loses no point by that.
            *visible &= is_inside(to, after) || (is_on_edge(from, before) && is_on_edge(to, after));
            *point = to.map(|coordinate| coordinate - to_place);
        }
        if change.projection(before).is_some_and(Projection::mirrors) {
            self.flip_order.swap(&mut self.points);
            self.flip_order.swap(&mut self.visible);
            self.flip_order.note_mirroring(self.points.len());
        }
        self.canvas = after;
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
