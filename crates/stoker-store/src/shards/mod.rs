//! Files that each hold many samples: Parquet files, and WebDataset's tar files.
//!
//! Both are tables. A row is a sample, and a column holds files, such as images, or values, such as labels.

mod dictionary;
mod files;
#[cfg(feature = "parquet")]
mod parquet;
mod repository;
mod row_group;
mod selection;
mod web_dataset;
pub mod write;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use stoker_core::failure::bad_file;
use stoker_core::{Error, ErrorKind, Result};

pub use self::dictionary::Dictionary;
pub use self::files::Files;
pub use self::repository::{Card, Split, is_same_split, usual_split};
pub use self::row_group::RowGroup;
pub use self::selection::Choice;
pub use self::web_dataset::write_indexes;
pub use crate::archive::is_tar;
use crate::{Object, Tree, extension_of};

/// A block shuffle reads about so much from one place. The cache's own blocks add a sixteenth at its ends.
pub const BLOCK_BYTES: u64 = 8 << 20;
const SHARDS_AT_ONCE: usize = 32;
/// Where a Parquet file's footer, or a split in `_info.json`, has the [declaration](Shards::declaration).
const DECLARATION_KEY: &str = "stoker";

/// The kinds of shard.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// Apache Parquet.
    Parquet,
    /// Tar files, in which the members of a sample share the start of their names.
    WebDataset,
}

impl Format {
    /// By its name.
    pub fn of(path: &Path) -> Option<Self> {
        match extension_of(path).as_str() {
            "parquet" | "parq" | "pq" => Some(Self::Parquet),
            _ => is_tar(path).then_some(Self::WebDataset),
        }
    }
}

/// A column of values.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ValueColumn {
    /// In a tar file, a field such as `cls`, or a key of one, such as `json.label`.
    pub name: String,
    /// What its numbers stand for, if the data says.
    #[serde(skip)]
    pub classes: Option<Arc<[String]>>,
    /// The fields of a column of structs, each named `column.field`.
    #[serde(skip)]
    pub fields: Vec<ValueColumn>,
}

#[derive(Clone, Serialize, Deserialize)]
struct FileColumn {
    name: String,
    /// `None` if only its bytes can tell.
    holds_images: Option<bool>,
}

impl FileColumn {
    fn may_hold_images(&self) -> bool {
        self.holds_images != Some(false) || self.holds_arrays()
    }

    /// An array is an image where its sample has no other.
    fn holds_arrays(&self) -> bool {
        self.name.rsplit('.').next().is_some_and(|suffix| suffix.eq_ignore_ascii_case("npy"))
    }
}

/// What a shard holds.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Contents {
    values: Vec<ValueColumn>,
    files: Vec<FileColumn>,
    /// Each set of `files` that some row has.
    shapes: Vec<Vec<usize>>,
    /// The rows, as runs of one shape: how many, and which.
    runs: Vec<(u32, usize)>,
    #[serde(skip)]
    declaration: Option<Arc<Value>>,
}

impl Contents {
    fn len(&self) -> usize {
        self.runs.iter().map(|&(rows, _)| rows as usize).sum()
    }

    fn value_column(&self, name: &str) -> Option<usize> {
        self.values.iter().position(|column| column.name == name)
    }
}

/// Refuses a column that has `found` cells for `len` rows.
fn require_cells(shard: &dyn Shard, name: &str, found: usize, len: usize) -> Result<()> {
    if found == len {
        return Ok(());
    }
    let cause =
        format!("its column {name:?} has {found} rows, not {len}; replace it with a whole copy");
    Err(bad_file(shard.path(), cause))
}

/// Rows that lie together, and their bytes.
type Block = (Range<usize>, u64);

/// Columns are given by their position in its [`Contents`].
trait Shard: Send + Sync {
    fn path(&self) -> &Path;

    fn tree(&self) -> &Tree;

    fn contents(&self) -> &Contents;

    /// One for each row.
    fn cells(&self, column: usize) -> Result<Vec<Value>>;

    /// The same as a list in JSON, which is far smaller.
    fn json(&self, column: usize) -> Result<Vec<u8>>;

    /// The rows whose values are stored together, and roughly what those take in memory.
    fn groups(&self) -> Result<Vec<Block>> {
        let Contents { values, .. } = self.contents();
        let len = self.contents().len();
        Ok(vec![(0..len, (len * values.len() * size_of::<Value>()) as u64)])
    }

    /// One for each row of a group.
    fn cells_in(&self, _group: usize, column: usize) -> Result<Vec<Value>> {
        self.cells(column)
    }

    /// A group's values, with NaN for a null, if they are plain numbers that a float holds exactly.
    fn numbers_in(&self, _group: usize, _column: usize) -> Result<Option<Vec<f64>>> {
        Ok(None)
    }

    /// What errors call a row's file.
    fn file_path(&self, row: usize, column: usize) -> PathBuf;

    fn open(&self, row: usize, column: usize) -> Result<Arc<dyn Object>>;

    /// Refuses a column whose files are plainly all lost, where that is cheap to tell.
    fn require_files(&self, _column: usize) -> Result<()> {
        Ok(())
    }

    /// All the rows, in pieces of about [`BLOCK_BYTES`], or larger where only that much can be read.
    fn blocks(&self, column: usize) -> Result<Vec<Block>>;
}

/// Shards, whose rows follow each other. Columns go by name, so they may differ from shard to shard.
#[derive(Clone)]
pub struct Shards(Arc<[Arc<dyn Shard>]>);

impl Shards {
    /// Reads what tells where their rows are.
    pub fn open(tree: &Tree, format: Format, paths: &[PathBuf]) -> Result<Self> {
        if let Some(zip) = paths.iter().find(|path| extension_of(path) == "zip") {
            return Err(bad_file(zip, "it is a zip file, not a shard; open it by itself"));
        }
        let mut shards = match format {
            Format::WebDataset => web_dataset::open_all(tree, paths)?,
            #[cfg(feature = "parquet")]
            Format::Parquet => parquet::open_all(tree, paths)?,
            #[cfg(not(feature = "parquet"))]
            Format::Parquet => {
                let cause = "this build reads no Parquet; turn on burn-stoker's `parquet` feature";
                return Err(paths
                    .iter()
                    .fold(stoker_core::failure::argument(cause), |error, path| {
                        error.with_path(path)
                    }));
            }
        };
        shards.retain(|shard| shard.contents().len() > 0);
        if shards.is_empty() {
            let error = Error::new(ErrorKind::NotFound, "it holds no samples; check the path");
            return Err(paths.iter().fold(error, Error::with_path));
        }
        let shards = Self(shards.into());
        tree.indexes().make_room_for(shards.row_count());
        Ok(shards)
    }

    fn row_count(&self) -> u64 {
        self.0.iter().map(|shard| shard.contents().len() as u64).sum()
    }

    /// The names of all the columns of values, each once.
    pub fn value_columns(&self) -> Vec<&str> {
        let mut seen = std::collections::HashSet::new();
        let names = self
            .0
            .iter()
            .flat_map(|shard| &shard.contents().values)
            .map(|column| column.name.as_str());
        names.filter(|name| seen.insert(*name)).collect()
    }

    /// Whether any column of files is not known to hold something else.
    pub fn may_have_images(&self) -> bool {
        let mut files = self.0.iter().flat_map(|shard| &shard.contents().files);
        files.any(FileColumn::may_hold_images)
    }

    /// What the numbers in the column, or the `column.field`, `name` stand for, if the data says.
    pub fn classes(&self, name: &str) -> Result<Option<Arc<[String]>>> {
        let mut declared = self.0.iter().filter_map(|shard| {
            let values = &shard.contents().values;
            let mut columns = values.iter().chain(values.iter().flat_map(|column| &column.fields));
            let column = columns.find(|column| column.name == name)?;
            Some((shard.path(), column.classes.as_ref()?))
        });
        let Some((first, classes)) = declared.next() else { return Ok(None) };
        match declared.find(|(_, other)| !Arc::ptr_eq(other, classes) && *other != classes) {
            Some((path, _)) => Err(bad_file(
                path,
                format!("its classes are not those of {}; open each by itself", first.display()),
            )),
            None => Ok(Some(classes.clone())),
        }
    }

    /// What this library's writer has said of their rows, if it wrote them.
    pub fn declaration(&self) -> Result<Option<&Value>> {
        let (first, declaration) = (self.0[0].path(), &self.0[0].contents().declaration);
        match self.0.iter().find(|shard| shard.contents().declaration != *declaration) {
            Some(other) => Err(bad_file(
                other.path(),
                format!(
                    "its classes or its target are not those of {}; open each by itself",
                    first.display()
                ),
            )),
            None => Ok(declaration.as_deref()),
        }
    }

    /// Whether some image has another file in its row, as none has in a tar file of plain folders. With no images,
    /// every row must have several.
    pub fn is_grouped(&self) -> bool {
        let has_images = self.may_have_images();
        self.0.iter().any(|shard| {
            let Contents { files, shapes, values, .. } = shard.contents();
            if !has_images {
                return !values.is_empty() && shapes.iter().all(|shape| shape.len() > 1);
            }
            shapes.iter().any(|shape| {
                shape.len() > 1 && shape.iter().any(|&file| files[file].may_hold_images())
            })
        })
    }
}
