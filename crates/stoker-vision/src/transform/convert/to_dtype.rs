use serde::{Deserialize, Serialize};

use crate::image::plan::Op;
use crate::transform::Transform;
use crate::{Depth, Image, Result};

/// Changes the type of the values, and leaves the layout as it is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ToDtype {
    dtype: Depth,
    scale: bool,
}

impl ToDtype {
    /// Converts to `dtype`, keeping the numbers. Integers are clamped and rounded.
    pub fn new(dtype: Depth) -> Self {
        Self { dtype, scale: false }
    }

    setters! {
        /// Whether white stays white: 255, 65535 or 1.
        scale: bool;
    }
}

impl Transform for ToDtype {
    fn transform(&self, image: Image) -> Result<Image> {
        let scale = if self.scale { self.dtype.white() / image.depth().white() } else { 1.0 };
        image.run(Op::Convert(self.dtype, scale))
    }
}
