//! Where an image's pixels come from.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;
use stoker_jpeg::Pixels;

use super::plan::Op;
use super::{Extent, Fused, Image, Raster};
use crate::{Depth, Result, Size};

/// Pixels, or something that can make any region of them.
#[derive(Clone)]
pub(crate) enum Source {
    Pixels(Raster),
    Pending(Pending),
}

/// Pixels that cover a region, and the row and column at which they start.
pub(crate) type Covering = (Raster, [usize; 2]);

/// A file, or anything else outside this module, that can give any region of its pixels.
pub(crate) trait Decoder: Send + Sync {
    fn cover(&self, region: &Region) -> Result<Covering>;

    /// Lets `read` take the region's rows a few at a time, if they can be had that way.
    fn stream(&self, _: &Region, _read: &dyn Fn(Pixels) -> Raster) -> Option<Result<Raster>> {
        None
    }
}

impl<F: Fn(&Region) -> Result<Covering> + Send + Sync> Decoder for F {
    fn cover(&self, region: &Region) -> Result<Covering> {
        self(region)
    }
}

/// The work that makes a pending source's pixels, once it is known which of them are needed.
#[derive(Clone)]
pub(crate) enum Work {
    Decode(Arc<dyn Decoder>),
    /// A bilinear resize of this image's bytes, to the source's extent.
    Resize(Arc<Image>),
    /// The first image, with some rows and columns taken from each of the others.
    Paste(Arc<(Image, Vec<Patch>)>),
    /// Ops that are meant for a device.
    Postponed(Arc<Postponed>),
}

/// Ops that a device is to run, unless the host is asked for their pixels first.
#[derive(Clone)]
pub(crate) struct Postponed {
    /// It is pixels, unless it stands in for a tensor.
    pub source: Source,
    /// Each op comes after some fused ones.
    pub stages: SmallVec<[(Fused, Option<Op>); 2]>,
    /// The most pixels that a device would have to hold at any stage.
    pub most_pixels: usize,
}

impl Postponed {
    fn run_on_host(&self) -> Result<Raster> {
        let mut image = Image::from_parts(|| (self.source.clone(), self.stages[0].0.clone()));
        for (fused, op) in &self.stages {
            image.state.fused = fused.clone();
            image = op.iter().cloned().try_fold(image, Image::run)?;
            image.render()?;
        }
        Ok(image.pixels().clone())
    }
}

/// An image, and the rows and columns to take from it.
pub(crate) type Patch = (Image, [Range<usize>; 2]);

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
    pub work: Work,
    pub maker: Maker,
    pub extent: Extent,
    pub depth: Depth,
    /// The source's rows are the file's columns.
    pub is_transposed: bool,
}

impl Pending {
    fn make(&self, region: &Region) -> Result<Covering> {
        let pixels = match &self.work {
            Work::Decode(decoder) => return decoder.cover(region),
            Work::Resize(input) => {
                input.resized_region(Size::new(self.extent.height, self.extent.width), region)
            }
            Work::Postponed(postponed) => return Ok((postponed.run_on_host()?, [0; 2])),
            Work::Paste(layers) => layers.0.pasted_region(&layers.1, region),
        };
        Ok((pixels?, region.corner()))
    }

    /// `region` is in the source's rows and columns.
    pub fn cover(&self, region: Region) -> Result<Covering> {
        if !self.is_transposed {
            return self.make(&region);
        }
        let Region { rows: columns, columns: rows, shrink } = region;
        let region = Region { rows, columns, shrink };
        let (pixels, [top, left]) = self.make(&region)?;
        let Region { rows, columns, .. } = region;
        let wanted =
            pixels.transposed(rows.clone().map(|y| y - top), columns.clone().map(|x| x - left));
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

    /// The extent of the source. If it is not decoded yet, that is the file's, before any transposing.
    pub fn extent(&self) -> Extent {
        match self {
            Self::Pixels(pixels) => pixels.extent,
            Self::Pending(pending) => pending.extent,
        }
    }
}
