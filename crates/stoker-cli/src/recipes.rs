//! The pipeline argument: a file, or the name of a recipe that is built in.

use std::path::PathBuf;

use burn_stoker::transform::Compose;
use burn_stoker::{Error, ErrorKind, Result};
use clap::Args;

macro_rules! recipes {
    ($($name:literal),*) => {
        const RECIPES: &[(&str, &str)] = &[$(($name, include_str!(concat!("../recipes/", $name, ".toml")))),*];
        const HELP: &str = concat!("A pipeline file in TOML or JSON, or a recipe:", $(" ", $name),*);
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
    /// A file wins over a recipe of the same name.
    pub fn load(&self) -> Result<Compose> {
        if self.pipeline.is_file()
            || self.pipeline.extension().is_some()
            || self.pipeline.components().count() > 1
        {
            return Compose::load(&self.pipeline);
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
        RECIPES.iter().find(|(name, _)| self.pipeline == **name).ok_or_else(unknown)?.1.parse()
    }
}
