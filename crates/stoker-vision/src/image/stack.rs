//! Many images of one shape in one buffer.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::{Array3, Array4};

use super::buffer::Buffer;
use super::convert::{into_row_major, refuse_likely_chw};
use super::{Extent, Image, Raster};
use crate::{Depth, Error, Layout, Pixel, Result};

/// Threads take turns at this many reference counts, since sharing one would make them queue.
const ALIASES: usize = 32;

thread_local! {
    static ALIAS: usize = {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        THREADS.fetch_add(1, Ordering::Relaxed) % ALIASES
    };
}

/// Images of one shape, stored one after another. Cloning it, or taking an image, copies no pixels.
#[derive(Clone)]
pub struct ImageStack {
    aliases: Arc<[Buffer; ALIASES]>,
    len: usize,
    extent: Extent,
    depth: Depth,
}

impl ImageStack {
    /// A stack over `values`, which can be a `Vec` or anything else that lends a slice.
    /// `shape` is the number of images, then an image's sides in the order of `layout`.
    ///
    /// # Errors
    /// If a side is 0, or the shape does not match the number of values.
    pub fn new<P: Pixel>(
        values: impl AsRef<[P]> + Send + Sync + 'static,
        shape: [usize; 4],
        layout: Layout,
    ) -> Result<Self> {
        let [len, sides @ ..] = shape;
        let extent = Extent::checked(len, sides, layout, values.as_ref().len())?;
        let buffer = Buffer::new(values);
        Ok(Self {
            aliases: Arc::new(std::array::from_fn(|_| buffer.alias())),
            len,
            extent,
            depth: P::DEPTH,
        })
    }

    /// A stack from an array whose first axis counts the images.
    pub fn from_array<P: Pixel>(array: Array4<P>, layout: Layout) -> Result<Self> {
        let shape = array.dim().into();
        Self::new(into_row_major(array), shape, layout)
    }

    /// The number of images.
    pub fn len(&self) -> usize {
        self.len
    }

    /// The bytes that their values take.
    pub fn byte_len(&self) -> usize {
        self.len * self.extent.values() * self.depth.bytes()
    }

    /// Whether there are no images.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The image at `index`, if there is one.
    #[inline]
    pub fn get(&self, index: usize) -> Option<Image> {
        (index < self.len).then(|| {
            let image = Image::from_raster(Raster {
                buffer: self.aliases[ALIAS.with(|alias| *alias)].clone(),
                offset: index * self.extent.values(),
                extent: self.extent,
                depth: self.depth,
                is_kept: true,
            });
            super::in_row(image, index)
        })
    }
}

/// Reads the array as `[count, height, width, channels]`.
impl<P: Pixel> TryFrom<Array4<P>> for ImageStack {
    type Error = Error;

    fn try_from(array: Array4<P>) -> Result<Self> {
        refuse_likely_chw(&array.shape()[1..], "ImageStack::from_array")?;
        Self::from_array(array, Layout::Hwc)
    }
}

/// Reads the array as `[count, height, width]`.
impl<P: Pixel> TryFrom<Array3<P>> for ImageStack {
    type Error = Error;

    fn try_from(array: Array3<P>) -> Result<Self> {
        Self::from_array(array.insert_axis(ndarray::Axis(3)), Layout::Hwc)
    }
}

impl fmt::Debug for ImageStack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ImageStack").field("len", &self.len).field("first", &self.get(0)).finish()
    }
}
