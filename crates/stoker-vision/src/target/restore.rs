//! The inverse transform, which takes predictions back to the original image.

use super::geometry::follow;
use super::{Target, parts_of};
use crate::failure::incompatible;
use crate::image::{Move, Projection, Warp};
use crate::{Origin, PaddingMode, Result, Size};

impl Origin {
    /// Moves predictions from the transformed image to the original: objects, boxes, key points, a mask
    /// or any other [`Geometry`](super::Geometry). What the image did not show takes their fill.
    ///
    /// They are for an image of the [transformed size](Self::transformed_size), or of a whole fraction
    /// of it, as a model's output at a stride is. To undo a mirror, key points need their `flip_order`, and are swapped back.
    ///
    /// ```
    /// # extern crate stoker_vision as burn_stoker;
    /// use burn_stoker::{target::*, transform::*};
    ///
    /// let image = Letterbox::new(50).apply(ndarray::Array3::<u8>::zeros((60, 100, 3)))?;
    /// let predicted = Boxes::new([([5.0, 10.0, 20.0, 40.0], 0)], BoxFormat::Xyxy, 50)?;
    /// assert_eq!(image.origin().restore(predicted)?.coordinates(), [[10.0, 0.0, 40.0, 60.0]]);
    /// # Ok::<(), burn_stoker::Error>(())
    /// ```
    pub fn restore<T: Target>(&self, predictions: T) -> Result<T> {
        self.restore_within(([0; 2], self.size()), predictions)
    }

    /// `window` is the top and left, and the size, of the part of the original that is wanted.
    pub(super) fn restore_within<T: Target>(
        &self,
        window: ([usize; 2], Size),
        mut predictions: T,
    ) -> Result<T> {
        for part in parts_of(&mut predictions) {
            part.check()?;
            let enlarged = self.at_full_scale(part.canvas_mut().size)?;
            follow(part, &Move::Resize(enlarged))?;
            let is_smooth = part.dense().is_some_and(|values| values.is_smooth());
            self.undo(window, |warp| match warp {
                // The outermost pixels would be blended with the fill.
                Warp::Project(projection, size) if is_smooth => {
                    follow(part, &Move::Pad(1.into(), PaddingMode::Edge))?;
                    let projection = Projection::shift(-1.0, -1.0).then(projection);
                    follow(part, &Move::Warp(Warp::Project(projection, size)))
                }
                _ => follow(part, &Move::Warp(warp)),
            })?;
            part.check()?;
        }
        Ok(predictions)
    }

    fn at_full_scale(&self, canvas: Size) -> Result<Size> {
        let shown = self.transformed_size();
        let gives_canvas = |stride: &usize| {
            Size::new(shown.height.div_ceil(*stride), shown.width.div_ceil(*stride)) == canvas
        };
        let least = (shown.height.div_ceil(canvas.height.max(1)))
            .max(shown.width.div_ceil(canvas.width.max(1)));
        // Where several strides give that size, a model's is a power of two.
        let stride = [least.next_power_of_two(), least].into_iter().find(gives_canvas).ok_or_else(|| {
            incompatible(format!(
                "the predictions are for an image of {canvas:#}, but the model saw one of {shown}; \
                 give them that size, padding included, or a whole fraction of it"
            ))
        })?;
        Ok(Size::new(canvas.height * stride, canvas.width * stride))
    }
}
