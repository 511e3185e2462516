//! Where the parts of a target lie.

use std::fmt;

use crate::Size;
use crate::image::Placement;

/// The size of the image that a [`Geometry`](super::Geometry) lies on.
///
/// Once the two are in one sample it also notes where that image lay on its original. That is how
/// the library tells that an image has moved without its target.
#[derive(Clone, Copy)]
pub struct Canvas {
    pub(super) size: Size,
    /// `None` until it is paired with an image of its size.
    pub(super) placement: Option<Placement>,
}

impl Canvas {
    /// For an image of `size`.
    pub fn new(size: impl Into<Size>) -> Self {
        Self { size: size.into(), placement: None }
    }

    /// The image's height and width.
    pub fn size(&self) -> Size {
        self.size
    }
}

/// The placement is no part of a target's value.
impl PartialEq for Canvas {
    fn eq(&self, other: &Self) -> bool {
        self.size == other.size
    }
}

impl fmt::Debug for Canvas {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.size.fmt(f)
    }
}
