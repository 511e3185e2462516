//! Small data sets that stay on the device.

use super::{Loader, LoaderBuilder};
use crate::Result;
use crate::dataset::{ArrayDataset, DatasetExt, Sample};
use crate::failure::argument;
use crate::target::Target;
use crate::transform::Transform;

/// Devices count in i32, and many take no larger buffer.
const MAX_BYTES: usize = 1 << 30;

impl Loader {
    /// Like [`builder`](Self::builder) on `dataset.transform(pipeline)` with
    /// [`transform_on_device`](LoaderBuilder::transform_on_device), and with the same batches. But the data
    /// set's pixels stay on the device, so a batch sends only its draws.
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
