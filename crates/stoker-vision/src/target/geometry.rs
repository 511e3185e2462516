//! The open trait of everything that moves with an image.

use std::any::Any;

use super::{Canvas, Dense, Move};
use crate::failure::incompatible;
use crate::{Result, Size};

/// Something that lies on an image, and follows its moves. Each is a [`Target`](super::Target).
///
/// Two methods are enough for crops, flips, resizes and warps, and for [`Origin::restore`](crate::Origin::restore).
/// The others opt in to filtering, mosaics and the cache's budget.
///
/// ```
/// # extern crate stoker_vision as burn_stoker;
/// use burn_stoker::{Result, Size, target::*, transform::*};
///
/// struct Lane {
///     line: Vec<[f32; 2]>,
///     canvas: Canvas,
/// }
///
/// impl Geometry for Lane {
///     fn canvas_mut(&mut self) -> &mut Canvas {
///         &mut self.canvas
///     }
///
///     fn follow(&mut self, change: &Move, canvas: Size) -> Result<()> {
///         self.line.iter_mut().for_each(|point| *point = change.map(*point, canvas));
///         Ok(())
///     }
/// }
///
/// let lane = Lane { line: vec![[1.0, 2.0]], canvas: Canvas::new(8) };
/// let (_, lane) = RandomHorizontalFlip::new(1.0).apply_with(ndarray::Array2::<u8>::zeros((8, 8)), lane)?;
/// assert_eq!(lane.line, [[7.0, 2.0]]);
/// # Ok::<(), burn_stoker::Error>(())
/// ```
pub trait Geometry: Any {
    /// The image that it lies on. The library keeps this up to date.
    fn canvas_mut(&mut self) -> &mut Canvas;

    /// Moves as an image of size `canvas` does.
    fn follow(&mut self, change: &Move, canvas: Size) -> Result<()>;

    /// Refuses a state that makes no sense. It is asked before a pipeline and after it.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Its values for each pixel, if it is made of such. The library pads, pastes and caches these.
    fn dense(&mut self) -> Option<&mut Dense> {
        None
    }

    /// If it is a list of objects, the left, top, right and bottom of each. Steps such as
    /// [`SanitizeBoundingBoxes`](crate::transform::SanitizeBoundingBoxes) choose by these.
    fn bounds(&self) -> Option<Vec<[f32; 4]>> {
        None
    }

    /// Drops whatever it holds for the objects whose flag is false. The objects are its own if it has
    /// [`bounds`](Self::bounds), and otherwise those beside it in the target.
    fn keep(&mut self, is_kept: &[bool]) -> Result<()> {
        let _ = is_kept;
        Ok(())
    }

    /// Adds the contents of `other`, which has the same type and canvas, as a mosaic does.
    fn join(&mut self, other: &dyn Any) -> Result<()> {
        let (_, name) = (other, std::any::type_name::<Self>());
        Err(incompatible(format!(
            "two of {name} cannot be joined; implement Geometry::join for it"
        )))
    }

    /// The bytes that it holds on the heap, apart from any [`dense`](Self::dense) values.
    fn heap_size(&self) -> usize {
        0
    }
}

/// Moves a part, and brings its canvas up to date.
pub(super) fn follow(part: &mut dyn Geometry, change: &Move) -> Result<()> {
    let size = part.canvas_mut().size;
    part.follow(change, size)?;
    *part.canvas_mut() = Canvas::new(change.canvas_after(size));
    Ok(())
}

/// The part as a `G`, if it is one.
pub(crate) fn downcast<G: Geometry>(part: &mut dyn Geometry) -> Option<&mut G> {
    (part as &mut dyn Any).downcast_mut()
}

impl Geometry for Dense {
    fn canvas_mut(&mut self) -> &mut Canvas {
        &mut self.canvas
    }

    fn follow(&mut self, change: &Move, canvas: Size) -> Result<()> {
        self.resample(change, canvas)
    }

    fn check(&self) -> Result<()> {
        self.check_scale()
    }

    fn dense(&mut self) -> Option<&mut Dense> {
        Some(self)
    }
}
