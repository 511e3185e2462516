//! Lists of images in CSV or TSV.

mod labels;
mod numbers;
mod table;

use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use self::table::{Column, Table};
use super::{ImageFiles, Index};
use crate::dataset::labelled::ClassList;
use crate::failure::argument;
use crate::paths::expand_home;
use crate::{Error, ErrorKind, Result};

const PATH_NAMES: &[&str] = &[
    "path",
    "filepath",
    "imagepath",
    "imgpath",
    "filename",
    "imagename",
    "imagefile",
    "file",
    "image",
    "img",
];
const LABEL_NAMES: &[&str] =
    &["label", "labels", "class", "classes", "classname", "category", "target", "tags"];

/// A CSV or TSV file with a row for each image: its path, and a class, several classes or values.
///
/// The list is read as spreadsheets save it. What could mean two things is an error that names the
/// row and the setting that decides it.
///
/// ```no_run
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
        ImageListBuilder { list: expand_home(list.as_ref()), settings: Settings::default() }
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
    classes: Option<Vec<String>>,
    label_separator: Option<char>,
    decimal_comma: Option<bool>,
    encoding: Option<String>,
    allow_missing: bool,
}

impl ImageListBuilder {
    /// The folder that relative paths start from. The default is the list's own.
    pub fn root(mut self, root: impl AsRef<Path>) -> Self {
        self.settings.root = Some(expand_home(root.as_ref()));
        self
    }

    /// The column of paths. The default is the one called `path`, `file`, `filename`, `image` or
    /// the like. Letter case, spaces, dashes and underscores in names do not matter.
    pub fn path_column(mut self, name: impl Into<String>) -> Self {
        self.settings.path_column = Some(name.into());
        self
    }

    /// The column of classes. The default is the one called `label`, `class`, `category`, `target`
    /// or the like.
    pub fn label_column(mut self, name: impl Into<String>) -> Self {
        self.settings.label_column = Some(name.into());
        self
    }

    /// The classes in label order. By default whole numbers are their own labels, and names are sorted.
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

    /// Reads the list, with one class for each image.
    pub fn build(&self) -> Result<ImageFiles> {
        self.read(vec![self.labels()], |table| labels::single(table, self.class_list()?))
    }

    /// Reads the list, with any number of classes for each image. A target has a 1 for each class
    /// that the image has, and a 0 for the others.
    pub fn build_multi_label(&self) -> Result<ImageFiles<Vec<f32>>> {
        self.read(vec![self.labels()], |table| {
            labels::multiple(table, self.class_list()?, self.settings.label_separator)
        })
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
        let columns = names.iter().map(|name| Column::Named(name)).collect();
        self.read(columns, |table| {
            Ok((numbers::values(table, self.settings.decimal_comma)?, names.clone()))
        })
    }

    /// Reads the paths alone, for inference.
    pub fn build_unlabelled(&self) -> Result<ImageFiles<()>> {
        self.read(Vec::new(), |table| Ok((vec![(); table.len()], Vec::new())))
    }

    fn labels(&self) -> Column<'_> {
        self.settings
            .label_column
            .as_deref()
            .map_or(Column::Usual(LABEL_NAMES, "label_column"), Column::Named)
    }

    fn class_list(&self) -> Result<Option<ClassList>> {
        self.settings.classes.clone().map(ClassList::new).transpose()
    }

    /// `targets` gives each row's target, and the names that go with them.
    fn read<'a, T>(
        &'a self,
        mut columns: Vec<Column<'a>>,
        targets: impl FnOnce(&Table) -> Result<(Vec<T>, Vec<String>)>,
    ) -> Result<ImageFiles<T>> {
        let Settings { root, path_column, encoding, allow_missing, .. } = &self.settings;
        columns.insert(
            0,
            path_column.as_deref().map_or(Column::Usual(PATH_NAMES, "path_column"), Column::Named),
        );
        let root =
            root.clone().unwrap_or_else(|| self.list.parent().unwrap_or(Path::new("")).to_owned());
        let index = Table::read(&self.list, encoding.as_deref(), &columns).and_then(|table| {
            let (targets, classes) = targets(&table)?;
            let entry = |(row, target): (table::Row, T)| {
                let (path, exists) = find(&root, row.path());
                if !allow_missing && !exists {
                    let message = format!("{} is not a file; correct the row, or set the root that the paths start from", root.join(&path).display());
                    return Err(row.locate(Error::new(ErrorKind::NotFound, message)));
                }
                Ok((path, target))
            };
            let entries = table.rows().zip(targets).map(entry).collect::<Result<_>>()?;
            Ok(Index { root, entries, classes, ignored: Vec::new() })
        });
        index.map(ImageFiles::from_index).map_err(|error| error.with_path(&self.list))
    }
}

/// The path as the disk spells it, and whether it is there. Accents are encoded one way by macOS
/// and another by the rest.
fn find(root: &Path, cell: &str) -> (Box<Path>, bool) {
    let given = cell.replace('\\', "/");
    let respelt = [true, false].into_iter().map(|composed| {
        if composed { given.nfc().collect() } else { given.nfd().collect::<String>() }
    });
    let found =
        std::iter::once(given.clone()).chain(respelt).find(|path| root.join(path).is_file());
    (Path::new(found.as_ref().unwrap_or(&given)).into(), found.is_some())
}

fn bad_list(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::BadFile, message)
}
