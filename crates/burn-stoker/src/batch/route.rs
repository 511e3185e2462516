//! The way that a batcher's images take to the device: as floats, as bytes, or with their ops still to run.

use std::fmt;
use std::sync::Arc;

use burn::tensor::{Device, FloatDType, Tensor};
use stoker_core::context::Context;
use stoker_core::stopwatch::{Stage, in_stage};
use stoker_data::collate::{
    self, BatchBuffer, BatchContext, BufferPool, Values, are_bytes, check_alike,
};
use stoker_vision::internal::{Finish, finish_of};

use super::backend::Backend;
use super::offloaded::{KeptCopies, Offloaded};
use super::upload::{Constants, Upload};
use super::{Slot, memory};
use crate::failure::{argument, incompatible};
use crate::{Image, Layout, Result};

#[derive(Clone, Default)]
pub(super) struct Route {
    pub upload: Upload,
    pub dtype: Option<FloatDType>,
    pool: BufferPool,
    constants: Arc<Constants>,
    kept: Arc<KeptCopies>,
}

/// A batch's images, ready to be sent.
pub(super) enum Outgoing {
    Stacked(Stacked),
    Offloaded(Offloaded),
}

/// Images that the host has transformed.
pub(super) struct Stacked {
    pub buffer: BatchBuffer,
    pub layout: Layout,
    /// What the device has left to do, if the buffer holds bytes.
    finish: Option<Finish>,
}

impl Route {
    fn form(&self, images: &[Image], device: &Device) -> Values {
        let wants_bytes = self.upload == Upload::Bytes
            || (self.upload == Upload::Auto && Backend::of(device).is_accelerator());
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

    /// The images of one tensor, which is the batch's `view`th.
    pub fn stage(
        &self,
        images: Vec<Image>,
        view: usize,
        batch: &BatchContext,
        device: &Device,
    ) -> Result<Outgoing> {
        Ok(self.stage_views(vec![images], view, batch, device)?.remove(0))
    }

    /// The images of several tensors, from the batch's `first_view`th on, that may share their pixels.
    pub fn stage_views(
        &self,
        views: Vec<Vec<Image>>,
        first_view: usize,
        batch: &BatchContext,
        device: &Device,
    ) -> Result<Vec<Outgoing>> {
        if let Some(dtype) = self.dtype.filter(|&dtype| !device.supports_dtype(dtype)) {
            return Err(argument(format!(
                "{device:?} cannot compute in {dtype:?}; choose another dtype or device"
            )));
        }
        if let Some(keeps_data) = Context::with_offload(|offload| offload.keeps_data) {
            let views = Offloaded::of_views(views, keeps_data, &self.pool, batch, device)?;
            return Ok(views.into_iter().map(Outgoing::Offloaded).collect());
        }
        let stack = |(view, images)| self.stack(images, view, batch, device).map(Outgoing::Stacked);
        (first_view..).zip(views).map(stack).collect()
    }

    fn stack(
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
        Ok(Stacked { buffer, layout, finish })
    }

    pub fn send(&self, images: Outgoing, device: &Device) -> Tensor<4> {
        self.send_with(images, device, |values, _| values)
    }

    /// Unless finished floats travel, `on_device` works on the device's f32 values, before they take their type.
    pub fn send_with(
        &self,
        images: Outgoing,
        device: &Device,
        on_device: impl FnOnce(Tensor<4>, Layout) -> Tensor<4>,
    ) -> Tensor<4> {
        let dtype = self.dtype.unwrap_or_else(|| device.settings().float_dtype);
        in_stage(Stage::Upload, || {
            let (values, layout) = match images {
                Outgoing::Offloaded(images) => images.run(&self.kept, device),
                Outgoing::Stacked(Stacked { buffer, layout, finish: Some(finish) }) => (
                    self.constants.finish_bytes(
                        buffer.memory,
                        buffer.shape,
                        layout,
                        &finish,
                        device,
                    ),
                    layout,
                ),
                Outgoing::Stacked(floats) => {
                    return memory::into_tensor(floats.buffer, dtype, device);
                }
            };
            on_device(values, layout).cast(dtype)
        })
    }
}

impl fmt::Debug for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut route = f.debug_struct("Route");
        route.field("upload", &self.upload).field("dtype", &self.dtype).finish_non_exhaustive()
    }
}
