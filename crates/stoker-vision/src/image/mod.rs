//! An image is a source of pixels, the fused work that is pending on them, and metadata.
//!
//! Steps change it by the ops of `plan`, which `execute` gives to the kernels.

mod arguments;
mod bands;
mod buffer;
mod channels;
mod color;
mod convert;
pub(crate) mod device;
mod edit;
mod execute;
mod filter;
mod fused;
mod geometry;
mod interpolation;
mod kept;
mod load;
mod metadata;
mod moments;
mod moves;
mod origin;
mod paste;
mod placement;
pub(crate) mod plan;
pub(crate) mod postponed;
mod projection;
mod raster;
mod recycled;
mod render;
mod resize;
mod source;
mod stack;
mod values;
mod warp;

use std::fmt;

pub use arguments::{Fill, MAX_OUTPUT_PIXELS, Padding, PaddingMode, Size};
pub use bands::BandLayout;
pub(crate) use buffer::Buffer;
pub use convert::IntoImage;
pub use interpolation::Interpolation;
pub use kept::KeptImage;
pub use load::{
    compact, compact_size, forbid_reduced_scale, is_in_windows, is_loaded, of_windows, settle,
    stored_channels,
};
pub use metadata::{FileNotes, file_notes, file_notes_mut, in_row, unheeded_orientation};
pub use moments::{Moments, moments};
pub use moves::{Move, Warp};
pub(crate) use origin::Inverse;
pub use origin::Origin;
pub(crate) use placement::Placement;
pub use projection::Projection;
pub(crate) use raster::{Extent, Raster};
pub use render::render_batch;
pub(crate) use source::{Covering, Decoder, Maker, Region};
pub use stack::ImageStack;

use self::fused::Fused;
use self::metadata::Metadata;
use self::recycled::Recycled;
use self::source::Source;
pub use crate::kernel::scratch::Scratch;
pub(crate) use crate::kernel::scratch::release_scratch;
use crate::{Depth, Layout, Pixel, Result};

/// Pixels of `u8`, `u16` or `f32`, with any number of channels, in either [`Layout`].
///
/// An image is cheap to clone, and never changes pixels that it shares. Pads, crops, flips and
/// scalings are only noted, then done together in one pass when the values are read.
///
/// ```
/// # extern crate stoker_vision as burn_stoker;
/// use burn_stoker::{Image, Layout};
///
/// let image = Image::from_vec(vec![1u8, 2, 3, 4, 5, 6], [2, 3, 1], Layout::Hwc)?;
/// let corner = image.flip_horizontal().crop(0, 0, [1, 2])?;
/// assert_eq!(corner.to_vec::<u8>()?, [3, 2]);
/// # Ok::<(), burn_stoker::Error>(())
/// ```
///
/// | to | use |
/// |---|---|
/// | read a file, or its bytes | `Image::open`, [`Image::decode`] |
/// | start from values | [`from_vec`](Self::from_vec), [`from_array`](Self::from_array), [`IntoImage`] |
/// | read the values | [`to_vec`](Self::to_vec), [`to_array`](Self::to_array), `to_dynamic` |
/// | make a burn tensor | `to_tensor(&device)`, of the trait `ImageTensorExt`, after the transform `ToTensor` |
/// | write a file | `save`, [`encode`](Self::encode). No value is scaled, so undo `Normalize` and apply `ToImage` first |
#[derive(Clone)]
pub struct Image {
    pub(crate) state: Recycled,
}

#[derive(Clone)]
pub(crate) struct State {
    source: Source,
    fused: Fused,
    pub(crate) metadata: Metadata,
}

impl Image {
    /// An image that owns `values`. `shape` lists the sides in the order of `layout`.
    ///
    /// # Errors
    /// If a side is 0, or the shape does not match the number of values.
    pub fn from_vec<P: Pixel>(values: Vec<P>, shape: [usize; 3], layout: Layout) -> Result<Self> {
        of_values(values, shape, layout)
    }

    /// Like [`from_vec`](Self::from_vec), with a copy of `values`.
    pub fn from_slice<P: Pixel>(values: &[P], shape: [usize; 3], layout: Layout) -> Result<Self> {
        Self::from_vec(values.to_vec(), shape, layout)
    }

    #[inline]
    pub(crate) fn from_raster(pixels: Raster) -> Self {
        Self::from_parts(|| {
            let fused = Fused::identity(pixels.extent);
            (Source::Pixels(pixels), fused)
        })
    }

    #[inline(always)]
    fn from_parts(parts: impl FnOnce() -> (Source, Fused)) -> Self {
        let state = || {
            let (source, fused) = parts();
            State { source, fused, metadata: Metadata::new() }
        };
        Self { state: Recycled::new(state) }
    }

    /// Takes new pixels in place of the old ones and of all that was pending on them.
    pub(crate) fn replace(&mut self, pixels: Raster) {
        let state = &mut *self.state;
        state.fused = Fused { layout: state.fused.layout, ..Fused::identity(pixels.extent) };
        state.source = Source::Pixels(pixels);
    }

    /// The source of an image that has been [loaded](Self::load).
    #[inline]
    fn pixels(&self) -> &Raster {
        self.state.source.pixels().expect("the image was loaded")
    }

    /// The number of rows.
    #[inline]
    pub fn height(&self) -> usize {
        self.state.fused.rows.len()
    }

    /// The number of columns.
    #[inline]
    pub fn width(&self) -> usize {
        self.state.fused.columns.len()
    }

    /// The height and width.
    #[inline]
    pub fn size(&self) -> Size {
        Size::new(self.height(), self.width())
    }

    /// The number of values in a pixel.
    #[inline]
    pub fn channels(&self) -> usize {
        self.state.fused.channels
    }

    /// The type of the values.
    #[inline]
    pub fn depth(&self) -> Depth {
        if self.state.fused.rescalings > 0 { Depth::F32 } else { self.state.source.depth() }
    }

    /// The order in which the values are read out.
    #[inline]
    pub fn layout(&self) -> Layout {
        self.state.fused.layout
    }

    /// The three sides, in the order of the layout.
    #[inline]
    pub fn shape(&self) -> [usize; 3] {
        match self.state.fused.layout {
            Layout::Hwc => [self.height(), self.width(), self.state.fused.channels],
            Layout::Chw => [self.state.fused.channels, self.height(), self.width()],
        }
    }

    /// The same picture, read out in another order.
    #[inline]
    #[must_use]
    pub fn with_layout(mut self, layout: Layout) -> Self {
        self.state.fused.layout = layout;
        self.record(|| plan::Op::Layout(layout));
        self
    }

    #[inline]
    pub(crate) fn extent(&self, order: Layout) -> Extent {
        self.state.fused.extent(order)
    }
}

/// Like [`Image::from_vec`], for anything that lends a slice.
pub fn of_values<P: Pixel>(
    values: impl AsRef<[P]> + Send + Sync + 'static,
    shape: [usize; 3],
    layout: Layout,
) -> Result<Image> {
    let extent = Extent::checked(1, shape, layout, values.as_ref().len())?;
    Ok(Image::from_raster(Raster::new(values, extent)))
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Image")
            .field("shape", &self.shape())
            .field("layout", &self.state.fused.layout)
            .field("depth", &self.depth())
            .finish_non_exhaustive()
    }
}
