//! From files' bytes to a model's input in one call, for a server or a browser.

mod input;
#[cfg(test)]
mod tests;

use std::str::FromStr;
use std::sync::Once;

use stoker_core::warn;

pub use self::input::ImageInput;
use self::input::Source;
use crate::decode::room_for_file;
use crate::failure::{argument, catch_panic, incompatible, out_of_memory};
use crate::model_config::{Config, is_model_config};
use crate::random::scope::{Key, Scope, is_in_scope};
use crate::transform::{Compose, Transform};
use crate::{DecodeOptions, Depth, Error, ErrorKind, Image, ModelConfig, Origin, Result};

/// Decodes files from memory and runs a pipeline on them, to the values that a loader would give. It does so on the
/// calling thread, and one can serve any number of threads at once.
///
/// Its limits suit files from strangers. Whatever is wrong with one is an error whose kind
/// [`is_bad_input`](ErrorKind::is_bad_input).
///
/// ```
/// # extern crate stoker_vision as burn_stoker;
/// # let photo = include_bytes!("../../tests/reference/images/baseline.jpg");
/// use burn_stoker::{Preprocessor, transform::*};
///
/// let steps = Compose::new().then(Resize::new(256)).then(CenterCrop::new(224)).then(ToTensor::new());
/// let preprocessor = Preprocessor::new(steps)?;
/// assert_eq!(preprocessor.floats(photo)?.shape, [1, 3, 224, 224]);
/// assert_eq!(preprocessor.floats(&[photo, photo])?.shape, [2, 3, 224, 224]);
/// assert!(preprocessor.floats(b"<html>").unwrap_err().kind().is_bad_input());
/// # Ok::<(), burn_stoker::Error>(())
/// ```
///
/// Files are read as upright RGB, one after another, so a call holds one of them and the batch. In a list of several, an error's
/// `samples()` has the position at fault. On wasm32 a panic cannot be caught: it throws a `WebAssembly.RuntimeError`, after which the module should
/// be loaded anew. Warnings there go only to the `log` crate.
#[derive(Debug, Clone)]
pub struct Preprocessor {
    pipeline: Compose,
    options: DecodeOptions,
    max_aspect_ratio: usize,
    max_images: usize,
}

/// A batch for a model.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Preprocessed<T = Vec<f32>> {
    /// The values of one image after another.
    pub images: T,
    /// The number of images, and then their sides: after `ToTensor`, the channels, the height and the width.
    pub shape: [usize; 4],
    /// Each image's inverse transform, which [restores](Origin::restore) predictions to the upright picture.
    pub origins: Vec<Origin>,
}

impl<T> Preprocessed<T> {
    /// The same batch in another container, such as another library's tensor. `convert` is also given the shape.
    pub fn map<U>(self, convert: impl FnOnce(T, [usize; 4]) -> U) -> Preprocessed<U> {
        let Self { images, shape, origins } = self;
        Preprocessed { images: convert(images, shape), shape, origins }
    }
}

impl Preprocessor {
    /// For a pipeline that ends in floats. To read a pipeline file or a model's config, parse its text.
    ///
    /// # Errors
    /// If a step has a bad argument.
    pub fn new(pipeline: impl Transform) -> Result<Self> {
        let pipeline = Compose::of(pipeline);
        pipeline.validate()?;
        let options = DecodeOptions::new().max_pixels(1 << 26).max_bytes(1 << 28);
        Ok(Self { pipeline, options, max_aspect_ratio: 100, max_images: 256 })
    }

    /// Reads a pipeline file or a model's config.
    #[cfg(feature = "fs")]
    pub fn load(path: impl AsRef<std::path::Path>) -> Result<Self> {
        crate::transform::file::load(path.as_ref())
    }

    /// Changes the settings that were made on `options`. By default files are read as a dataset reads them, but
    /// within 2^26 pixels, which is 67 megapixels, and 256 MiB.
    #[must_use]
    pub fn decode_options(self, options: DecodeOptions) -> Self {
        Self { options: self.options.merged(&options), ..self }
    }

    setters! {
        /// How many times as long as its other side an image's side may be. The default is 100. Resizing by the
        /// shorter side would make gigabytes of a file with one row.
        max_aspect_ratio: usize;
        /// The most images in one call. The default is 256.
        max_images: usize;
    }

    /// A batch of one file's bytes, of one [`Image`], or of a list of either.
    ///
    /// Random steps draw the same for every image, with a warning, unless the call is within
    /// [`random::with_seed`](crate::random::with_seed).
    ///
    /// # Errors
    /// If a file is damaged, of another format or past a limit; if a step cannot take an image; or if the
    /// outputs differ in shape. In a list of several, [`Error::samples`] has the position at fault.
    pub fn floats(&self, input: &(impl ImageInput + ?Sized)) -> Result<Preprocessed> {
        let mut sources = Vec::new();
        input.list(&mut sources);
        self.stack(&sources)
    }

    fn stack(&self, sources: &[Source]) -> Result<Preprocessed> {
        let (count, most) = (sources.len(), self.max_images);
        if !(1..=most).contains(&count) {
            return Err(incompatible(format!(
                "there are {count} images; give from 1 to {most}, which is max_images"
            )));
        }
        let mut batch = Preprocessed { images: Vec::new(), shape: [0; 4], origins: Vec::new() };
        for (position, source) in sources.iter().enumerate() {
            catch_panic("the pipeline", || batch.push(&self.transform(source)?, count))
                .map_err(|error| if count > 1 { error.with_samples([position]) } else { error })?;
        }
        Ok(batch)
    }

    fn transform(&self, source: &Source) -> Result<Image> {
        let image = match *source {
            Source::Image(image) => image.clone(),
            Source::File(bytes) => {
                // A JPEG is decoded later, so its image must own the file. The copy takes a hundredth of the time.
                let mut file = room_for_file(&self.options, bytes.len() as u64)?;
                file.copy_from_slice(bytes);
                self.options.decode(file)?
            }
        };
        let (size, most) = (image.size(), self.max_aspect_ratio);
        if size.height.max(size.width) > size.height.min(size.width).saturating_mul(most) {
            return Err(incompatible(format!(
                "at {size:#}, one side is over {most} times the other; crop it, or raise max_aspect_ratio"
            )));
        }
        let output = if is_in_scope() { self.pipeline.apply(image) } else { self.seeded(image) };
        // The arguments were checked, so it is this image that has taken a step past a limit.
        output.map_err(|error| match error.kind() {
            ErrorKind::InvalidArgument => incompatible(error.to_string()),
            _ => error,
        })
    }

    /// The same request must get the same answer.
    fn seeded(&self, image: Image) -> Result<Image> {
        static WARNING: Once = Once::new();
        let mut scope = Scope::new(Key::new(0));
        let output = scope.resume(|| self.pipeline.apply(image));
        if scope.has_drawn() {
            WARNING.call_once(|| {
                warn("a Preprocessor's pipeline has random steps; serve the one for evaluation, or call it in random::with_seed");
            });
        }
        output
    }
}

impl Preprocessed {
    /// There will be `count` images in all.
    fn push(&mut self, image: &Image, count: usize) -> Result<()> {
        if image.depth() != Depth::F32 {
            return Err(argument(format!(
                "the pipeline gives {} values, not f32; add ToTensor to it",
                image.depth()
            )));
        }
        let ([done, first @ ..], shape @ [a, b, c]) = (self.shape, image.shape());
        let len = a * b * c;
        if done == 0 {
            let total = len.saturating_mul(count);
            self.images = bytemuck::try_zeroed_vec(total)
                .map_err(|()| out_of_memory(total.saturating_mul(size_of::<f32>())))?;
        } else if shape != first {
            return Err(incompatible(format!(
                "it comes out as {shape:?}, and the first image as {first:?}; give them one at a time, \
                 or add a step such as CenterCrop or Letterbox"
            )));
        }
        image.write_to(&mut self.images[done * len..][..len])?;
        self.shape = [done + 1, a, b, c];
        self.origins.push(image.origin());
        Ok(())
    }
}

/// Reads the text of a pipeline file, or that of a [model's config](ModelConfig) for its evaluation pipeline.
impl FromStr for Preprocessor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if Config::parse(text, None).is_ok_and(|config| is_model_config(&config)) {
            Self::new(text.parse::<ModelConfig>()?.eval())
        } else {
            Self::new(text.parse::<Compose>()?)
        }
    }
}
