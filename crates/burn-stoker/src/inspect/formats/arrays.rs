use std::path::Path;

use super::{Format, by_extension};
use crate::Result;
use crate::dataset::npy::probe;
use crate::dataset::{Npy, NpyBuilder};
use crate::inspect::{AnyDataset, DataPath};

pub(super) struct Arrays;

impl Format for Arrays {
    fn description(&self) -> &'static str {
        "a .npy or .npz file"
    }

    fn detect(&self, path: &Path) -> Result<Option<Vec<String>>> {
        by_extension(path, &["npy", "npz"]).map(|_| Ok(probe::contents(path)?.0)).transpose()
    }

    fn open(&self, data: &DataPath, split: Option<&str>) -> Result<AnyDataset> {
        let npy = split.into_iter().fold(Npy::builder(&data.path), NpyBuilder::split);
        let npy = data.layout.into_iter().fold(npy, NpyBuilder::layout);
        let npy = data.images_array.iter().fold(npy, NpyBuilder::images);
        let npy = data.targets_array.iter().fold(npy, NpyBuilder::targets);
        let npy = data.targets_file.iter().fold(npy, NpyBuilder::targets_file);
        if data.unlabelled || !(data.targets_file.is_some() || probe::contents(&data.path)?.1) {
            return npy.build_unlabelled().map(AnyDataset::new);
        }
        let array = npy.build()?;
        Ok(AnyDataset::new(array.clone()).labelled_as(&array))
    }
}
