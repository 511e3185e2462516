//! A pretrained model's own preprocessing, from its config.

mod config;
mod timm;
mod transformers;

use std::path::{Path, PathBuf};

use stoker_store::{Tree, is_remote};

use self::config::Config;
use crate::transform::*;
use crate::{Error, ErrorKind, Interpolation, Result, Size, Storage};

const MODEL_CONFIG: &str = "config.json";
/// transformers prefers the first.
const PROCESSOR_CONFIGS: [&str; 2] = ["processor_config.json", "preprocessor_config.json"];

/// The pipelines that a model of timm or of transformers expects, and its files.
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let model = Pretrained::open("timm/resnet18.a1_in1k")?;
/// let train = ImageFolder::open("pets/train")?.transform_first(model.train());
/// let valid = ImageFolder::open("pets/valid")?.transform_first(model.eval());
/// let weights = model.file("model.safetensors")?;
/// # Ok::<(), burn_stoker::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Pretrained {
    tree: Tree,
    folder: PathBuf,
    steps: Steps,
}

/// What a config comes to.
#[derive(Debug, Clone)]
struct Steps {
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

impl Pretrained {
    /// `model` is a timm `config.json`, a transformers `preprocessor_config.json`, the folder that holds one,
    /// or a name on the Hugging Face Hub: `OWNER/NAME`, or `OWNER/NAME@REVISION`. A name needs the feature
    /// `remote`, and yields to a folder of that name.
    ///
    /// # Errors
    /// If the config has a processor or a key that is not understood, which the error names.
    pub fn open(model: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(model, &Storage::new())
    }

    /// As [`open`](Self::open), with settings for how a URL is reached and what is kept on disk.
    pub fn open_with(model: impl AsRef<Path>, storage: &Storage) -> Result<Self> {
        let (tree, model) = (Tree::new(storage), model.as_ref());
        let path = tree.enter(&hub_url(model).unwrap_or(model.into()));
        tree.require(&path)?;
        let is_folder = tree.is_folder(&path);
        let folder = if is_folder { &path } else { path.parent().unwrap_or(&path) };
        let beside = |name: &str| {
            let path = folder.join(name);
            tree.is_file(&path).then(|| Config::read(&tree, &path)).transpose()
        };
        let config =
            if is_folder { beside(MODEL_CONFIG)? } else { Some(Config::read(&tree, &path)?) };
        let steps = match config {
            Some(config) if timm::is_config(&config) => timm::steps(config)?,
            Some(config) if !is_folder && !config.has("model_type") => {
                transformers::steps(config, || beside(MODEL_CONFIG))?
            }
            model => {
                let [general, of_images] = PROCESSOR_CONFIGS;
                let general = beside(general)?.filter(|config| config.has("image_processor"));
                let processor = if general.is_some() { general } else { beside(of_images)? };
                transformers::steps(processor.ok_or_else(|| no_config(folder))?, || Ok(model))?
            }
        };
        Ok(Self { folder: folder.into(), tree, steps })
    }

    /// The pipeline for evaluation and prediction.
    pub fn eval(&self) -> Compose {
        self.pipeline(&self.steps.fit)
    }

    /// As [`eval`](Self::eval), at the larger size that many timm models are tested at.
    pub fn eval_at_test_size(&self) -> Compose {
        self.pipeline(self.steps.test_fit.as_ref().unwrap_or(&self.steps.fit))
    }

    /// The pipeline for training: a random crop of the model's size, a flip, and for timm its colour
    /// jitter. DETR gets its many scales instead of the crop, and SegFormer a random scale before it.
    pub fn train(&self) -> Compose {
        let jitter = self.steps.jitters_colour.then(colour_jitter);
        self.pipeline(&jitter.into_iter().fold(self.steps.random_fit.clone(), Compose::then))
    }

    /// As [`train`](Self::train), with a [policy of timm's](TimmAugment) such as `"rand-m9-mstd0.5-inc1"`
    /// in the place of the jitter. 3-Augment keeps the jitter after it.
    pub fn train_with(&self, policy: &str) -> Compose {
        let augment = TimmAugment::new(policy).interpolation(match self.steps.interpolation {
            Interpolation::Lanczos => Interpolation::Bicubic,
            other => other,
        });
        let steps = self
            .steps
            .random_fit
            .clone()
            .then(augment.fill(mean_colour(&self.steps.mean).as_slice()));
        let jitter = policy.contains("3a").then(colour_jitter);
        self.pipeline(&jitter.into_iter().fold(steps, Compose::then))
    }

    /// The content of a file beside the config, such as `model.safetensors`. One on the Hub is of the same
    /// commit, and is kept in the disk cache.
    pub fn file(&self, name: impl AsRef<Path>) -> Result<Vec<u8>> {
        self.tree.read(&self.folder.join(name))
    }

    fn pipeline(&self, fit: &Compose) -> Compose {
        let start = match self.steps.channels {
            1 => Compose::new().then(Grayscale::new()),
            3 => Compose::new().then(Rgb::new()),
            _ => Compose::new(),
        };
        fit.steps().chain(self.steps.finish.steps()).fold(start, Compose::then)
    }
}

impl Steps {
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

/// For the ways in which timm, transformers and `huggingface_hub` name a model.
fn hub_url(model: &Path) -> Option<PathBuf> {
    let text = model.to_str()?;
    let is_word = |part: &str| {
        part.starts_with(|first: char| first.is_ascii_alphanumeric()) && !part.contains([':', '\\'])
    };
    let is_name = |(owner, name): (&str, &str)| {
        is_word(owner)
            && is_word(name)
            && !name.ends_with(".json")
            && !name.split('@').next().unwrap_or(name).contains('/')
    };
    let name = match ["hf-hub:", "hf_hub:", "hf://models/", "hf://"]
        .iter()
        .find_map(|start| text.strip_prefix(start))
    {
        Some(_) if text.starts_with("hf://datasets/") => return None,
        Some(name) => name,
        None if !is_remote(model)
            && !model.exists()
            && text.split_once('/').is_some_and(is_name) =>
        {
            text
        }
        None => return None,
    };
    Some(format!("hf://models/{name}").into())
}

fn no_config(folder: &Path) -> Error {
    let cause = "it has neither a config.json of timm's nor a preprocessor_config.json; give the folder of an image model";
    Error::new(ErrorKind::NotFound, cause).with_path(folder)
}

impl Pretrained {
    /// Whether the file at `path` is meant as a model's config, and not as a pipeline file.
    #[doc(hidden)]
    pub fn is_config(path: &Path) -> bool {
        let Ok(config) = Config::read(&Tree::new(&Storage::new()), path) else {
            // So that its fault is told as a config's.
            return path.to_string_lossy().ends_with("config.json");
        };
        !config.has("transform") && (timm::is_config(&config) || transformers::is_config(&config))
    }
}
