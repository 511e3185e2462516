//! The splits of Parquet files and of WebDataset's tar files.

use std::path::{Path, PathBuf};

use stoker_store::shards::{self, Format, Shards};

use super::description::{Description, Split};
use super::twin::training_shards;
use crate::dataset::formats::shards::{layout_of, of_shards, read};
use crate::dataset::inventory::Lookup;
use crate::dataset::table::{Earlier, known, once};
use crate::{Error, ErrorKind, Result};

fn parts(
    lookup: &Lookup,
    origin: &Path,
    format: Format,
    files: Vec<PathBuf>,
    gap: Option<Error>,
) -> Earlier {
    let of_files = |files: Vec<PathBuf>, gap: Option<Error>| {
        let (lookup, origin) = (lookup.clone(), origin.to_owned());
        once(move || gap.clone().map_or_else(|| read(&lookup, &origin, format, &files), Err))
    };
    // All files of a split declare the same, and tar shards declare theirs for all splits.
    let first = files.first().filter(|_| format == Format::Parquet);
    Earlier {
        declaring: first.map(|first| of_files(vec![first.clone()], None)),
        table: of_files(files, gap),
    }
}

pub(super) fn describe(
    lookup: &Lookup,
    origin: &Path,
    format: Format,
    found: Vec<shards::Split>,
) -> Description {
    let has_training = found
        .iter()
        .any(|split| split.name.as_ref().is_some_and(|name| shards::is_same_split(name, "train")));
    let first = found
        .first()
        .and_then(|split| split.files.first())
        .filter(|_| !has_training && !lookup.options.unlabelled);
    let twin = first
        .and_then(|shard| training_shards(&lookup.tree, shard))
        .map(|files| parts(lookup, origin, format, files, None));
    let shards = Vec::from_iter(found.iter().flat_map(|split| split.files.iter().cloned()));
    let explained =
        shards.iter().filter_map(|path| lookup.inventory.as_ref()?.id_of(path)).collect();
    let split = |shards::Split { name, files, gap }| Split {
        name,
        parts: parts(lookup, origin, format, files, gap),
        absence: None,
    };
    let splits = found.into_iter().map(split).collect();
    Description {
        twin,
        explained,
        shards,
        ..Description::new(lookup, origin, layout_of(format), splits)
    }
}

/// Describes the shards at `paths`, which a pattern or one file's name has given.
pub(super) fn of_paths(
    lookup: &Lookup,
    origin: &Path,
    format: Option<Format>,
    mut paths: Vec<PathBuf>,
) -> Result<Description> {
    // img2dataset's side files match `*` too.
    let is_there = |format: &Format| paths.iter().any(|path| Format::of(path) == Some(*format));
    let format = format
        .or([Format::WebDataset, Format::Parquet].into_iter().find(is_there))
        .ok_or_else(|| {
            Error::new(ErrorKind::NotFound, "it matches no Parquet or tar files; check the path")
                .with_path(origin)
        })?;
    if is_there(&format) {
        paths.retain(|path| Format::of(path) == Some(format));
    }
    Ok(describe(
        lookup,
        origin,
        format,
        vec![shards::Split { name: None, files: paths, gap: None }],
    ))
}

/// `None` if the one tar file at `path` holds folders, or other shards, and not samples with their targets.
pub(super) fn of_tar(lookup: &Lookup, path: &Path) -> Result<Option<Description>> {
    let shards = Shards::open(&lookup.tree, Format::WebDataset, &[path.into()])?;
    if lookup.options.image_column.is_none() && !shards.is_grouped() {
        return Ok(None);
    }
    let table = of_shards(lookup, path, Format::WebDataset, &shards);
    let has_targets = table
        .as_ref()
        .map_or(true, |table| table.masks.is_some() || !matches!(table.label_column(), Ok(None)));
    if !has_targets
        && lookup.options.image_column.is_none()
        && !lookup.tree.list(path)?.folders.is_empty()
    {
        return Ok(None);
    }
    let mut description = of_paths(lookup, path, Some(Format::WebDataset), vec![path.into()])?;
    description.splits[0].parts.table = known(table?);
    Ok(Some(description))
}
