//! A folder of classes, of loose images, or of images and masks; or a folder of those for each split.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use stoker_store::Tree;

use super::{Format, Place, list};
use crate::dataset::files::folder::training_classes;
use crate::dataset::files::layout::{self, Layout};
use crate::dataset::files::metadata::metadata_in;
use crate::dataset::{
    ImageFiles, ImageFolder, ImageFolderBuilder, ImageList, SegmentationFolder,
    SegmentationFolderBuilder,
};
use crate::failure::bad_file;
use crate::inspect::AnyDataset;
use crate::{Result, Setting};

pub(super) struct Folder;

impl Format for Folder {
    fn description(&self) -> &'static str {
        "a folder of images"
    }

    fn detect(&self, Place { tree, path, .. }: &Place) -> Result<Option<Vec<String>>> {
        tree.is_folder(path).then(|| splits_in(tree, path)).transpose()
    }

    fn open(&self, place: &Place, split: Option<&str>) -> Result<AnyDataset> {
        let Place { settings: data, tree, path } = place;
        let root = split.map_or(path.clone(), |split| path.join(split));
        let folders = folders_in(tree, &root)?;
        if data.unlabelled {
            return unlabelled(place, &root);
        }
        if let Some(list) = metadata_in(tree, &root).filter(|list| has_labels(place, list)) {
            return list::open(place, &list);
        }
        match layout::recognise(tree, &root, &tree.list(&root)?)? {
            Layout::Masks { images, masks }
                if data.classes.is_none() || masks.ends_with("masks") =>
            {
                with_masks(place, images, masks)
            }
            Layout::Listed(list) if data.classes.is_none() => list::open(place, &list),
            _ if folders.is_empty() => unlabelled(place, &root),
            _ if data.classes.is_some() => by_class(place, &root, Vec::new(), None),
            Layout::Classes if split.is_none() => {
                by_class(place, &root, folders, training_classes(tree, &root)?)
            }
            Layout::Classes if is_only_images(&folders) => unlabelled(place, &root),
            Layout::Classes => by_class(place, &root, shared_classes(tree, path)?, None),
            Layout::Wrapper(inner) if tree.is_packed(&root) => {
                self.open(&Place { settings: data, tree: tree.clone(), path: inner }, None)
            }
            other => Err(other.refusal().with_path(root)),
        }
    }
}

fn folders_in(tree: &Tree, path: &Path) -> Result<Vec<String>> {
    let garbled =
        |name| bad_file(path, format!("the folder name {name:?} is not Unicode; rename it"));
    tree.list(path)?.folders.into_iter().map(|name| name.into_string().map_err(garbled)).collect()
}

fn splits_in(tree: &Tree, path: &Path) -> Result<Vec<String>> {
    let folders = folders_in(tree, path)?;
    // Beside other folders, `train` could be a class, unless it has classes of its own.
    let has_folders =
        |name: &String| folders_in(tree, &path.join(name)).is_ok_and(|inner| !inner.is_empty());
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
fn shared_classes(tree: &Tree, path: &Path) -> Result<Vec<String>> {
    let (mut classes, mut known) = (Vec::new(), HashSet::new());
    for split in splits_in(tree, path)? {
        let folders = folders_in(tree, &path.join(split))?;
        if !is_only_images(&folders) {
            classes.extend(folders.into_iter().filter(|name| known.insert(name.clone())));
        }
    }
    Ok(classes)
}

/// Metadata may hold no more than captions.
fn has_labels(place: &Place, list: &Path) -> bool {
    let opened =
        || ImageList::builder(list).storage(place.tree.storage()).allow_missing(true).build();
    place.settings.label_column.is_some()
        || !opened().is_err_and(|error| error.settings().contains(&Setting::LabelColumn))
}

fn builder(place: &Place, root: &Path) -> ImageFolderBuilder {
    let excluded: Vec<_> = place.settings.excluded.iter().map(|name| root.join(name)).collect();
    ImageFolder::builder(root)
        .storage(place.tree.storage())
        .filter(move |path| !excluded.iter().any(|folder| path.starts_with(folder)))
}

pub(super) fn of_folder<T>(place: &Place, files: &ImageFiles<T>) -> AnyDataset
where
    T: crate::target::Target + Into<crate::inspect::AnyTarget> + Clone + Send + Sync + 'static,
{
    let mut dataset = AnyDataset::of_files(
        files.clone(),
        ImageFiles::decode_options,
        place.settings.decode_options(true),
    );
    dataset.about_mut().ignored = files.ignored().collect();
    dataset
}

fn unlabelled(place: &Place, root: &Path) -> Result<AnyDataset> {
    Ok(of_folder(place, &builder(place, root).build_unlabelled()?))
}

/// Classes that the caller gave take the place of those `found`. `training` has those of a split beside the data.
fn by_class(
    place: &Place,
    root: &Path,
    found: Vec<String>,
    training: Option<Vec<String>>,
) -> Result<AnyDataset> {
    let kept = |mut names: Vec<String>| {
        names.retain(|name| {
            !place.settings.excluded.iter().any(|excluded| excluded == name.as_str())
        });
        names
    };
    let files = builder(place, root)
        .classes(place.settings.classes.clone().unwrap_or(kept(found)))
        .build()?;
    let files = files.sharing_classes(training.map(kept), root);
    Ok(of_folder(place, &files).labelled_as(&files))
}

fn with_masks(place: &Place, images: PathBuf, masks: PathBuf) -> Result<AnyDataset> {
    let [image_suffix, mask_suffix] = &place.settings.suffixes;
    let pairs = SegmentationFolder::builder(images, masks)
        .storage(place.tree.storage())
        .suffixes(image_suffix, mask_suffix)
        .allow_unpaired(place.settings.allow_unpaired);
    let pairs = place
        .settings
        .mask_colors
        .clone()
        .into_iter()
        .fold(pairs, SegmentationFolderBuilder::colors);
    let options = place.settings.decode_options(false);
    Ok(AnyDataset::of_files(pairs.pair()?, SegmentationFolder::decode_options, options))
}
