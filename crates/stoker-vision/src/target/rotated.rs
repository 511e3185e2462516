//! Rotated boxes. They use only this crate's public interface, which a test holds them to.

use std::any::Any;

use crate::target::{Canvas, Geometry, Move};
use crate::{Error, ErrorKind, Result, Size};

/// The four `[x, y]` corners of a box, in order round it.
type Corners = [[f32; 2]; 4];

/// Boxes at any angle, each with a class, on an image of a known size.
///
/// Their corners move exactly, and may reach outside the image. A box whose centre leaves the image
/// loses its area, so that [`SanitizeBoundingBoxes`](crate::transform::SanitizeBoundingBoxes) drops it.
///
/// ```
/// # extern crate stoker_vision as burn_stoker;
/// use burn_stoker::target::RotatedBoxes;
///
/// let ship = RotatedBoxes::new([([50.0, 40.0, 60.0, 10.0, 90.0], 0)], 100)?;
/// assert_eq!(ship.corners(), [[[55.0, 10.0], [55.0, 70.0], [45.0, 70.0], [45.0, 10.0]]]);
/// # Ok::<(), burn_stoker::Error>(())
/// ```
///
/// A batch has each box's centre, width, height and clockwise angle, in degrees from -90 to 90. After a shear or an uneven resize, that is
/// the smallest rectangle round its corners.
#[derive(Debug, Clone, PartialEq)]
pub struct RotatedBoxes {
    corners: Vec<Corners>,
    labels: Vec<usize>,
    canvas: Canvas,
}

impl RotatedBoxes {
    /// From each box's centre, width and height in pixels, and its clockwise turn in degrees, as CVAT has it.
    ///
    /// # Errors
    /// If a number is not finite, or a side is negative.
    pub fn new(
        boxes: impl IntoIterator<Item = ([f32; 5], usize)>,
        canvas: impl Into<Size>,
    ) -> Result<Self> {
        let with_corners = |(given, label): ([f32; 5], usize)| {
            let [x, y, width, height, degrees] = given.map(f64::from);
            if width.min(height) < 0.0 {
                return Err(refusal(format!("{given:?} has a negative side")));
            }
            let (sin, cos) = libm::sincos(degrees.to_radians());
            let corners =
                [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]].map(|[along, across]| {
                    let (along, across) = (along * width, across * height);
                    [x + along * cos - across * sin, y + along * sin + across * cos]
                        .map(|at| at as f32)
                });
            Ok((corners, label))
        };
        Self::from_corners(boxes.into_iter().map(with_corners).collect::<Result<Vec<_>>>()?, canvas)
    }

    /// From each box's four `[x, y]` corners in pixels, in order round it, as YOLO and DOTA have them.
    ///
    /// # Errors
    /// If a number is not finite.
    pub fn from_corners(
        boxes: impl IntoIterator<Item = ([[f32; 2]; 4], usize)>,
        canvas: impl Into<Size>,
    ) -> Result<Self> {
        let (corners, labels): (Vec<_>, _) = boxes.into_iter().unzip();
        match corners.iter().find(|own| !own.as_flattened().iter().all(|at| at.is_finite())) {
            Some(own) => Err(refusal(format!("with the corners {own:?} is not finite"))),
            None => Ok(Self { corners, labels, canvas: Canvas::new(canvas) }),
        }
    }

    /// The number of boxes.
    pub fn len(&self) -> usize {
        self.corners.len()
    }

    /// Whether there are no boxes.
    pub fn is_empty(&self) -> bool {
        self.corners.is_empty()
    }

    /// Each box's corners. After a shear or an uneven resize they are no longer a rectangle's.
    pub fn corners(&self) -> &[[[f32; 2]; 4]] {
        &self.corners
    }

    /// The smallest rectangle round each box's corners, in the form that [`new`](Self::new) takes. Its
    /// angle is from -90 up to 90.
    pub fn coordinates(&self) -> Vec<[f32; 5]> {
        self.corners.iter().map(|&corners| smallest_rectangle(corners)).collect()
    }

    /// Each box's class index.
    pub fn labels(&self) -> &[usize] {
        &self.labels
    }

    /// The size of the image that the boxes are on.
    pub fn canvas(&self) -> Size {
        self.canvas.size()
    }
}

fn refusal(problem: String) -> Error {
    Error::new(ErrorKind::InvalidArgument, format!("the rotated box {problem}; correct it"))
}

fn range(places: [f64; 4]) -> [f64; 2] {
    [f64::min, f64::max].map(|pick| places.into_iter().fold(places[0], pick))
}

/// The smallest rectangle round a convex shape has a side along one of its edges.
fn smallest_rectangle(corners: Corners) -> [f32; 5] {
    let corners = corners.map(|corner| corner.map(f64::from));
    let along_edge = |edge: usize| {
        let [right, down] = [0, 1].map(|at| corners[(edge + 1) % 4][at] - corners[edge][at]);
        let degrees = (libm::atan2(down, right).to_degrees() + 90.0).rem_euclid(180.0) - 90.0;
        let (sin, cos) = libm::sincos(degrees.to_radians());
        let [start, end] = range(corners.map(|[x, y]| x * cos + y * sin));
        let [near, far] = range(corners.map(|[x, y]| y * cos - x * sin));
        let (along, across) = ((start + end) / 2.0, (near + far) / 2.0);
        [along * cos - across * sin, along * sin + across * cos, end - start, far - near, degrees]
    };
    // All edges of a rectangle tie but for rounding, which must not swap its width and height.
    let smaller = |best: [f64; 5], other: [f64; 5]| {
        if other[2] * other[3] < 0.999 * best[2] * best[3] { other } else { best }
    };
    (1..4).map(along_edge).fold(along_edge(0), smaller).map(|number| number as f32)
}

impl Geometry for RotatedBoxes {
    fn canvas_mut(&mut self) -> &mut Canvas {
        &mut self.canvas
    }

    fn follow(&mut self, change: &Move, canvas: Size) -> Result<()> {
        let after = change.canvas_after(canvas);
        let limits = [after.width as f32, after.height as f32];
        for corners in &mut self.corners {
            *corners = corners.map(|corner| change.map(corner, canvas));
            let centre =
                [0, 1].map(|at| corners.iter().map(|corner| corner[at]).sum::<f32>() / 4.0);
            let inside = [0, 1].map(|at| centre[at].clamp(0.0, limits[at]));
            if inside != centre {
                *corners = [inside; 4];
            }
        }
        Ok(())
    }

    fn bounds(&self) -> Option<Vec<[f32; 4]>> {
        let limits = [self.canvas().width as f64, self.canvas().height as f64];
        let of_box = |corners: &Corners| {
            let [[left, right], [top, bottom]] = [0, 1].map(|at| {
                let edges = range(corners.map(|corner| corner[at].into()));
                edges.map(|edge| edge.clamp(0.0, limits[at]) as f32)
            });
            [left, top, right, bottom]
        };
        Some(self.corners.iter().map(of_box).collect())
    }

    fn keep(&mut self, is_kept: &[bool]) -> Result<()> {
        let kept = (0..self.len()).filter(|&at| is_kept[at]);
        (self.corners, self.labels) = kept.map(|at| (self.corners[at], self.labels[at])).unzip();
        Ok(())
    }

    fn join(&mut self, other: &dyn Any) -> Result<()> {
        if let Some(other) = other.downcast_ref::<Self>() {
            self.corners.extend(&other.corners);
            self.labels.extend(&other.labels);
        }
        Ok(())
    }

    fn heap_size(&self) -> usize {
        size_of_val(self.corners()) + size_of_val(self.labels())
    }
}
