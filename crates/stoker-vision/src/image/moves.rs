//! Changes of geometry, as maps of coordinates.

use std::sync::Arc;

use super::{Projection, Size};
use crate::{Padding, PaddingMode};

/// In pixels.
const NEAR_ENOUGH: f32 = 0.01;
/// Where a field folds the image over, guesses may never settle.
const MAX_GUESSES: usize = 40;

/// One change of an image's geometry, which a [`Geometry`](crate::target::Geometry) follows.
///
/// Points are `[x, y]`, and the first pixel spans 0 to 1. `canvas` is always the image's size before the move.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Move {
    /// Keeps a rectangle.
    Crop {
        /// Its first row.
        top: usize,
        /// Its first column.
        left: usize,
        /// Its height and width.
        size: Size,
    },
    /// Adds a border.
    Pad(Padding, PaddingMode),
    /// Mirrors left to right.
    FlipHorizontal,
    /// Mirrors top to bottom.
    FlipVertical,
    /// Stretches to this size.
    Resize(Size),
    /// Any other map.
    Warp(Warp),
}

/// A move that does not keep rows and columns apart.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Warp {
    /// An affine or projective map, to an output of this size.
    Project(Projection, Size),
    /// For each output pixel, row after row, how far to the right and how far down its source is.
    Displace(Arc<[Vec<f32>; 2]>),
}

impl Move {
    /// The image's size after the move.
    pub fn canvas_after(&self, canvas: Size) -> Size {
        match *self {
            Self::Crop { size, .. } | Self::Resize(size) | Self::Warp(Warp::Project(_, size)) => {
                size
            }
            Self::Pad(padding, _) => padding.around(canvas),
            Self::FlipHorizontal | Self::FlipVertical | Self::Warp(Warp::Displace(_)) => canvas,
        }
    }

    /// The move as a matrix. An elastic warp has none.
    pub fn projection(&self, canvas: Size) -> Option<Projection> {
        let [width, height] = [canvas.width, canvas.height].map(|side| side as f64);
        let scaled = |across, down, shift| Projection::linear([[across, 0.0], [0.0, down]], shift);
        Some(match *self {
            Self::Crop { top, left, .. } => Projection::shift(-(left as f64), -(top as f64)),
            Self::Pad(padding, _) => Projection::shift(padding.left as f64, padding.top as f64),
            Self::FlipHorizontal => scaled(-1.0, 1.0, [width, 0.0]),
            Self::FlipVertical => scaled(1.0, -1.0, [0.0, height]),
            Self::Resize(size) => {
                scaled(size.width as f64 / width, size.height as f64 / height, [0.0; 2])
            }
            Self::Warp(Warp::Project(projection, _)) => projection,
            Self::Warp(Warp::Displace(_)) => return None,
        })
    }

    /// Whether it swaps left and right, as a mirror does.
    pub fn mirrors(&self, canvas: Size) -> bool {
        self.projection(canvas).is_some_and(Projection::mirrors)
    }

    /// Where a point goes.
    pub fn map(&self, point: [f32; 2], canvas: Size) -> [f32; 2] {
        match self {
            Self::Warp(Warp::Displace(fields)) => destination(fields, canvas, point),
            _ => self.map_as_torchvision(point, canvas),
        }
    }

    /// Like [`map`](Self::map), but it takes the negative of a field of displacements for its inverse.
    pub(crate) fn map_as_torchvision(&self, point: [f32; 2], canvas: Size) -> [f32; 2] {
        let ([x, y], height, width) =
            (point.map(f64::from), canvas.height as f64, canvas.width as f64);
        let moved = match *self {
            Self::Crop { top, left, .. } => [x - left as f64, y - top as f64],
            Self::Pad(padding, _) => [x + padding.left as f64, y + padding.top as f64],
            Self::FlipHorizontal => [width - x, y],
            Self::FlipVertical => [x, height - y],
            Self::Resize(size) => [x * size.width as f64 / width, y * size.height as f64 / height],
            Self::Warp(Warp::Project(projection, _)) => projection.map([x, y]),
            Self::Warp(Warp::Displace(ref fields)) => {
                let pixel = (y as usize).min(canvas.height - 1) * canvas.width
                    + (x as usize).min(canvas.width - 1);
                [x - f64::from(fields[0][pixel]), y - f64::from(fields[1][pixel])]
            }
        };
        moved.map(|coordinate| coordinate as f32)
    }
}

/// Where a field of displacements takes the point `[x, y]` of an image of `size`. The field says where
/// outputs come from, so this closes in on the one that comes from the point.
pub(super) fn destination(fields: &[Vec<f32>; 2], size: Size, point: [f32; 2]) -> [f32; 2] {
    let mut guess = point;
    for _ in 0..MAX_GUESSES {
        let miss = [0, 1].map(|at| guess[at] + offset_at(&fields[at], size, guess) - point[at]);
        if miss.iter().all(|miss| miss.abs() < NEAR_ENOUGH) {
            break;
        }
        // Whole steps would overshoot where the field is steep.
        guess = [0, 1].map(|at| guess[at] - miss[at] / 2.0);
    }
    guess
}

/// A field between the centres of its pixels.
fn offset_at(field: &[f32], size: Size, [x, y]: [f32; 2]) -> f32 {
    let between = |place: f32, side: usize, value: &dyn Fn(usize) -> f32| {
        let place = (place - 0.5).clamp(0.0, (side - 1) as f32);
        let [before, after] = [place.floor(), place.ceil()].map(|at| value(at as usize));
        before + (after - before) * place.fract()
    };
    between(y, size.height, &|row| between(x, size.width, &|at| field[row * size.width + at]))
}
