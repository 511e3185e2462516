//! A newly opened image in the form that a dataset keeps it in.

use std::path::Path;
use std::sync::Arc;

use stoker_core::cpu::prefetch_address;

use super::{Image, Raster, compact};
use crate::{Layout, Result};

/// Unlike an [`Image`] it is behind no pointer, which spares a shuffled epoch a wait for memory.
pub struct KeptImage {
    pixels: Raster,
    path: Option<Arc<Path>>,
    layout: Layout,
    channels: usize,
    unheeded_orientation: u8,
}

impl KeptImage {
    /// `image` has not been transformed, and has no notes.
    pub fn new(mut image: Image) -> Result<Self> {
        compact(&mut image)?;
        let (pixels, metadata) = (image.pixels().clone(), &image.state.metadata);
        let (path, unheeded_orientation) = (metadata.path.clone(), metadata.unheeded_orientation);
        Ok(Self {
            pixels,
            path,
            layout: image.layout(),
            channels: image.channels(),
            unheeded_orientation,
        })
    }

    /// The image that it was made of.
    #[inline]
    pub fn image(&self) -> Image {
        let mut image = Image::from_raster(self.pixels.clone());
        if self.channels > self.pixels.extent.channels {
            image.repeat_first_channel(self.channels);
        }
        let state = &mut *image.state;
        state.fused.layout = self.layout;
        state.metadata.path = self.path.clone();
        state.metadata.unheeded_orientation = self.unheeded_orientation;
        image
    }

    /// Asks for the counts of references that [`image`](Self::image) raises.
    #[inline]
    pub fn prefetch(&self) {
        let addresses = [
            Some(self.pixels.buffer.address()),
            self.path.as_ref().map(|own| Arc::as_ptr(own).cast()),
        ];
        for address in addresses.into_iter().flatten() {
            prefetch_address(address);
            prefetch_address(address.wrapping_sub(2 * size_of::<usize>()));
        }
    }
}
