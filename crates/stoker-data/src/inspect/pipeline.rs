use std::path::Path;

use stoker_store::is_remote;
use stoker_vision::internal::AnyPipeline;

use crate::pretrained::is_config;
use crate::{Pretrained, Result};

/// A pipeline file, or the evaluation pipeline of a model's config, folder or address.
pub fn open_pipeline(path: &Path) -> Result<AnyPipeline> {
    match is_remote(path) || path.is_dir() || is_config(path) {
        true => Ok(AnyPipeline::Single(Pretrained::open(path)?.eval())),
        false => AnyPipeline::load(path),
    }
}
