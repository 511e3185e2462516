use serde::{Deserialize, Serialize};

use crate::failure::argument;
use crate::image::Move;
use crate::image::trail::Moment;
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

/// Upright boxes, each with a class, on an image of a known size.
#[derive(Debug, Clone, PartialEq)]
pub struct Boxes {
    pub(crate) corners: Vec<[f32; 4]>,
    labels: Vec<usize>,
    ids: Vec<usize>,
    pub(crate) format: BoxFormat,
    canvas: Size,
    clamping: bool,
    pub(super) made: Moment,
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
        let (mut corners, mut labels) = (Vec::new(), Vec::new());
        for (given @ [a, b, c, d], label) in boxes {
            let [left, top, right, bottom] = match format {
                BoxFormat::Xyxy => given,
                BoxFormat::Xywh => [a, b, a + c, b + d],
                BoxFormat::Cxcywh => [a - c / 2.0, b - d / 2.0, a + c / 2.0, b + d / 2.0],
            };
            if ![right - left, bottom - top].iter().all(|side| (0.0..=f32::MAX).contains(side)) {
                return Err(argument(format!(
                    "the box {given:?} has a negative or infinite side as {format:?}; check it, and the format"
                )));
            }
            corners.push([left, top, right, bottom]);
            labels.push(label);
        }
        Ok(Self {
            ids: (0..corners.len()).collect(),
            corners,
            labels,
            format,
            canvas: canvas.into(),
            clamping: true,
            made: Moment::now(),
        })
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
        let convert = |&[left, top, right, bottom]: &[f32; 4]| match self.format {
            BoxFormat::Xyxy => [left, top, right, bottom],
            BoxFormat::Xywh => [left, top, right - left, bottom - top],
            BoxFormat::Cxcywh => {
                [(left + right) / 2.0, (top + bottom) / 2.0, right - left, bottom - top]
            }
        };
        self.corners.iter().map(convert).collect()
    }

    /// Each box's class index.
    pub fn labels(&self) -> &[usize] {
        &self.labels
    }

    /// Each box's position in the list that it was made from, by which to pick any other data about
    /// the boxes that [`SanitizeBoundingBoxes`](crate::transform::SanitizeBoundingBoxes) has kept.
    pub fn ids(&self) -> &[usize] {
        &self.ids
    }

    /// The size of the image that the boxes are on.
    pub fn canvas(&self) -> Size {
        self.canvas
    }

    pub(super) fn heap_size(&self) -> usize {
        size_of_val(&*self.corners) + size_of_val(&*self.labels) + size_of_val(&*self.ids)
    }

    pub(crate) fn clamp(&mut self) {
        let limits = [self.canvas.width as f32, self.canvas.height as f32];
        for corners in &mut self.corners {
            *corners = std::array::from_fn(|at| corners[at].clamp(0.0, limits[at % 2]));
        }
    }

    pub(crate) fn retain(&mut self, keep: impl Fn([f32; 4]) -> bool) {
        let kept = || (0..self.len()).filter(|&at| keep(self.corners[at]));
        (self.corners, self.labels, self.ids) =
            kept().map(|at| (self.corners[at], self.labels[at], self.ids[at])).collect();
    }

    pub(super) fn follow(&mut self, change: Move) {
        for corners in &mut self.corners {
            let [left, top, right, bottom] = *corners;
            let moved = [[left, top], [right, top], [right, bottom], [left, bottom]]
                .map(|corner| change.map(corner, self.canvas));
            let extreme = |axis: usize, pick: fn(f32, f32) -> f32| {
                moved.iter().map(|corner| corner[axis]).fold(moved[0][axis], pick)
            };
            *corners = [
                extreme(0, f32::min),
                extreme(1, f32::min),
                extreme(0, f32::max),
                extreme(1, f32::max),
            ];
            // The object of a box with no area is gone. Turning such a box would give it an area again.
            if left == right || top == bottom {
                *corners = [
                    corners[0],
                    corners[1],
                    if left == right { corners[0] } else { corners[2] },
                    if top == bottom { corners[1] } else { corners[3] },
                ];
            }
        }
        self.canvas = change.canvas_after(self.canvas);
        if self.clamping {
            self.clamp();
        }
    }
}
