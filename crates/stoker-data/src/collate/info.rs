//! What a batch knows of its samples, beside their values.

use std::path::PathBuf;

use super::BatchContext;
use crate::{Image, Origin, Size};

/// Which samples a batch holds, and where their images came from. A sample with several images is described by
/// its first, and the lists about images are empty if the samples have none.
#[derive(Debug, Clone)]
pub struct BatchInfo {
    /// Each sample's index in the loader's dataset. It is empty under burn's own loader, which
    /// does not tell a batcher the indices.
    pub indices: Vec<usize>,
    /// Each image's file, if it has one.
    pub paths: Vec<Option<PathBuf>>,
    /// Each image's size before the batch padded it.
    pub sizes: Vec<Size>,
    /// Each image's original size, its crop's offset, and the inverse transform for predictions.
    pub origins: Vec<Origin>,
    count: usize,
}

impl BatchInfo {
    /// For `count` samples, whose `images` are described only if each has one.
    #[doc(hidden)]
    pub fn new<'a>(
        count: usize,
        images: impl ExactSizeIterator<Item = &'a Image> + Clone,
        batch: &BatchContext,
    ) -> Self {
        let images = images.clone().take(if images.len() == count { count } else { 0 });
        Self {
            indices: batch.indices_of(count),
            paths: images.clone().map(|image| image.path().map(PathBuf::from)).collect(),
            sizes: images.clone().map(Image::size).collect(),
            origins: images.map(Image::origin).collect(),
            count,
        }
    }

    /// A name for each sample, to write its prediction beside: its image's file, or else that image's
    /// [row](Origin::row), or else its index. Only that last one changes under a subset or a wrapper.
    pub fn keys(&self) -> Vec<String> {
        keys(self.count, &self.paths, &self.origins, &self.indices)
    }
}

/// As [`BatchInfo::keys`], for a batch of `count` samples that holds these lists itself.
pub fn keys(
    count: usize,
    paths: &[Option<PathBuf>],
    origins: &[Origin],
    indices: &[usize],
) -> Vec<String> {
    let key = |position: usize| match paths.get(position) {
        Some(Some(path)) => path.display().to_string(),
        _ => {
            let row = origins.get(position).and_then(Origin::row);
            row.or(indices.get(position).copied()).unwrap_or(position).to_string()
        }
    };
    (0..count).map(key).collect()
}
