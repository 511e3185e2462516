use crate::image::Raster;
use crate::kernel::color::map_values;
use crate::pixel::Value;
use crate::transform::Transform;
use crate::{Depth, Image, Layout, Result};

/// Undoes [`ToTensor`](super::ToTensor): makes the values `u8` and puts the channels last.
///
/// Floats are taken as 0 to 1, then clamped and rounded. Undo any [`Normalize`](super::Normalize)
/// first, with its [`inverse`](super::Normalize::inverse).
#[derive(Debug, Clone, PartialEq)]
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

impl Default for ToImage {
    fn default() -> Self {
        Self::new()
    }
}

impl Transform for ToImage {
    fn transform(&self, mut image: Image) -> Result<Image> {
        image.require_unnormalized()?;
        if image.depth() != self.depth {
            let input = image.render()?;
            let scale = self.depth.white() / input.depth.white();
            let output = with_pixel!(input.depth, S => with_pixel!(self.depth, D => Raster::build(input.extent, |output| {
                map_values(input.values(), output, |value: S| D::nearest(value.to_f32() * scale));
            })));
            image.replace(output);
        }
        Ok(image.with_layout(Layout::Hwc))
    }
}
