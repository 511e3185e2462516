//! Warps: affine, projective, and by a field of displacements.

use std::ops::Range;

use super::{Extent, Fill, Image, Interpolation, Move, Padding, PaddingMode, Raster, Size};
use crate::failure::{argument, incompatible};
use crate::kernel::warp::{BORDER, Places, Taps, project_row, reach};
use crate::pixel::Value;
use crate::{Depth, Layout, Result};

/// Places are f32, which past this side cannot tell pixels apart finely enough.
const MAX_WARP_SIDE: usize = 1 << 15;
/// In pixels.
const NEAR_ENOUGH: f32 = 0.01;
/// Where a field folds the image over, guesses may never settle.
const MAX_GUESSES: usize = 40;

/// A projective map of `[x, y]`, in coordinates whose origin is the first pixel's outer corner.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Projection(pub [[f64; 3]; 3]);

impl Projection {
    pub fn shift(x: f64, y: f64) -> Self {
        Self::linear([[1.0, 0.0], [0.0, 1.0]], [x, y])
    }

    pub fn linear([[a, b], [c, d]]: [[f64; 2]; 2], [x, y]: [f64; 2]) -> Self {
        Self([[a, b, x], [c, d, y], [0.0, 0.0, 1.0]])
    }

    /// This map, and after it `next`.
    pub fn then(self, next: Self) -> Self {
        Self(next.0.map(|row| {
            std::array::from_fn(|column| (0..3).map(|at| row[at] * self.0[at][column]).sum())
        }))
    }

    pub fn map(self, [x, y]: [f64; 2]) -> [f64; 2] {
        let [x, y, w] = self.0.map(|[a, b, c]| a * x + b * y + c);
        [x / w, y / w]
    }

    /// Whether it only scales and shifts each axis.
    fn is_zoom(self) -> bool {
        matches!(self.0, [[_, 0.0, _], [0.0, _, _], [0.0, 0.0, _]])
    }

    /// Whether it swaps left and right, as a mirror does.
    pub fn mirrors(self) -> bool {
        let [origin, right, down] =
            [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]].map(|point| self.map(point));
        (right[0] - origin[0]) * (down[1] - origin[1])
            < (right[1] - origin[1]) * (down[0] - origin[0])
    }

    /// The least and the greatest x, and y, that a rectangle of `size` goes to. `None` if it crosses the horizon.
    pub fn bounds_of(self, size: Size) -> Option<[[f64; 2]; 2]> {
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
    fn ends_outside(self, y: usize, len: usize, size: Size) -> [Range<usize>; 2] {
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

    pub fn inverse(self) -> Result<Self> {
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
    pub fn between(from: [[f64; 2]; 4], to: [[f64; 2]; 4]) -> Result<Self> {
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

/// Where each pixel goes.
#[derive(Clone, Copy)]
pub(crate) enum Warp<'a> {
    /// From the input to an output of this size.
    Project(Projection, Size),
    /// For each output pixel, how far to the right and how far down its source is.
    Displace([&'a [f32]; 2]),
}

/// Where a field of displacements takes the point `[x, y]` of an image of `size`. The field says where
/// outputs come from, so this closes in on the one that comes from the point.
pub(crate) fn destination(fields: [&[f32]; 2], size: Size, point: [f32; 2]) -> [f32; 2] {
    let mut guess = point;
    for _ in 0..MAX_GUESSES {
        let miss = [0, 1].map(|at| guess[at] + offset_at(fields[at], size, guess) - point[at]);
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

impl Image {
    /// The image in perspective: the four `[x, y]` corners `from` move to `to`.
    ///
    /// # Errors
    /// If three corners lie on a line, or the interpolation is Lanczos.
    pub fn perspective(
        self,
        from: [[f64; 2]; 4],
        to: [[f64; 2]; 4],
        interpolation: Interpolation,
        fill: impl Into<Fill>,
    ) -> Result<Self> {
        let warp = Warp::Project(Projection::between(from, to)?, self.size());
        self.warp(warp, interpolation, &fill.into())
    }

    /// The image with each pixel read from `right` and `down` pixels away. Both have a value for
    /// each pixel, row after row.
    pub fn displace(
        self,
        right: &[f32],
        down: &[f32],
        interpolation: Interpolation,
        fill: impl Into<Fill>,
    ) -> Result<Self> {
        if [right.len(), down.len()] != [self.size().pixels(); 2] {
            return Err(argument(format!(
                "{} and {} displacements do not match a {} image; give one of each for each pixel",
                right.len(),
                down.len(),
                self.size()
            )));
        }
        self.warp(Warp::Displace([right, down]), interpolation, &fill.into())
    }

    /// The fill blends into the image's edge, as in torchvision.
    pub(crate) fn warp(
        self,
        warp: Warp,
        interpolation: Interpolation,
        fill: &Fill,
    ) -> Result<Self> {
        self.warp_by(warp, interpolation.drawn().taps()?, PaddingMode::Constant, fill)
    }

    /// A pixel is either image or fill, and the cubic is a sharper one.
    pub(crate) fn warp_as_pillow(
        self,
        projection: Projection,
        interpolation: Interpolation,
        fill: &Fill,
    ) -> Result<Self> {
        let taps = match interpolation.drawn().taps()? {
            Taps::Cubic => Taps::SharpCubic,
            other => other,
        };
        let warp = Warp::Project(projection, self.size());
        self.warp_by(warp, taps, PaddingMode::Edge, fill)
    }

    /// `border` is what the taps read outside the image. Unless that is the fill, the fill goes over the
    /// pixels whose centres come from there.
    fn warp_by(mut self, warp: Warp, taps: Taps, border: PaddingMode, fill: &Fill) -> Result<Self> {
        let (size, to_source) = match warp {
            Warp::Project(projection, size) => (
                size,
                Projection::shift(0.5, 0.5)
                    .then(projection.inverse()?)
                    .then(Projection::shift(-0.5, -0.5)),
            ),
            Warp::Displace(_) => (self.size(), Projection::shift(0.0, 0.0)),
        };
        size.check()?;
        if self.height().max(self.width()) > MAX_WARP_SIDE {
            return Err(incompatible(format!(
                "a {} image is too long to warp; resize it to at most {MAX_WARP_SIDE} a side",
                self.size()
            )));
        }
        self.follow(Move::Warp(warp))?;
        // The border is no move of the image.
        let carried = self.state.carried.clone();
        self.state.carried.riders = None;
        let (source_size, colours) = (self.size(), fill.resolve(self.channels(), self.depth())?);
        let outside = |y: usize| match border {
            PaddingMode::Constant => [0..0, 0..0],
            _ => to_source.ends_outside(y, size.width, source_size),
        };
        self.pad(Padding::from(BORDER), border, fill)?;

        let bounds = to_source.bounds_of(size).filter(|_| matches!(warp, Warp::Project(..)));
        let needed = match bounds {
            Some([across, down]) => [reach(down, self.height()), reach(across, self.width())],
            None => [0..self.height(), 0..self.width()],
        };
        let mut places = Places::new(size.width, &needed, taps);
        self.narrow(needed);
        let (mut xs, mut ys) = (vec![0.0; size.width], vec![0.0; size.width]);
        let is_zoom = matches!(warp, Warp::Project(..)) && to_source.is_zoom();
        let mut locate_row = |y: usize, places: &mut Places| {
            if is_zoom && y > 0 {
                project_row(&to_source.0, y, &mut xs[..1], &mut ys[..1]);
                return places.move_to_row(ys[0]);
            }
            project_row(&to_source.0, y, &mut xs, &mut ys);
            if let Warp::Displace(fields) = warp {
                for (places, field) in [&mut xs, &mut ys].into_iter().zip(fields) {
                    places
                        .iter_mut()
                        .zip(&field[y * size.width..])
                        .for_each(|(place, offset)| *place += offset);
                }
            }
            places.set(&xs, &ys);
        };
        let channels = self.state.plan.channels;
        let extent =
            |channels, order| Extent { height: size.height, width: size.width, channels, order };
        let warped = if self.depth() == Depth::U8
            && matches!(channels, 3 | 4)
            && taps != Taps::Cubic
        {
            let source = self.interleaved::<u8>()?;
            let colour = std::array::from_fn(|at| colours.get(at).map_or(0, |&value| value as u8));
            Raster::build(extent(4, Layout::Hwc), |output: &mut [u8]| {
                for (y, row) in output.as_chunks_mut().0.chunks_exact_mut(size.width).enumerate() {
                    locate_row(y, &mut places);
                    places.read_quads(source.values().as_chunks().0, row);
                    outside(y).into_iter().for_each(|end| row[end].fill(colour));
                }
            })
        } else {
            let source = self.render_as(Layout::Chw)?;
            with_pixel!(source.depth, P => Raster::build(extent(channels, Layout::Chw), |output: &mut [P]| {
                for y in 0..size.height {
                    locate_row(y, &mut places);
                    let planes = source.values().chunks_exact(source.extent.pixels());
                    for ((plane, output), &colour) in planes.zip(output.chunks_exact_mut(size.pixels())).zip(&colours) {
                        let row = &mut output[y * size.width..][..size.width];
                        places.read_plane(plane, row);
                        outside(y).into_iter().for_each(|end| row[end].fill(P::truncated(colour)));
                    }
                }
            }))
        };
        self.replace(warped);
        self.keep_channels(channels);
        self.state.carried = carried;
        Ok(self)
    }
}

impl Interpolation {
    pub(crate) fn taps(self) -> Result<Taps> {
        match self {
            Self::NearestExact => Ok(Taps::Nearest),
            Self::Bilinear | Self::BilinearExact => Ok(Taps::Linear),
            Self::Bicubic | Self::Random => Ok(Taps::Cubic),
            Self::Lanczos => Err(argument(
                "the interpolation is Lanczos, which only resizes take; choose nearest, bilinear or bicubic",
            )),
        }
    }
}
