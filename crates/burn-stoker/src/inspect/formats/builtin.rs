use std::path::Path;

use super::Format;
use crate::Result;
use crate::dataset::builtin::detect::{self, Found};
use crate::failure::incompatible;
use crate::inspect::{AnyDataset, DataPath};

pub(super) struct Builtin;

fn find(path: &Path) -> Result<Option<Found>> {
    let mut found = detect::find(path);
    if found.len() > 1 {
        let paths: Vec<_> = found.iter().map(|each| &each.path).collect();
        let cause = format!("it holds several data sets; give one of {paths:?}");
        return Err(incompatible(cause).with_path(path));
    }
    Ok(found.pop())
}

impl Format for Builtin {
    fn description(&self) -> &'static str {
        "a folder of IDX files or of CIFAR's, or CIFAR's archive"
    }

    fn detect(&self, path: &Path) -> Result<Option<Vec<String>>> {
        Ok(find(path)?.map(|found| found.splits.into_iter().map(String::from).collect()))
    }

    fn open(&self, data: &DataPath, split: Option<&str>) -> Result<AnyDataset> {
        let gone = || incompatible("its files have gone; put them back").with_path(&data.path);
        let array = find(&data.path)?.ok_or_else(gone)?.open(split == Some("train"))?;
        Ok(AnyDataset::new(array.clone()).labelled_as(&array))
    }
}
