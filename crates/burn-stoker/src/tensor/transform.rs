//! Pipelines on images that are already on their device.
//!
//! The steps draw on the host for a stand-in of each image, which has a size but no pixels.

use burn::tensor::{FloatDType, Int, Tensor};
use stoker_vision::internal::{Op, Plan, Program, stand_in};

use crate::batch::executor::{Executable, Input};
use crate::failure::{argument, incompatible};
use crate::target::{Geometry, Mask, Target};
use crate::transform::Transform;
use crate::{Depth, Image, Origin, Result, Size};

/// Runs any [`Transform`] on a float tensor, on the tensor's own device.
///
/// Each image has draws of its own, which are those that [`Transform::apply`] would make for one after
/// another. The result is differentiable in the input. The values count as an f32 image's, from 0 to 1.
///
/// ```
/// use burn::tensor::{Device, Tensor};
/// use burn_stoker::{prelude::*, random};
///
/// let augment = Compose::new().then(RandomResizedCrop::new(24)).then(ColorJitter::new().brightness(0.4));
/// let images = Tensor::<4>::full([8, 3, 32, 32], 0.5, &Device::flex());
/// let views = random::with_seed(7, || augment.apply_to_tensor(images))?;
/// assert_eq!(views.dims(), [8, 3, 24, 24]);
/// # Ok::<(), burn_stoker::Error>(())
/// ```
///
/// Give fills and thresholds in those units. The arithmetic is f32, and the output has the input's type. Posterize and equalize have a
/// gradient of 0. Nothing is read back, so a transform that would stay on the host is an error, and a NaN may spread further than there.
pub trait TransformTensorExt: Transform + Sized {
    /// Transforms a `[batch, channels, height, width]` tensor, or one image with no batch axis.
    ///
    /// # Errors
    /// If a step has no form for a device or needs the pixels' values, or the images end in different sizes.
    fn apply_to_tensor<const D: usize>(&self, images: Tensor<D>) -> Result<Tensor<D>> {
        let (dims, count) = (images.dims(), images.dims().iter().rev().skip(3).product());
        let (&[channels, height, width] | &[_, channels, height, width]) = &dims[..] else {
            return Err(argument(format!(
                "a tensor of {D} axes is no image, nor a batch of them; give a CHW or NCHW one"
            )));
        };
        let images = images.reshape([count, channels, height, width]);
        let output = self.apply_to_tensor_with(images, vec![(); count])?.images;
        let sides = output.dims();
        Ok(output.reshape(std::array::from_fn::<_, D, _>(|axis| sides[axis + 4 - D])))
    }

    /// Like [`apply_to_tensor`](Self::apply_to_tensor), and moves each image's boxes, key points or other
    /// target with it. For masks that are on the device, call [`TensorSamples::move_masks`] afterwards.
    fn apply_to_tensor_with<T: Target>(
        &self,
        images: Tensor<4>,
        targets: Vec<T>,
    ) -> Result<TensorSamples<T>> {
        let [count, channels, height, width] = images.dims();
        if count == 0 || targets.len() != count {
            return Err(argument(format!(
                "there are {count} images and {} targets; give some images, and a target for each",
                targets.len()
            )));
        }
        let input = stand_in([channels, height, width], Depth::F32)?;
        let (mut outputs, mut moved, mut plans) = (Vec::new(), Vec::new(), Vec::new());
        for target in targets {
            let (output, plan) = Plan::record(input.clone(), |image| {
                let (image, target) = self.apply_with(image, target)?;
                moved.push(target);
                Ok(image)
            })?;
            outputs.push(output);
            plans.push(plan);
        }
        if outputs.iter().any(|output| output.depth() != Depth::F32) {
            return Err(incompatible(
                "the pipeline ends in integers, but the tensor is of floats; end it with ToTensor",
            ));
        }
        let dtype = images.dtype();
        Ok(TensorSamples {
            images: run(&outputs, images)?.cast(dtype),
            targets: moved,
            origins: outputs.iter().map(Image::origin).collect(),
            size: input.size(),
            plans,
        })
    }
}

impl<T: Transform> TransformTensorExt for T {}

/// `outputs` have been made from stand-ins for `input`.
fn run(outputs: &[Image], input: Tensor<4>) -> Result<Tensor<4>> {
    let form = |image: &Image| (image.shape(), image.layout());
    if let Some(other) = outputs.iter().find(|other| form(other) != form(&outputs[0])) {
        return Err(incompatible(format!(
            "images of the shapes {:?} and {:?} cannot share a tensor; end the pipeline with a crop, or with Resize to a height and a width",
            outputs[0].shape(),
            other.shape()
        )));
    }
    let input = input.cast(FloatDType::F32);
    Ok(Executable::for_tensor(Program::of_tensor(outputs)?, &input).run(Input::Images(input)))
}

/// What [`TransformTensorExt::apply_to_tensor_with`] gives.
#[derive(Debug, Clone)]
pub struct TensorSamples<T> {
    /// `[batch, channels, height, width]`, unless ToTensor was given another layout.
    pub images: Tensor<4>,
    /// Each has moved with its image.
    pub targets: Vec<T>,
    /// The inverse transform of each image, for predictions.
    pub origins: Vec<Origin>,
    /// The size of the input images.
    size: Size,
    plans: Vec<Plan>,
}

impl<T> TensorSamples<T> {
    /// Moves `[batch, height, width]` class ids as the images moved, on their device, by the nearest pixel.
    /// Pixels from outside get the id `fill`. Ids of up to 2^24 stay exact.
    pub fn move_masks(&self, masks: Tensor<3, Int>, fill: u16) -> Result<Tensor<3, Int>> {
        let expected = [self.plans.len(), self.size.height, self.size.width];
        if masks.dims() != expected {
            return Err(argument(format!(
                "the masks have the shape {:?}, but the images had {expected:?}; make them alike",
                masks.dims()
            )));
        }
        let mask =
            Mask::new(stand_in([1, self.size.height, self.size.width], Depth::U16)?)?.fill(fill);
        let follow = |plan: &Plan| {
            let mut mask = mask.clone();
            for op in plan.ops() {
                if let Op::Move(change, _) = op {
                    mask.follow(change, mask.image().size())?;
                }
            }
            Ok(mask.image().clone())
        };
        let outputs = self.plans.iter().map(follow).collect::<Result<Vec<_>>>()?;
        let ids = masks.cast(FloatDType::F32).unsqueeze_dim(1);
        Ok(run(&outputs, ids)?.squeeze_dim::<3>(1).int())
    }
}
