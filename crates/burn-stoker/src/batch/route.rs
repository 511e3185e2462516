//! The way that a batcher's images take to the device: as floats, as bytes, or with their ops still to run.

use std::fmt;
use std::sync::Arc;

use burn::tensor::{Device, FloatDType, Tensor};
use stoker_core::context::Context;
use stoker_core::stopwatch::{Stage, in_stage};
use stoker_data::collate::BatchContext;

use super::memory;
use super::offloaded::{KeptCopies, Offloaded};
use super::stacker::{Stacked, Stacker};
use super::upload::Constants;
use crate::failure::argument;
use crate::{Image, Layout, Result};

#[derive(Clone, Default)]
pub(super) struct Route {
    pub stacker: Stacker,
    pub dtype: Option<FloatDType>,
    constants: Arc<Constants>,
    kept: Arc<KeptCopies>,
}

/// A batch's images, ready to be sent.
pub(super) enum StagedImages {
    Stacked(Stacked),
    Offloaded(Offloaded),
}

impl StagedImages {
    /// Its pixels, if the host has transformed them.
    pub fn stacked(&mut self) -> Option<&mut Stacked> {
        if let Self::Stacked(stacked) = self { Some(stacked) } else { None }
    }
}

impl Route {
    /// The images of several tensors, from the batch's `first_view`th on, that may share their pixels.
    pub fn stage(
        &self,
        views: Vec<Vec<Image>>,
        first_view: usize,
        batch: &BatchContext,
        device: &Device,
    ) -> Result<Vec<StagedImages>> {
        if let Some(dtype) = self.dtype.filter(|&dtype| !device.supports_dtype(dtype)) {
            return Err(argument(format!(
                "{device:?} cannot compute in {dtype:?}; choose another dtype or device"
            )));
        }
        if let Some(keeps_data) = Context::with_offload(|offload| offload.keeps_data) {
            let views = Offloaded::of_views(views, keeps_data, &self.stacker.pool, batch, device)?;
            return Ok(views.into_iter().map(StagedImages::Offloaded).collect());
        }
        let stack = |(view, images)| {
            self.stacker.stack(images, view, batch, device).map(StagedImages::Stacked)
        };
        (first_view..).zip(views).map(stack).collect()
    }

    /// Unless finished floats travel, `on_device` works on the device's f32 values, before they take their type.
    pub fn send(
        &self,
        images: StagedImages,
        device: &Device,
        on_device: impl FnOnce(Tensor<4>, Layout) -> Tensor<4>,
    ) -> Tensor<4> {
        let dtype = self.dtype.unwrap_or_else(|| device.settings().float_dtype);
        in_stage(Stage::Upload, || {
            let (values, layout) = match images {
                StagedImages::Offloaded(images) => images.run(&self.kept, device),
                StagedImages::Stacked(Stacked { buffer, layout, finish: Some(finish) }) => (
                    self.constants.finish_bytes(buffer.memory, buffer.shape, finish, device),
                    layout,
                ),
                StagedImages::Stacked(floats) => {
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
        route
            .field("upload", &self.stacker.upload)
            .field("dtype", &self.dtype)
            .finish_non_exhaustive()
    }
}
