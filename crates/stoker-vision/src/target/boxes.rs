use std::any::Any;

use serde::{Deserialize, Serialize};

use super::parts::keep_flagged;
use super::{Canvas, Geometry, Move};
use crate::failure::argument;
use crate::{Result, Size};

/// How four numbers describe a box, in pixels. The first pixel spans 0 to 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum BoxFormat {
    /// Left, top, right, bottom.
    Xyxy,
    /// Left, top, width, height.
    Xywh,
    /// The centre, then width and height.
    Cxcywh,
}

impl BoxFormat {
    pub(super) fn checked_corners(self, given @ [a, b, c, d]: [f32; 4]) -> Result<[f32; 4]> {
        let corners @ [left, top, right, bottom] = match self {
            Self::Xyxy => given,
            Self::Xywh => [a, b, a + c, b + d],
            Self::Cxcywh => [a - c / 2.0, b - d / 2.0, a + c / 2.0, b + d / 2.0],
        };
        if ![right - left, bottom - top].iter().all(|side| (0.0..=f32::MAX).contains(side)) {
            return Err(argument(format!(
                "the box {given:?} has a negative or infinite side as {self:?}; check it, and the format"
            )));
        }
        Ok(corners)
    }

    pub(super) fn of_corners(self, [left, top, right, bottom]: [f32; 4]) -> [f32; 4] {
        match self {
            Self::Xyxy => [left, top, right, bottom],
            Self::Xywh => [left, top, right - left, bottom - top],
            Self::Cxcywh => {
                [(left + right) / 2.0, (top + bottom) / 2.0, right - left, bottom - top]
            }
        }
    }
}

/// The upright box round the moved corners.
pub(super) fn moved_box(
    [left, top, right, bottom]: [f32; 4],
    change: &Move,
    canvas: Size,
) -> [f32; 4] {
    let map = |corner| change.map_as_torchvision(corner, canvas);
    let moved = [[left, top], [right, top], [right, bottom], [left, bottom]].map(map);
    let extreme = |axis: usize, pick: fn(f32, f32) -> f32| {
        moved.iter().map(|corner| corner[axis]).fold(moved[0][axis], pick)
    };
    let [x, y] = [0, 1].map(|axis| extreme(axis, f32::min));
    // The object of a box with no area is gone. Turning such a box would give it an area again.
    [
        x,
        y,
        if left == right { x } else { extreme(0, f32::max) },
        if top == bottom { y } else { extreme(1, f32::max) },
    ]
}

pub(super) fn clamped(corners: [f32; 4], canvas: Size) -> [f32; 4] {
    let limits = [canvas.width as f32, canvas.height as f32];
    std::array::from_fn(|at| corners[at].clamp(0.0, limits[at % 2]))
}

pub(crate) fn box_area([left, top, right, bottom]: [f32; 4]) -> f32 {
    (right - left).max(0.0) * (bottom - top).max(0.0)
}

pub(crate) fn shared_area(a: [f32; 4], b: [f32; 4]) -> f32 {
    box_area([a[0].max(b[0]), a[1].max(b[1]), a[2].min(b[2]), a[3].min(b[3])])
}

/// Upright boxes, each with a class, on an image of a known size.
///
/// A box moves to the upright box round its moved corners, and is cut to the image unless `clamping(false)` is set.
///
/// ```
/// # extern crate stoker_vision as burn_stoker;
/// # use burn_stoker::{target::*, transform::*, *};
/// let boxes = Boxes::new([([10.0, 20.0, 30.0, 40.0], 3)], BoxFormat::Xywh, [100, 200])?;
/// let (_, boxes) = RandomHorizontalFlip::new(1.0).apply_with(ndarray::Array2::<u8>::zeros((100, 200)), boxes)?;
/// assert_eq!(boxes.coordinates(), [[160.0, 20.0, 30.0, 40.0]]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Boxes {
    pub(crate) corners: Vec<[f32; 4]>,
    labels: Vec<usize>,
    ids: Vec<usize>,
    pub(crate) format: BoxFormat,
    canvas: Canvas,
    clamping: bool,
}

impl Boxes {
    /// Boxes on an image of size `canvas`, each with its class index.
    ///
    /// # Errors
    /// If a box is not finite, or has a negative side.
    pub fn new(
        boxes: impl IntoIterator<Item = ([f32; 4], usize)>,
        format: BoxFormat,
        canvas: impl Into<Size>,
    ) -> Result<Self> {
        let checked =
            boxes.into_iter().map(|(given, label)| Ok((format.checked_corners(given)?, label)));
        Ok(Self::of_corners(checked.collect::<Result<Vec<_>>>()?, canvas.into()).format(format))
    }

    pub(super) fn of_corners(
        boxes: impl IntoIterator<Item = ([f32; 4], usize)>,
        canvas: Size,
    ) -> Self {
        let (corners, labels): (Vec<_>, _) = boxes.into_iter().unzip();
        Self {
            ids: (0..corners.len()).collect(),
            corners,
            labels,
            format: BoxFormat::Xyxy,
            canvas: Canvas::new(canvas),
            clamping: true,
        }
    }

    setters! {
        /// The format that [`coordinates`](Self::coordinates) and batches have.
        format: BoxFormat;
        /// Whether each geometric step cuts the boxes to the image, as torchvision's do by default.
        clamping: bool;
    }

    /// The number of boxes.
    pub fn len(&self) -> usize {
        self.corners.len()
    }

    /// Whether there are no boxes.
    pub fn is_empty(&self) -> bool {
        self.corners.is_empty()
    }

    /// Each box, in the current format.
    pub fn coordinates(&self) -> Vec<[f32; 4]> {
        self.corners.iter().map(|&corners| self.format.of_corners(corners)).collect()
    }

    /// Each box's class index.
    pub fn labels(&self) -> &[usize] {
        &self.labels
    }

    /// Each box's position in the list that it was made from, by which to pick data that is
    /// kept outside the target for the boxes that [`SanitizeBoundingBoxes`](crate::transform::SanitizeBoundingBoxes)
    /// has left.
    pub fn ids(&self) -> &[usize] {
        &self.ids
    }

    /// The size of the image that the boxes are on.
    pub fn canvas(&self) -> Size {
        self.canvas.size
    }

    pub(crate) fn clamp(&mut self) {
        self.corners.iter_mut().for_each(|corners| *corners = clamped(*corners, self.canvas.size));
    }
}

impl Geometry for Boxes {
    fn canvas_mut(&mut self) -> &mut Canvas {
        &mut self.canvas
    }

    fn follow(&mut self, change: &Move, canvas: Size) -> Result<()> {
        for corners in &mut self.corners {
            *corners = moved_box(*corners, change, canvas);
            if self.clamping {
                *corners = clamped(*corners, change.canvas_after(canvas));
            }
        }
        Ok(())
    }

    fn bounds(&self) -> Option<Vec<[f32; 4]>> {
        Some(self.corners.clone())
    }

    fn keep(&mut self, is_kept: &[bool]) -> Result<()> {
        keep_flagged(&mut self.corners, is_kept);
        keep_flagged(&mut self.labels, is_kept);
        keep_flagged(&mut self.ids, is_kept);
        Ok(())
    }

    /// The ids of `other` go on from the last one here.
    fn join(&mut self, other: &dyn Any) -> Result<()> {
        if let Some(other) = other.downcast_ref::<Self>() {
            let first_id = self.ids.last().map_or(0, |last| last + 1);
            self.ids.extend(other.ids.iter().map(|id| first_id + id));
            self.corners.extend(&other.corners);
            self.labels.extend(&other.labels);
        }
        Ok(())
    }

    fn heap_size(&self) -> usize {
        size_of_val(&*self.corners) + size_of_val(&*self.labels) + size_of_val(&*self.ids)
    }
}
