//! Lists of images in CSV, TSV, plain text or JSON lines.

pub(super) mod columns;
pub(super) mod labels;
mod locator;
mod numbers;
mod outline;
mod records;
pub(super) mod table;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use stoker_store::Tree;

use self::columns::Column;
use self::locator::Locator;
use self::table::Table;
use super::training_split::{Labels, training_twin, unreadable_twin};
use super::{ImageFiles, Index, metadata};
use crate::dataset::labelled::ClassList;
use crate::failure::{argument, bad_file};
use crate::{Error, ErrorKind, Result, Setting, Storage};

/// A file with a row for each image: its path or id, and a class, several classes or values. It may
/// be CSV, TSV, text separated by spaces, or JSON lines; or a folder that holds a `metadata.csv` or
/// `metadata.jsonl`.
///
/// The list is read as spreadsheets save it. Where only one reading fits the files on disk, it is
/// taken. What could mean two things is an error that names the
/// row and the setting that decides it.
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let pets = ImageList::open("pets.csv")?;
/// let ages = ImageList::builder("faces.csv").path_column("photo").build_values(["age"])?;
/// # Ok::<(), burn_stoker::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct ImageList;

impl ImageList {
    /// Reads a list with one class for each image, from columns with the usual names.
    pub fn open(list: impl AsRef<Path>) -> Result<ImageFiles> {
        Self::builder(list).build()
    }

    /// Starts to describe the list at `list`.
    pub fn builder(list: impl AsRef<Path>) -> ImageListBuilder {
        ImageListBuilder { list: list.as_ref().into(), settings: Settings::default() }
    }
}

/// The settings of an [`ImageList`].
#[derive(Debug, Clone)]
#[must_use]
pub struct ImageListBuilder {
    list: PathBuf,
    settings: Settings,
}

#[derive(Debug, Clone, Default)]
struct Settings {
    root: Option<PathBuf>,
    path_column: Option<String>,
    label_column: Option<String>,
    path_template: Option<String>,
    header: Option<bool>,
    classes: Option<Vec<String>>,
    label_separator: Option<char>,
    decimal_comma: Option<bool>,
    encoding: Option<String>,
    allow_missing: bool,
    storage: Storage,
}

impl ImageListBuilder {
    /// The folder that relative paths start from. The default is the list's own, or else the one
    /// folder in that which has the files.
    pub fn root(mut self, root: impl AsRef<Path>) -> Self {
        self.settings.root = Some(root.as_ref().into());
        self
    }

    /// The column of paths. The default is the one called `path`, `file`, `filename`, `image` or
    /// the like, or else the one that names files.
    ///
    /// Any column is given by its name, in which letter case, spaces, dashes and underscores do not
    /// matter, or by its position, such as `"1"` for the first.
    pub fn path_column(mut self, name: impl Into<String>) -> Self {
        self.settings.path_column = Some(name.into());
        self
    }

    /// The column of classes. The default is the one called `label`, `class`, `category`, `target`
    /// or the like, or else the only one beside the paths.
    pub fn label_column(mut self, name: impl Into<String>) -> Self {
        self.settings.label_column = Some(name.into());
        self
    }

    /// How a row becomes a path, such as `"images/{label}/{}.jpg"`. `{}` stands for the column of
    /// paths, and a name or a position in braces for that column. By default the cell is the path,
    /// with or without its extension.
    pub fn path_template(mut self, template: impl Into<String>) -> Self {
        self.settings.path_template = Some(template.into());
        self
    }

    /// Whether the first row names the columns. By default it does unless it looks like the rest.
    pub fn header(mut self, has_header: bool) -> Self {
        self.settings.header = Some(has_header);
        self
    }

    /// The classes in label order. By default whole numbers are their own labels, and names are sorted. A
    /// list such as `val.csv` takes those of the `train.csv` beside it.
    pub fn classes(mut self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        self.settings.classes = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// What separates several classes in one cell. The default is any of `;`, `|` and `,`.
    pub fn label_separator(mut self, separator: char) -> Self {
        self.settings.label_separator = Some(separator);
        self
    }

    /// Whether `1,234` is a little over one. By default the list's other numbers decide.
    pub fn decimal_comma(mut self, decimal_comma: bool) -> Self {
        self.settings.decimal_comma = Some(decimal_comma);
        self
    }

    /// The encoding of a list with no byte-order mark, such as `"windows-1252"`. The default is UTF-8.
    pub fn encoding(mut self, name: impl Into<String>) -> Self {
        self.settings.encoding = Some(name.into());
        self
    }

    /// Whether to leave a missing file to fail when it is read. By default, building fails.
    pub fn allow_missing(mut self, allow_missing: bool) -> Self {
        self.settings.allow_missing = allow_missing;
        self
    }

    /// How a URL is reached, and what is kept of it on disk.
    pub fn storage(mut self, storage: Storage) -> Self {
        self.settings.storage = storage;
        self
    }

    /// Reads the list, with one class for each image.
    pub fn build(&self) -> Result<ImageFiles> {
        self.read_labels(|table| labels::single(table, self.class_list()?))
    }

    /// Reads the list, with any number of classes for each image. A target has a 1 for each class
    /// that the image has, and a 0 for the others.
    pub fn build_multi_label(&self) -> Result<ImageFiles<Vec<f32>>> {
        let separator = self.settings.label_separator;
        Ok(self
            .read_labels(|table| labels::multiple(table, self.class_list()?, separator))?
            .multi_hot())
    }

    /// Reads the list, with the numbers in `columns` as each image's target.
    pub fn build_values(
        &self,
        columns: impl IntoIterator<Item: Into<String>>,
    ) -> Result<ImageFiles<Vec<f32>>> {
        let names: Vec<String> = columns.into_iter().map(Into::into).collect();
        if names.is_empty() {
            return Err(argument(
                "no column of values is named; name one, or use build_unlabelled",
            ));
        }
        let columns = names.iter().map(|name| Column::Given(name)).collect();
        self.read(columns, |table| {
            Ok((numbers::values(table, self.settings.decimal_comma)?, names.clone()))
        })
    }

    /// Reads a list of paths, whose classes are the folders that their files are in.
    pub fn build_by_folder(&self) -> Result<ImageFiles> {
        let files = self.build_unlabelled()?;
        let folder_of = |index| {
            let path = files.path(index);
            let name = path.parent().and_then(Path::file_name).and_then(|name| name.to_str());
            name.map(String::from)
                .ok_or_else(|| bad_file(&path, "no folder names its class; move it into one"))
        };
        let folders = (0..files.targets().len()).map(folder_of).collect::<Result<Vec<_>>>()?;
        let found = ClassList::merged(BTreeSet::from_iter(&folders));
        let labels = folders.iter().filter_map(|name| found.position(name)).collect();
        let files = ImageFiles { classes: found.into_names().into(), ..files.with_targets(labels) };
        if let Some(classes) = &self.settings.classes {
            return files.relabelled(classes.clone());
        }
        let folders_in = |table: &Table| {
            let folder_of = |row: table::Row| {
                Some(locator::as_path(row.path()).parent()?.file_name()?.to_str()?.to_owned())
            };
            Ok(ClassList::merged(&BTreeSet::from_iter(table.rows().filter_map(folder_of)))
                .into_names())
        };
        self.sharing_classes(files, &[], folders_in)
    }

    /// Reads the paths alone, for inference.
    pub fn build_unlabelled(&self) -> Result<ImageFiles<()>> {
        self.read(Vec::new(), |table| Ok((vec![(); table.len()], Vec::new())))
    }

    fn labels(&self) -> Column<'_> {
        self.settings.label_column.as_deref().map_or(Column::Labels, Column::Given)
    }

    fn class_list(&self) -> Result<Option<ClassList>> {
        self.settings.classes.clone().map(ClassList::new).transpose()
    }

    fn read_labels<T: Labels>(
        &self,
        targets: impl Fn(&Table) -> Result<(Vec<T>, Vec<String>)>,
    ) -> Result<ImageFiles<T>> {
        let files = self.read(vec![self.labels()], &targets)?;
        match self.settings.classes {
            Some(_) => Ok(files),
            None => self.sharing_classes(files, &[self.labels()], |table| Ok(targets(table)?.1)),
        }
    }

    /// Gives `files` the classes that `classes_in` finds in the `columns` of the training list beside this one.
    fn sharing_classes<T: Labels>(
        &self,
        files: ImageFiles<T>,
        columns: &[Column],
        classes_in: impl FnOnce(&Table) -> Result<Vec<String>>,
    ) -> Result<ImageFiles<T>> {
        let tree = files.source.tree().clone();
        let list = self.list_in(&tree)?;
        let Some(twin) = training_twin(&tree, &list) else { return Ok(files) };
        let root = self.settings.root.as_ref().map(|root| tree.enter(root));
        let root = root.map(|root| training_twin(&tree, &root).unwrap_or(root));
        let table = Table::read(&twin, &self.settings, columns, &Locator::new(&tree, &twin, root));
        let are_numbered =
            files.classes.iter().zip(0_usize..).all(|(name, label)| *name == label.to_string());
        match table.and_then(|table| classes_in(&table)) {
            Ok(training) => Ok(files.sharing_classes(Some(training), &list)),
            // Numbers are their own labels, whatever the training list holds.
            Err(_) if are_numbered => Ok(files),
            Err(error) => Err(unreadable_twin(error.with_path(twin), &list)),
        }
    }

    fn list_in(&self, tree: &Tree) -> Result<PathBuf> {
        match tree.enter(&self.list) {
            folder if tree.is_folder(&folder) => {
                metadata::metadata_in(tree, &folder).ok_or_else(|| {
                    argument(
                        "this folder has no metadata.csv or metadata.jsonl; give the list's file",
                    )
                    .with_path(&folder)
                })
            }
            list => Ok(list),
        }
    }

    /// `targets` gives each row's target, and the names that go with them.
    fn read<T>(
        &self,
        columns: Vec<Column>,
        targets: impl FnOnce(&Table) -> Result<(Vec<T>, Vec<String>)>,
    ) -> Result<ImageFiles<T>> {
        let tree = Tree::new(&self.settings.storage);
        let list = self.list_in(&tree)?;
        let mut locator =
            Locator::new(&tree, &list, self.settings.root.as_ref().map(|root| tree.enter(root)));
        let index = Table::read(&list, &self.settings, &columns, &locator).and_then(|table| {
            let (targets, classes) = targets(&table)?;
            let root = locator.settle_root(table.spread_rows().map(table::Row::path))?;
            // There each look would cost a request, so a missing file fails when it is read.
            let is_unlisted = tree.is_unlisted(&root);
            let find = |cell: &str| {
                if is_unlisted {
                    Ok(Some(locator::as_path(cell)))
                } else {
                    locator.find(&root, cell)
                }
            };
            let entry = |(row, target): (table::Row, T)| match find(row.path()) {
                Ok(Some(path)) => Ok((path, target)),
                Ok(None) if self.settings.allow_missing => {
                    Ok((locator::as_path(row.path()), target))
                }
                Ok(None) => Err(row.locate(not_a_file(&root.join(locator::as_path(row.path()))))),
                Err(error) => Err(row.locate(error)),
            };
            let entries = table.rows().zip(targets).map(entry).collect::<Result<_>>()?;
            Ok(Index { entries, classes, ..Index::new(&tree, root) })
        });
        index.map(ImageFiles::from_index).map_err(|error| error.with_path(list))
    }
}

fn not_a_file(path: &Path) -> Error {
    Error::new(ErrorKind::NotFound, format!("{} is not a file", path.display())).with_fix(
        "correct the row, or set the {} that the paths start from, or a {}",
        [Setting::Root, Setting::PathTemplate],
    )
}

fn bad_list(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::BadFile, message)
}
