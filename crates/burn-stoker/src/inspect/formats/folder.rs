//! A folder of classes, of loose images, or of images and masks; or a folder of those for each split.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use stoker_store::walk;

use super::{Format, list};
use crate::dataset::files::layout::{self, Layout};
use crate::dataset::{
    ImageFiles, ImageFolder, ImageFolderBuilder, ImageList, SegmentationFolder,
    SegmentationFolderBuilder,
};
use crate::failure::bad_file;
use crate::inspect::{AnyDataset, DataPath};
use crate::{Result, Setting};

pub(super) struct Folder;

impl Format for Folder {
    fn description(&self) -> &'static str {
        "a folder of images"
    }

    fn detect(&self, path: &Path) -> Result<Option<Vec<String>>> {
        path.is_dir().then(|| splits_in(path)).transpose()
    }

    fn open(&self, data: &DataPath, split: Option<&str>) -> Result<AnyDataset> {
        let root = split.map_or(data.path.clone(), |split| data.path.join(split));
        let folders = folders_in(&root)?;
        if data.unlabelled {
            return unlabelled(data, &root);
        }
        if let Some(list) = layout::metadata_in(&root).filter(|list| has_labels(data, list)) {
            return list::open(data, &list);
        }
        match layout::recognise(&root, &walk::list(&root)?)? {
            Layout::Masks { images, masks }
                if data.classes.is_none() || masks.ends_with("masks") =>
            {
                with_masks(data, images, masks)
            }
            Layout::Listed(list) if data.classes.is_none() => list::open(data, &list),
            _ if folders.is_empty() => unlabelled(data, &root),
            _ if data.classes.is_some() => by_class(data, &root, Vec::new()),
            Layout::Classes if split.is_none() => by_class(data, &root, folders),
            Layout::Classes if is_only_images(&folders) => unlabelled(data, &root),
            Layout::Classes => by_class(data, &root, shared_classes(&data.path)?),
            other => Err(other.refusal().with_path(root)),
        }
    }
}

fn folders_in(path: &Path) -> Result<Vec<String>> {
    let garbled =
        |name| bad_file(path, format!("the folder name {name:?} is not Unicode; rename it"));
    walk::list(path)?.folders.into_iter().map(|name| name.into_string().map_err(garbled)).collect()
}

fn splits_in(path: &Path) -> Result<Vec<String>> {
    let folders = folders_in(path)?;
    // Beside other folders, `train` could be a class, unless it has classes of its own.
    let has_folders =
        |name: &String| folders_in(&path.join(name)).is_ok_and(|inner| !inner.is_empty());
    let mut splits: Vec<_> =
        folders.iter().filter(|name| layout::is_split(name)).cloned().collect();
    let are_splits =
        splits.len() == folders.len() || (splits.len() > 1 && splits.iter().any(has_folders));
    splits.sort_by_key(|split| !split.to_lowercase().starts_with("train"));
    Ok(if are_splits { splits } else { Vec::new() })
}

/// A split with no labels may keep its files in a folder all the same.
fn is_only_images(folders: &[String]) -> bool {
    matches!(folders, [only] if layout::is_image_folder(only))
}

/// The splits share their labels, so a class may be empty in some.
fn shared_classes(path: &Path) -> Result<Vec<String>> {
    let (mut classes, mut known) = (Vec::new(), HashSet::new());
    for split in splits_in(path)? {
        let folders = folders_in(&path.join(split))?;
        if !is_only_images(&folders) {
            classes.extend(folders.into_iter().filter(|name| known.insert(name.clone())));
        }
    }
    Ok(classes)
}

/// Metadata may hold no more than captions.
fn has_labels(data: &DataPath, list: &Path) -> bool {
    let opened = || ImageList::builder(list).allow_missing(true).build();
    data.label_column.is_some()
        || !opened().is_err_and(|error| error.settings().contains(&Setting::LabelColumn))
}

fn builder(data: &DataPath, root: &Path) -> ImageFolderBuilder {
    let excluded: Vec<_> = data.excluded.iter().map(|name| root.join(name)).collect();
    ImageFolder::builder(root)
        .filter(move |path| !excluded.iter().any(|folder| path.starts_with(folder)))
}

fn of_folder<T>(data: &DataPath, files: &ImageFiles<T>) -> AnyDataset
where
    T: Into<crate::inspect::AnyTarget> + Clone + Send + Sync + 'static,
{
    let mut dataset =
        AnyDataset::of_files(files.clone(), ImageFiles::decode_options, data.decode_options(true));
    dataset.about_mut().ignored = files.ignored().collect();
    dataset
}

fn unlabelled(data: &DataPath, root: &Path) -> Result<AnyDataset> {
    Ok(of_folder(data, &builder(data, root).build_unlabelled()?))
}

/// Classes that the caller gave take the place of those `found`.
fn by_class(data: &DataPath, root: &Path, mut found: Vec<String>) -> Result<AnyDataset> {
    found.retain(|name| !data.excluded.iter().any(|excluded| excluded == name.as_str()));
    let files = builder(data, root).classes(data.classes.clone().unwrap_or(found)).build()?;
    Ok(of_folder(data, &files).labelled_as(&files))
}

fn with_masks(data: &DataPath, images: PathBuf, masks: PathBuf) -> Result<AnyDataset> {
    let [image_suffix, mask_suffix] = &data.suffixes;
    let pairs = SegmentationFolder::builder(images, masks)
        .suffixes(image_suffix, mask_suffix)
        .allow_unpaired(data.allow_unpaired);
    let pairs = data.mask_colors.clone().into_iter().fold(pairs, SegmentationFolderBuilder::colors);
    let options = data.decode_options(false);
    Ok(AnyDataset::of_files(pairs.build()?, SegmentationFolder::decode_options, options))
}
