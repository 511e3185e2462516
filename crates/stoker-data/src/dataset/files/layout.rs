//! Telling a folder of classes from the other ways in which data sets are laid out.

use std::path::{Path, PathBuf};

use stoker_store::shards::is_same_split;
use stoker_store::{Listing, Tree, extension_of, has_image_extension};

use super::ImageList;
use super::metadata::{is_metadata, metadata_in};
use crate::failure::argument;
use crate::{Error, Result, Setting};

const SPLIT_NAMES: &[&str] =
    &["train", "training", "test", "testing", "val", "valid", "validation"];
pub(super) const IMAGE_FOLDERS: &[&str] = &["images", "imgs", "img", "jpegimages"];
pub(super) const TARGET_FOLDERS: &[&str] = &["masks", "labels", "annotations"];
/// More text files than this beside a class are notes on single images, not lists.
const MAX_LISTS: usize = 8;
/// Links can make a chain of folders endless.
const MAX_WRAPPERS: usize = 8;

pub(crate) enum Layout {
    /// A class for each folder, or no folders.
    Classes,
    /// The labels are in this list.
    Listed(PathBuf),
    Masks {
        images: PathBuf,
        masks: PathBuf,
    },
    /// The boxes are in this file.
    Coco(PathBuf),
    Voc,
    Yolo,
    /// The data is in this folder, further down.
    Wrapper(PathBuf),
}

pub(crate) fn is_split(name: &str) -> bool {
    is_any_of(SPLIT_NAMES, name)
}

pub(crate) fn is_image_folder(name: &str) -> bool {
    is_any_of(IMAGE_FOLDERS, name)
}

fn is_any_of(names: &[&str], name: impl AsRef<std::ffi::OsStr>) -> bool {
    names.iter().any(|known| name.as_ref().eq_ignore_ascii_case(known))
}

/// The folder in `root` that has one of `names`, in any letter case.
pub(super) fn folder_named(names: &[&str], root: &Path, listing: &Listing) -> Option<PathBuf> {
    listing.folders.iter().find(|folder| is_any_of(names, folder)).map(|name| root.join(name))
}

/// The folders in `root` that are named like splits, by their names.
pub(super) fn split_folders(root: &Path, listing: &Listing) -> Vec<(String, PathBuf)> {
    let names =
        listing.folders.iter().filter_map(|name| name.to_str()).filter(|name| is_split(name));
    names.map(|name| (name.into(), root.join(name))).collect()
}

/// What `find` makes of `root`, or else of the only folder in it, and so on down.
pub(super) fn within_wrappers<T>(
    tree: &Tree,
    root: &Path,
    find: impl Fn(&Path, &Listing) -> Result<Option<T>>,
) -> Result<Option<T>> {
    let mut folder = root.to_owned();
    for _ in 0..MAX_WRAPPERS {
        let listing = tree.list(&folder)?;
        match (find(&folder, &listing)?, &listing.folders[..]) {
            (None, [only]) => folder.push(only),
            (found, _) => return Ok(found),
        }
    }
    Ok(None)
}

/// A file in `root` with this extension that shares its name with an image there.
pub(super) fn beside_an_image(extension: &str, root: &Path, listing: &Listing) -> Option<PathBuf> {
    let images = listing.files.iter().map(Path::new).filter(|name| has_image_extension(name));
    let mut twins = images.map(|name| name.with_extension(extension).into_os_string());
    twins.find(|twin| listing.files.binary_search(twin).is_ok()).map(|twin| root.join(twin))
}

/// The one of `splits` that is `wanted`. With none wanted, that is the training split, or the only one.
pub(super) fn chosen_split<'a, T>(
    wanted: Option<&str>,
    splits: &'a [(String, T)],
) -> Result<&'a T> {
    let name = wanted.unwrap_or("train");
    let exact = splits.iter().find(|(own, _)| own == name);
    let found = exact.or(splits.iter().find(|(own, _)| is_same_split(own, name)));
    let only = splits.first().filter(|_| wanted.is_none() && splits.len() == 1);
    found.or(only).map(|(_, split)| split).ok_or_else(|| {
        let names = Vec::from_iter(splits.iter().map(|(name, _)| name));
        argument(format!("it has no split {name:?}, only {names:?}"))
            .with_fix("name one with {}", [Setting::Split])
    })
}

pub(crate) fn recognise(tree: &Tree, root: &Path, listing: &Listing) -> Result<Layout> {
    if let Some(layout) = annotated(tree, root, listing) {
        return Ok(layout);
    }
    let mut with_images = folders_with_images(tree, root, listing);
    let Some(only) = with_images.next() else {
        return Ok(labelling_list(tree, root, listing, false));
    };
    if with_images.next().is_some() {
        return Ok(Layout::Classes);
    }
    match labelling_list(tree, root, listing, true) {
        Layout::Classes if listing.folders.iter().all(|name| is_any_of(SPLIT_NAMES, name)) => {
            Ok(Layout::Classes)
        }
        Layout::Classes => unwrapped(tree, only),
        listed => Ok(listed),
    }
}

fn folders_with_images(
    tree: &Tree,
    root: &Path,
    listing: &Listing,
) -> impl Iterator<Item = PathBuf> {
    let folders = listing.folders.iter().map(move |name| root.join(name));
    folders.filter(|folder| tree.find_file(folder, |file| tree.is_image(file)).is_some())
}

/// A folder of images beside one of their masks or boxes.
pub(super) fn annotated(tree: &Tree, root: &Path, listing: &Listing) -> Option<Layout> {
    let named = |names: &[&str]| folder_named(names, root, listing);
    let voc_parts = named(&["annotations", "imagesets", "segmentationclass"]);
    if named(&["voc2007", "voc2012"]).or(named(&["jpegimages"]).and(voc_parts)).is_some() {
        return Some(Layout::Voc);
    }
    let images = named(IMAGE_FOLDERS);
    TARGET_FOLDERS.iter().filter_map(|name| named(&[name])).find_map(|targets| {
        let holds =
            |extension: &str| tree.find_file(&targets, |file| extension_of(file) == extension);
        match (&images, tree.find_file(&targets, |file| tree.is_image(file))) {
            (Some(images), Some(_)) => {
                Some(Layout::Masks { images: images.clone(), masks: targets })
            }
            (None, Some(_)) => None,
            _ => (holds("xml").map(|_| Layout::Voc))
                .or_else(|| holds("json").map(Layout::Coco))
                .or_else(|| images.as_ref().and(holds("txt")).map(|_| Layout::Yolo)),
        }
    })
}

/// `Classes` unless a file in `root` gives the labels. Loose images go only by their metadata.
fn labelling_list(tree: &Tree, root: &Path, listing: &Listing, has_folder: bool) -> Layout {
    let builder = |list: &Path| ImageList::builder(list).storage(tree.storage());
    let gives_labels = |list: &PathBuf| match builder(list).build() {
        Ok(_) => true,
        Err(error) if is_metadata(list) => !error.settings().contains(&Setting::LabelColumn),
        Err(error) => {
            error.settings().contains(&Setting::LabelColumn)
                && builder(list).path_column("1").label_column("2").build().is_ok()
        }
    };
    let of_kind = |extensions: &'static [&str]| {
        let files = listing.files.iter().filter(move |_| has_folder).map(|name| root.join(name));
        files.filter(|file| extensions.contains(&extension_of(file).as_str())).take(MAX_LISTS)
    };
    let is_coco = |file: &PathBuf| {
        super::CocoDetection::builder("", file).storage(tree.storage()).index(false).is_ok()
    };
    let mut lists =
        metadata_in(tree, root).into_iter().chain(of_kind(&["csv", "tsv", "txt", "jsonl"]));
    (lists.find(gives_labels).map(Layout::Listed))
        .or_else(|| of_kind(&["json"]).find(is_coco).map(Layout::Coco))
        .unwrap_or(Layout::Classes)
}

/// `Classes` if `folder` is a class: it has images of its own, or a single chain of folders leads to them.
fn unwrapped(tree: &Tree, mut folder: PathBuf) -> Result<Layout> {
    for _ in 0..MAX_WRAPPERS {
        let listing = tree.list(&folder)?;
        match annotated(tree, &folder, &listing) {
            Some(layout @ (Layout::Voc | Layout::Yolo)) => return Ok(layout),
            Some(_) => return Ok(Layout::Wrapper(folder)),
            None if metadata_in(tree, &folder).is_some() => return Ok(Layout::Wrapper(folder)),
            None if listing.files.iter().any(|name| tree.is_image(&folder.join(name))) => break,
            None => {}
        }
        let inner: Vec<_> = folders_with_images(tree, &folder, &listing).take(2).collect();
        match <[_; 1]>::try_from(inner) {
            Ok([only]) => folder = only,
            Err(_) => return Ok(Layout::Wrapper(folder)),
        }
    }
    Ok(Layout::Classes)
}

impl Layout {
    /// Why it is not read as a folder of classes.
    pub fn refusal(&self) -> Error {
        let (cause, fix, setting) = match self {
            Self::Listed(file) | Self::Coco(file) => (
                format!("its targets are in {}, not in the names of its folders", file.display()),
                "open that file, or use {}",
                Setting::Unlabelled,
            ),
            Self::Masks { .. } => (
                "its folders hold images and their masks, not classes".into(),
                "open them as a SegmentationFolder, or list them as the {}",
                Setting::Classes,
            ),
            Self::Voc | Self::Yolo => (
                format!(
                    "it is laid out as a {} data set",
                    if matches!(self, Self::Voc) { "Pascal VOC" } else { "YOLO" }
                ),
                "open it with Voc or Yolo, or use {}",
                Setting::Unlabelled,
            ),
            Self::Wrapper(inner) => (
                format!("its only folder is a wrapper round the data in {}", inner.display()),
                "open that folder, or if the wrapper is one class, list it as the {}",
                Setting::Classes,
            ),
            Self::Classes => unreachable!("a folder of classes is read"),
        };
        argument(cause).with_fix(fix, [setting])
    }
}

/// The warning for data whose images all have the same class.
pub(crate) fn one_class(root: &Path, class: &str) -> Error {
    argument(format!("all its images have the one class {class:?}; check that this is meant"))
        .with_path(root)
}
