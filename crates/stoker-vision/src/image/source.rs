//! Where an image's pixels come from.

use std::ops::Range;
use std::sync::Arc;

use super::{Extent, Raster};
use crate::decode::Jpeg;
use crate::{Depth, Result, Size};

/// Pixels, or something that can make any region of them.
#[derive(Clone)]
pub(crate) enum Source {
    Pixels(Raster),
    Pending(Pending),
}

/// Pixels that cover a region, and the row and column at which they start.
pub(crate) type Covering = (Raster, [usize; 2]);

type Make = dyn Fn(&Region) -> Result<Covering> + Send + Sync;

/// A rectangle of an image as it is when shrunk by `shrink`, which is 1, 2, 4 or 8.
pub(crate) struct Region {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
    pub shrink: usize,
}

impl Region {
    pub fn size(&self) -> Size {
        Size::new(self.rows.len(), self.columns.len())
    }

    pub fn corner(&self) -> [usize; 2] {
        [self.rows.start, self.columns.start]
    }
}

/// What a pending source's pixels are made from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Maker {
    /// A file's bytes, in memory. It gives interleaved pixels.
    File { may_reduce: bool },
    /// A file that is read in parts, and may be too large to read whole. A TIFF file gives interleaved pixels.
    Windows,
    /// Other images, as by a resize.
    Step,
}

#[derive(Clone)]
pub(crate) struct Pending {
    pub make: Arc<Make>,
    pub maker: Maker,
    /// What `make` reads, if that can give its rows a few at a time.
    pub jpeg: Option<Arc<Jpeg>>,
    pub extent: Extent,
    pub depth: Depth,
    /// The source's rows are the file's columns.
    pub is_transposed: bool,
}

impl Pending {
    /// `region` is in the source's rows and columns.
    pub fn cover(&self, region: Region) -> Result<Covering> {
        if !self.is_transposed {
            return (self.make)(&region);
        }
        let Region { rows: columns, columns: rows, shrink } = region;
        let region = Region { rows, columns, shrink };
        let (pixels, [top, left]) = (self.make)(&region)?;
        let Region { rows, columns, .. } = region;
        let wanted = pixels
            .transposed([rows.start - top, columns.start - left], [rows.len(), columns.len()]);
        Ok((wanted, [columns.start, rows.start]))
    }
}

impl Source {
    #[inline]
    pub fn depth(&self) -> Depth {
        let (Self::Pixels(Raster { depth, .. }) | Self::Pending(Pending { depth, .. })) = self;
        *depth
    }

    /// `None` until they are made.
    #[inline]
    pub fn pixels(&self) -> Option<&Raster> {
        if let Self::Pixels(pixels) = self { Some(pixels) } else { None }
    }

    /// Of the file, if it is not decoded yet, and so before any transposing.
    pub fn extent(&self) -> Extent {
        match self {
            Self::Pixels(pixels) => pixels.extent,
            Self::Pending(pending) => pending.extent,
        }
    }
}
