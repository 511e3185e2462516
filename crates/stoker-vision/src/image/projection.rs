//! Affine and projective maps of the plane.

use std::ops::Range;

use super::Size;
use crate::Result;
use crate::failure::argument;

/// A projective map of `[x, y]`, in coordinates whose origin is the first pixel's outer corner.
#[derive(Debug, Clone, Copy)]
pub struct Projection(
    /// The rows of the matrix that multiplies `[x, y, 1]`.
    pub [[f64; 3]; 3],
);

impl Projection {
    pub(crate) fn shift(x: f64, y: f64) -> Self {
        Self::linear([[1.0, 0.0], [0.0, 1.0]], [x, y])
    }

    pub(crate) fn linear([[a, b], [c, d]]: [[f64; 2]; 2], [x, y]: [f64; 2]) -> Self {
        Self([[a, b, x], [c, d, y], [0.0, 0.0, 1.0]])
    }

    /// This map, and after it `next`.
    pub(crate) fn then(self, next: Self) -> Self {
        Self(next.0.map(|row| {
            std::array::from_fn(|column| (0..3).map(|at| row[at] * self.0[at][column]).sum())
        }))
    }

    /// Where a point goes.
    pub fn map(self, [x, y]: [f64; 2]) -> [f64; 2] {
        let [x, y, w] = self.0.map(|[a, b, c]| a * x + b * y + c);
        [x / w, y / w]
    }

    /// Whether it only scales and shifts each axis.
    pub(super) fn is_zoom(self) -> bool {
        matches!(self.0, [[_, 0.0, _], [0.0, _, _], [0.0, 0.0, _]])
    }

    /// For a map of pixel centres onto all of an image of `size` that swaps the axes: whether it reverses the image's
    /// rows, and its columns.
    pub(super) fn as_transposition(self, size: Size) -> Option<[bool; 2]> {
        let [[0.0, across, left], [down, 0.0, top], [0.0, 0.0, 1.0]] = self.0 else { return None };
        let reverses = |line: [f64; 2], side: usize| match line {
            [1.0, 0.0] => Some(false),
            _ => (line == [-1.0, side as f64 - 1.0]).then_some(true),
        };
        Some([reverses([down, top], size.height)?, reverses([across, left], size.width)?])
    }

    /// Whether it swaps left and right, as a mirror does.
    pub(crate) fn mirrors(self) -> bool {
        let [origin, right, down] =
            [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]].map(|point| self.map(point));
        (right[0] - origin[0]) * (down[1] - origin[1])
            < (right[1] - origin[1]) * (down[0] - origin[0])
    }

    /// The least and the greatest x, and y, that a rectangle of `size` goes to. `None` if it crosses the horizon.
    pub(crate) fn bounds_of(self, size: Size) -> Option<[[f64; 2]; 2]> {
        let (right, bottom, [a, b, c]) = (size.width as f64, size.height as f64, self.0[2]);
        let corners = [[0.0, 0.0], [right, 0.0], [0.0, bottom], [right, bottom]];
        let depths = corners.map(|[x, y]| a * x + b * y + c);
        // Near the horizon, a place's rounding is no longer within a pixel.
        let is_tame = depths.iter().all(|depth| (0.25..4.0).contains(&(depth / depths[0])));
        is_tame.then(|| {
            [0, 1].map(|axis| {
                let places = corners.map(|corner| self.map(corner)[axis]);
                [f64::min, f64::max].map(|pick| places.into_iter().fold(places[0], pick))
            })
        })
    }

    /// For an affine map of pixel centres: the two ends of row `y` that go outside an image of `size`.
    pub(super) fn ends_outside(self, y: usize, len: usize, size: Size) -> [Range<usize>; 2] {
        let mut inside = [0.0, len as f64];
        for ([step, by_row, constant], side) in self.0.into_iter().zip([size.width, size.height]) {
            let (start, side) = (by_row * y as f64 + constant + 0.5, side as f64);
            let [first, end] = match [-start / step, (side - start) / step] {
                edges if step > 0.0 => edges.map(f64::ceil),
                [near, far] if step < 0.0 => [far, near].map(|edge| edge.floor() + 1.0),
                _ if (0.0..side).contains(&start) => inside,
                _ => [0.0; 2],
            };
            inside = [inside[0].max(first), inside[1].min(end)];
        }
        let [first, end] = inside.map(|column| (column as usize).min(len));
        [0..first, end..len]
    }

    pub(crate) fn inverse(self) -> Result<Self> {
        let cell = |row: usize, column: usize| self.0[row % 3][column % 3];
        let cofactor = |row, column| {
            cell(row + 1, column + 1) * cell(row + 2, column + 2)
                - cell(row + 1, column + 2) * cell(row + 2, column + 1)
        };
        let determinant: f64 = (0..3).map(|column| cell(0, column) * cofactor(0, column)).sum();
        if !determinant.is_normal() {
            return Err(argument(
                "the warp flattens the image to a line; choose corners, a shear or a scale that leave it an area",
            ));
        }
        Ok(Self(std::array::from_fn(|row| {
            std::array::from_fn(|column| cofactor(column, row) / determinant)
        })))
    }

    /// The map that takes four corners to four others.
    pub(crate) fn between(from: [[f64; 2]; 4], to: [[f64; 2]; 4]) -> Result<Self> {
        // Three corners, each weighted so that together they make the fourth, span the map.
        let basis = |corners: [[f64; 2]; 4]| -> Result<Self> {
            let columns = Self(std::array::from_fn(|row| {
                std::array::from_fn(|corner| corners[corner].get(row).copied().unwrap_or(1.0))
            }));
            let weights =
                columns.inverse()?.0.map(|[a, b, c]| a * corners[3][0] + b * corners[3][1] + c);
            Ok(Self(
                columns.0.map(|row| std::array::from_fn(|corner| row[corner] * weights[corner])),
            ))
        };
        let projection = basis(from)?.inverse()?.then(basis(to)?);
        projection.inverse().map(|_| projection)
    }
}
