//! Rendering a batch's images on the host, as floats or as bytes.

use stoker_data::collate::{
    self, BatchBuffer, BatchContext, BufferPool, Slot, Values, are_bytes, check_alike,
};
use stoker_vision::internal::finish_of;

use super::library::{Device, is_accelerator};
use super::memory;
use crate::failure::incompatible;
use crate::{Image, Layout, Result};

/// What a batcher sends to the device.
///
/// Bytes need a pipeline that ends in `ToTensor` and `Normalize` on `u8`, with at most pads, crops and flips after them. Where a device has no
/// `u8`, as on wgpu, four travel in an i32. `MixUp` and `CutMix` send bytes too.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Upload {
    /// Bytes to an accelerator where that is possible, and floats otherwise.
    #[default]
    Auto,
    /// Finished f32 values.
    Floats,
    /// Bytes, a quarter of the traffic, which the device scales and shifts. It is an error if more
    /// than that is left to do after ToTensor.
    Bytes,
}

/// Images that the host has transformed.
pub(super) struct Stacked {
    pub buffer: BatchBuffer,
    pub layout: Layout,
    /// What the device has left to do, if the buffer holds bytes.
    pub finish: Option<ScaleAndShift>,
}

/// The value of each for each channel, with the shape in which it is broadcast over the batch.
pub(super) type ScaleAndShift = [(Vec<f32>, [usize; 4]); 2];

#[derive(Debug, Clone, Default)]
pub(super) struct Stacker {
    pub upload: Upload,
    pub pool: BufferPool,
}

impl Stacker {
    fn form(&self, images: &[Image], device: &Device) -> Values {
        let wants_bytes =
            self.upload == Upload::Bytes || (self.upload == Upload::Auto && is_accelerator(device));
        if wants_bytes && are_bytes(images) { Values::Bytes } else { Values::Floats }
    }

    /// Decodes a sample's `views`, and renders them ahead of their batch if they have slots.
    #[inline]
    pub fn prepare(
        &self,
        views: &mut [Image],
        slot: Slot,
        device: &Device,
        has_slots: bool,
    ) -> Result<()> {
        let prepare_one = |(view, image)| {
            self.prepare_view(view, std::slice::from_mut(image), slot, device, has_slots)
        };
        slot.context.finishing(|| views.iter_mut().enumerate().try_for_each(prepare_one))
    }

    /// Like [`prepare`](Self::prepare), for the `images` that a sample has in one view.
    #[inline]
    pub fn prepare_view(
        &self,
        view: usize,
        images: &mut [Image],
        slot: Slot,
        device: &Device,
        has_slots: bool,
    ) -> Result<()> {
        let form = |image: &Image| self.form(std::slice::from_ref(image), device);
        let allocate = |shape, values| memory::allocate(shape, values, device, &self.pool);
        collate::prepare(view, images, slot, |image| has_slots.then(|| form(image)), &allocate)
    }

    /// The images of the batch's `view`th tensor.
    pub fn stack(
        &self,
        images: Vec<Image>,
        view: usize,
        batch: &BatchContext,
        device: &Device,
    ) -> Result<Stacked> {
        let (first, form) = (check_alike(&images, batch)?, self.form(&images, device));
        let (layout, finish) = (first.layout(), finish_of(first).filter(|_| form == Values::Bytes));
        if self.upload == Upload::Bytes && finish.is_none() {
            return Err(incompatible(
                "the images are no longer bytes with one scale and shift; end the pipeline with ToTensor and Normalize on u8, or use Upload::Auto",
            ));
        }
        let buffer = collate::stack(images, view, form, batch, &|shape, values| {
            memory::allocate(shape, values, device, &self.pool)
        })?;
        let finish = finish.map(|finish| {
            let mut shape = [1; 4];
            shape[if layout == Layout::Chw { 1 } else { 3 }] = finish.len();
            [0, 1].map(|part| (finish.iter().map(|pair| pair[part]).collect(), shape))
        });
        Ok(Stacked { buffer, layout, finish })
    }
}
