//! The way that a batcher's images take to the device: as floats, or as bytes.

use stoker_core::stopwatch::{Stage, in_stage};
use stoker_data::collate::BatchContext;

use super::library::{Device, FloatDType as Kind, Tensor};
use super::stacker::{Stacked, Stacker};
use super::{memory, upload};
use crate::failure::argument;
use crate::{Image, Layout, Result};

#[derive(Debug, Clone, Default)]
pub(super) struct Route {
    pub stacker: Stacker,
    pub dtype: Option<Kind>,
}

/// A batch's images, ready to be sent. The host has always transformed them.
pub(super) struct StagedImages(Stacked);

impl StagedImages {
    pub fn stacked(&mut self) -> Option<&mut Stacked> {
        Some(&mut self.0)
    }
}

impl Route {
    /// The images of several tensors, from the batch's `first_view`th on.
    pub fn stage(
        &self,
        views: Vec<Vec<Image>>,
        first_view: usize,
        batch: &BatchContext,
        device: &Device,
    ) -> Result<Vec<StagedImages>> {
        let floats = [Kind::Half, Kind::BFloat16, Kind::Float, Kind::Double];
        if let Some(kind) = self.dtype.filter(|kind| !floats.contains(kind)) {
            return Err(argument(format!(
                "images cannot be of the kind {kind:?}; give dtype one of {floats:?}"
            )));
        }
        let stack =
            |(view, images)| self.stacker.stack(images, view, batch, device).map(StagedImages);
        (first_view..).zip(views).map(stack).collect()
    }

    /// If bytes travel, `on_device` works on the device's f32 values, before they take their type.
    pub fn send(
        &self,
        StagedImages(Stacked { buffer, layout, finish }): StagedImages,
        device: &Device,
        on_device: impl FnOnce(Tensor<4>, Layout) -> Tensor<4>,
    ) -> Tensor<4> {
        in_stage(Stage::Upload, || {
            let mut values = memory::into_tensor(buffer, device);
            if let Some(finish) = finish {
                let [scale, shift] =
                    finish.map(|(each, shape)| upload::floats(each, shape, device));
                values = on_device(values.to_kind(Kind::Float) * scale + shift, layout);
            }
            values.to_kind(self.dtype.unwrap_or(Kind::Float))
        })
    }
}
