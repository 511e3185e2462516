//! A pretrained model's own preprocessing, from its config.

mod config;
mod timm;
mod transformers;

use std::str::FromStr;

pub use self::config::Config;
use crate::transform::*;
use crate::{Error, Interpolation, Result, Size};

const MODEL_CONFIG: &str = "config.json";
/// transformers prefers the first.
const PROCESSOR_CONFIGS: [&str; 2] = ["processor_config.json", "preprocessor_config.json"];

/// The pipelines that a model of timm or of transformers expects, from the text of its config. To find the config
/// in a folder or on the Hub, use `Pretrained`.
///
/// ```
/// # extern crate stoker_vision as burn_stoker;
/// use burn_stoker::{ModelConfig, transform::Transform};
///
/// let config: ModelConfig = r#"{"pretrained_cfg": {"input_size": [3, 160, 160]}}"#.parse()?;
/// let image = config.eval().apply(ndarray::Array3::<u8>::zeros((375, 500, 3)))?;
/// assert_eq!(image.shape(), [3, 160, 160]);
/// # Ok::<(), burn_stoker::Error>(())
/// ```
///
/// | config | what is understood |
/// |---|---|
/// | timm | the crop modes `center`, `squash` and `border`; any size; one channel, or more. A `center` crop that is not square is resized with the config's filter, as timm does from 1.0.31 on |
/// | ViT (Swin, MAE), DeiT, BEiT, ConvNeXt (ResNet, RegNet), CLIP, SigLIP, BiT (DINOv2) | resize, crop, rescaling and normalising, with each class's defaults and its reading of a bare `size` |
/// | DETR | also `max_size`, `max_height` with `max_width`, and `pad_size`. Pad a batch with `pad_to_multiple(1)`, and add `FormatInstances` for its boxes |
/// | SegFormer, BEiT | also `do_reduce_labels`, as the transform `ReduceLabels` |
///
/// The processor is the one that `image_processor_type` or `feature_extractor_type` names, or else the one of the `model_type` in the model's
/// `config.json`. With neither, a file with no crop is read as ViT's, with a warning. Any other processor is an error, and so is a key that
/// is not known to leave the pixels alone. Pillow's box and Hamming filters are not supported.
///
/// transformers' bilinear resizes become `Interpolation::BilinearExact`, since one grey level moves DETR's embedding to a cosine of 0.993.
/// A crop with an odd margin lies up to a pixel from torchvision's, and DETR's sizes round otherwise: that is `Rounding::Transformers`.
#[derive(Debug, Clone)]
pub struct ModelConfig {
    channels: usize,
    /// The resize and the crop for evaluation.
    fit: Compose,
    test_fit: Option<Compose>,
    /// What takes their place in training.
    random_fit: Compose,
    jitters_colour: bool,
    interpolation: Interpolation,
    mean: Vec<f32>,
    /// From ToTensor on.
    finish: Compose,
}

/// Reads a timm `config.json`, or a transformers `preprocessor_config.json` or `processor_config.json`.
impl FromStr for ModelConfig {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match Config::parse(text, None)? {
            config if timm::is_config(&config) => timm::steps(config),
            config if config.has("model_type") => Err(config
                .bad("it is a model's own config, with no preprocessing; give its preprocessor_config.json")),
            config => transformers::steps(config, || Ok(None)),
        }
    }
}

/// Reads the config that was `given`, or else that of a folder. `beside` gives the folder's file of a name.
/// `None` if there is none of an image model's.
pub fn find_config(
    given: Option<Config>,
    beside: impl Fn(&str) -> Result<Option<Config>>,
) -> Result<Option<ModelConfig>> {
    let is_given = given.is_some();
    match if is_given { given } else { beside(MODEL_CONFIG)? } {
        Some(config) if timm::is_config(&config) => timm::steps(config).map(Some),
        Some(config) if is_given && !config.has("model_type") => {
            transformers::steps(config, || beside(MODEL_CONFIG)).map(Some)
        }
        model => {
            let [general, of_images] = PROCESSOR_CONFIGS;
            let general = beside(general)?.filter(|config| config.has("image_processor"));
            let processor = if general.is_some() { general } else { beside(of_images)? };
            processor.map(|processor| transformers::steps(processor, || Ok(model))).transpose()
        }
    }
}

/// Whether it is meant as a model's config, and not as a pipeline file.
pub fn is_model_config(config: &Config) -> bool {
    !config.has("transform") && (timm::is_config(config) || transformers::is_config(config))
}

impl ModelConfig {
    /// From the texts of a transformers `preprocessor_config.json` and of the `config.json` beside it, which
    /// decides the processor if the first names none.
    pub fn with_model(processor: &str, model: &str) -> Result<Self> {
        transformers::steps(Config::parse(processor, None)?, || {
            Config::parse(model, None).map(Some)
        })
    }

    /// The pipeline for evaluation and prediction.
    pub fn eval(&self) -> Compose {
        self.pipeline(&self.fit)
    }

    /// As [`eval`](Self::eval), at the larger size that many timm models are tested at.
    pub fn eval_at_test_size(&self) -> Compose {
        self.pipeline(self.test_fit.as_ref().unwrap_or(&self.fit))
    }

    /// The pipeline for training: a random crop of the model's size, a flip, and for timm its colour
    /// jitter. DETR gets its many scales instead of the crop, and SegFormer a random scale before it.
    pub fn train(&self) -> Compose {
        let jitter = self.jitters_colour.then(colour_jitter);
        self.pipeline(&jitter.into_iter().fold(self.random_fit.clone(), Compose::then))
    }

    /// As [`train`](Self::train), with a [policy of timm's](TimmAugment) such as `"rand-m9-mstd0.5-inc1"`
    /// in the place of the jitter. 3-Augment keeps the jitter after it.
    pub fn train_with(&self, policy: &str) -> Compose {
        let augment = TimmAugment::new(policy).interpolation(match self.interpolation {
            Interpolation::Lanczos => Interpolation::Bicubic,
            other => other,
        });
        let steps = self.random_fit.clone().then(augment.fill(mean_colour(&self.mean).as_slice()));
        let jitter = policy.contains("3a").then(colour_jitter);
        self.pipeline(&jitter.into_iter().fold(steps, Compose::then))
    }

    fn pipeline(&self, fit: &Compose) -> Compose {
        let start = match self.channels {
            1 => Compose::new().then(Grayscale::new()),
            3 => Compose::new().then(Rgb::new()),
            _ => Compose::new(),
        };
        fit.steps().chain(self.finish.steps()).fold(start, Compose::then)
    }

    /// For a classifier of RGB images that takes `size`, if it takes one size.
    fn new(
        fit: Compose,
        size: Option<Size>,
        interpolation: Interpolation,
        finish: Compose,
    ) -> Self {
        let crop = size.map(|size| RandomResizedCrop::new(size).interpolation(interpolation));
        let random_fit = crop
            .into_iter()
            .fold(Compose::new(), Compose::then)
            .then(RandomHorizontalFlip::default());
        let mean = vec![0.5];
        Self {
            channels: 3,
            fit,
            test_fit: None,
            random_fit,
            jitters_colour: false,
            interpolation,
            mean,
            finish,
        }
    }

    fn validate(&self) -> Result<()> {
        let all = [&self.fit, &self.random_fit, &self.finish].into_iter().chain(&self.test_fit);
        all.flat_map(Compose::steps)
            .try_for_each(|step| step.validate().map_err(|error| error.with_context(step.name())))
    }
}

fn colour_jitter() -> ColorJitter {
    ColorJitter::new().brightness(0.4).contrast(0.4).saturation(0.4)
}

/// In grey levels.
fn mean_colour(mean: &[f32]) -> Vec<f64> {
    mean.iter().map(|&mean| (255.0 * f64::from(mean)).round_ties_even().clamp(0.0, 255.0)).collect()
}
