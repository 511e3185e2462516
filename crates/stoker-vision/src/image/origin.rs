//! The inverse transform, from a transformed image to its original.

use std::fmt;
use std::sync::Arc;

use super::moves::destination;
use super::{Image, Move, Placement, Projection, Size, Warp};
use crate::Result;

/// The moves of an image so far, composed. It is all that undoing them takes.
#[derive(Clone)]
pub(crate) struct Inverse {
    pub placement: Placement,
    /// The height and width of the original, or zeros until it moves.
    original: [u32; 2],
    /// The last of the moves that no matrix describes.
    displacement: Option<Arc<Displacement>>,
}

/// An elastic warp that an image has been through.
struct Displacement {
    fields: Arc<[Vec<f32>; 2]>,
    size: Size,
    /// Where the image lay at the time.
    placement: Placement,
    earlier: Option<Arc<Displacement>>,
}

impl Inverse {
    #[inline(always)]
    pub fn new() -> Self {
        Self { placement: Placement::ORIGINAL, original: [0; 2], displacement: None }
    }

    /// `size` is the image's before the move.
    #[inline(always)]
    pub fn follow(&mut self, change: &Move, size: Size) {
        self.note_original(size);
        if let Move::Warp(Warp::Displace(fields)) = change {
            let (fields, placement) = (fields.clone(), self.placement);
            let earlier = self.displacement.take();
            self.displacement = Some(Arc::new(Displacement { fields, size, placement, earlier }));
        }
        self.placement.follow(change, size);
    }

    #[inline(always)]
    fn note_original(&mut self, size: Size) {
        if self.original == [0; 2] {
            self.original = [size.height as u32, size.width as u32];
        }
    }

    /// The inverse of `output`, which a step made from scratch out of an image of `size` with this inverse.
    #[cold]
    pub fn continued_by(mut self, size: Size, output: &Image) -> Self {
        self.note_original(size);
        match output.state.metadata.inverse.placement {
            Placement::ORIGINAL => self.placement.follow(&Move::Resize(output.size()), size),
            own => self.placement = self.placement.then(own),
        }
        self
    }
}

/// Where a transformed image lies on its original. [`restore`](Self::restore) takes predictions back there.
///
/// A batch has one for each image. It holds no pixels.
///
/// This is the inverse transform. It takes any target, at the size that the model saw or at a stride of it. A mosaic leads back to its first image.
///
/// ```
/// # extern crate stoker_vision as burn_stoker;
/// # use burn_stoker::{target::*, transform::*, *};
/// let small = Resize::new(50).apply(ndarray::Array2::<u8>::zeros((100, 100)))?;
/// let predicted = Boxes::new([([10.0, 10.0, 20.0, 20.0], 0)], BoxFormat::Xyxy, 50)?;
/// assert_eq!(small.origin().restore(predicted)?.coordinates(), [[20.0, 20.0, 40.0, 40.0]]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Origin {
    placement: Placement,
    displacement: Option<Arc<Displacement>>,
    original: Size,
    shown: Size,
    row: Option<usize>,
}

impl Image {
    /// Where the image lies on the one that it was made from, through every geometric step since.
    #[inline]
    pub fn origin(&self) -> Origin {
        let (Inverse { placement, original, displacement }, shown) =
            (self.state.metadata.inverse.clone(), self.size());
        let original = match original {
            [0, 0] => shown,
            sides => sides.map(|side| side as usize).into(),
        };
        let row = self.state.metadata.row;
        Origin { placement, displacement, original, shown, row }
    }
}

impl Origin {
    /// The size of the original.
    pub fn size(&self) -> Size {
        self.original
    }

    /// The size of the transformed image. In a batch, that includes its padding.
    pub fn transformed_size(&self) -> Size {
        self.shown
    }

    /// The rows above and the columns to the left that cropping has cut off, in pixels of the transformed image.
    /// With [`size`](Self::size), that is what SDXL is conditioned on. After a flip they are those of the
    /// mirrored original, and padding makes them negative.
    ///
    /// ```
    /// # extern crate stoker_vision as burn_stoker;
    /// use burn_stoker::transform::*;
    ///
    /// let fit = Compose::new().then(Resize::new(50)).then(CenterCrop::new(50));
    /// let image = fit.apply(ndarray::Array3::<u8>::zeros((100, 180, 3)))?;
    /// assert_eq!(image.origin().crop_offset(), [0, 20]);
    /// # Ok::<(), burn_stoker::Error>(())
    /// ```
    pub fn crop_offset(&self) -> [isize; 2] {
        let Ok(to_shown) = self.projection().inverse() else { return [0; 2] };
        let [right, bottom] = [self.original.width, self.original.height].map(|side| side as f64);
        let corners = [[0.0, 0.0], [right, 0.0], [0.0, bottom], [right, bottom]]
            .map(|corner| to_shown.map(corner));
        [1, 0].map(|axis| {
            let start = corners.iter().map(|corner| corner[axis]).fold(f64::INFINITY, f64::min);
            -start.round() as isize
        })
    }

    /// The original's place in its [`ImageStack`](crate::ImageStack), such as CIFAR's or an array's.
    /// Like a file's path, it is the same through any subset or wrapper.
    pub fn row(&self) -> Option<usize> {
        self.row
    }

    /// From the transformed image to the original, as if there had been no elastic warps.
    pub(crate) fn projection(&self) -> Projection {
        self.placement.projection()
    }

    /// Gives `follow` the warps that lead back to the part of the original of `size` at `[top, left]`.
    pub(crate) fn undo(
        &self,
        ([top, left], size): ([usize; 2], Size),
        mut follow: impl FnMut(Warp) -> Result<()>,
    ) -> Result<()> {
        let mut to_original = self.projection();
        let last = self.displacement.as_deref();
        for warp in std::iter::successors(last, |warp| warp.earlier.as_deref()) {
            let at_warp = warp.placement.projection();
            follow(Warp::Project(to_original.then(at_warp.inverse()?), warp.size))?;
            follow(Warp::Displace(warp.inverse().into()))?;
            to_original = at_warp;
        }
        follow(Warp::Project(
            to_original.then(Projection::shift(-(left as f64), -(top as f64))),
            size,
        ))
    }
}

impl Displacement {
    fn inverse(&self) -> [Vec<f32>; 2] {
        let back = |pixel: usize| {
            let centre =
                [pixel % self.size.width, pixel / self.size.width].map(|at| at as f32 + 0.5);
            let [x, y] = destination(&self.fields, self.size, centre);
            (x - centre[0], y - centre[1])
        };
        <(Vec<_>, Vec<_>)>::from_iter((0..self.size.pixels()).map(back)).into()
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Origin").field("size", &self.original).finish_non_exhaustive()
    }
}
