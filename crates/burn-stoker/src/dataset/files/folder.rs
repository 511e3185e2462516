use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use super::walk::{self, Listing};
use super::{ImageFiles, Index};
use crate::dataset::labelled::ClassList;
use crate::failure::argument;
use crate::paths::expand_home;
use crate::{Error, ErrorKind, Result};

pub(crate) const SPLIT_NAMES: [&str; 7] =
    ["train", "training", "test", "testing", "val", "valid", "validation"];

/// Images sorted into a folder for each class: `root/cat/1.jpg`, `root/dog/more/2.png`.
///
/// Classes and files come in torchvision's order, so labels and indices are the same as there.
///
/// ```no_run
/// # use burn_stoker::prelude::*;
/// let train = ImageFolder::open("pets/train")?;
/// // A class that the validation folder lacks keeps its label.
/// let valid = ImageFolder::builder("pets/valid").classes(train.classes()).build()?;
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
            root: expand_home(root.as_ref()),
            classes: None,
            filter: Box::new(|_| true),
        }
    }
}

/// The settings of an [`ImageFolder`].
#[must_use]
pub struct ImageFolderBuilder {
    root: PathBuf,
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

    /// Indexes the files, without opening them.
    ///
    /// # Errors
    /// If there are no images, a class has none, or a folder is not in the list of classes.
    pub fn build(&self) -> Result<ImageFiles> {
        let Listing { folders, files } = walk::list(&self.root)?;
        let classes = match &self.classes {
            Some(names) => ClassList::new(names.clone())?,
            None => ClassList::new(self.class_names(&folders)?)?,
        };
        let mut index = self.empty_index();
        index.ignored.extend(files.iter().map(|name| Path::new(name).into()));
        for folder in &folders {
            let (before, label) =
                (index.entries.len(), folder.to_str().and_then(|name| classes.position(name)));
            self.add_files(Path::new(folder), label.unwrap_or(0), &mut index)?;
            let problem = match (label, index.entries.len() > before) {
                (None, true) => {
                    "this folder is not in the list of classes; add it, or leave it out with a filter"
                }
                (Some(_), false) if self.classes.is_none() => {
                    "this class has no images; remove the folder, or keep its label by giving the list of classes"
                }
                _ => continue,
            };
            return Err(argument(problem).with_path(self.root.join(folder)));
        }
        index.classes = classes.into_names();
        self.finish(index)
    }

    /// Indexes every image below the root, with no classes, for inference.
    pub fn build_unlabelled(&self) -> Result<ImageFiles<()>> {
        let mut index = self.empty_index();
        self.add_files(Path::new(""), (), &mut index)?;
        self.finish(index)
    }

    fn class_names(&self, folders: &[OsString]) -> Result<Vec<String>> {
        let refuse = |message: String| Err(argument(message).with_path(&self.root));
        if let Some(garbled) = folders.iter().find(|folder| folder.to_str().is_none()) {
            return refuse(format!("the folder name {garbled:?} is not Unicode; rename it"));
        }
        let names: Vec<_> =
            folders.iter().map(|folder| folder.to_string_lossy().into_owned()).collect();
        if names.is_empty() {
            return refuse("it has no class folders; sort the images into one for each class, or use build_unlabelled".into());
        }
        if names.iter().all(|name| SPLIT_NAMES.contains(&name.to_lowercase().as_str())) {
            return refuse(format!(
                "its folders {names:?} look like splits, not classes; give one of them as the root, or list them as the classes"
            ));
        }
        Ok(names)
    }

    fn empty_index<T>(&self) -> Index<T> {
        Index {
            root: self.root.clone(),
            entries: Vec::new(),
            classes: Vec::new(),
            ignored: Vec::new(),
        }
    }

    fn add_files<T: Copy>(&self, folder: &Path, target: T, index: &mut Index<T>) -> Result<()> {
        for relative in walk::files_below(&self.root, folder)? {
            let path = self.root.join(&relative);
            if (self.filter)(&path) {
                match walk::is_image(&path) {
                    true => index.entries.push((relative.as_path().into(), target)),
                    false => index.ignored.push(relative.as_path().into()),
                }
            }
        }
        Ok(())
    }

    fn finish<T>(&self, index: Index<T>) -> Result<ImageFiles<T>> {
        if index.entries.is_empty() {
            return Err(Error::new(
                ErrorKind::NotFound,
                "it holds no image files; check the path and any filter",
            )
            .with_path(&self.root));
        }
        Ok(ImageFiles::from_index(index))
    }
}

impl fmt::Debug for ImageFolderBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ImageFolderBuilder")
            .field("root", &self.root)
            .field("classes", &self.classes)
            .finish_non_exhaustive()
    }
}
