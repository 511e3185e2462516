//! Parquet files, WebDataset shards, and repositories on the Hub.

use std::path::{Path, PathBuf};

use stoker_store::shards::{self, Data, Repository, write_indexes};

use super::folder::of_folder;
use super::objects::of_objects;
use super::{Format, Place};
use crate::dataset::files::shards::Opened;
use crate::dataset::{SegmentationFolder, ShardsBuilder};
use crate::inspect::AnyDataset;
use crate::{Result, Setting};

pub(super) struct Shards;

fn builder(
    Place { settings: data, tree, .. }: &Place,
    format: Option<shards::Format>,
) -> ShardsBuilder {
    let shards = ShardsBuilder::new(&data.path, format)
        .storage(tree.storage())
        .drop_unlabelled(data.drop_unlabelled)
        .keep_crowds(data.keep_crowds);
    let shards = data.box_format.into_iter().fold(shards, ShardsBuilder::box_format);
    let shards = data.config.iter().fold(shards, ShardsBuilder::config);
    let shards = data.image_column.iter().fold(shards, ShardsBuilder::image_column);
    let shards = data.mask_column.iter().fold(shards, ShardsBuilder::mask_column);
    let shards = data.label_column.iter().fold(shards, ShardsBuilder::label_column);
    let shards = data.classes.iter().fold(shards, ShardsBuilder::classes);
    data.mask_colors.clone().into_iter().fold(shards, ShardsBuilder::colors)
}

/// A single tar file may as well hold folders, or other shards.
fn is_web_dataset(place @ Place { settings, tree, path }: &Place) -> Result<bool> {
    let builder = builder(place, None);
    let opened = builder.open()?;
    let Some(shards) = opened.shards() else { return Ok(false) };
    Ok(settings.image_column.is_some()
        || (shards.is_grouped()
            && (shards.have_masks()
                || !matches!(opened.label_column(shards), Ok(None))
                || tree.list(path)?.folders.is_empty())))
}

fn has_masks(Place { settings, .. }: &Place, opened: &Opened) -> bool {
    let has_no_classes = |shards| matches!(opened.label_column(shards), Ok(None));
    settings.mask_column.is_some()
        || opened.shards().is_some_and(|shards| shards.have_masks() && has_no_classes(shards))
}

impl Format for Shards {
    fn description(&self) -> &'static str {
        "Parquet or tar shards, or hf://datasets/OWNER/NAME"
    }

    fn detect(
        &self,
        place @ Place { settings, tree, path }: &Place,
    ) -> Result<Option<Vec<String>>> {
        let is_pattern = tree.expand(&settings.path)? != [path.clone()];
        let is_shards = match shards::Format::of(path) {
            _ if is_pattern => true,
            Some(shards::Format::WebDataset) if tree.is_file(path) => is_web_dataset(place)?,
            Some(shards::Format::Parquet) => true,
            _ => {
                Repository::holds_shards(tree, path)
                    || (path.starts_with("hf://") && tree.is_folder(path) && !tree.is_packed(path))
            }
        };
        let Some((_, splits)) = is_shards.then(|| builder(place, None).find(tree)).transpose()?
        else {
            return Ok(None);
        };
        // A plain folder may have masks or a list, which its own format knows.
        let is_plain = |split: &shards::Split| {
            split.name.is_none()
                && matches!(split.data(), Ok(Data::Folder { root, .. }) if root == path)
        };
        Ok((!splits.iter().any(is_plain))
            .then(|| splits.into_iter().filter_map(|split| split.name).collect()))
    }

    fn open(&self, place: &Place, split: Option<&str>) -> Result<AnyDataset> {
        let (builder, data) =
            (split.into_iter().fold(builder(place, None), ShardsBuilder::split), place.settings);
        let opened = builder.open()?;
        if !data.unlabelled {
            if data.mask_column.is_none()
                && opened.shards().is_some_and(|shards| opened.has_objects(shards))
            {
                let mut dataset = of_objects(place, &opened.instances()?, true)?;
                dataset.about_mut().has_box_format = true;
                return Ok(dataset);
            }
            if has_masks(place, &opened) {
                return Ok(AnyDataset::of_files(
                    opened.masks()?,
                    SegmentationFolder::decode_options,
                    data.decode_options(false),
                ));
            }
            match opened.labelled() {
                Ok(files) => return Ok(of_folder(place, &files).labelled_as(&files)),
                // It has no labels.
                Err(error) if error.settings().contains(&Setting::Unlabelled) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(of_folder(place, &opened.unlabelled()?))
    }
}

/// What [`DataPath::write_index`](crate::inspect::DataPath::write_index) wrote for one folder.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct WrittenIndex {
    /// The index's file.
    pub path: PathBuf,
    /// The number of shards in it.
    pub shards: usize,
    /// The number of their samples.
    pub samples: usize,
}

pub(in crate::inspect) fn write_index(
    place: &Place,
    output: Option<&Path>,
) -> Result<Vec<WrittenIndex>> {
    let mut paths = Vec::new();
    for split in builder(place, Some(shards::Format::WebDataset)).find(&place.tree)?.1 {
        if let Data::Shards(_, files) = split.data()? {
            paths.extend_from_slice(files);
        }
    }
    if let Some(parquet) =
        paths.iter().find(|path| shards::Format::of(path) == Some(shards::Format::Parquet))
    {
        return Err(crate::failure::bad_file(
            parquet,
            "a Parquet file has an index of its own; give tar shards",
        ));
    }
    let written = write_indexes(&place.tree, &paths, output)?.into_iter();
    Ok(written.map(|(path, shards, samples)| WrittenIndex { path, shards, samples }).collect())
}
