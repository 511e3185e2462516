//! Telling what kind of data a path holds, and which splits.

use std::path::{Path, PathBuf};

use crate::dataset::builtin::detect::{self, Found};
use crate::dataset::files::folder::SPLIT_NAMES;
use crate::dataset::files::walk;
use crate::dataset::npy::probe;
use crate::failure::{bad_file, incompatible};
use crate::{Error, Result};

pub(super) enum Kind {
    Builtin(Found),
    Arrays {
        splits: Vec<String>,
        has_targets: bool,
    },
    List,
    Coco,
    /// Of classes, of loose images, or of `images/` and `masks/`; or a folder of those for each split.
    Folder {
        splits: Vec<String>,
    },
}

impl Kind {
    pub fn of(path: &Path) -> Result<Self> {
        let metadata = path.metadata().map_err(|error| Error::io(path, error))?;
        let mut found = detect::find(path);
        if found.len() > 1 {
            let paths: Vec<_> = found.iter().map(|each| &each.path).collect();
            return Err(incompatible(format!("it holds several data sets; give one of {paths:?}"))
                .with_path(path));
        }
        if let Some(found) = found.pop() {
            return Ok(Self::Builtin(found));
        }
        if metadata.is_dir() {
            let folders = folders_in(path)?;
            let is_split = |name: &String| SPLIT_NAMES.contains(&name.to_lowercase().as_str());
            // Beside other folders, `train` could be a class, unless it has classes of its own.
            let has_folders =
                |name: &String| folders_in(&path.join(name)).is_ok_and(|inner| !inner.is_empty());
            let splits: Vec<_> = folders.iter().filter(|name| is_split(name)).cloned().collect();
            let are_splits = splits.len() == folders.len()
                || (splits.len() > 1 && splits.iter().any(has_folders));
            return Ok(Self::Folder { splits: if are_splits { splits } else { Vec::new() } });
        }
        match extension_of(path).as_str() {
            _ if !metadata.is_file() => {
                Err(bad_file(path, "it is not a regular file; give a folder or a file on disk"))
            }
            "npy" | "npz" => probe::contents(path)
                .map(|(splits, has_targets)| Self::Arrays { splits, has_targets }),
            "csv" | "tsv" | "txt" => Ok(Self::List),
            "json" => Ok(Self::Coco),
            _ if walk::has_image_extension(path) => {
                Err(bad_file(path, "it is one image, not a data set; give its folder"))
            }
            _ => Err(bad_file(
                path,
                "it is no known kind of data; give a folder of images, of IDX files or of CIFAR's, CIFAR's archive, or a .csv, .json, .npy or .npz file",
            )),
        }
    }

    /// The training split comes first.
    pub fn splits(&self) -> Vec<String> {
        let mut splits = match self {
            Self::Builtin(found) => found.splits.iter().map(|&split| split.into()).collect(),
            Self::Arrays { splits, .. } | Self::Folder { splits } => splits.clone(),
            Self::List | Self::Coco => Vec::new(),
        };
        splits.sort_by_key(|split: &String| !split.to_lowercase().starts_with("train"));
        splits
    }
}

/// In small letters.
pub(super) fn extension_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub(super) fn folders_in(path: &Path) -> Result<Vec<String>> {
    let garbled =
        |name| bad_file(path, format!("the folder name {name:?} is not Unicode; rename it"));
    walk::list(path)?.folders.into_iter().map(|name| name.into_string().map_err(garbled)).collect()
}

/// Where the images of a COCO file tend to be: `annotations/instances_val2017.json` goes with `val2017/`.
pub(super) fn likely_image_folders(annotations: &Path) -> [PathBuf; 5] {
    let stem = annotations.file_stem().unwrap_or_default().to_string_lossy();
    let (beside, split) =
        (annotations.with_file_name(""), stem.rsplit('_').next().unwrap_or_default());
    let above = beside.join("..");
    [
        beside.clone(),
        beside.join("images"),
        above.join(split),
        above.join("images").join(split),
        above.join("images"),
    ]
}
