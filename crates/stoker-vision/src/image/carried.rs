//! What goes along with an image, whatever becomes of its pixels.

use std::any::Any;
use std::path::Path;
use std::sync::Arc;

use super::{Image, Move, Trail};
use crate::{Error, Result};

#[derive(Clone)]
pub(crate) struct Carried {
    pub path: Option<Arc<Path>>,
    /// Its place in the stack that it was taken from.
    pub row: Option<usize>,
    pub notes: Option<Arc<FileNotes>>,
    /// The parts of a target that are going through a pipeline with the image.
    pub riders: Option<Arc<dyn Riders>>,
    pub trail: Trail,
    /// How many Normalize steps have not been undone.
    pub normalizations: u8,
}

/// Whatever moves when the image does. Masks are images themselves, so they are defined above this.
pub(crate) trait Riders: Any + Send + Sync {
    fn follow(&mut self, change: Move) -> Result<()>;

    fn copy(&self) -> Arc<dyn Riders>;
}

/// What decoding a file found out about it, if its options asked for notes.
#[derive(Debug, Default)]
pub struct FileNotes {
    /// Whether its compression changes values.
    pub is_lossy: bool,
    /// A breach of its format that has cost no pixels.
    pub flaw: Option<Error>,
    /// The bands and pages that were not read.
    pub dropped: Vec<Error>,
}

/// Gives the image its [row](crate::Origin::row).
#[inline]
pub fn in_row(mut image: Image, row: usize) -> Image {
    image.state.carried.row = Some(row);
    image
}

impl Carried {
    #[inline(always)]
    pub fn new() -> Self {
        Self {
            path: None,
            row: None,
            notes: None,
            riders: None,
            trail: Trail::new(),
            normalizations: 0,
        }
    }

    /// The riders, copied first if a clone of the image shares them.
    pub fn riders_mut(&mut self) -> Option<&mut dyn Riders> {
        let riders = self.riders.as_mut()?;
        if Arc::get_mut(riders).is_none() {
            *riders = riders.copy();
        }
        Arc::get_mut(riders)
    }
}

impl Image {
    /// The file that the image was opened from, whatever has been done to it since.
    #[inline]
    pub fn path(&self) -> Option<&Path> {
        self.state.carried.path.as_deref()
    }

    /// Says which file the image is from, for errors to name.
    #[must_use]
    pub fn with_path(mut self, path: impl AsRef<Path>) -> Self {
        self.state.carried.path = Some(path.as_ref().into());
        self
    }

    pub(crate) fn blame(&self, error: Error) -> Error {
        match self.path() {
            Some(path) => error.with_path(path),
            None => error,
        }
    }

    /// Call it before the image itself moves.
    #[inline(always)]
    pub(crate) fn follow(&mut self, change: Move) -> Result<()> {
        let (size, carried) = (self.size(), &mut self.state.carried);
        carried.trail.follow(change, size);
        if carried.riders.is_none() {
            return Ok(());
        }
        carried.riders_mut().map_or(Ok(()), |riders| riders.follow(change))
    }
}

/// `None` unless the image is from a file that was verified.
pub fn file_notes(image: &Image) -> Option<&FileNotes> {
    image.state.carried.notes.as_deref()
}
