use std::path::Path;

use super::{Format, Place};
use crate::Result;
use crate::dataset::builtin::detect::{self, Found};
use crate::failure::incompatible;
use crate::inspect::AnyDataset;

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

    fn detect(&self, Place { path, .. }: &Place) -> Result<Option<Vec<String>>> {
        Ok(find(path)?.map(|found| found.splits.into_iter().map(String::from).collect()))
    }

    fn open(&self, Place { path, .. }: &Place, split: Option<&str>) -> Result<AnyDataset> {
        let gone = || incompatible("its files have gone; put them back").with_path(path);
        let array = find(path)?.ok_or_else(gone)?.open(split == Some("train"))?;
        Ok(AnyDataset::new(array.clone()).labelled_as(&array))
    }
}
