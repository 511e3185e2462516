//! Pads, crops and flips, which only edit the index maps.

use super::plan::Sampling;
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
        self.note_move(Move::FlipHorizontal, Sampling::default);
        self.state.fused.columns.flip();
        self
    }

    /// The mirror image, top to bottom.
    #[inline]
    #[must_use]
    pub fn flip_vertical(mut self) -> Self {
        self.note_move(Move::FlipVertical, Sampling::default);
        self.state.fused.rows.flip();
        self
    }

    #[inline]
    pub(crate) fn crop_in_place(&mut self, top: usize, left: usize, size: Size) -> Result<()> {
        let fits =
            |start: usize, len: usize, side: usize| len > 0 && len <= side && start <= side - len;
        if !fits(top, size.height, self.height()) || !fits(left, size.width, self.width()) {
            return Err(incompatible(format!(
                "a {size} crop at row {top}, column {left} is empty or does not fit the image of {:#}; \
                 choose another crop, or put Resize or Pad first",
                self.size()
            )));
        }
        self.note_move(Move::Crop { top, left, size }, Sampling::default);
        self.state.fused.rows.crop(top, size.height);
        self.state.fused.columns.crop(left, size.width);
        Ok(())
    }

    #[inline]
    pub(crate) fn pad(&mut self, padding: Padding, mode: PaddingMode, fill: &Fill) -> Result<()> {
        if padding == Padding::default() {
            return Ok(());
        }
        self.note_move(Move::Pad(padding, mode), || Sampling {
            fill: fill.clone(),
            ..Sampling::default()
        });
        self.extend(padding, mode, fill)
    }

    /// Adds a border that a kernel needs to read. It is no move, so nothing follows it.
    #[inline]
    pub(super) fn extend(
        &mut self,
        padding: Padding,
        mode: PaddingMode,
        fill: &Fill,
    ) -> Result<()> {
        padding.around(self.size()).check()?;
        if mode == PaddingMode::Constant {
            let fill = fill.resolve(self.state.fused.channels, self.depth())?;
            if self.state.fused.has_fill() && self.state.fused.fill != fill {
                self.flush()?;
            }
            self.state.fused.fill = fill;
        }
        let pad = |axis: &mut Axis, before, after| match mode {
            PaddingMode::Constant => axis.pad_with_fill(before, after),
            PaddingMode::Edge => axis.pad_with_edge(before, after),
            PaddingMode::Reflect => axis.pad_with_mirror(before, after, false),
            PaddingMode::Symmetric => axis.pad_with_mirror(before, after, true),
        };
        pad(&mut self.state.fused.rows, padding.top, padding.bottom);
        pad(&mut self.state.fused.columns, padding.left, padding.right);
        Ok(())
    }
}
