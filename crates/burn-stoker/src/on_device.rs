//! Loaders whose transforms run on a burn device.

use std::sync::Arc;

use stoker_core::offload::{HostStep, Offload};

use crate::Result;
use crate::dataset::{ArrayDataset, DatasetExt, Sample};
use crate::failure::argument;
use crate::loader::{Loader, LoaderBuilder};
use crate::target::Target;
use crate::transform::Transform;

/// Devices count in i32, and many take no larger buffer.
const MAX_BYTES: usize = 1 << 30;

impl Loader {
    /// Like [`builder`](Self::builder) on `dataset.transform(pipeline)` with
    /// [`transform_on_device`](LoaderBuilder::transform_on_device), and with the same batches. But the
    /// dataset's pixels stay on the device, so a batch sends only its random parameters.
    ///
    /// # Errors
    /// If the images differ in shape or take more than 1 GiB, or a step has a bad argument.
    pub fn on_device<T>(
        dataset: ArrayDataset<T>,
        pipeline: impl Transform,
    ) -> Result<LoaderBuilder<Sample<T>>>
    where
        T: Target + Clone + Send + Sync + 'static,
    {
        pipeline.validate()?;
        let dataset = dataset.stacked(MAX_BYTES)?;
        if dataset.stack().is_none_or(|stack| stack.byte_len() > MAX_BYTES) {
            return Err(argument(
                "only images of one shape, and up to 1 GiB of them, can stay on the device; \
                 use Loader::builder with transform_on_device",
            ));
        }
        Ok(Self::builder(dataset.transform(pipeline)).keep_on_device())
    }
}

impl<O> Loader<O> {
    /// The steps that have run on the host so far, and why, under
    /// [`transform_on_device`](LoaderBuilder::transform_on_device).
    pub fn host_steps(&self) -> Vec<HostStep> {
        self.raw.host_steps()
    }
}

impl<I: 'static, B> LoaderBuilder<I, B> {
    /// Whether the device runs the transforms. The host then only reads, decodes the crop and draws, so the
    /// batches are the same but for rounding. By default the workers run them.
    ///
    /// A step that has no form for a device runs on the host, with every step before it.
    /// [`Loader::host_steps`] lists those.
    pub fn transform_on_device(mut self, on_device: bool) -> Self {
        self.settings.offload = on_device.then(|| self.settings.offload.take().unwrap_or_default());
        self
    }

    /// Like [`transform_on_device`](Self::transform_on_device), for a dataset that is sent only once.
    fn keep_on_device(mut self) -> Self {
        self.settings.offload = Some(Arc::new(Offload::new(true)));
        self
    }
}
