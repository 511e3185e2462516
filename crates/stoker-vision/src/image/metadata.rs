//! What is known about an image, whatever becomes of its pixels.

use std::path::Path;
use std::sync::Arc;

use stoker_core::offload::Reason;

use super::plan::{Op, Recording, Sampling, cannot_follow};
use super::postponed::Executor;
use super::{Image, Inverse, Move, Placement, Size};
use crate::{Error, Result};

#[derive(Clone)]
pub(crate) struct Metadata {
    pub path: Option<Arc<Path>>,
    /// Its place in the stack that it was taken from.
    pub row: Option<usize>,
    pub notes: Option<Arc<FileNotes>>,
    pub recording: Option<Arc<Recording>>,
    pub inverse: Inverse,
    /// How many Normalize steps have not been undone.
    pub normalizations: u8,
    /// Set before each step, so that an image which the step made from scratch can be told.
    pub is_continued: bool,
    /// Whether a target has noted where this image lies.
    pub is_paired: bool,
    /// Its file's orientation as EXIF numbers it, if only a dataset's default has left that unheeded, or else 0.
    pub unheeded_orientation: u8,
    pub executor: Executor,
    /// Why the step that is under way has run on the host, although a device is the executor.
    pub host_reason: Option<Reason>,
}

/// What decoding a file found out about it, if its options asked for notes.
#[derive(Debug, Default, Clone)]
pub struct FileNotes {
    /// Whether its compression changes values.
    pub is_lossy: bool,
    /// A breach of its format that has cost no pixels.
    pub flaw: Option<Error>,
    /// The bands and pages that were not read.
    pub dropped: Vec<Error>,
    /// Why its annotations may be for the photo turned another way.
    pub orientation: Option<Error>,
}

/// The orientation of the image's file, from 2 to 8, if only a dataset's default has left that unheeded.
pub fn unheeded_orientation(image: &Image) -> Option<u8> {
    Some(image.state.metadata.unheeded_orientation).filter(|&orientation| orientation > 0)
}

/// `None` unless its options asked for notes.
pub fn file_notes_mut(image: &mut Image) -> Option<&mut FileNotes> {
    image.state.metadata.notes.as_mut().map(Arc::make_mut)
}

/// Gives the image its [row](crate::Origin::row).
#[inline]
pub fn in_row(mut image: Image, row: usize) -> Image {
    image.state.metadata.row = Some(row);
    image
}

impl Metadata {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            path: None,
            row: None,
            notes: None,
            recording: None,
            inverse: Inverse::new(),
            normalizations: 0,
            is_continued: false,
            is_paired: false,
            unheeded_orientation: 0,
            executor: Executor::Host,
            host_reason: None,
        }
    }
}

impl Image {
    /// The file that the image was opened from, whatever has been done to it since.
    #[inline]
    pub fn path(&self) -> Option<&Path> {
        self.state.metadata.path.as_deref()
    }

    /// Says which file the image is from, for errors to name.
    #[must_use]
    pub fn with_path(mut self, path: impl AsRef<Path>) -> Self {
        self.state.metadata.path = Some(path.as_ref().into());
        self
    }

    pub(crate) fn blame(&self, error: Error) -> Error {
        match self.path() {
            Some(path) => error.with_path(path),
            None => error,
        }
    }

    /// Tells the inverse and any recording of a move. Call it before the pixels move.
    #[inline(always)]
    pub(super) fn note_move(&mut self, change: Move, sampling: impl FnOnce() -> Sampling) {
        let size = self.size();
        self.state.metadata.inverse.follow(&change, size);
        self.record(|| Op::Move(change, sampling()));
    }

    /// A clone for work on the side, which is no part of the sample's plan.
    pub(super) fn unrecorded(&self) -> Self {
        let mut clone = self.clone();
        clone.state.metadata.recording = None;
        clone
    }

    /// Runs a step. If that answers with an image made from scratch, as a user's may, the new image
    /// takes over this one's place in the pipeline.
    #[inline]
    pub(crate) fn through(mut self, step: impl FnOnce(Self) -> Result<Self>) -> Result<Self> {
        self.state.metadata.is_continued = true;
        let (size, Metadata { row, is_paired, inverse, recording, executor, .. }) =
            (self.size(), &self.state.metadata);
        let (row, is_paired, inverse, executor) = (*row, *is_paired, inverse.clone(), *executor);
        let recording = recording.as_ref().map(|recording| (recording.clone(), recording.moves()));
        let mut output = step(self)?;
        if let Some((recording, moves)) = recording
            && output.state.metadata.recording.is_none()
        {
            output.resume_recording(recording, moves, size)?;
        }
        if !output.state.metadata.is_continued {
            let inverse = inverse.continued_by(size, &output);
            let metadata = &mut output.state.metadata;
            (metadata.inverse, metadata.row, metadata.is_paired) = (inverse, row, is_paired);
            // A pipeline round this one must not take over the same place again.
            metadata.is_continued = true;
            output.continue_with(executor)?;
        }
        Ok(output)
    }

    /// `moves` and `size` are those from before the step that made this image.
    #[cold]
    fn resume_recording(
        &mut self,
        recording: Arc<Recording>,
        moves: usize,
        size: Size,
    ) -> Result<()> {
        let has_moved = self.size() != size
            || self.state.metadata.inverse.placement != Placement::ORIGINAL
            || recording.moves() != moves;
        if has_moved && recording.has_target {
            return Err(cannot_follow());
        }
        self.state.metadata.recording = Some(recording);
        self.record(|| Op::Opaque);
        Ok(())
    }
}

/// `None` unless the image is from a file whose options asked for notes.
pub fn file_notes(image: &Image) -> Option<&FileNotes> {
    image.state.metadata.notes.as_deref()
}
