//! Where an image lies on the original that it was made from.

use super::{Move, Projection, Size, Warp};

/// Two placements are the same if no corner differs by more, in pixels of the original.
const TOLERANCE: f32 = 0.05;

/// The projective map from an image's `[x, y]` back to the original's.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Placement {
    /// Column after column.
    matrix: [[f32; 3]; 3],
    /// The number of fields of displacements that it has been through, which no matrix describes.
    distortions: u32,
}

impl Placement {
    pub const ORIGINAL: Self =
        Self { matrix: [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]], distortions: 0 };

    /// `canvas` is the image's size before the move.
    #[inline(always)]
    pub fn follow(&mut self, change: &Move, canvas: Size) {
        let [width, height] = [canvas.width, canvas.height].map(|side| side as f32);
        // Each axis of the moved image, as a scale and an offset along that of the image before.
        let axes = match *change {
            Move::Crop { top, left, .. } => [(1.0, left as f32), (1.0, top as f32)],
            Move::Pad(padding, _) => [(1.0, -(padding.left as f32)), (1.0, -(padding.top as f32))],
            Move::FlipHorizontal => [(-1.0, width), (1.0, 0.0)],
            Move::FlipVertical => [(1.0, 0.0), (-1.0, height)],
            Move::Resize(size) => {
                [(width / size.width as f32, 0.0), (height / size.height as f32, 0.0)]
            }
            Move::Warp(ref warp) => return *self = self.then(Self::of_warp(warp)),
        };
        for (axis, (scale, offset)) in axes.into_iter().enumerate() {
            for row in 0..3 {
                self.matrix[2][row] += self.matrix[axis][row] * offset;
                self.matrix[axis][row] *= scale;
            }
        }
    }

    fn of_warp(warp: &Warp) -> Self {
        let inverse = match warp {
            Warp::Project(projection, _) => projection.inverse().ok(),
            Warp::Displace(_) => None,
        };
        inverse.map_or(Self { distortions: 1, ..Self::ORIGINAL }, |Projection(rows)| Self {
            matrix: std::array::from_fn(|column| rows.map(|row| row[column] as f32)),
            distortions: 0,
        })
    }

    pub fn projection(self) -> Projection {
        Projection(std::array::from_fn(|row| self.matrix.map(|column| column[row].into())))
    }

    /// The placement of an image that has `further` as its placement on this one.
    pub fn then(self, further: Self) -> Self {
        Self {
            matrix: further.matrix.map(|column| self.times(column)),
            distortions: self.distortions + further.distortions,
        }
    }

    fn times(&self, vector: [f32; 3]) -> [f32; 3] {
        std::array::from_fn(|row| (0..3).map(|at| self.matrix[at][row] * vector[at]).sum())
    }

    /// Whether two images of `size` show the same part of the original in the same way.
    pub fn agrees_with(&self, other: &Self, size: Size) -> bool {
        let [right, bottom] = [size.width, size.height].map(|side| side as f32);
        let is_near = |corner| {
            let [[x, y, w], [other_x, other_y, other_w]] =
                [self, other].map(|map| map.times(corner));
            (x / w - other_x / other_w).abs().max((y / w - other_y / other_w).abs()) <= TOLERANCE
        };
        let corners =
            [[0.0, 0.0, 1.0], [right, 0.0, 1.0], [0.0, bottom, 1.0], [right, bottom, 1.0]];
        self == other || (self.distortions == other.distortions && corners.into_iter().all(is_near))
    }
}
