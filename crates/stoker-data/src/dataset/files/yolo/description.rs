//! Finding where a YOLO data set keeps its images, from its `data.yaml` or from its folders.

use std::path::{Path, PathBuf};

use stoker_store::{Listing, Tree, extension_of, is_remote};

use super::yaml::Yaml;
use crate::dataset::files::layout::{self, IMAGE_FOLDERS, Layout};
use crate::dataset::files::text::Text;
use crate::failure::argument;
use crate::{Error, ErrorKind, Result};

/// Where labelImg, darknet and Label Studio list the classes.
pub(super) const NAME_LISTS: [&str; 4] =
    ["classes.txt", "obj.names", "classes.names", "_darknet.labels"];

pub(crate) struct Description {
    /// The `data.yaml`, or the folder that has none.
    pub(super) origin: PathBuf,
    pub(super) folder: PathBuf,
    pub(super) yaml: Yaml,
    /// Each split's folders and lists, as they are written.
    pub splits: Vec<(String, Vec<String>)>,
}

fn is_yaml(path: &Path) -> bool {
    matches!(extension_of(path).as_str(), "yaml" | "yml")
}

impl Description {
    /// `None` if there is no such data at `path`.
    pub fn find(tree: &Tree, path: &Path, encoding: Option<&str>) -> Result<Option<Self>> {
        if !tree.is_folder(path) {
            return is_yaml(path).then(|| Self::of_yaml(tree, path, encoding)).transpose();
        }
        layout::within_wrappers(tree, path, |folder, listing| {
            let bare = bare_splits(tree, folder, listing);
            let files = Vec::from_iter(
                listing.files.iter().map(|name| folder.join(name)).filter(|file| is_yaml(file)),
            );
            let (mut sound, broken): (Vec<_>, Vec<_>) = files
                .iter()
                .map(|file| Self::of_yaml(tree, file, encoding))
                .partition(Result::is_ok);
            match (sound.len(), broken.into_iter().next()) {
                (1, _) => sound.pop().transpose(),
                (2.., _) => Err(argument(format!(
                    "several of {files:?} describe YOLO data; give one of them"
                ))
                .with_path(folder)),
                _ if bare.is_empty() => Ok(None),
                (_, Some(broken)) => broken.map(Some),
                _ => Self::of_folders(tree, folder, bare, encoding).map(Some),
            }
        })
    }

    fn of_yaml(tree: &Tree, path: &Path, encoding: Option<&str>) -> Result<Self> {
        let yaml = Yaml::read(tree, path, encoding)?;
        let splits = yaml.splits().map(|(name, entries)| (name.into(), entries.into())).collect();
        Ok(Self { origin: path.into(), folder: path.parent().unwrap_or(path).into(), yaml, splits })
    }

    fn of_folders(
        tree: &Tree,
        folder: &Path,
        splits: Vec<(String, PathBuf)>,
        encoding: Option<&str>,
    ) -> Result<Self> {
        let mut yaml = Yaml::default();
        let homes = [
            folder.into(),
            folder.join("labels"),
            splits[0].1.clone(),
            super::labels_of(&splits[0].1),
        ];
        let mut lists = homes.iter().flat_map(|home| NAME_LISTS.map(|name| home.join(name)));
        if let Some(list) = lists.find(|list| tree.is_file(list)) {
            let text = Text::read(tree, &list, encoding)?;
            text.require_intact(&text.content).map_err(|error| error.with_path(list))?;
            yaml.names.0 = text.lines().map(|(_, name)| name.into()).collect();
        }
        let relative =
            |images: &Path| images.strip_prefix(folder).unwrap_or(images).to_string_lossy().into();
        let splits =
            splits.into_iter().map(|(name, images)| (name, vec![relative(&images)])).collect();
        Ok(Self { origin: folder.into(), folder: folder.into(), yaml, splits })
    }

    /// Whether the YAML file lies among images that have no label files, as a classifier's settings may.
    pub fn is_beside_other_data(&self, tree: &Tree) -> bool {
        let is_label = |file: &Path| {
            extension_of(file) == "txt"
                && (file.ancestors().any(|folder| folder.ends_with("labels"))
                    || ["jpg", "png"].iter().any(|kind| tree.is_file(&file.with_extension(kind))))
        };
        is_yaml(&self.origin)
            && tree.find_file(&self.folder, |file| tree.is_image(file)).is_some()
            && tree.find_file(&self.folder, is_label).is_none()
    }

    /// The folder or the file that `entry` names. Files are written on other machines, and for other
    /// working folders, so failing its own meaning it is looked for by its last parts, beside the file.
    pub(super) fn resolve(
        &self,
        tree: &Tree,
        entry: &str,
        first_tried: Option<&Path>,
    ) -> Result<PathBuf> {
        let written = entry.replace('\\', "/");
        let root = self.yaml.path.as_ref().map_or(String::new(), |root| root.replace('\\', "/"));
        let parts =
            Vec::from_iter(written.split('/').filter(|part| !matches!(*part, "" | "." | "..")));
        // One name alone, such as `images`, could be another split's.
        let endings = (0..parts.len().saturating_sub(1).max(1))
            .map(|start| joined(&self.folder, &parts[start..].join("/")));
        let own = [joined(&self.folder, &root), joined(&joined(&self.folder, ".."), &root)];
        let roots = first_tried
            .into_iter()
            .chain(own.iter().take(1 + usize::from(!root.is_empty())).map(PathBuf::as_path));
        let mut places = roots.map(|root| joined(root, &written)).chain(endings);
        // Data from elsewhere is not let name this machine's files.
        let is_there = |place: &PathBuf| {
            is_remote(place) == is_remote(&self.folder)
                && (tree.is_file(place) || tree.is_folder(place))
        };
        places.find(is_there).ok_or_else(|| {
            let cause = format!(
                "{entry:?} is not found from {}; correct it, or its `path`",
                own[0].display()
            );
            Error::new(ErrorKind::NotFound, cause)
        })
    }
}

/// A URL has no `..` or `.` of its own.
fn joined(folder: &Path, relative: &str) -> PathBuf {
    if !is_remote(folder) || relative.starts_with('/') {
        return folder.join(relative.trim_start_matches("./"));
    }
    relative.split('/').fold(folder.into(), |path: PathBuf, part| match part {
        "" | "." => path,
        ".." => path.parent().unwrap_or(&path).into(),
        _ => path.join(part),
    })
}

/// Each split's name and its folder of images, by the folders alone.
fn bare_splits(tree: &Tree, root: &Path, listing: &Listing) -> Vec<(String, PathBuf)> {
    let images_in = |folder: &Path, listing: &Listing| {
        let has_names = NAME_LISTS.iter().any(|name| listing.files.contains(&name.into()));
        match layout::annotated(tree, folder, listing) {
            Some(Layout::Yolo) => layout::folder_named(IMAGE_FOLDERS, folder, listing),
            _ => (has_names && layout::beside_an_image("txt", folder, listing).is_some())
                .then(|| folder.into()),
        }
    };
    let list = |folder: &Path| tree.list(folder).unwrap_or_default();
    let Some(images) = images_in(root, listing) else {
        let splits = layout::split_folders(root, listing).into_iter();
        return splits
            .filter_map(|(name, folder)| Some((name, images_in(&folder, &list(&folder))?)))
            .collect();
    };
    match layout::split_folders(&images, &list(&images)) {
        none if none.is_empty() => vec![("train".into(), images)],
        splits => splits,
    }
}
