//! Where an image's pixels come from.

use std::ops::Range;
use std::sync::Arc;

use stoker_core::stopwatch::{Stage, in_stage};

use super::{Extent, Raster};
use crate::{Depth, Result};

/// Pixels, or a file that can give any region of them.
#[derive(Clone)]
pub(crate) enum Source {
    Pixels(Raster),
    Encoded(Pending),
}

/// A file of `u8` pixels whose header has been read.
pub(crate) trait Encoded: Send + Sync {
    fn extent(&self) -> Extent;

    /// Interleaved pixels that cover `region`, and the row and column at which they start.
    fn decode(&self, region: &Region) -> Result<(Raster, [usize; 2])>;
}

/// A rectangle of an image as it is when shrunk by `shrink`, which is 1, 2, 4 or 8.
pub(crate) struct Region {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    pub shrink: usize,
}

#[derive(Clone)]
pub(crate) struct Pending {
    pub file: Arc<dyn Encoded>,
    /// The source's rows are the file's columns.
    pub is_transposed: bool,
    /// Whether a region may be asked for at a reduced scale.
    pub may_reduce: bool,
}

impl Pending {
    /// As [`Encoded::decode`], in the source's rows and columns.
    pub fn decode(&self, region: Region) -> Result<(Raster, [usize; 2])> {
        in_stage(Stage::Decode, || {
            if !self.is_transposed {
                return self.file.decode(&region);
            }
            let Region { rows: columns, columns: rows, shrink } = region;
            let region = Region { rows, columns, shrink };
            let (pixels, [top, left]) = self.file.decode(&region)?;
            let Region { rows, columns, .. } = region;
            let wanted = pixels
                .transposed([rows.start - top, columns.start - left], [rows.len(), columns.len()]);
            Ok((wanted, [columns.start, rows.start]))
        })
    }
}

impl Source {
    #[inline]
    pub fn depth(&self) -> Depth {
        self.pixels().map_or(Depth::U8, |pixels| pixels.depth)
    }

    /// `None` until they are decoded.
    #[inline]
    pub fn pixels(&self) -> Option<&Raster> {
        if let Self::Pixels(pixels) = self { Some(pixels) } else { None }
    }

    /// Of the file, if it is not decoded yet, and so before any transposing.
    pub fn extent(&self) -> Extent {
        match self {
            Self::Pixels(pixels) => pixels.extent,
            Self::Encoded(pending) => pending.file.extent(),
        }
    }
}
