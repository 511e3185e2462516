//! From files' bytes to burn's tensor in one call.

use burn::tensor::{Device, Tensor, TensorData};

use crate::{ImageInput, Preprocessed, Preprocessor, Result};

mod sealed {
    pub trait Sealed {}
    impl Sealed for crate::Preprocessor {}
}

/// Lets a [`Preprocessor`] give tensors.
pub trait PreprocessorTensorExt: sealed::Sealed {
    /// [`Preprocessor::floats`], as a tensor of the float type of `device`.
    fn tensor(
        &self,
        input: &(impl ImageInput + ?Sized),
        device: &Device,
    ) -> Result<Preprocessed<Tensor<4>>>;
}

impl PreprocessorTensorExt for Preprocessor {
    fn tensor(
        &self,
        input: &(impl ImageInput + ?Sized),
        device: &Device,
    ) -> Result<Preprocessed<Tensor<4>>> {
        // Some GPUs pad each row as it is uploaded, so it is sent flat.
        Ok(self.floats(input)?.map(|values, shape| {
            let len = values.len();
            Tensor::<1>::from_data(TensorData::new(values, [len]), device).reshape(shape)
        }))
    }
}
