use std::path::Path;

use super::{Format, Place, by_extension};
use crate::Result;
use crate::dataset::{ImageFiles, ImageList, ImageListBuilder};
use crate::inspect::AnyDataset;

pub(super) struct List;

impl Format for List {
    fn description(&self) -> &'static str {
        "a .csv, .tsv, .txt or .jsonl list"
    }

    fn detect(&self, Place { path, .. }: &Place) -> Result<Option<Vec<String>>> {
        Ok(by_extension(path, &["csv", "tsv", "txt", "jsonl"]))
    }

    fn open(&self, place: &Place, _: Option<&str>) -> Result<AnyDataset> {
        open(place, &place.path)
    }
}

pub(super) fn open(Place { settings: data, tree, .. }: &Place, list: &Path) -> Result<AnyDataset> {
    // A missing file is then one bad sample among others.
    let list = ImageList::builder(list).storage(tree.storage()).allow_missing(true);
    let list = data.root.iter().fold(list, ImageListBuilder::root);
    let list = data.classes.iter().fold(list, ImageListBuilder::classes);
    let list = data.path_column.iter().fold(list, ImageListBuilder::path_column);
    let list = data.label_column.iter().fold(list, ImageListBuilder::label_column);
    let list = data.path_template.iter().fold(list, ImageListBuilder::path_template);
    let list = data.header.into_iter().fold(list, ImageListBuilder::header);
    let list = data.encoding.iter().fold(list, ImageListBuilder::encoding);
    let options = data.decode_options(true);
    if data.unlabelled {
        return Ok(AnyDataset::of_files(
            list.build_unlabelled()?,
            ImageFiles::decode_options,
            options,
        ));
    }
    let files = list.build()?;
    Ok(AnyDataset::of_files(files.clone(), ImageFiles::decode_options, options).labelled_as(&files))
}
