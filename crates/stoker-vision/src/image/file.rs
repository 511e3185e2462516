//! Images that come from a file, whose decoding may still be pending.

use std::path::Path;
use std::sync::Arc;

use super::{Extent, Image, Raster, Size};
use crate::decode::{Jpeg, Region};
use crate::kernel::render::transpose;
use crate::{Depth, Error, Layout, Result};

/// Stands in for the source's pixels.
#[derive(Clone)]
pub(super) struct Encoded {
    jpeg: Jpeg,
    /// The source's rows are the file's columns.
    transposed: bool,
}

/// What decoding a file with [`verify`](crate::DecodeOptions::verify) found out about it.
#[derive(Debug, Default)]
pub struct FileNotes {
    /// Whether its compression changes values.
    pub is_lossy: bool,
    /// A breach of its format that has cost no pixels.
    pub flaw: Option<Error>,
    /// The bands and pages that were not read.
    pub dropped: Vec<Error>,
}

impl Image {
    /// The file that the image was opened from, whatever has been done to it since.
    pub fn path(&self) -> Option<&Path> {
        self.state.path.as_deref()
    }

    /// Says which file the image is from, for errors to name.
    #[must_use]
    pub fn with_path(mut self, path: impl AsRef<Path>) -> Self {
        self.state.path = Some(path.as_ref().into());
        self
    }

    /// Does any decoding that is pending, so that reading the values cannot fail on a damaged file.
    #[inline]
    pub fn load(&mut self) -> Result<()> {
        match self.state.encoded {
            Some(_) => self.decode_needed(1),
            None => Ok(()),
        }
    }

    pub(crate) fn from_jpeg(jpeg: Jpeg) -> Self {
        let extent = Extent {
            height: jpeg.height,
            width: jpeg.width,
            channels: if jpeg.is_gray { 1 } else { 3 },
            order: Layout::Hwc,
        };
        let source = Raster { buffer: jpeg.file.clone(), offset: 0, extent, depth: Depth::U8 };
        let mut image = Self::from_raster(source);
        image.state.encoded = Some(Arc::new(Encoded { jpeg, transposed: false }));
        image
    }

    /// Swaps rows and columns, before anything else has been done to the image.
    pub(crate) fn transpose_whole(&mut self) -> Result<()> {
        match &mut self.state.encoded {
            Some(encoded) => {
                Arc::make_mut(encoded).transposed = true;
                let state = &mut *self.state;
                std::mem::swap(&mut state.rows, &mut state.columns);
            }
            None => {
                let transposed = transposed(self.render_as(Layout::Hwc)?, [0, 0], None);
                self.replace(transposed);
            }
        }
        Ok(())
    }

    /// Like [`load`](Self::load), at a reduced scale if that is allowed and leaves at least `target`.
    pub(super) fn load_for_resize(&mut self, target: Size) -> Result<()> {
        let may_reduce = self.state.encoded.as_ref().is_some_and(|encoded| encoded.jpeg.may_reduce);
        let is_enough = |shrink: &usize| {
            self.height() / shrink >= target.height && self.width() / shrink >= target.width
        };
        match [8, 4, 2].into_iter().find(is_enough) {
            Some(shrink)
                if may_reduce
                    && self.state.rows.is_one_stretch()
                    && self.state.columns.is_one_stretch() =>
            {
                self.state.rows.shrink(shrink);
                self.state.columns.shrink(shrink);
                self.decode_needed(shrink)
            }
            _ => self.load(),
        }
    }

    /// The axes already count in pixels of the shrunk image.
    fn decode_needed(&mut self, shrink: usize) -> Result<()> {
        let Some(encoded) = &self.state.encoded else { return Ok(()) };
        let (rows, columns) = match (self.state.rows.bounds(), self.state.columns.bounds()) {
            (rows, columns) if encoded.transposed => (columns, rows),
            upright => upright,
        };
        let region = Region { rows, columns, shrink };
        let (mut pixels, [mut top, mut left]) =
            encoded.jpeg.decode(&region).map_err(|error| self.blame(error))?;
        if encoded.transposed {
            let Region { rows, columns, .. } = region;
            pixels = transposed(
                &pixels,
                [rows.start - top, columns.start - left],
                Some(Size::new(rows.len(), columns.len())),
            );
            [top, left] = [columns.start, rows.start];
        }
        self.state.rows.rebase(top);
        self.state.columns.rebase(left);
        (self.state.source, self.state.encoded) = (pixels, None);
        Ok(())
    }

    pub(crate) fn blame(&self, error: Error) -> Error {
        match self.path() {
            Some(path) => error.with_path(path),
            None => error,
        }
    }
}

/// The transpose of an interleaved raster, or of the part of it at `[top, left]`.
fn transposed(raster: &Raster, [top, left]: [usize; 2], size: Option<Size>) -> Raster {
    let Size { height, width } =
        size.unwrap_or(Size::new(raster.extent.height, raster.extent.width));
    with_pixel!(raster.depth, P => Raster::build::<P>(Extent { height: width, width: height, ..raster.extent }, |output| {
        let mut view = raster.view();
        view.values = &view.values[top * view.row_stride + left * view.pixel_stride..];
        transpose(view, [height, width], output);
    }))
}

/// Keeps a pending decode at full scale, so that it gives the pixels of one that was done earlier.
pub fn forbid_reduced_scale(image: &mut Image) {
    if let Some(encoded) = &mut image.state.encoded {
        Arc::make_mut(encoded).jpeg.may_reduce = false;
    }
}

/// The bytes that [`compact`] would leave the image with.
pub fn compact_size(image: &Image) -> usize {
    image.size().pixels() * image.distinct_channels() * image.depth().bytes()
        + size_of::<super::State>()
}

/// Does what is pending, into memory of exactly the image's size that no pool wants back.
pub fn compact(image: &mut Image) -> Result<()> {
    let (channels, repeats) = (image.state.channels, image.state.repeats_first_channel);
    image.keep_channels(image.distinct_channels());
    let pixels = image.render()?;
    let exact =
        with_pixel!(pixels.depth, P => Raster::new(pixels.values::<P>().to_vec(), pixels.extent));
    image.replace(exact);
    if repeats {
        image.repeat_first_channel(channels);
    }
    Ok(())
}

/// The channels that a newly opened image has in its file, before they were made RGB.
pub fn stored_channels(image: &Image) -> usize {
    image.state.source.extent.channels
}

/// `None` unless the image is from a file that was verified.
pub fn file_notes(image: &Image) -> Option<&FileNotes> {
    image.state.notes.as_deref()
}
