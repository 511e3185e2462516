use std::fmt;

use super::Dense;
use crate::failure::{incompatible, out_of_memory};
use crate::{Image, Interpolation, IntoImage, Layout, Origin, Result, Size};

/// Joins the dense predictions for overlapping tiles, such as class scores, into those for the whole image.
///
/// A tile counts most at its middle, so no seam shows. For objects, there is
/// [`Instances::stitch`](super::Instances::stitch).
///
/// It holds the whole result as f32.
///
/// ```
/// # extern crate stoker_vision as burn_stoker;
/// # use burn_stoker::{target::*, transform::*, *};
/// let scene = ndarray::Array2::<f32>::ones((4, 6)).into_image()?;
/// let mut stitcher = Stitcher::new(scene.size(), 1)?;
/// for left in [0, 2] {
///     let tile = scene.clone().crop(0, left, 4)?;
///     let scores = tile.to_array::<f32>()?;
///     stitcher.add(&tile.origin(), scores)?;
/// }
/// assert_eq!(stitcher.finish()?.size(), scene.size());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Stitcher {
    size: Size,
    /// The weights, then each channel's weighted sums, plane after plane.
    planes: Vec<f32>,
}

impl Stitcher {
    /// For an image of `size`, with `channels` values predicted for each pixel.
    ///
    /// # Errors
    /// If there is no memory for one more plane of f32 than that.
    pub fn new(size: impl Into<Size>, channels: usize) -> Result<Self> {
        let size = size.into();
        Size::new(size.height.min(1), size.width.min(1)).check()?;
        let len = size.pixels().saturating_mul(channels.saturating_add(1));
        let planes =
            bytemuck::try_zeroed_vec(len).map_err(|()| out_of_memory(len.saturating_mul(4)))?;
        Ok(Self { size, planes })
    }

    fn channels(&self) -> usize {
        self.planes.len() / self.size.pixels() - 1
    }

    /// Adds one tile's predictions, which may be at a stride. `origin` is that of the tile's image.
    pub fn add(&mut self, origin: &Origin, predictions: impl IntoImage) -> Result<()> {
        let values = Dense::values(Dense::values(predictions)?.to_floats()?)?;
        if (origin.size(), values.image.channels()) != (self.size, self.channels()) {
            return Err(incompatible(format!(
                "the tile has {} channel(s) and is of an image of {}, but the stitcher has {} for one of {}; \
                 give each image its own",
                values.image.channels(),
                origin.size(),
                self.channels(),
                self.size
            )));
        }
        let Some(window @ ([top, left], size)) = window_of(origin) else { return Ok(()) };
        let tile =
            (values.interpolation(Interpolation::Bilinear), tent(origin.transformed_size())?);
        let (values, weights) = origin.restore_within(window, tile)?;
        let [values, weights] = [values, weights].map(|plane| plane.to_floats()?.to_vec::<f32>());
        let (values, weights, ones) = (values?, weights?, vec![1.0; size.pixels()]);
        let addends = std::iter::once(&ones[..]).chain(values.chunks_exact(size.pixels()));
        for (sums, values) in self.planes.chunks_exact_mut(self.size.pixels()).zip(addends) {
            let rows = values.chunks_exact(size.width).zip(weights.chunks_exact(size.width));
            for (sums, (values, weights)) in
                sums.chunks_exact_mut(self.size.width).skip(top).zip(rows)
            {
                for ((sum, value), weight) in sums[left..].iter_mut().zip(values).zip(weights) {
                    *sum += value * weight;
                }
            }
        }
        Ok(())
    }

    /// The weighted mean at each pixel, with channels first. It is 0 where no tile lay.
    pub fn finish(mut self) -> Result<Image> {
        let (shape, pixels) =
            ([self.channels(), self.size.height, self.size.width], self.size.pixels());
        let (weights, sums) = self.planes.split_at_mut(pixels);
        for (sum, weight) in sums.iter_mut().zip(weights.iter().cycle()) {
            *sum /= weight.max(f32::MIN_POSITIVE);
        }
        self.planes.drain(..pixels);
        Image::from_vec(self.planes, shape, Layout::Chw)
    }
}

/// The top and left, and the size, of the part of the original that the tile shows, if it shows any.
fn window_of(origin: &Origin) -> Option<([usize; 2], Size)> {
    let whole = [[0.0, f64::INFINITY]; 2];
    let [across, down] = origin.projection().bounds_of(origin.transformed_size()).unwrap_or(whole);
    let [rows, columns] = [(down, origin.size().height), (across, origin.size().width)]
        .map(|([low, high], side)| low as usize..(high.ceil() as usize).min(side));
    let size = Size::new(rows.len(), columns.len());
    (size.pixels() > 0).then_some(([rows.start, columns.start], size))
}

fn tent(Size { height, width }: Size) -> Result<Dense> {
    let ramp = |at: usize, side: usize| (at.min(side - 1 - at) + 1) as f32;
    Dense::values(ndarray::Array2::from_shape_fn((height, width), |(y, x)| {
        ramp(y, height) * ramp(x, width)
    }))
}

impl fmt::Debug for Stitcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stitcher").field("size", &self.size).finish_non_exhaustive()
    }
}
