//! A pretrained model's own preprocessing, from its config.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use stoker_store::{Tree, is_remote};
use stoker_vision::ModelConfig;
use stoker_vision::internal::{Config, find_config, is_model_config};

use crate::dataset::text::Text;
use crate::failure::bad_file;
use crate::{Error, ErrorKind, Result, Storage};

/// A model's config may name tens of thousands of classes.
const MAX_CONFIG_BYTES: u64 = 32 << 20;

/// The pipelines that a model of timm or of transformers expects, and its files. The pipelines are
/// those of its [`ModelConfig`].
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
///
/// [`ModelConfig`] lists the configs that are understood. A name on the Hub needs the feature `remote`.
#[derive(Debug, Clone)]
pub struct Pretrained {
    tree: Tree,
    folder: PathBuf,
    config: ModelConfig,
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
            tree.is_file(&path).then(|| read_config(&tree, &path)).transpose()
        };
        let given = (!is_folder).then(|| read_config(&tree, &path)).transpose()?;
        let config = find_config(given, beside)?.ok_or_else(|| no_config(folder))?;
        Ok(Self { folder: folder.into(), tree, config })
    }

    /// The content of a file beside the config, such as `model.safetensors`. One on the Hub is of the same
    /// commit, and is kept in the disk cache.
    pub fn file(&self, name: impl AsRef<Path>) -> Result<Vec<u8>> {
        self.tree.read(&self.folder.join(name))
    }
}

impl Deref for Pretrained {
    type Target = ModelConfig;

    fn deref(&self) -> &ModelConfig {
        &self.config
    }
}

fn read_config(tree: &Tree, path: &Path) -> Result<Config> {
    if tree.open(path)?.size() > MAX_CONFIG_BYTES {
        let cause =
            format!("it is past the limit of {MAX_CONFIG_BYTES} bytes; give the model's config");
        return Err(bad_file(path, cause));
    }
    Config::parse(&Text::read(tree, path, None)?.content, Some(path))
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
        let Ok(config) = read_config(&Tree::new(&Storage::new()), path) else {
            // So that its fault is told as a config's.
            return path.to_string_lossy().ends_with("config.json");
        };
        is_model_config(&config)
    }
}
