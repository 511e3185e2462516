use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};

use stoker_core::warn;
use stoker_store::expand_home;
use stoker_store::walk::{self, Listing};

use super::image_names::is_image;
use super::layout::{self, Layout};
use super::{ImageFiles, ImageList, Index};
use crate::dataset::labelled::ClassList;
use crate::failure::argument;
use crate::{Error, ErrorKind, Result, Setting};

/// Images sorted into a folder for each class: `root/cat/1.jpg`, `root/dog/more/2.png`.
///
/// Classes and files come in torchvision's order, so labels and indices are the same as there.
/// A folder with no classes of its own, but a `metadata.csv` or `metadata.jsonl`, is read as that
/// [`ImageList`].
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
    /// If there are no images, a class has none, or a folder is not in the list of classes. With no
    /// such list, also if the folders look like something else than classes, as those of VOC do.
    pub fn build(&self) -> Result<ImageFiles> {
        let listing = walk::list(&self.root)?;
        if let Some(names) = &self.classes {
            return self.build_classes(listing, ClassList::new(names.clone())?);
        }
        match layout::recognise(&self.root, &listing)? {
            Layout::Classes => {}
            Layout::Listed(list) if layout::is_metadata(&list) => return self.build_listed(&list),
            other => return Err(other.refusal().with_path(&self.root)),
        }
        let names = self.class_names(&listing.folders)?;
        let files = self.build_classes(listing, ClassList::new(names.clone())?)?;
        if let [only] = &names[..] {
            warn(layout::one_class(&self.root, only));
        }
        Ok(files)
    }

    fn build_listed(&self, list: &Path) -> Result<ImageFiles> {
        let all = ImageList::open(list)?;
        let mut index = self.empty_index();
        let is_kept = |(path, _): &&(Box<Path>, usize)| (self.filter)(&all.index.root.join(path));
        index.entries.extend(all.index.entries.iter().filter(is_kept).cloned());
        (index.root, index.classes) = (all.index.root.clone(), all.index.classes.clone());
        self.finish(index)
    }

    fn build_classes(
        &self,
        Listing { folders, files }: Listing,
        classes: ClassList,
    ) -> Result<ImageFiles> {
        let mut index = self.empty_index();
        index.ignored.extend(files.iter().map(|name| Path::new(name).into()));
        for folder in &folders {
            let (before, label) =
                (index.entries.len(), folder.to_str().and_then(|name| classes.position(name)));
            self.add_files(Path::new(folder), label.unwrap_or(0), &mut index)?;
            let problem = match (label, index.entries.len() > before) {
                (None, true) => argument("this folder is not in the list of classes")
                    .with_fix("add it, or leave it out with {}", [Setting::Filter]),
                (Some(_), false) if self.classes.is_none() => argument("this class has no images")
                    .with_fix(
                        "remove the folder, or keep its label by giving the list of {}",
                        [Setting::Classes],
                    ),
                _ => continue,
            };
            return Err(problem.with_path(self.root.join(folder)));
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
        let refuse = |error: Error| Err(error.with_path(&self.root));
        if let Some(garbled) = folders.iter().find(|folder| folder.to_str().is_none()) {
            return refuse(argument(format!(
                "the folder name {garbled:?} is not Unicode; rename it"
            )));
        }
        let names: Vec<_> =
            folders.iter().map(|folder| folder.to_string_lossy().into_owned()).collect();
        if names.is_empty() {
            let fix = "sort the images into one for each class, or use {}";
            return refuse(
                argument("it has no class folders").with_fix(fix, [Setting::Unlabelled]),
            );
        }
        if names.iter().all(|name| layout::is_split(name)) {
            let cause = format!("its folders {names:?} look like splits, not classes");
            let fix = "open one of them, or list them as the {}";
            return refuse(argument(cause).with_fix(fix, [Setting::Classes]));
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
                match is_image(&path) {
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
