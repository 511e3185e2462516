//! What every path of the renderer is given.

use crate::kernel::View;
use crate::kernel::axis::Axis;
use crate::{Layout, Pixel};

/// Two stages of `(x - shift) * scale`.
///
/// The stages are not merged into one, so that folding ToTensor and Normalize gives the same bits
/// as running them apart.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Rescale {
    pub shift: [f32; 2],
    pub scale: [f32; 2],
}

impl Rescale {
    pub const STAGES: usize = 2;
    pub const IDENTITY: Self = Self { shift: [0.0; 2], scale: [1.0; 2] };

    #[inline(always)]
    pub fn apply(self, value: f32) -> f32 {
        ((value - self.shift[0]) * self.scale[0] - self.shift[1]) * self.scale[1]
    }

    /// Both stages as one scale and one shift, which round a little otherwise.
    #[inline]
    pub fn merged(self) -> [f32; 2] {
        [self.scale[0] * self.scale[1], self.apply(0.0)]
    }

    pub fn undo(self, value: f32) -> f32 {
        (value / self.scale[1] + self.shift[1]) / self.scale[0] + self.shift[0]
    }
}

/// What to read, and how to lay it out.
pub(crate) struct Gather<'a, S> {
    pub source: View<'a, S>,
    pub rows: &'a Axis,
    pub columns: &'a Axis,
    pub channels: usize,
    /// A value for each channel, as it is to appear in the output; empty if no axis has a fill.
    pub fill: &'a [f32],
    pub layout: Layout,
}

impl<S: Pixel> Gather<'_, S> {
    #[inline(always)]
    pub fn fill_of<D: Pixel>(&self, channel: usize) -> D {
        D::truncated(self.fill.get(channel).copied().unwrap_or(0.0))
    }
}

/// Sets every pixel. A grey is one `memset`, and any other colour is copied in doubling runs.
#[inline(always)]
pub(super) fn fill_pixels<D: Pixel, const C: usize>(pixels: &mut [[D; C]], fill: [D; C]) {
    if fill.iter().all(|&value| value == fill[0]) {
        return pixels.as_flattened_mut().fill(fill[0]);
    }
    let mut done = pixels.len().min(8);
    pixels[..done].fill(fill);
    while done < pixels.len() {
        let more = done.min(pixels.len() - done);
        pixels.copy_within(..more, done);
        done += more;
    }
}
