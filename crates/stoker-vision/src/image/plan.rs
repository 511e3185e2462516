//! What the steps of a pipeline drew for one sample, as plain data.
//!
//! A step draws its parameters and hands the image an [`Op`]. The host's kernels do it at once, or
//! fuse it with its neighbours. While a target or another reader waits for the ops, the image also
//! records them. Otherwise nothing is recorded, so a plain sample allocates nothing.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{Fill, Image, Interpolation, Move, Size};
use crate::failure::incompatible;
use crate::random::Generator;
use crate::{Depth, Layout, Result};

/// One operation on an image, with every random choice made.
#[derive(Debug, Clone)]
pub enum Op {
    /// A map of coordinates. It is the only kind that targets follow.
    Move(Move, Sampling),
    /// A change of each pixel's values.
    Color(Color),
    /// A change that reads each pixel's neighbours.
    Filter(Filter),
    /// Adds normal noise.
    Noise {
        /// Gives a draw for each value, plane after plane.
        draws: Generator,
        /// The mean and the standard deviation, as shares of white.
        spread: [f32; 2],
        /// Whether floats are clamped to 0..1.
        clip: bool,
    },
    /// Overwrites some rows and columns.
    Erase([Range<usize>; 2], Eraser),
    /// Makes each value `(value - shift) * scale` as f32, with one such pair for each channel.
    Rescale(Vec<(f32, f32)>),
    /// Notes that the last rescaling normalised the values (1), or undid that (-1).
    Normalized(i8),
    /// Changes the type of the values, and multiplies them on the way.
    Convert(Depth, f32),
    /// Changes the order in which the values are read out.
    Layout(Layout),
    /// Flattens the image, subtracts the vector and multiplies by the matrix.
    Linear(Vec<f32>, Arc<[Vec<f32>]>),
    /// A weighted sum of the image and of copies, each of which goes through a plan of its own.
    Mix(f32, Vec<(f32, Plan)>),
    /// A user's step made a new image, in a way that is not known.
    Opaque,
}

/// How a move finds the value of each pixel.
#[derive(Debug, Clone, Default)]
pub struct Sampling {
    /// For resizes and warps.
    pub interpolation: Interpolation,
    /// The colour of the pixels that come from outside the image.
    pub fill: Fill,
    /// Whether a warp works as Pillow's, in which no pixel blends image and fill.
    pub as_pillow: bool,
}

/// A colour matrix or a curve. A factor of 1 changes nothing.
#[derive(Debug, Clone)]
pub enum Color {
    /// Blends with black by this factor.
    Brightness(f64),
    /// Blends with the image's mean grey.
    Contrast(f64),
    /// Blends with each pixel's own grey.
    Saturation(f64),
    /// Turns the colour wheel by this share.
    Hue(f64),
    /// Turns the hue, and multiplies HSV's saturation and value.
    Hsv([f64; 3]),
    /// Adds a colour.
    Add([f32; 3]),
    /// Adds an amount to the values in the darker half.
    LiftShadows(f32),
    /// Inverts every value.
    Invert,
    /// Inverts the values from this one up.
    Solarize(f32),
    /// Keeps this many bits.
    Posterize(u8),
    /// Stretches each channel from black to white.
    Autocontrast,
    /// Evens out each channel's histogram.
    Equalize,
    /// Makes each channel the one that is named at its place.
    Permute(Vec<usize>),
    /// Makes the image grey, in this many equal channels.
    Gray(usize),
    /// Repeats grey, and drops alpha.
    Rgb,
}

/// A filter over neighbouring pixels.
#[derive(Debug, Clone)]
pub enum Filter {
    /// Blends with a smoothed copy by this factor.
    Sharpness(f64),
    /// A Gaussian blur with a kernel of this size, and this standard deviation.
    Gaussian(Size, f64),
    /// Pillow's box blurs that approximate a Gaussian of this standard deviation.
    BoxBlur(f64),
    /// The artefacts of JPEG at this quality.
    Jpeg(u8),
}

/// What an erased rectangle is filled with.
#[derive(Debug, Clone)]
pub enum Eraser {
    /// One colour.
    Fill(Fill),
    /// A standard normal draw for each value, plane after plane.
    Noise(Generator),
}

/// The ops that one image went through, in order.
#[derive(Debug, Clone)]
pub struct Plan {
    size: Size,
    ops: Vec<Op>,
}

impl Plan {
    /// Runs `step`, and gives its output together with what it drew.
    pub fn record(
        mut image: Image,
        step: impl FnOnce(Image) -> Result<Image>,
    ) -> Result<(Image, Self)> {
        let size = image.size();
        let (outer, start) = image.start_recording(false);
        let mut output = image.through(step)?;
        let ops = output.ops_since(start)?.to_vec();
        output.stop_recording(outer);
        Ok((output, Self { size, ops }))
    }

    /// The ops, in the order in which they ran.
    pub fn ops(&self) -> &[Op] {
        &self.ops
    }

    /// Takes another image of the same size through the same ops. It draws nothing.
    pub fn apply(&self, image: Image) -> Result<Image> {
        if image.size() != self.size {
            return Err(image.blame(incompatible(format!(
                "the image is {}, but the steps were drawn for one of {}; make them alike",
                image.size(),
                self.size
            ))));
        }
        self.ops.iter().cloned().try_fold(image, Image::run)
    }
}

/// The ops of an image that some reader is waiting for.
#[derive(Clone, Default)]
pub(crate) struct Recording {
    ops: Vec<Op>,
    /// Whether a target is to follow the moves.
    pub has_target: bool,
    /// Every clone of the image counts its moves here, so a move shows even if its clone is dropped.
    moves: Arc<AtomicUsize>,
}

impl Recording {
    pub fn moves(&self) -> usize {
        self.moves.load(Relaxed)
    }
}

pub(super) fn cannot_follow() -> crate::Error {
    incompatible(
        "it moves the pixels and makes a new image, which the target cannot follow; \
         move them with Image's own methods, in a step of their own",
    )
}

impl Image {
    /// Gives what [`stop_recording`](Self::stop_recording) needs, and the number of ops so far. One
    /// recording may start inside another.
    pub(crate) fn start_recording(&mut self, has_target: bool) -> (Option<bool>, usize) {
        let slot = &mut self.state.metadata.recording;
        let outer = slot.as_ref().map(|outer| outer.has_target);
        let recording = Arc::make_mut(slot.get_or_insert_default());
        recording.has_target |= has_target;
        (outer, recording.ops.len())
    }

    pub(crate) fn stop_recording(&mut self, outer: Option<bool>) {
        match (outer, &mut self.state.metadata.recording) {
            (Some(has_target), Some(recording)) => Arc::make_mut(recording).has_target = has_target,
            (_, slot) => *slot = None,
        }
    }

    /// Whether a target is waiting to follow this image's moves.
    pub(crate) fn has_target(&self) -> bool {
        self.state.metadata.recording.as_ref().is_some_and(|recording| recording.has_target)
    }

    /// The recorded ops after the first `start`.
    pub(crate) fn ops_since(&self, start: usize) -> Result<&[Op]> {
        let recording = self.state.metadata.recording.as_ref();
        recording.and_then(|recording| recording.ops.get(start..)).ok_or_else(cannot_follow)
    }

    /// `op` is made only if the image is recording.
    #[inline(always)]
    pub(super) fn record(&mut self, op: impl FnOnce() -> Op) {
        #[cold]
        fn push(recording: &mut Arc<Recording>, op: Op) {
            recording.moves.fetch_add(matches!(op, Op::Move(..)).into(), Relaxed);
            Arc::make_mut(recording).ops.push(op);
        }
        if let Some(recording) = &mut self.state.metadata.recording {
            push(recording, op());
        }
    }
}
