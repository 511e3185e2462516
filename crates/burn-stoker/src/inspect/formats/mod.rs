//! The kinds of data that a [`DataPath`] detects. Each has a file here, and a line in [`FORMATS`].

mod arrays;
mod builtin;
mod coco;
mod folder;
mod list;

use std::path::Path;
use stoker_store::extension_of;

use super::{AnyDataset, DataPath};
use crate::dataset::files::image_names::has_image_extension;
use crate::dataset::files::layout::Layout;
use crate::failure::bad_file;
use crate::{Error, Result};

/// The first that takes a path reads it.
const FORMATS: &[&dyn Format] =
    &[&builtin::Builtin, &folder::Folder, &arrays::Arrays, &list::List, &coco::Coco];

pub(super) trait Format: Sync {
    /// What to give for data of this format, to go in an error.
    fn description(&self) -> &'static str;

    /// The names of the splits at `path`, of which there may be none. `None` if it is of another format.
    fn detect(&self, path: &Path) -> Result<Option<Vec<String>>>;

    /// Opens one of those splits.
    fn open(&self, data: &DataPath, split: Option<&str>) -> Result<AnyDataset>;
}

/// The format of `path`, and its splits, with the training split first.
pub(super) fn detect(path: &Path) -> Result<(&'static dyn Format, Vec<String>)> {
    let metadata = path.metadata().map_err(|error| Error::io(path, error))?;
    if !metadata.is_dir() && !metadata.is_file() {
        return Err(bad_file(path, "it is not a regular file; give a folder or a file on disk"));
    }
    for &format in FORMATS {
        if let Some(mut splits) = format.detect(path)? {
            splits.sort_by_key(|split| !split.to_lowercase().starts_with("train"));
            return Ok((format, splits));
        }
    }
    Err(match extension_of(path).as_str() {
        "yaml" | "yml" => {
            Layout::Yolo.refusal().with_fix("export it in COCO's format", []).with_path(path)
        }
        _ if has_image_extension(path) => {
            bad_file(path, "it is one image, not a data set; give its folder")
        }
        _ => {
            let known: Vec<_> = FORMATS.iter().map(|format| format.description()).collect();
            bad_file(path, format!("it is no known kind of data; give {}", known.join("; or ")))
        }
    })
}

/// For a format that is told by its extension, and has no splits.
fn by_extension(path: &Path, extensions: &[&str]) -> Option<Vec<String>> {
    extensions.contains(&extension_of(path).as_str()).then(Vec::new)
}
