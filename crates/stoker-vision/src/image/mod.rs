//! An image: shared pixels, and the work still pending on them.

mod arguments;
mod buffer;
mod convert;
mod edit;
mod file;
mod geometry;
mod moments;
mod placement;
mod raster;
pub(crate) mod recipe;
mod recycled;
mod render;
mod resize;
mod stack;
mod values;
mod warp;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use smallvec::SmallVec;

pub use arguments::{Fill, MAX_OUTPUT_PIXELS, Padding, PaddingMode, Size};
pub(crate) use buffer::{Buffer, Scratch};
pub use convert::IntoImage;
pub use file::{
    FileNotes, compact, compact_size, file_notes, forbid_reduced_scale, stored_channels,
};
pub use moments::{Moments, moments};
pub(crate) use placement::{Move, Placement};
pub(crate) use raster::{Extent, Raster};
pub use render::render_batch;
pub use resize::Interpolation;
pub use stack::ImageStack;
pub(crate) use warp::{Projection, Warp};

use self::recycled::Recycled;
use crate::kernel::axis::Axis;
use crate::kernel::render::Affine;
use crate::kernel::table::Table;
use crate::target::trail::Trail;
use crate::{Depth, Layout, Pixel, Result};

/// Pixels of `u8`, `u16` or `f32`, with any number of channels, in either [`Layout`].
///
/// An image is cheap to clone, and never changes pixels that it shares. Pads, crops, flips and
/// scalings are only noted, then done together in one pass when the values are read.
///
/// ```
/// use stoker_vision::{Image, Layout};
///
/// let image = Image::from_vec(vec![1u8, 2, 3, 4, 5, 6], [2, 3, 1], Layout::Hwc)?;
/// let corner = image.flip_horizontal().crop(0, 0, [1, 2])?;
/// assert_eq!(corner.to_vec::<u8>()?, [3, 2]);
/// # Ok::<(), stoker_vision::Error>(())
/// ```
#[derive(Clone)]
pub struct Image {
    pub(crate) state: Recycled,
}

#[derive(Clone)]
pub(crate) struct State {
    source: Raster,
    /// While this is set, `source` describes pixels that do not exist yet.
    encoded: Option<Arc<file::Encoded>>,
    pub(crate) path: Option<Arc<Path>>,
    pub(crate) notes: Option<Arc<FileNotes>>,
    /// The parts of a target that are going through a pipeline with the image.
    pub(crate) annotations: Option<Arc<crate::target::Annotations>>,
    pub(crate) trail: Trail,
    /// The image is the source's first `channels` channels, or its first one repeated.
    channels: usize,
    repeats_first_channel: bool,
    rows: Axis,
    columns: Axis,
    /// What the axes' fills show, for each channel, after `table` and `affine`.
    fill: SmallVec<[f32; 4]>,
    table: Option<Arc<Table>>,
    /// For each channel. Empty unless `affine_stages` is above 0, which makes the image f32.
    affine: SmallVec<[Affine; 3]>,
    affine_stages: u8,
    /// The order in which values are handed out, whatever order the source has.
    layout: Layout,
    /// How many Normalize steps have not been undone.
    normalizations: u8,
}

impl State {
    #[inline(always)]
    fn new(source: Raster) -> Self {
        let Extent { height, width, channels, order } = source.extent;
        Self {
            source,
            encoded: None,
            path: None,
            notes: None,
            annotations: None,
            trail: Trail::new(),
            channels,
            repeats_first_channel: false,
            rows: Axis::identity(height),
            columns: Axis::identity(width),
            fill: SmallVec::new(),
            table: None,
            affine: SmallVec::new(),
            affine_stages: 0,
            layout: order,
            normalizations: 0,
        }
    }
}

impl Image {
    /// An image that owns `values`. `shape` lists the sides in the order of `layout`.
    ///
    /// # Errors
    /// If a side is 0, or the shape does not match the number of values.
    pub fn from_vec<P: Pixel>(values: Vec<P>, shape: [usize; 3], layout: Layout) -> Result<Self> {
        let extent = Extent::checked(1, shape, layout, values.len())?;
        Ok(Self::from_raster(Raster::new(values, extent)))
    }

    /// Like [`from_vec`](Self::from_vec), with a copy of `values`.
    pub fn from_slice<P: Pixel>(values: &[P], shape: [usize; 3], layout: Layout) -> Result<Self> {
        Self::from_vec(values.to_vec(), shape, layout)
    }

    #[inline]
    pub(crate) fn from_raster(source: Raster) -> Self {
        Self { state: Recycled::new(|| State::new(source)) }
    }

    /// Takes new pixels in place of the old ones and of all that was pending on them.
    pub(crate) fn replace(&mut self, source: Raster) {
        let state = &mut *self.state;
        *state = State {
            path: state.path.take(),
            notes: state.notes.take(),
            annotations: state.annotations.take(),
            trail: std::mem::replace(&mut state.trail, Trail::new()),
            layout: state.layout,
            normalizations: state.normalizations,
            ..State::new(source)
        };
    }

    /// The number of rows.
    #[inline]
    pub fn height(&self) -> usize {
        self.state.rows.len()
    }

    /// The number of columns.
    #[inline]
    pub fn width(&self) -> usize {
        self.state.columns.len()
    }

    /// The height and width.
    #[inline]
    pub fn size(&self) -> Size {
        Size::new(self.height(), self.width())
    }

    /// The number of values in a pixel.
    #[inline]
    pub fn channels(&self) -> usize {
        self.state.channels
    }

    /// The type of the values.
    #[inline]
    pub fn depth(&self) -> Depth {
        if self.state.affine_stages > 0 { Depth::F32 } else { self.state.source.depth }
    }

    /// The order in which the values are read out.
    #[inline]
    pub fn layout(&self) -> Layout {
        self.state.layout
    }

    /// The three sides, in the order of the layout.
    #[inline]
    pub fn shape(&self) -> [usize; 3] {
        match self.state.layout {
            Layout::Hwc => [self.height(), self.width(), self.state.channels],
            Layout::Chw => [self.state.channels, self.height(), self.width()],
        }
    }

    /// The same picture, read out in another order.
    #[inline]
    #[must_use]
    pub fn with_layout(mut self, layout: Layout) -> Self {
        self.state.layout = layout;
        self
    }

    #[inline]
    pub(crate) fn extent(&self, order: Layout) -> Extent {
        Extent { height: self.height(), width: self.width(), channels: self.state.channels, order }
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Image")
            .field("shape", &self.shape())
            .field("layout", &self.state.layout)
            .field("depth", &self.depth())
            .finish_non_exhaustive()
    }
}
