//! Optical flow. It uses only this crate's public interface, which a test holds it to.

use crate::target::{Canvas, Dense, Geometry, Move};
use crate::{Depth, Error, ErrorKind, Image, IntoImage, Layout, PaddingMode, Result, Size};

/// For each pixel, how far to the right and how far down it goes in a second frame.
///
/// The vectors turn, mirror and stretch with the image, as if both frames had made the same move.
/// They move by the nearest pixel, and are not valid where that comes from outside the image.
///
/// ```
/// # extern crate stoker_vision as burn_stoker;
/// use burn_stoker::{target::Flow, transform::*};
///
/// let flow = Flow::new(ndarray::array![[[3.0f32, 1.0]]])?;
/// let (_, flow) = RandomHorizontalFlip::new(1.0).apply_with(ndarray::array![[0u8]], flow)?;
/// assert_eq!(flow.image().to_vec::<f32>()?, [-3.0, 1.0, 1.0]);
/// # Ok::<(), burn_stoker::Error>(())
/// ```
///
/// A NaN marks a vector that is not known. Those, and any padding, are false in the batch's `valid`.
#[derive(Debug, Clone)]
pub struct Flow(Dense);

impl Flow {
    /// From two channels of f32, in pixels. A vector with a NaN or an infinity is not valid, as most are
    /// in sparse ground truth.
    ///
    /// # Errors
    /// If the image has another depth or number of channels.
    pub fn new(vectors: impl IntoImage) -> Result<Self> {
        let vectors = vectors.into_image()?.with_layout(Layout::Hwc);
        let (channels, depth) = (vectors.channels(), vectors.depth());
        if (channels, depth) != (2, Depth::F32) {
            let cause = format!(
                "the flow has {channels} channel(s) of {depth}; give two of f32, to the right and down"
            );
            return Err(Error::new(ErrorKind::Incompatible, cause));
        }
        let values = vectors.to_vec::<f32>()?;
        Self::of(values.as_chunks().0.iter().copied(), vectors.size())
    }

    fn of(vectors: impl Iterator<Item = [f32; 2]>, size: Size) -> Result<Self> {
        let flagged = |[x, y]: [f32; 2]| if (x + y).is_finite() { [x, y, 1.0] } else { [0.0; 3] };
        let values = Vec::from_iter(vectors.map(flagged)).into_flattened();
        Dense::values(Image::from_vec(values, [size.height, size.width, 3], Layout::Hwc)?).map(Self)
    }

    /// Three channels: to the right, down, and 1 where the vector is valid. Elsewhere all three are 0.
    pub fn image(&self) -> &Image {
        self.0.image()
    }

    /// Replaces each vector by the one between the places that its two ends go to.
    fn turn(&mut self, change: &Move, canvas: Size) -> Result<()> {
        // In f32, the difference of two places would lose a short vector's last digits.
        let projection = change.projection(canvas);
        let map = |point: [f64; 2]| match projection {
            Some(projection) => projection.map(point),
            None => change.map(point.map(|at| at as f32), canvas).map(f64::from),
        };
        let turned = |(pixel, &[right, down, is_valid]): (usize, &[f32; 3])| {
            let [x, y] = [pixel % canvas.width, pixel / canvas.width].map(|at| at as f64 + 0.5);
            let (start, end) = (map([x, y]), map([x + f64::from(right), y + f64::from(down)]));
            [0, 1].map(|at| if is_valid > 0.0 { (end[at] - start[at]) as f32 } else { f32::NAN })
        };
        let values = self.image().clone().with_layout(Layout::Hwc).to_vec::<f32>()?;
        *self = Self::of(values.as_chunks().0.iter().enumerate().map(turned), canvas)?;
        Ok(())
    }
}

impl Geometry for Flow {
    fn canvas_mut(&mut self) -> &mut Canvas {
        self.0.canvas_mut()
    }

    fn follow(&mut self, change: &Move, canvas: Size) -> Result<()> {
        match *change {
            Move::Crop { .. } => self.0.follow(change, canvas),
            // A repeated or mirrored border does not move as the pixels that it copies do.
            Move::Pad(padding, _) => {
                self.0.follow(&Move::Pad(padding, PaddingMode::Constant), canvas)
            }
            _ => self.turn(change, canvas).and_then(|()| self.0.follow(change, canvas)),
        }
    }

    fn dense(&mut self) -> Option<&mut Dense> {
        Some(&mut self.0)
    }
}
