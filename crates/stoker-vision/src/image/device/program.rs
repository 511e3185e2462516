//! The few instructions that every op is put into, so that each of a device's executors stays small.

use std::ops::Range;

use crate::{Depth, Layout};

/// What an [`Instruction`] does, and what its `numbers` and its `table` hold. Lists by channel are by the
/// output's. Everything is f32, but for what is called a count, an index or a flag.
///
/// The kinds are in order: first those that read other pixels, then those that need statistics of the
/// whole image, then those that need only their own pixel.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u32)]
pub enum Kind {
    /// Starts each image. Numbers: the index of its first value among the batch's, and the counts from
    /// one channel, one row and one pixel to the next.
    Source,
    /// Copies pixels, and scales them. Table: by channel the scales, the shifts, the fills and the indices
    /// of the channels to read; then an index for each row and for each column, where -1 shows the fill.
    Gather,
    /// Sums weighted neighbours along one axis. Numbers: flags for whether that is across, whether the
    /// border is mirrored and not repeated, and whether all outputs share their weights; the count of taps.
    /// Table: the index of each output's first tap, which may be negative; then the weights.
    Resample,
    /// Reads each pixel at a place. Numbers: the count of taps along an axis; flags for Pillow's border and
    /// for fields; a cubic's slope. Table: the matrix to the places, row after row; the fills by
    /// channel; then any fields that move the places right and down.
    Warp,
    /// Blends with a 3x3 smoothing. Numbers: the factor.
    Sharpen,
    /// Blends with the mean grey. Numbers: the factor.
    Contrast,
    /// Stretches each channel from 0 to the rounding's `high`.
    Autocontrast,
    /// Evens out each channel's histogram of bytes.
    Equalize,
    /// Table: by channel the scales, then the shifts.
    Scale,
    /// Numbers: a threshold; the shift of the values below it; the scale and the shift of the others.
    Split,
    /// Blends with each pixel's own grey. Numbers: the factor.
    Saturate,
    /// Numbers: the turn of the hue in sixths; the factors of saturation and value; the greatest value.
    Hsv,
    /// Makes every channel a weighted sum of three. Numbers: the weights.
    Gray,
    /// Adds a field. Table: its planes.
    Noise,
    /// Overwrites a rectangle. Numbers: a flag for a field; the indices of its top, bottom, left and
    /// right edges. Table: a fill by channel, or the planes of the rectangle.
    Erase,
}

/// How an instruction's results are brought to what the host's type would hold.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Rounding {
    /// Whether they are clamped from 0 to `high`.
    pub clamps: bool,
    /// Whether `bias` is added first, and fractions are dropped.
    pub floors: bool,
    /// See `floors`.
    pub bias: f32,
    /// See `clamps`.
    pub high: f32,
}

impl Rounding {
    pub(super) const NONE: Self = Self { clamps: false, floors: false, bias: 0.0, high: 1.0 };

    /// To the whole number at or below, from 0 to `high`.
    pub(super) fn down(high: f32) -> Self {
        Self { clamps: true, floors: true, bias: 0.0, high }
    }

    /// As `Pixel::truncated`.
    pub(super) fn truncated(depth: Depth) -> Self {
        if depth == Depth::F32 { Self::NONE } else { Self::down(depth.white()) }
    }

    /// As `Pixel::nearest`.
    pub(super) fn nearest(depth: Depth) -> Self {
        Self::truncated(depth).biased(0.5)
    }

    pub(super) fn biased(self, bias: f32) -> Self {
        Self { bias: if self.floors { bias } else { 0.0 }, ..self }
    }

    /// Floats are clamped too.
    pub(super) fn clamped(self) -> Self {
        Self { clamps: true, ..self }
    }
}

/// One operation on one image.
#[derive(Debug, Clone, Copy)]
pub struct Instruction {
    /// What it does.
    pub kind: Kind,
    /// The channels, height and width of its output.
    pub shape: [u32; 3],
    /// Where its part of [`Program::tables`] starts.
    pub table: u32,
    /// What becomes of its results.
    pub rounding: Rounding,
    /// The bits of its parameters.
    pub numbers: [u32; 5],
}

/// The instructions for the images of one tensor.
#[derive(Debug, Clone)]
pub struct Program {
    /// Those of one image after another. Each one's input is the output of the one before it.
    pub instructions: Vec<Instruction>,
    /// Which instructions are each image's. The first of them is a [`Kind::Source`].
    pub images: Vec<Range<usize>>,
    /// The bits of the instructions' longer parameters.
    pub tables: Vec<u32>,
    /// The layout of the output tensor.
    pub layout: Layout,
}

impl Program {
    /// The channels, height and width that all images end with.
    pub fn output_shape(&self) -> [usize; 3] {
        self.instructions[self.instructions.len() - 1].shape.map(|side| side as usize)
    }

    /// The bytes that it holds.
    pub fn size(&self) -> usize {
        size_of_val(&*self.instructions) + size_of_val(&*self.tables)
    }
}
