//! The pipeline argument: a file, a model, or the name of a recipe that is built in.

use std::path::PathBuf;

use burn_stoker::transform::Compose;
use burn_stoker::{Error, ErrorKind, Result};
use clap::Args;
use stoker_vision::internal::AnyPipeline;

use crate::inspect::open_pipeline;

macro_rules! recipes {
    ($($name:literal),*) => {
        const RECIPES: &[(&str, &str)] = &[$(($name, include_str!(concat!("../recipes/", $name, ".toml")))),*];
        const HELP: &str = concat!("A pipeline file in TOML or JSON; a model's config, its folder or hf://models/OWNER/NAME, for its evaluation pipeline; or a recipe:", $(" ", $name),*);
    };
}

recipes!(
    "cifar10-train",
    "cifar10-eval",
    "mnist-train",
    "mnist-eval",
    "imagenet-train",
    "imagenet-randaugment",
    "imagenet-eval",
    "resnet-a1",
    "resnet-a2",
    "resnet-a3",
    "deit",
    "three-augment",
    "simclr",
    "dino",
    "yolo-train",
    "yolo-eval",
    "detr-train",
    "detr-eval",
    "mask-rcnn-train",
    "mask-rcnn-eval"
);

#[derive(Args)]
pub struct Pipeline {
    #[arg(help = HELP)]
    pipeline: PathBuf,
}

impl Pipeline {
    pub fn load_single(&self) -> Result<Compose> {
        self.load()?.into_single().map_err(|error| error.with_path(&self.pipeline))
    }

    /// A file wins over a recipe of the same name.
    pub fn load(&self) -> Result<AnyPipeline> {
        let recipe = RECIPES.iter().find(|(name, _)| self.pipeline == **name);
        if (self.pipeline.is_dir() && recipe.is_none())
            || self.pipeline.is_file()
            || self.pipeline.extension().is_some()
            || self.pipeline.components().count() > 1
        {
            return open_pipeline(&self.pipeline);
        }
        let names: Vec<_> = RECIPES.iter().map(|&(name, _)| name).collect();
        let unknown = || {
            Error::new(
                ErrorKind::NotFound,
                format!(
                    "there is no such file; check the path, or give a recipe: {}",
                    names.join(", ")
                ),
            )
            .with_path(&self.pipeline)
        };
        recipe.ok_or_else(unknown)?.1.parse()
    }
}
