//! One image through a pipeline and a device.

use burn::tensor::Device;
use burn_stoker::batch::{ImageBatcher, TryBatcher};
use burn_stoker::transform::{ToDtype, Transform};
use burn_stoker::{Depth, Image, ImageTensorExt, Result, random};
use stoker_core::context::Context;

/// Runs `pipeline` with draws that `seed` decides, on the host unless it is to be `transformed_there`. The result
/// goes to `device` as a batch would, and is read back. Integers that the host has made stay with it.
pub fn apply_on_device(
    pipeline: &impl Transform,
    image: Image,
    seed: u64,
    device: &Device,
    transformed_there: bool,
) -> Result<Image> {
    let context = Context::default();
    if transformed_there {
        context.offload.get_or_init(Default::default);
    }
    let (depth, floats) = context.enter(|| {
        let output = random::with_seed(seed, || pipeline.apply(image))?;
        let (depth, shape, layout) = (output.depth(), output.shape(), output.layout());
        if depth != Depth::F32 && !transformed_there {
            return Ok((depth, output));
        }
        let batch =
            ImageBatcher::new().try_batch(vec![ToDtype::new(Depth::F32).apply(output)?], device)?;
        Image::from_tensor(batch.images.reshape(shape), layout).map(|floats| (depth, floats))
    })?;
    ToDtype::new(depth).apply(floats)
}
