//! Warps: affine, projective, and by a field of displacements.

use super::plan::{Op, Sampling};
use super::{
    Extent, Fill, Image, Interpolation, Move, Padding, PaddingMode, Projection, Raster, Size, Warp,
};
use crate::failure::{argument, incompatible};
use crate::kernel::warp::{BORDER, Places, Taps, project_row, reach};
use crate::pixel::Value;
use crate::{Depth, Layout, Result};

/// Places are f32, which past this side cannot tell pixels apart finely enough.
const MAX_WARP_SIDE: usize = 1 << 15;

/// The size of a warp's output, and the map from its pixels' centres to those of an image of `size`.
pub(super) fn to_source(warp: &Warp, size: Size) -> Result<(Size, Projection)> {
    let shift = |by| Projection::shift(by, by);
    Ok(match *warp {
        Warp::Project(projection, size) => {
            (size, shift(0.5).then(projection.inverse()?).then(shift(-0.5)))
        }
        Warp::Displace(_) => (size, shift(0.0)),
    })
}

impl Sampling {
    pub(super) fn taps(&self) -> Result<Taps> {
        let taps = self.interpolation.taps()?;
        Ok(if taps == Taps::Cubic && self.as_pillow { Taps::SharpCubic } else { taps })
    }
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
        self.warp(Warp::Displace([right, down].map(Vec::from).into()), interpolation, &fill.into())
    }

    /// The fill blends into the image's edge, as in torchvision.
    pub(crate) fn warp(
        self,
        warp: Warp,
        interpolation: Interpolation,
        fill: &Fill,
    ) -> Result<Self> {
        self.warp_by(warp, Sampling { interpolation, fill: fill.clone(), as_pillow: false })
    }

    /// A pixel is either image or fill, and the cubic is a sharper one.
    pub(crate) fn warp_as_pillow(
        self,
        projection: Projection,
        interpolation: Interpolation,
        fill: &Fill,
    ) -> Result<Self> {
        let warp = Warp::Project(projection, self.size());
        self.warp_by(warp, Sampling { interpolation, fill: fill.clone(), as_pillow: true })
    }

    pub(super) fn warp_by(mut self, warp: Warp, mut sampling: Sampling) -> Result<Self> {
        sampling.interpolation = sampling.interpolation.drawn();
        // `border` is what the taps read outside the image. Unless that is the fill, the fill goes over
        // the pixels whose centres come from there.
        let border = if sampling.as_pillow { PaddingMode::Edge } else { PaddingMode::Constant };
        let taps = sampling.taps()?;
        let fill = &sampling.fill;
        let (size, to_source) = to_source(&warp, self.size())?;
        size.check()?;
        if self.height().max(self.width()) > MAX_WARP_SIDE {
            return Err(incompatible(format!(
                "a {} image is too long to warp; resize it to at most {MAX_WARP_SIDE} a side",
                self.size()
            )));
        }
        self.note_move(Move::Warp(warp.clone()), || sampling.clone());
        let (source_size, colours) = (self.size(), fill.resolve(self.channels(), self.depth())?);
        if self.postpones_op() {
            return self.postpone(Some(Op::Move(Move::Warp(warp), sampling)), size).map(|()| self);
        }
        let swaps_sides = taps == Taps::Nearest && size == Size::new(self.width(), self.height());
        if let Some(reverses) = to_source.as_transposition(source_size).filter(|_| swaps_sides) {
            let fused = &mut self.state.fused;
            let axes = [&mut fused.rows, &mut fused.columns].into_iter().zip(reverses);
            axes.filter(|(_, reverses)| *reverses).for_each(|(axis, _)| axis.flip());
            return self.transpose().map(|()| self);
        }
        let outside = |y: usize| match border {
            PaddingMode::Constant => [0..0, 0..0],
            _ => to_source.ends_outside(y, size.width, source_size),
        };
        self.extend(Padding::from(BORDER), border, fill)?;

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
            if let Warp::Displace(fields) = &warp {
                for (places, field) in [&mut xs, &mut ys].into_iter().zip(fields.iter()) {
                    places
                        .iter_mut()
                        .zip(&field[y * size.width..])
                        .for_each(|(place, offset)| *place += offset);
                }
            }
            places.set(&xs, &ys);
        };
        let channels = self.state.fused.channels;
        let extent =
            |channels, order| Extent { height: size.height, width: size.width, channels, order };
        let interleaves = match self.depth() {
            Depth::U8 => taps != Taps::Cubic,
            _ => matches!(taps, Taps::Nearest | Taps::Linear),
        };
        let warped = if interleaves && matches!(channels, 3 | 4) {
            with_pixel!(self.depth(), P => {
                let source = self.interleaved::<P>()?;
                let stride = source.extent.channels;
                let colour: [P; 4] = std::array::from_fn(|at| P::truncated(colours.get(at).copied().unwrap_or(0.0)));
                Raster::build(extent(stride, Layout::Hwc), |output: &mut [P]| {
                    for (y, row) in output.chunks_exact_mut(size.width * stride).enumerate() {
                        locate_row(y, &mut places);
                        places.read_pixels(source.values(), stride, row);
                        for end in outside(y) {
                            match stride {
                                3 => row.as_chunks_mut().0[end].fill([colour[0], colour[1], colour[2]]),
                                _ => row.as_chunks_mut().0[end].fill(colour),
                            }
                        }
                    }
                })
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
        Ok(self)
    }
}
