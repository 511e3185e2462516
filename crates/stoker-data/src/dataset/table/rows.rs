//! A table's columns, and choosing its rows.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde_json::Value;
use stoker_store::shards::Dictionary;

use super::cells::Cells;
use super::groups::Groups;
use super::objects::Objects;
use super::packed::Packed;
use crate::dataset::files::Files;
use crate::dataset::files::segmentation::MaskSettings;
use crate::dataset::names::folded;
use crate::dataset::options::{DataLayout, Options};
use crate::dataset::warning::Warning;
use crate::{Error, ErrorKind, Result};

/// What is read only if it is asked for.
pub(in crate::dataset) type Read<T> = Arc<dyn Fn() -> Result<T> + Send + Sync>;

/// `read` runs at most once.
pub(in crate::dataset) fn once<T: Clone + Send + Sync + 'static>(
    read: impl Fn() -> Result<T> + Send + Sync + 'static,
) -> Read<T> {
    let outcome = OnceLock::new();
    Arc::new(move || outcome.get_or_init(&read).clone())
}

pub(in crate::dataset) fn known<T: Clone + Send + Sync + 'static>(value: T) -> Read<T> {
    Arc::new(move || Ok(value.clone()))
}

#[derive(Clone)]
pub(in crate::dataset) struct Column {
    pub name: String,
    pub cells: Read<Cells>,
}

/// A list has its text among its other columns too, under the same name.
#[derive(Clone)]
pub(in crate::dataset) struct FileColumn<T = Files> {
    pub name: String,
    pub read: Read<T>,
}

#[derive(Clone)]
pub(in crate::dataset) struct Masks {
    pub files: Files,
    /// What the data says of them. Options overrule it.
    pub settings: MaskSettings,
}

/// A split that comes before another, and so numbers the classes that they share.
#[derive(Clone)]
pub(in crate::dataset) struct Earlier {
    pub table: Read<Table>,
    /// As little of it as declares its classes. `None` if all splits are known to declare the same.
    pub declaring: Option<Read<Table>>,
}

/// It is given a column's position and its name.
pub(super) type ColumnTest<'a> = &'a dyn Fn(usize, &str) -> bool;
/// Makes an error name a row.
pub(in crate::dataset) type Locate = Arc<dyn Fn(usize, Error) -> Error + Send + Sync>;
/// It is given a column's name, and whether that is to hold masks. `None` if there is no such column.
type OtherFiles = dyn Fn(&str, bool) -> Result<Option<Files>> + Send + Sync;
type Declared = dyn Fn(&str) -> Result<Option<Arc<[String]>>> + Send + Sync;

#[doc = include_str!("rows.md")]
#[derive(Clone)]
pub struct Table {
    /// The file or the folder that errors name.
    pub(in crate::dataset) origin: PathBuf,
    pub(in crate::dataset) layout: DataLayout,
    pub(in crate::dataset) options: Arc<Options>,
    pub(in crate::dataset) len: usize,
    pub(in crate::dataset) images: Option<FileColumn>,
    pub(in crate::dataset) masks: Option<FileColumn<Masks>>,
    pub(in crate::dataset) objects: Option<Read<Objects>>,
    pub(in crate::dataset) columns: Vec<Column>,
    /// One for each column, while its rows are all of some shards' images and its columns are as stored.
    pub(in crate::dataset) dictionaries: Vec<Read<Dictionary>>,
    /// What the numbers of a column, or of a `column.field`, stand for, if the data says.
    pub(in crate::dataset) declared: Arc<Declared>,
    pub(in crate::dataset) locate: Locate,
    /// The files that any other column holds or names.
    pub(in crate::dataset) other_files: Option<Arc<OtherFiles>>,
    /// Why it has no images, if it might have been meant to.
    pub(in crate::dataset) without_images: Option<Error>,
    /// Only a table with no images has them.
    pub(in crate::dataset) groups: Option<Groups<Self>>,
    /// The line of a list that names its columns, or else its first.
    pub(in crate::dataset) first_line: Option<u64>,
    /// Whether its cells were cut at semicolons, as where a point groups thousands.
    pub(in crate::dataset) has_semicolons: bool,
    /// The position of the column of classes, where the layout settles that.
    pub(in crate::dataset) class_column: Option<usize>,
    /// Whether it is a split that has none of the layout's annotation files.
    pub(in crate::dataset) is_unannotated: bool,
    /// What its shards say of themselves, if this library wrote them.
    pub(in crate::dataset) packed: Option<Arc<Packed>>,
    /// The training split is first.
    pub(in crate::dataset) earlier: Vec<Earlier>,
    /// What its reader has to say, if it is the split that was asked for.
    pub(in crate::dataset) warnings: Vec<Warning>,
    pub(in crate::dataset) ignored: Arc<[PathBuf]>,
}

impl Table {
    /// It has no columns yet.
    pub(in crate::dataset) fn new(
        origin: &Path,
        layout: DataLayout,
        options: &Arc<Options>,
        len: usize,
    ) -> Self {
        let path = origin.to_owned();
        Self {
            origin: origin.into(),
            layout,
            options: options.clone(),
            len,
            images: None,
            masks: None,
            objects: None,
            columns: Vec::new(),
            dictionaries: Vec::new(),
            declared: Arc::new(|_| Ok(None)),
            locate: Arc::new(move |row, error| error.with_samples([row]).with_path(&path)),
            other_files: None,
            without_images: None,
            groups: None,
            first_line: None,
            has_semicolons: false,
            class_column: None,
            is_unannotated: false,
            packed: None,
            earlier: Vec::new(),
            warnings: Vec::new(),
            ignored: Arc::default(),
        }
    }

    /// It has a row for each of `images`, by which errors name their rows.
    pub(in crate::dataset) fn of_images(
        origin: &Path,
        layout: DataLayout,
        options: &Arc<Options>,
        images: Files,
    ) -> Self {
        let (table, files) = (Self::new(origin, layout, options, images.len()), images.clone());
        Self {
            images: Some(FileColumn { name: "image".into(), read: known(images) }),
            locate: Arc::new(move |row, error| {
                error.with_samples([row]).with_path(files.path(row))
            }),
            ..table
        }
    }

    /// Adds the column of classes.
    pub(in crate::dataset) fn with_labels(
        mut self,
        name: &'static str,
        labels: Vec<usize>,
        classes: Arc<[String]>,
    ) -> Self {
        let others = self.declared.clone();
        self.declared =
            Arc::new(move |own| if own == name { Ok(Some(classes.clone())) } else { others(own) });
        self.class_column = Some(self.columns.len());
        self.columns.push(Column { name: name.into(), cells: known(Cells::Labels(labels.into())) });
        self
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no rows.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The names of its columns of values.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    pub(crate) fn ignored(&self) -> &[PathBuf] {
        &self.ignored
    }

    pub(in crate::dataset) fn cells(&self, column: usize) -> Result<Cells> {
        (self.columns[column].cells)().map_err(|error| error.with_path(&self.origin))
    }

    /// The columns that `name` could mean: by their names, as a key of a JSON file, or by position from 1.
    pub(in crate::dataset) fn columns_called(&self, name: &str) -> Vec<usize> {
        let (in_json, loosely) = (format!("json.{name}"), folded(name));
        let tests: [ColumnTest; 4] = [
            &|_, own| own == name,
            &|_, own| own == in_json,
            &|_, own| folded(own) == loosely,
            &|position, _| name.parse() == Ok(position + 1),
        ];
        let mut found = tests.into_iter().map(|test| self.columns_where(test));
        found.find(|found| !found.is_empty()).unwrap_or_default()
    }

    pub(super) fn columns_where(&self, test: impl Fn(usize, &str) -> bool) -> Vec<usize> {
        self.columns().enumerate().filter(|&(at, name)| test(at, name)).map(|(at, _)| at).collect()
    }

    /// The one column that `name` means.
    pub(in crate::dataset) fn position(&self, name: &str) -> Result<usize> {
        match self.columns_called(name)[..] {
            [only] => Ok(only),
            [] => Err(self.has_no_column(name)),
            _ => Err(self.refuse_columns(format!(
                "several of its columns are called {name:?}; give one's position from 1"
            ))),
        }
    }

    pub(super) fn has_no_column(&self, name: &str) -> Error {
        let all = self.listed(0..self.columns.len());
        self.refuse_columns(format!("it has no column called {name:?}; choose from {all}"))
    }

    /// Whether its rows have images.
    pub fn has_images(&self) -> bool {
        self.images.is_some()
    }

    /// The first few names of `columns`, for a message.
    pub(super) fn listed(&self, columns: impl IntoIterator<Item = usize>) -> String {
        const SHOWN: usize = 20;
        let names = columns.into_iter().map(|at| super::cells::shown(&self.columns[at].name));
        format!("[{}]", Vec::from_iter(names.take(SHOWN)).join(", "))
    }

    pub(super) fn refuse_columns(&self, cause: String) -> Error {
        let error = Error::new(ErrorKind::BadFile, cause).with_path(&self.origin);
        self.first_line.iter().fold(error, |error, line| error.with_context(format!("row {line}")))
    }

    pub(super) fn refuse(&self, row: usize, cause: String) -> Error {
        (self.locate)(row, Error::new(ErrorKind::BadFile, cause))
    }

    pub(in crate::dataset) fn image_files(&self) -> Result<Files> {
        let Some(images) = &self.images else {
            let cause =
                format!("none of its columns {} holds images", self.listed(0..self.columns.len()));
            let error = self.refuse_columns(cause).with_fix("read its rows with Table::rows", []);
            return Err(self
                .without_images
                .clone()
                .map_or(error, |why| why.with_path(&self.origin)));
        };
        (images.read)().map_err(|error| error.with_path(&self.origin))
    }

    /// The table of these `rows` alone.
    pub(in crate::dataset) fn select(&self, rows: Vec<usize>) -> Self {
        fn part<T: Clone + Send + Sync + 'static>(
            whole: &Read<T>,
            rows: &Arc<[usize]>,
            select: fn(&T, &[usize]) -> T,
        ) -> Read<T> {
            let (whole, rows) = (whole.clone(), rows.clone());
            once(move || Ok(select(&whole()?, &rows)))
        }

        let (rows, mut table) = (Arc::<[usize]>::from(rows), self.clone());
        for Column { cells, .. } in &mut table.columns {
            *cells = part(cells, &rows, Cells::select);
        }
        if let Some(FileColumn { read, .. }) = &mut table.images {
            *read = part(read, &rows, Files::select);
        }
        if let Some(FileColumn { read, .. }) = &mut table.masks {
            *read = part(read, &rows, |all, rows| Masks {
                files: all.files.select(rows),
                ..all.clone()
            });
        }
        table.objects = table.objects.map(|objects| part(&objects, &rows, Objects::select));
        table.groups = table.groups.map(|groups| groups.select(&rows, Self::select));
        if let Some(find) = table.other_files.take() {
            let rows = rows.clone();
            table.other_files = Some(Arc::new(move |name, is_mask| {
                Ok(find(name, is_mask)?.map(|all| all.select(&rows)))
            }));
        }
        let locate = table.locate;
        Self {
            len: rows.len(),
            dictionaries: Vec::new(),
            locate: Arc::new(move |row, error| locate(rows[row], error)),
            ..table
        }
    }

    /// The different values of a column of shards.
    pub(super) fn dictionary(&self, column: usize) -> Result<Option<Dictionary>> {
        let dictionary = self.dictionaries.get(column).map(|read| read());
        dictionary.transpose().map_err(|error| error.with_path(&self.origin))
    }

    /// Rows that have every value of `column`, with the first row of each among them. What is judged of those holds
    /// for all the rows, which shards may have too many of to hold.
    pub(super) fn with_each_value(&self, column: usize) -> Result<Self> {
        let Some(dictionary) = self.dictionary(column)? else { return Ok(self.clone()) };
        let (rows, values): (Vec<_>, Vec<_>) = dictionary.entries().iter().cloned().unzip();
        let mut table = self.select(rows);
        table.columns[column].cells = known(Cells::Json(values.into()));
        Ok(table)
    }

    /// The rows of some lists, one after another. A column that one lacks is missing there.
    pub(in crate::dataset) fn joined(mut tables: Vec<Self>) -> Result<Self> {
        if tables.len() == 1 {
            return Ok(tables.swap_remove(0));
        }
        let mut all = Self {
            len: tables.iter().map(Self::len).sum(),
            columns: Vec::new(),
            dictionaries: Vec::new(),
            ..tables[0].clone()
        };
        for name in tables.iter().flat_map(Self::columns) {
            if all.columns().all(|known| known != name) {
                let part = |table: &Self| match table.columns().position(|own| own == name) {
                    Some(at) => table.cells(at),
                    None => Ok(Cells::Json(vec![Value::Null; table.len].into())),
                };
                let parts = tables.iter().map(part).collect::<Result<Vec<_>>>()?;
                all.columns.push(Column { name: name.into(), cells: known(Cells::joined(&parts)) });
            }
        }
        fn chained(parts: Vec<Files>) -> Files {
            Files::of_paths(parts[0].tree(), parts.iter().flat_map(Files::paths))
        }
        if let Some(column) = &mut all.images {
            column.read =
                known(chained(tables.iter().map(Self::image_files).collect::<Result<_>>()?));
        }
        let finders = Vec::from_iter(tables.iter().map(|table| table.other_files.clone()));
        all.other_files = Some(Arc::new(move |name, is_mask| {
            let parts = finders
                .iter()
                .map(|find| find.as_ref().map_or(Ok(None), |find| find(name, is_mask)));
            Ok(parts.collect::<Result<Option<Vec<_>>>>()?.map(chained))
        }));
        let masks =
            tables.iter().map(|table| Some((table.masks.as_ref()?.read)().map(|own| own.files)));
        let masks = masks.collect::<Option<Result<Vec<_>>>>().transpose()?.map(chained);
        all.masks = all.masks.zip(masks).map(|(column, files)| FileColumn {
            read: known(Masks { files, settings: MaskSettings::default() }),
            ..column
        });
        all.locate = Arc::new(move |mut row, error| {
            let holder = tables
                .iter()
                .find(|table| row.checked_sub(table.len).map(|rest| row = rest).is_none());
            (holder.expect("the row is in range").locate)(row, error)
        });
        Ok(all)
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Table")
            .field("origin", &self.origin)
            .field("len", &self.len)
            .field("columns", &Vec::from_iter(self.columns()))
            .finish_non_exhaustive()
    }
}
