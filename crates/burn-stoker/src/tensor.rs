//! Between images and burn's tensors.

use burn::tensor::{Device, Tensor};
use stoker_data::collate::require_floats;
use stoker_vision::internal::shifts_and_scales;

use crate::batch::upload;
use crate::failure::argument;
use crate::transform::Normalize;
use crate::{Error, Image, Layout, Result};

mod sealed {
    pub trait Sealed {}
    impl Sealed for crate::Image {}
    impl Sealed for crate::transform::Normalize {}
}

/// Conversions between an [`Image`] and a `Tensor<3>`.
pub trait ImageTensorExt: sealed::Sealed + Sized {
    /// A tensor of the image's shape on `device`.
    ///
    /// # Errors
    /// If the image is not f32: apply ToTensor first.
    fn to_tensor(&self, device: &Device) -> Result<Tensor<3>>;

    /// An f32 image from a tensor on any device, whose axes are in the order of `layout`.
    fn from_tensor(tensor: Tensor<3>, layout: Layout) -> Result<Self>;
}

impl ImageTensorExt for Image {
    fn to_tensor(&self, device: &Device) -> Result<Tensor<3>> {
        require_floats(self)?;
        Ok(upload::tensor(self.to_vec::<f32>()?, self.shape(), device))
    }

    fn from_tensor(tensor: Tensor<3>, layout: Layout) -> Result<Self> {
        let shape = tensor.dims();
        let data = tensor.try_into_data().map_err(Error::other)?;
        Self::from_vec(data.try_into_vec_as::<f32>().map_err(Error::other)?, shape, layout)
    }
}

/// [`Normalize`] on a tensor that is already on its device.
pub trait NormalizeTensorExt: sealed::Sealed {
    /// Normalises a CHW `Tensor<3>` or an NCHW `Tensor<4>`, or undoes that for an inverse.
    fn apply_to_tensor<const D: usize>(&self, tensor: Tensor<D>) -> Result<Tensor<D>>;
}

impl NormalizeTensorExt for Normalize {
    fn apply_to_tensor<const D: usize>(&self, tensor: Tensor<D>) -> Result<Tensor<D>> {
        let Some(axis) = D.checked_sub(3) else {
            return Err(argument(format!(
                "Normalize: a tensor of {D} axes is no image; give a CHW or NCHW one"
            )));
        };
        let channels = tensor.dims()[axis];
        let of_channel =
            shifts_and_scales(self, channels).map_err(|error| error.with_context("Normalize"))?;
        let (shifts, scales): (Vec<f32>, Vec<f32>) = (0..channels).map(of_channel).unzip();
        let mut shape = [1; D];
        shape[axis] = channels;
        let (device, dtype) = (tensor.device(), tensor.dtype());
        let send = |figures| -> Tensor<D> { upload::tensor(figures, shape, (&device, dtype)) };
        Ok((tensor - send(shifts)) * send(scales))
    }
}
