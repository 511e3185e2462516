use serde::{Deserialize, Serialize};

use crate::image::plan::Op;
use crate::transform::Transform;
use crate::{Depth, Image, Layout, Result};

/// Undoes [`ToTensor`](super::ToTensor): makes the values `u8` and puts the channels last.
///
/// Floats are taken as 0 to 1, then clamped and rounded. Undo any [`Normalize`](super::Normalize)
/// first, with its [`inverse`](super::Normalize::inverse).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToImage {
    depth: Depth,
}

impl ToImage {
    /// Outputs `u8`.
    pub fn new() -> Self {
        Self { depth: Depth::U8 }
    }

    setters! {
        /// The depth of the output.
        depth: Depth;
    }
}

default_is_new!(ToImage);

impl Transform for ToImage {
    fn transform(&self, image: Image) -> Result<Image> {
        image.require_unnormalized()?;
        let scale = self.depth.white() / image.depth().white();
        Ok(image.run(Op::Convert(self.depth, scale))?.with_layout(Layout::Hwc))
    }
}
