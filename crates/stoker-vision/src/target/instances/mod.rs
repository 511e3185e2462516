//! Objects whose boxes, masks and key points move, and are dropped, together.

pub(crate) mod batch;
mod instance;
mod mask;
mod polygons;
mod rle;
mod runs;
mod stitch;

use std::any::Any;
use std::fmt;

use serde::Serialize;

use self::batch::Output;
pub use self::instance::Instance;
pub use self::mask::InstanceMask;
pub(crate) use self::runs::Runs;
use super::parts::keep_flagged;
use super::{Boxes, Canvas, Geometry, Move};
use crate::failure::{argument, incompatible};
use crate::{Result, Size};

/// What a dataset calls an image. In a COCO results file it is written as it is.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum ImageId {
    /// As COCO's own are.
    Number(i64),
    /// Such as a file's name.
    Text(String),
}

impl fmt::Display for ImageId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

/// The objects in an image of a known size. Each geometric step cuts them to the image.
///
/// ```
/// # extern crate stoker_vision as burn_stoker;
/// use burn_stoker::{target::*, transform::*};
///
/// let roof = InstanceMask::from_polygons(&[[10.0, 30.0, 20.0, 10.0, 30.0, 30.0]], 40)?;
/// let house = Instance::new([10.0, 10.0, 30.0, 30.0], BoxFormat::Xyxy, 7)?.with_mask(roof);
/// let bird = Instance::new([1.0, 1.0, 3.0, 3.0], BoxFormat::Xyxy, 2)?;
///
/// let steps = Compose::new().then(CenterCrop::new(20)).then(SanitizeBoundingBoxes::new());
/// let (_, left) = steps.apply_with(ndarray::Array2::<u8>::zeros((40, 40)), Instances::new([bird, house], 40)?)?;
/// assert_eq!((left.len(), left.objects()[0].label()), (1, 7));
/// # Ok::<(), burn_stoker::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Instances {
    pub(crate) objects: Vec<Instance>,
    canvas: Canvas,
    id: Option<ImageId>,
    pub(crate) output: Output,
    /// The size that the image has in its batch, once that is known.
    pub(super) padded: Option<Size>,
}

impl Instances {
    /// Objects on an image of size `canvas`.
    ///
    /// # Errors
    /// If a mask is for an image of another size.
    pub fn new(
        objects: impl IntoIterator<Item = Instance>,
        canvas: impl Into<Size>,
    ) -> Result<Self> {
        let (objects, canvas) = (Vec::from_iter(objects), canvas.into());
        if let Some(mask) =
            objects.iter().filter_map(Instance::mask).find(|mask| mask.size != canvas)
        {
            return Err(argument(format!(
                "a mask is {:#}, but its image is {canvas}; make them alike",
                mask.size
            )));
        }
        Ok(Self {
            objects,
            canvas: Canvas::new(canvas),
            id: None,
            output: Output::default(),
            padded: None,
        })
    }

    /// Says which image they are of.
    #[must_use]
    pub fn with_id(self, id: ImageId) -> Self {
        Self { id: Some(id), ..self }
    }

    /// Which image they are of, if that is known.
    pub fn id(&self) -> Option<&ImageId> {
        self.id.as_ref()
    }

    /// The objects, in the order in which they were given.
    pub fn objects(&self) -> &[Instance] {
        &self.objects
    }

    /// The number of objects.
    pub fn len(&self) -> usize {
        self.objects.len()
    }

    /// Whether there are no objects.
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }

    /// The size of the image that they are on.
    pub fn canvas(&self) -> Size {
        self.canvas.size
    }

    /// Their boxes and classes alone, as corners.
    pub fn boxes(&self) -> Boxes {
        let boxes = self.objects.iter().map(|object| (object.corners, object.label));
        Boxes::of_corners(boxes, self.canvas())
    }

    /// Drops the objects for which `keep` is false.
    pub fn retain(&mut self, keep: impl FnMut(&Instance) -> bool) {
        self.objects.retain(keep);
    }

    /// Adds the objects of `other`.
    ///
    /// # Errors
    /// If those are on an image of another size.
    pub fn append(&mut self, other: &Self) -> Result<()> {
        if other.canvas != self.canvas {
            return Err(incompatible(format!(
                "objects on images of {} and {} cannot be joined; move them to one image first",
                self.canvas(),
                other.canvas()
            )));
        }
        self.objects.extend_from_slice(&other.objects);
        Ok(())
    }
}

impl Geometry for Instances {
    fn canvas_mut(&mut self) -> &mut Canvas {
        &mut self.canvas
    }

    fn follow(&mut self, change: &Move, canvas: Size) -> Result<()> {
        self.objects.iter_mut().for_each(|object| object.follow(change, canvas));
        Ok(())
    }

    fn check(&self) -> Result<()> {
        self.objects.iter().try_for_each(|object| object.key_points.check())
    }

    fn bounds(&self) -> Option<Vec<[f32; 4]>> {
        Some(self.objects.iter().map(|object| object.corners).collect())
    }

    fn keep(&mut self, is_kept: &[bool]) -> Result<()> {
        keep_flagged(&mut self.objects, is_kept);
        Ok(())
    }

    fn join(&mut self, other: &dyn Any) -> Result<()> {
        other.downcast_ref().map_or(Ok(()), |other| self.append(other))
    }

    fn heap_size(&self) -> usize {
        let own = |object: &Instance| {
            size_of_val(object.key_points()) + object.mask().map_or(0, InstanceMask::heap_size)
        };
        size_of_val(self.objects()) + self.objects.iter().map(own).sum::<usize>()
    }
}

/// Puts objects whose image's size was not known on one of `size`. They are given in pixels, or else
/// as shares of its sides, on a canvas of one pixel.
pub fn lay_on(instances: &mut Instances, size: Size, are_shares: bool) {
    let before = std::mem::replace(&mut instances.canvas, Canvas::new(size)).size;
    for object in &mut instances.objects {
        match &mut object.mask {
            _ if are_shares => object.follow(&Move::Resize(size), before),
            Some(mask) => mask.size = size,
            None => {}
        }
    }
}
