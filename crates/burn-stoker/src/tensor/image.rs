//! Between images and burn's tensors.

use burn::tensor::{Device, Tensor};
use stoker_data::collate::require_floats;

use crate::batch::upload;
use crate::{Error, Image, Layout, Result};

mod sealed {
    pub trait Sealed {}
    impl Sealed for crate::Image {}
}

/// Conversions between an [`Image`] and a `Tensor<3>`.
///
/// ```
/// # use burn_stoker::prelude::*;
/// let image = ToTensor::new().apply(ndarray::Array3::<u8>::zeros((4, 6, 3)))?;
/// let batch = image.to_tensor(&burn::tensor::Device::flex())?.unsqueeze::<4>();
/// assert_eq!(batch.dims(), [1, 3, 4, 6]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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
