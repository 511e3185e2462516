use std::path::Path;

use burn_stoker::{Pretrained, Result};
use stoker_store::is_remote;
use stoker_vision::internal::AnyPipeline;

/// A pipeline file, or the evaluation pipeline of a model's config, folder or URL.
pub fn open_pipeline(path: &Path) -> Result<AnyPipeline> {
    match is_remote(path) || path.is_dir() || Pretrained::is_config(path) {
        true => Ok(AnyPipeline::Single(Pretrained::open(path)?.eval())),
        false => AnyPipeline::load(path),
    }
}
