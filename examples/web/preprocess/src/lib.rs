//! A pipeline for JavaScript: a file's bytes in, floats out.

use stoker_vision::Preprocessed;
use wasm_bindgen::prelude::*;

/// Decodes pictures and runs a pipeline on them.
#[wasm_bindgen]
pub struct Preprocessor(stoker_vision::Preprocessor);

// A plain object, which JavaScript need not free. The slices are views of this module's memory, so it copies them.
#[wasm_bindgen(inline_js = "export function input(images, shape) {
    return { images: images.slice(), shape: [...shape] };
}")]
extern "C" {
    fn input(images: &[f32], shape: &[usize]) -> JsValue;
}

#[wasm_bindgen]
impl Preprocessor {
    /// `text` is that of a pipeline file, or of a model's config.
    #[wasm_bindgen(constructor)]
    pub fn new(text: &str) -> Result<Self, JsError> {
        Ok(Self(text.parse()?))
    }

    /// A batch of one, from a JPEG, PNG or WebP file: `images` is a `Float32Array`, and `shape` its sides.
    pub fn floats(&self, file: &[u8]) -> Result<JsValue, JsError> {
        let Preprocessed { images, shape, .. } = self.0.floats(file)?;
        Ok(input(&images, &shape))
    }
}
