//! One image through a pipeline and a device.

use burn::tensor::Device;
use burn_stoker::batch::{ImageBatcher, TryBatcher};
use burn_stoker::transform::Transform;
use burn_stoker::{Depth, Image, ImageTensorExt, Result, random};

/// Runs `pipeline` with draws that `seed` decides. An f32 result then goes to `device` as a batch
/// would, and is read back.
pub fn apply_on_device(
    pipeline: &impl Transform,
    image: Image,
    seed: u64,
    device: &Device,
) -> Result<Image> {
    let output = random::with_seed(seed, || pipeline.apply(image))?;
    if output.depth() != Depth::F32 {
        return Ok(output);
    }
    let (shape, layout) = (output.shape(), output.layout());
    let batch = ImageBatcher::new().try_batch(vec![output.clone()], device)?;
    Image::from_tensor(batch.images.reshape(shape), layout)
}
