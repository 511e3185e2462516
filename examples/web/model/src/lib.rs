//! The quickstart's network for JavaScript, on burn's flex backend.

#[path = "../../../common/network.rs"]
mod network;

use burn::module::Module;
use burn::store::ModuleRecord;
use burn::tensor::activation::softmax;
use burn::tensor::{Bytes, Device, Tensor, TensorData};
use wasm_bindgen::prelude::*;

use self::network::Classifier;

/// A trained network.
#[wasm_bindgen]
pub struct Model(Classifier);

#[wasm_bindgen]
impl Model {
    /// `weights` is the file that the quickstart saved.
    #[wasm_bindgen(constructor)]
    pub fn new(weights: Vec<u8>) -> Result<Self, JsError> {
        let record = ModuleRecord::from_bytes(Bytes::from_bytes_vec(weights))?;
        Ok(Self(Classifier::for_fashion(&Device::flex()).try_load_record(record)?))
    }

    /// The probability of each class, image after image.
    pub fn probabilities(&self, images: Vec<f32>, shape: Vec<usize>) -> Result<Vec<f32>, JsError> {
        let images = Tensor::from_data(TensorData::new(images, shape), &Device::flex());
        Ok(softmax(self.0.forward(images), 1).try_into_data()?.try_into_vec_as()?)
    }
}
