//! Pads, crops and flips, which only edit the index maps.

use super::{Fill, Image, Move, Padding, PaddingMode, Size};
use crate::Result;
use crate::failure::incompatible;
use crate::kernel::axis::Axis;

impl Image {
    /// The rectangle of `size` whose first pixel is in row `top` and column `left`.
    ///
    /// # Errors
    /// If the rectangle is empty or reaches outside the image.
    #[inline]
    pub fn crop(mut self, top: usize, left: usize, size: impl Into<Size>) -> Result<Self> {
        self.crop_in_place(top, left, size.into())?;
        Ok(self)
    }

    /// The mirror image, left to right.
    #[inline]
    #[must_use]
    pub fn flip_horizontal(mut self) -> Self {
        self.follow_flip(Move::FlipHorizontal);
        self.state.plan.columns.flip();
        self
    }

    /// The mirror image, top to bottom.
    #[inline]
    #[must_use]
    pub fn flip_vertical(mut self) -> Self {
        self.follow_flip(Move::FlipVertical);
        self.state.plan.rows.flip();
        self
    }

    #[inline]
    pub(crate) fn crop_in_place(&mut self, top: usize, left: usize, size: Size) -> Result<()> {
        let fits =
            |start: usize, len: usize, side: usize| len > 0 && len <= side && start <= side - len;
        if !fits(top, size.height, self.height()) || !fits(left, size.width, self.width()) {
            return Err(incompatible(format!(
                "a {size} crop at row {top}, column {left} is empty or does not fit the {} image; \
                 choose another crop, or put Resize or Pad first",
                self.size()
            )));
        }
        self.follow(Move::Crop { top, left, size })?;
        self.state.plan.rows.crop(top, size.height);
        self.state.plan.columns.crop(left, size.width);
        Ok(())
    }

    #[inline]
    pub(crate) fn pad(&mut self, padding: Padding, mode: PaddingMode, fill: &Fill) -> Result<()> {
        if padding == Padding::default() {
            return Ok(());
        }
        padding.around(self.size()).check()?;
        if mode == PaddingMode::Constant {
            let fill = fill.resolve(self.state.plan.channels, self.depth())?;
            if self.state.plan.has_fill() && self.state.plan.fill != fill {
                self.render()?;
            }
            self.state.plan.fill = fill;
        }
        self.follow(Move::Pad(padding, mode))?;
        let pad = |axis: &mut Axis, before, after| match mode {
            PaddingMode::Constant => axis.pad_with_fill(before, after),
            PaddingMode::Edge => axis.pad_with_edge(before, after),
            PaddingMode::Reflect => axis.pad_with_mirror(before, after, false),
            PaddingMode::Symmetric => axis.pad_with_mirror(before, after, true),
        };
        pad(&mut self.state.plan.rows, padding.top, padding.bottom);
        pad(&mut self.state.plan.columns, padding.left, padding.right);
        Ok(())
    }

    #[inline]
    fn follow_flip(&mut self, flip: Move) {
        self.follow(flip).expect("a flip cannot fail");
    }
}
