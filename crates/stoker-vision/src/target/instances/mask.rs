use std::borrow::Cow;
use std::ops::Range;

use super::polygons::Polygons;
use super::rle;
use super::runs::Runs;
use crate::failure::{argument, incompatible};
use crate::image::{Move, Projection, Warp};
use crate::pixel::Value;
use crate::{Image, IntoImage, Layout, Result, Size};

/// The pixels of one object, as polygons or as runs. Either takes memory by its outline, not by its image.
///
/// Polygons move exactly, and are drawn as pycocotools draws them only when pixels are asked for.
/// Runs move by the nearest pixel.
#[derive(Debug, Clone, PartialEq)]
pub struct InstanceMask {
    form: Form,
    pub(super) size: Size,
}

#[derive(Debug, Clone, PartialEq)]
enum Form {
    Polygons(Polygons),
    Runs(Runs),
}

impl InstanceMask {
    /// From rings of `x, y, x, y, ..` on an image of `size`. A ring of under three corners is left out.
    ///
    /// # Errors
    /// If a number is not finite, or lacks its pair.
    pub fn from_polygons<N: Copy + Into<f64>>(
        rings: &[impl AsRef<[N]>],
        size: impl Into<Size>,
    ) -> Result<Self> {
        let rings = || rings.iter().map(|ring| ring.as_ref().as_chunks::<2>());
        let is_finite = |place: &N| ((*place).into() as f32).is_finite();
        if !rings()
            .all(|(corners, rest)| rest.is_empty() && corners.as_flattened().iter().all(is_finite))
        {
            return Err(argument("a polygon is not pairs of finite numbers"));
        }
        let rings = rings().map(|(corners, _)| corners.iter().map(|corner| corner.map(N::into)));
        Ok(Self { form: Form::Polygons(Polygons::new(rings)), size: size.into() })
    }

    /// From COCO's `counts`: the lengths of the gaps and the runs in turn, down one column after another.
    ///
    /// # Errors
    /// If they do not add up to `size`.
    pub fn from_counts(
        counts: impl IntoIterator<Item = u64>,
        size: impl Into<Size>,
    ) -> Result<Self> {
        let size = size.into();
        Ok(Self::of_runs(rle::runs_of(counts, size)?, size))
    }

    /// From COCO's `counts` in their compressed form.
    pub fn from_compressed(counts: &str, size: impl Into<Size>) -> Result<Self> {
        Self::from_counts(
            rle::parse(counts).ok_or_else(|| argument("its counts are not compressed runs"))?,
            size,
        )
    }

    /// The pixels of a one-channel image whose value is one for which `is_inside` holds.
    pub fn from_image(image: impl IntoImage, is_inside: impl Fn(f32) -> bool) -> Result<Self> {
        let mut image = image.into_image()?;
        if image.channels() != 1 {
            let channels = image.channels();
            return Err(incompatible(format!(
                "an object's mask has one channel, not {channels}; give each its own"
            )));
        }
        let (size, pixels) = (image.size(), image.render()?);
        let runs = with_pixel!(pixels.depth, P => Runs::of_rows([0..size.height, 0..size.width], |row, output| {
            let values = &pixels.values::<P>()[row * size.width..];
            output.iter_mut().zip(values).for_each(|(output, value)| *output = is_inside(value.to_f32()));
        }));
        Ok(Self::of_runs(runs, size))
    }

    pub(crate) fn of_runs(runs: Runs, size: Size) -> Self {
        Self { form: Form::Runs(runs), size }
    }

    /// The size of the image that it is on.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The number of its pixels.
    pub fn area(&self) -> usize {
        self.runs().area()
    }

    /// Its rings of `[x, y]`, for as long as it is polygons. They may reach outside the image.
    pub fn polygons(&self) -> Option<Vec<&[[f32; 2]]>> {
        if let Form::Polygons(polygons) = &self.form {
            Some(polygons.rings().collect())
        } else {
            None
        }
    }

    /// One channel of `u8`, with 1 for its pixels and 0 for the others.
    pub fn to_image(&self) -> Result<Image> {
        self.size.check()?;
        let mut pixels = vec![false; self.size.pixels()];
        self.runs().paint(&mut pixels, self.size.width, [0; 2]);
        Image::from_vec(
            pixels.into_iter().map(u8::from).collect(),
            [self.size.height, self.size.width, 1],
            Layout::Hwc,
        )
    }

    /// COCO's `counts` in their compressed form.
    pub fn to_compressed(&self) -> String {
        rle::text_of(&rle::lengths_of(&self.runs(), self.size))
    }

    pub(crate) fn runs(&self) -> Cow<'_, Runs> {
        match &self.form {
            Form::Polygons(polygons) => Cow::Owned(polygons.runs(self.size)),
            Form::Runs(runs) => Cow::Borrowed(runs),
        }
    }

    pub(super) fn heap_size(&self) -> usize {
        match &self.form {
            Form::Polygons(polygons) => polygons.rings().map(size_of_val).sum(),
            Form::Runs(runs) => size_of_val(runs.as_slice()),
        }
    }

    pub(super) fn follow(&mut self, change: &Move) {
        let (before, after) = (self.size, change.canvas_after(self.size));
        match (&mut self.form, change) {
            (Form::Polygons(polygons), change) if change.projection(before).is_some() => {
                // Only these could bring back what a crop has left outside.
                if matches!(change, Move::Pad(..) | Move::Warp(_)) {
                    polygons.clip(before);
                }
                polygons.map(|corner| change.map(corner, before));
            }
            _ => self.form = Form::Runs(moved(&self.runs(), change, before)),
        }
        self.size = after;
    }
}

/// `canvas` is the size before the move.
pub(super) fn moved(runs: &Runs, change: &Move, canvas: Size) -> Runs {
    let (Some(bounds), size) = (runs.bounds(), change.canvas_after(canvas)) else {
        return Runs::default();
    };
    let centre = |pixel: [usize; 2]| pixel.map(|at| at as f64 + 0.5);
    match (change, change.projection(canvas)) {
        (_, Some(Projection([[across, 0.0, right], [0.0, down, lower], [0.0, 0.0, 1.0]]))) => {
            runs.stretched([(across, right), (down, lower)], size)
        }
        (_, Some(projection)) => projection.inverse().map_or(Runs::default(), |back| {
            runs.sampled(projected(bounds, projection, size), |pixel| back.map(centre(pixel)))
        }),
        (Move::Warp(Warp::Displace(fields)), _) => {
            let [right, down] = &**fields;
            let reach = right
                .iter()
                .chain(down)
                .fold(0.0, |reach: f32, offset| reach.max(offset.abs()))
                .ceil() as usize;
            let [rows, columns] = bounds;
            let within = [(rows, size.height), (columns, size.width)].map(|(own, side)| {
                own.start.saturating_sub(reach)..own.end.saturating_add(reach).min(side)
            });
            runs.sampled(within, |pixel @ [column, row]| {
                let ([x, y], at) = (centre(pixel), row * size.width + column);
                [x + f64::from(right[at]), y + f64::from(down[at])]
            })
        }
        _ => unreachable!("every other move is a projection"),
    }
}

/// The rows and columns of a canvas of `size` that the given ones may go to.
fn projected(
    [rows, columns]: [Range<usize>; 2],
    projection: Projection,
    size: Size,
) -> [Range<usize>; 2] {
    let from_corner = Projection::shift(columns.start as f64, rows.start as f64).then(projection);
    let bounds = from_corner.bounds_of(Size::new(rows.len(), columns.len()));
    let [across, down] = bounds.unwrap_or([[0.0, f64::INFINITY]; 2]);
    [(down, size.height), (across, size.width)]
        .map(|([low, high], side)| (low as usize).min(side)..(high.ceil() as usize).min(side))
}
