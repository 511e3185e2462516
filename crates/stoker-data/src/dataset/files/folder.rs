use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use stoker_core::warn;
use stoker_store::{Listing, Tree, has_image_extension};

use super::layout::{self, Layout};
use super::metadata::is_metadata;
use super::training_split::{training_twin, unreadable_twin};
use super::{ImageFiles, ImageList, Index};
use crate::dataset::labelled::ClassList;
use crate::failure::{argument, bad_file};
use crate::{Error, ErrorKind, Result, Setting, Storage};

/// Images sorted into a folder for each class: `root/cat/1.jpg`, `root/dog/more/2.png`.
///
/// Classes and files come in torchvision's order, so labels and indices are the same as there.
/// A folder such as `val` or `test` has the classes of the `train` beside it, so one that it lacks shifts no label.
/// A folder with no classes of its own, but a `metadata.csv` or `metadata.jsonl`, is read as that
/// [`ImageList`]. The folder may be a zip or tar file, or lie in one, and may be a URL.
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let train = ImageFolder::open("pets/train")?;
/// let valid = ImageFolder::open("pets/valid")?;
/// let other = ImageFolder::builder("more-pets").classes(train.classes()).build()?;
/// # Ok::<(), burn_stoker::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct ImageFolder;

impl ImageFolder {
    /// Indexes `root`, with a class for each folder in it.
    pub fn open(root: impl AsRef<Path>) -> Result<ImageFiles> {
        Self::builder(root).build()
    }

    /// Starts to describe the folder at `root`.
    pub fn builder(root: impl AsRef<Path>) -> ImageFolderBuilder {
        ImageFolderBuilder {
            root: root.as_ref().into(),
            storage: Storage::new(),
            classes: None,
            filter: Box::new(|_| true),
        }
    }
}

/// The settings of an [`ImageFolder`].
#[must_use]
pub struct ImageFolderBuilder {
    root: PathBuf,
    storage: Storage,
    classes: Option<Vec<String>>,
    filter: Box<dyn Fn(&Path) -> bool + Send + Sync>,
}

impl ImageFolderBuilder {
    /// The classes in label order, in place of the sorted folder names. A listed class may have no
    /// images, but a folder of images must be listed, or left out by the [`filter`](Self::filter).
    pub fn classes(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { classes: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// Keeps only the files for whose path `keep` is true.
    pub fn filter(self, keep: impl Fn(&Path) -> bool + Send + Sync + 'static) -> Self {
        Self { filter: Box::new(keep), ..self }
    }

    /// How a URL is reached, and what is kept of it on disk.
    pub fn storage(self, storage: Storage) -> Self {
        Self { storage, ..self }
    }

    /// Indexes the files, without opening them.
    ///
    /// # Errors
    /// If there are no images, a class has none, or a folder is not in the list of classes. With no
    /// such list, also if the folders look like something else than classes, as those of VOC do.
    pub fn build(&self) -> Result<ImageFiles> {
        self.build_in(self.empty_index())
    }

    fn build_in(&self, index: Index<usize>) -> Result<ImageFiles> {
        let (tree, root) = (index.tree.clone(), index.root.clone());
        let listing = tree.list(&root)?;
        tree.list_ahead(&root, &listing.folders)?;
        if let Some(names) = &self.classes {
            return self.build_classes(index, listing, ClassList::new(names.clone())?, true);
        }
        match layout::recognise(&tree, &root, &listing)? {
            Layout::Classes => {}
            Layout::Listed(list) if is_metadata(&list) => {
                return self.build_listed(&tree, &list);
            }
            // An archive's path cannot be changed as readily as a folder's.
            Layout::Wrapper(inner) if tree.is_packed(&root) => {
                return self.build_in(Index::new(&tree, inner));
            }
            other => return Err(other.refusal().with_path(&root)),
        }
        let names = class_names(&listing.folders).map_err(|error| error.with_path(&root))?;
        let training = training_classes(&tree, &root)?;
        let may_be_empty = training.is_some();
        let files = self.build_classes(index, listing, ClassList::new(names)?, may_be_empty)?;
        let files = files.sharing_classes(training, &root);
        if let [only] = &files.classes[..] {
            warn(layout::one_class(&root, only));
        }
        let loose = Vec::from_iter(files.ignored().filter(|path| has_image_extension(path)));
        if let Some(first) = loose.first() {
            let cause = format!(
                "it is the first of {} image(s) in no class's folder, which are left out",
                loose.len()
            );
            warn(bad_file(first, cause));
        }
        Ok(files)
    }

    fn build_listed(&self, tree: &Tree, list: &Path) -> Result<ImageFiles> {
        let all = ImageList::builder(list).storage(tree.storage()).build()?;
        let mut index =
            Index { classes: all.classes.to_vec(), ..Index::new(tree, all.source.root()) };
        let entries = all.source.names().iter().cloned().zip(all.targets().copied());
        index
            .entries
            .extend(entries.filter(|(name, _)| (self.filter)(&all.source.root().join(name))));
        finish(index)
    }

    fn build_classes(
        &self,
        mut index: Index<usize>,
        Listing { folders, files }: Listing,
        classes: ClassList,
        may_be_empty: bool,
    ) -> Result<ImageFiles> {
        index.ignored.extend(files.iter().map(|name| Path::new(name).into()));
        for folder in &folders {
            let (before, label) =
                (index.entries.len(), folder.to_str().and_then(|name| classes.position(name)));
            self.add_files(Path::new(folder), label.unwrap_or(0), &mut index)?;
            let problem = match (label, index.entries.len() > before) {
                (None, true) => argument("this folder is not in the list of classes")
                    .with_fix("add it, or leave it out with {}", [Setting::Filter]),
                (Some(_), false) if !may_be_empty => argument("this class has no images").with_fix(
                    "remove the folder, or keep its label by giving the list of {}",
                    [Setting::Classes],
                ),
                _ => continue,
            };
            return Err(problem.with_path(index.root.join(folder)));
        }
        index.classes = classes.into_names();
        finish(index)
    }

    /// Indexes every image below the root, with no classes, for inference.
    pub fn build_unlabelled(&self) -> Result<ImageFiles<()>> {
        let mut index = self.empty_index();
        self.add_files(Path::new(""), (), &mut index)?;
        finish(index)
    }

    fn empty_index<T>(&self) -> Index<T> {
        let tree = Tree::new(&self.storage);
        Index::new(&tree, tree.enter(&self.root))
    }

    fn add_files<T: Copy>(&self, folder: &Path, target: T, index: &mut Index<T>) -> Result<()> {
        for relative in index.tree.files_below(&index.root, folder)? {
            let path = index.root.join(&relative);
            if (self.filter)(&path) {
                match index.tree.is_image(&path) {
                    true => index.entries.push((relative.as_path().into(), target)),
                    false => index.ignored.push(relative.as_path().into()),
                }
            }
        }
        Ok(())
    }
}

/// The class folders of the training split beside `root`, if there is one.
pub(crate) fn training_classes(tree: &Tree, root: &Path) -> Result<Option<Vec<String>>> {
    let Some(twin) = training_twin(tree, root).filter(|twin| tree.is_folder(twin)) else {
        return Ok(None);
    };
    let Listing { folders, .. } = tree.list(&twin).map_err(|error| unreadable_twin(error, root))?;
    Ok(Some(folders.iter().map(|name| name.to_string_lossy().into()).collect()))
}

fn class_names(folders: &[OsString]) -> Result<Vec<String>> {
    if let Some(garbled) = folders.iter().find(|folder| folder.to_str().is_none()) {
        return Err(argument(format!("the folder name {garbled:?} is not Unicode; rename it")));
    }
    let names: Vec<_> =
        folders.iter().map(|folder| folder.to_string_lossy().into_owned()).collect();
    if names.is_empty() {
        let fix = "sort the images into one for each class, or use {}";
        return Err(argument("it has no class folders").with_fix(fix, [Setting::Unlabelled]));
    }
    if names.iter().all(|name| layout::is_split(name)) {
        let cause = format!("its folders {names:?} look like splits, not classes");
        let fix = "open one of them, or list them as the {}";
        return Err(argument(cause).with_fix(fix, [Setting::Classes]));
    }
    Ok(names)
}

pub(super) fn finish<T>(index: Index<T>) -> Result<ImageFiles<T>> {
    if index.entries.is_empty() {
        let cause = "it holds no image files; check the path and any filter";
        return Err(Error::new(ErrorKind::NotFound, cause).with_path(&index.root));
    }
    Ok(ImageFiles::from_index(index))
}

impl fmt::Debug for ImageFolderBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ImageFolderBuilder")
            .field("root", &self.root)
            .field("classes", &self.classes)
            .finish_non_exhaustive()
    }
}
