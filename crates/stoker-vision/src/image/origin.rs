//! The way from a transformed image back to its original.

use std::fmt;
use std::sync::Arc;

use super::{Image, Placement, Projection, Size, Warp, destination};
use crate::Result;

/// A field of displacements that an image has been through.
pub(super) struct Bend {
    pub fields: [Vec<f32>; 2],
    pub size: Size,
    /// Where the image lay at the time.
    pub placement: Placement,
    pub earlier: Option<Arc<Bend>>,
}

/// Where a transformed image lies on its original. [`restore`](Self::restore) takes predictions back there.
///
/// A batch has one for each image. It holds no pixels.
#[derive(Clone)]
pub struct Origin {
    placement: Placement,
    bend: Option<Arc<Bend>>,
    original: Size,
    shown: Size,
    row: Option<usize>,
}

impl Image {
    /// Where the image lies on the one that it was made from, through every geometric step since.
    #[inline]
    pub fn origin(&self) -> Origin {
        let (trail, shown) = (&self.state.carried.trail, self.size());
        let original = match trail.original {
            [0, 0] => shown,
            sides => sides.map(|side| side as usize).into(),
        };
        let row = self.state.carried.row;
        Origin { placement: trail.placement, bend: trail.bend.clone(), original, shown, row }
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

    /// The original's place in its [`ImageStack`](crate::ImageStack), such as CIFAR's or an array's.
    /// Like a file's path, it is the same through any subset or wrapper.
    pub fn row(&self) -> Option<usize> {
        self.row
    }

    /// From the transformed image to the original, as if there had been no bends.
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
        for bend in std::iter::successors(self.bend.as_deref(), |bend| bend.earlier.as_deref()) {
            let at_bend = bend.placement.projection();
            follow(Warp::Project(to_original.then(at_bend.inverse()?), bend.size))?;
            let [right, down] = bend.inverse();
            follow(Warp::Displace([&right, &down]))?;
            to_original = at_bend;
        }
        follow(Warp::Project(
            to_original.then(Projection::shift(-(left as f64), -(top as f64))),
            size,
        ))
    }
}

impl Bend {
    fn inverse(&self) -> [Vec<f32>; 2] {
        let back = |pixel: usize| {
            let centre =
                [pixel % self.size.width, pixel / self.size.width].map(|at| at as f32 + 0.5);
            let [x, y] = destination(self.fields.each_ref().map(Vec::as_slice), self.size, centre);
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
