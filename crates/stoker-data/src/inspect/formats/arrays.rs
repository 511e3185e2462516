use stoker_store::is_remote;

use super::{Format, Place, by_extension};
use crate::Result;
use crate::dataset::npy::probe;
use crate::dataset::{Npy, NpyBuilder};
use crate::failure::bad_file;
use crate::inspect::AnyDataset;

pub(super) struct Arrays;

impl Format for Arrays {
    fn description(&self) -> &'static str {
        "a .npy or .npz file"
    }

    fn detect(&self, Place { path, .. }: &Place) -> Result<Option<Vec<String>>> {
        let splits = |_| match is_remote(path) {
            true => Err(bad_file(path, "arrays are read only from a disk; download it")),
            false => Ok(probe::contents(path)?.0),
        };
        by_extension(path, &["npy", "npz"]).map(splits).transpose()
    }

    fn open(
        &self,
        Place { settings: data, .. }: &Place,
        split: Option<&str>,
    ) -> Result<AnyDataset> {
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
