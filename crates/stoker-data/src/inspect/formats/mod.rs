//! The kinds of data that a [`DataPath`] detects. Each has a file here, and a line in [`FORMATS`].

mod arrays;
mod builtin;
mod coco;
mod folder;
mod imagenet;
mod list;
mod objects;
mod shards;

use std::path::{Path, PathBuf};

use stoker_store::{Tree, extension_of, has_image_extension};

pub use self::shards::WrittenIndex;
pub(super) use self::shards::write_index;
use super::{AnyDataset, DataPath};
use crate::Result;
use crate::failure::bad_file;

/// The first that takes a path reads it.
const FORMATS: &[&dyn Format] = &[
    &builtin::Builtin,
    &imagenet::ImageNet,
    &shards::Shards,
    &objects::Yolo,
    &objects::Voc,
    &folder::Folder,
    &arrays::Arrays,
    &list::List,
    &coco::Coco,
];

/// Where data is, for as long as it is being opened.
pub(super) struct Place<'a> {
    pub settings: &'a DataPath,
    pub tree: Tree,
    /// Without any secrets.
    pub path: PathBuf,
}

impl<'a> Place<'a> {
    pub fn of(settings: &'a DataPath) -> Self {
        let tree = settings.tree();
        Self { settings, path: tree.enter(&settings.path), tree }
    }

    pub fn open(&self, format: &dyn Format, split: Option<&String>) -> Result<AnyDataset> {
        let mut dataset = format.open(self, split.map(String::as_str))?;
        dataset.set_origin(&self.path, self.tree.is_folder(&self.path), split.cloned());
        Ok(dataset)
    }
}

pub(super) trait Format: Sync {
    /// What to give for data of this format, to go in an error.
    fn description(&self) -> &'static str;

    /// The names of the splits at `place`, of which there may be none. `None` if it is of another format.
    fn detect(&self, place: &Place) -> Result<Option<Vec<String>>>;

    /// Whether others among `all` hold every sample of `split`.
    fn is_repeat(&self, _split: &str, _all: &[String]) -> bool {
        false
    }

    /// Opens one of those splits.
    fn open(&self, place: &Place, split: Option<&str>) -> Result<AnyDataset>;
}

/// The data's place, its format, and its splits, with the training split first.
pub(super) fn detect(data: &DataPath) -> Result<(Place<'_>, &'static dyn Format, Vec<String>)> {
    let place = Place::of(data);
    let path = &place.path;
    if path.metadata().is_ok_and(|metadata| !metadata.is_dir() && !metadata.is_file()) {
        return Err(bad_file(path, "it is not a regular file; give a folder or a file on disk"));
    }
    for &format in FORMATS {
        if let Some(mut splits) = format.detect(&place)? {
            splits.sort_by_key(|split| !split.to_lowercase().starts_with("train"));
            return Ok((place, format, splits));
        }
    }
    place.tree.require(path)?;
    if has_image_extension(path) {
        return Err(bad_file(path, "it is one image, not a data set; give its folder"));
    }
    let known: Vec<_> = FORMATS.iter().map(|format| format.description()).collect();
    Err(bad_file(path, format!("it is no known kind of data; give {}", known.join("; or "))))
}

/// For a format that is told by its extension, and has no splits.
fn by_extension(path: &Path, extensions: &[&str]) -> Option<Vec<String>> {
    extensions.contains(&extension_of(path).as_str()).then(Vec::new)
}
