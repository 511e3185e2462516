//! ImageNet and Tiny ImageNet, as they are published.

mod labels;
mod mat;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use stoker_store::{Listing, Tree, in_parallel};

use self::labels::LabelFiles;
use super::layout::{chosen_split, folder_named, within_wrappers};
use super::{ImageFiles, ImageFolder, Index};
use crate::dataset::labelled::ClassList;
use crate::failure::{argument, bad_file};
use crate::{Error, ErrorKind, Result, Setting, Storage};

/// Each may be an archive, whose headers must all be read.
const CLASSES_AT_ONCE: usize = 16;

/// ImageNet-1k (ILSVRC 2012) or Tiny ImageNet, in the folder that their downloads are in. Nothing needs
/// unpacking or sorting.
///
/// | from | the folder holds |
/// |---|---|
/// | image-net.org | `ILSVRC2012_img_train.tar`, `ILSVRC2012_img_val.tar` and `ILSVRC2012_devkit_t12.tar.gz`, or any of them unpacked |
/// | Kaggle | `ILSVRC/Data/CLS-LOC`, `LOC_synset_mapping.txt` and `LOC_val_solution.csv` |
/// | a sorted copy | `train` and `val`, with a folder for each class |
/// | Tiny ImageNet | `train`, `val` and `wnids.txt`; or it is the zip file |
///
/// The classes are the sorted WordNet ids, such as `n01440764`, so labels and indices are torchvision's.
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let train = ImageNet::open("imagenet")?;
/// let valid = ImageNet::builder("imagenet").split("val").build()?;
/// # Ok::<(), burn_stoker::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct ImageNet;

/// [`ImageNet`] reads it too.
pub type TinyImageNet = ImageNet;

impl ImageNet {
    /// Indexes the training split.
    pub fn open(root: impl AsRef<Path>) -> Result<ImageFiles> {
        Self::builder(root).build()
    }

    /// Starts to describe the copy at `root`.
    pub fn builder(root: impl AsRef<Path>) -> ImageNetBuilder {
        ImageNetBuilder {
            root: root.as_ref().into(),
            split: "train".into(),
            storage: Storage::new(),
        }
    }
}

/// The settings of [`ImageNet`].
#[derive(Debug, Clone)]
#[must_use]
pub struct ImageNetBuilder {
    root: PathBuf,
    split: String,
    storage: Storage,
}

/// What a copy has, and where.
pub(crate) struct Layout {
    pub splits: Vec<(String, PathBuf)>,
    /// Whether its names tell it from any other folder of splits.
    pub is_published: bool,
    labels: LabelFiles,
}

impl Layout {
    pub fn find(tree: &Tree, root: &Path) -> Result<Option<Self>> {
        within_wrappers(tree, root, |folder, listing| {
            let kaggle =
                folder_named(&["ILSVRC"], folder, listing).map(|own| own.join("Data/CLS-LOC"));
            let splits = match kaggle.filter(|inner| tree.is_folder(inner)) {
                Some(inner) => splits_in(&inner, &tree.list(&inner)?),
                None => splits_in(folder, listing),
            };
            let labels = LabelFiles::in_folder(folder, listing);
            let is_named = |(_, path): &(_, PathBuf)| {
                path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("ILSVRC"))
            };
            let is_published = labels.has_classes() || splits.iter().any(is_named);
            Ok((!splits.is_empty()).then_some(Self { splits, is_published, labels }))
        })
    }
}

/// A folder wins over the archive that it came from.
fn splits_in(folder: &Path, listing: &Listing) -> Vec<(String, PathBuf)> {
    let find = |split: &str| {
        let published = format!("ILSVRC2012_img_{split}");
        let is_split = |name: &&std::ffi::OsString| {
            let name = name.to_string_lossy();
            stoker_store::shards::is_same_split(&name, split)
                || name.trim_end_matches(".tar").trim_end_matches("_v10102019") == published
        };
        let name = listing.folders.iter().chain(&listing.files).find(is_split)?;
        Some((split.into(), folder.join(name)))
    };
    ["train", "val", "test"].into_iter().filter_map(find).collect()
}

/// The folders and the archives in `split` that are named like a WordNet id, by that id.
fn class_folders(tree: &Tree, split: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let Listing { folders, files } = tree.list(split)?;
    let named = files.iter().chain(&folders).filter_map(|name| {
        let id = name.to_str()?.trim_end_matches(".tar");
        labels::is_wordnet_id(id).then(|| (id.to_owned(), PathBuf::from(name)))
    });
    Ok(named.collect())
}

impl ImageNetBuilder {
    /// `"train"`, which is the default, `"val"`, or `"test"`, which has no labels.
    pub fn split(self, split: impl Into<String>) -> Self {
        Self { split: split.into(), ..self }
    }

    /// How a URL is reached, and what is kept of it on disk.
    pub fn storage(self, storage: Storage) -> Self {
        Self { storage, ..self }
    }

    /// Indexes the split's files, without opening them.
    ///
    /// # Errors
    /// If an image has no label, or its class is not among the published ones.
    pub fn build(&self) -> Result<ImageFiles> {
        let (tree, layout, split) = self.find()?;
        let mut index = Index::new(&tree, &split);
        let mut by_class = images_by_class(&layout, &mut index)?;
        let training = layout.splits.iter().find(|(name, _)| name == "train");
        let mut names = match (layout.labels.classes(&tree)?, training) {
            (Some(published), _) => published,
            (None, Some((_, train))) => class_folders(&tree, train)?.into_keys().collect(),
            (None, None) => by_class.keys().cloned().collect(),
        };
        names.sort();
        let classes = ClassList::new(names).map_err(|error| error.with_path(&self.root))?;
        while let Some((id, names)) = by_class.pop_first() {
            let unknown = || {
                bad_file(
                    &split,
                    format!(
                        "its class {id:?} is not one of the {} of this copy; remove it, or use ImageFolder",
                        classes.len()
                    ),
                )
            };
            let label = classes.position(&id).ok_or_else(unknown)?;
            index.entries.extend(names.into_iter().map(|name| (name.into(), label)));
        }
        super::folder::finish(Index { classes: classes.into_names(), ..index })
    }

    /// Indexes the split's files with no labels, for inference.
    pub fn build_unlabelled(&self) -> Result<ImageFiles<()>> {
        let (tree, _, split) = self.find()?;
        if !class_folders(&tree, &split)?.is_empty() {
            return self.build().map(|files| files.with_targets(vec![(); files.targets().len()]));
        }
        ImageFolder::builder(split).storage(tree.storage()).build_unlabelled()
    }

    fn find(&self) -> Result<(Tree, Layout, PathBuf)> {
        let tree = Tree::new(&self.storage);
        let root = tree.enter(&self.root);
        let cause = "it holds neither ImageNet's archives nor folders called train and val; give the folder that does";
        let layout = Layout::find(&tree, &root)?
            .ok_or_else(|| Error::new(ErrorKind::NotFound, cause).with_path(&root))?;
        let split = chosen_split(Some(&self.split), &layout.splits)
            .map_err(|error| error.with_path(&root))?
            .clone();
        Ok((tree, layout, split))
    }
}

/// The images of the split at the index's root, by their folders, or else by the labels that are published
/// beside them. Other files go to the index's `ignored`.
fn images_by_class(
    layout: &Layout,
    index: &mut Index<usize>,
) -> Result<BTreeMap<String, Vec<PathBuf>>> {
    let Index { tree, root: split, ignored, .. } = index;
    let mut by_class = BTreeMap::<_, Vec<_>>::new();
    let mut add = |name: PathBuf, class: &dyn Fn(&Path) -> Result<String>| {
        match tree.is_image(&split.join(&name)) {
            true => by_class.entry(class(&name)?).or_default().push(name),
            false => ignored.push(name.into()),
        }
        Ok::<_, Error>(())
    };
    let folders = class_folders(tree, split)?;
    let listed = |folder: &PathBuf| tree.files_below(split, folder).map(Vec::from_iter);
    for (id, names) in folders.keys().zip(in_parallel(folders.values(), CLASSES_AT_ONCE, listed)?) {
        names.into_iter().try_for_each(|name| add(name, &|_| Ok(id.clone())))?;
    }
    // Sorting that was cut short leaves some images outside the folders.
    let Listing { folders: others, files } = tree.list(split)?;
    let mut loose = Vec::from_iter(
        files
            .into_iter()
            .map(PathBuf::from)
            .filter(|name| !folders.values().any(|folder| folder == name)),
    );
    for other in others.iter().filter(|&name| !folders.values().any(|folder| folder == name)) {
        loose.extend(tree.files_below(split, Path::new(other))?);
    }
    let has_images = loose.iter().any(|name| tree.is_image(&split.join(name)));
    let labels =
        if has_images { layout.labels.of_validation(tree, split)? } else { HashMap::new() };
    let labelled = |name: &Path| {
        let found = name.file_stem().and_then(|stem| labels.get(stem.to_str()?)).cloned();
        found.ok_or_else(|| {
            argument("it is in no class's folder, and no list has it")
                .with_fix(
                    "put the devkit or LOC_val_solution.csv beside its split, or use {}",
                    [Setting::Unlabelled],
                )
                .with_path(split.join(name))
        })
    };
    loose.into_iter().try_for_each(|name| add(name, &labelled))?;
    Ok(by_class)
}
