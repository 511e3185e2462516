//! A Parquet file as a shard.

mod cells;
mod columns;
mod snappy;
mod survey;
mod units;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, ParquetMetaData, ParquetMetaDataOptions,
    ParquetMetaDataReader, ParquetStatisticsPolicy, RowGroupMetaData,
};
use serde_json::Value;
use stoker_core::failure::{bad_file, failed_read};
use stoker_core::object::changed;
use stoker_core::{Error, ErrorKind, Result};

use self::columns::{Binary, Columns, Source, are_alike};
use self::units::Units;
use super::{Block, Contents, SHARDS_AT_ONCE, Shard};
use crate::expansion::require_modest;
use crate::index_cache::{Cached, Footprint};
use crate::{Object, Tree, in_parallel, is_remote};

/// What is read of a file's end, in the hope that its footer fits.
const FOOTER_GUESS: u64 = 64 << 10;
/// What the index takes for a row.
const BYTES_FOR_ROW: u64 = 32;
/// What a path takes, roughly, in a JSON object of its own.
const BYTES_FOR_PATH: usize = 768;
/// A column chunk this small holds no images, unless they are all alike.
const TINY_CHUNK: i64 = 4096;

struct ParquetFile {
    tree: Tree,
    file: Arc<dyn Object>,
    groups: Cached<Vec<RowGroupMetaData>>,
    /// The checksum of the footer, which must be the same when it is read again.
    checksum: u32,
    contents: Contents,
    /// One for each of the contents' values, and of its files.
    sources: Vec<Source>,
    binaries: Vec<BinaryColumn>,
}

struct BinaryColumn {
    binary: Binary,
    units: Cached<Units>,
    /// The paths beside the bytes, which are read only for a row that has no bytes.
    paths: Cached<Vec<Value>>,
}

/// Runs the `parquet` crate, which panics on some damaged files.
fn guarded<T>(path: &Path, work: impl FnOnce() -> parquet::errors::Result<T>) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(work)).map_err(|_| "the decoder gave up".into());
    outcome
        .and_then(|result| result.map_err(|error| error.to_string()))
        .map_err(|cause| damaged(path, &cause))
}

fn damaged(path: &Path, cause: &str) -> Error {
    failed_read(path, std::io::Error::other(cause))
}

/// With the checksum of its bytes.
fn footer(file: &dyn Object) -> Result<(ParquetMetaData, u32)> {
    let (path, size) = (file.path(), file.size());
    let last = |len: u64| {
        file.gather(std::slice::from_ref(&(size.saturating_sub(len)..size)))
            .map(|parts| parts.concat())
    };
    let mut tail = last(FOOTER_GUESS)?;
    let len = match tail[..] {
        [.., a, b, c, d, b'P', b'A', b'R', b'1'] => u64::from(u32::from_le_bytes([a, b, c, d])) + 8,
        [.., b'P', b'A', b'R', b'E'] => {
            return Err(bad_file(
                path,
                "it is encrypted, which is not supported; write it again without",
            ));
        }
        _ if tail.starts_with(b"version https://git-lfs") => {
            return Err(bad_file(path, "it is a Git LFS pointer; run `git lfs pull`"));
        }
        _ => {
            return Err(bad_file(
                path,
                "it is cut short, or no Parquet file; replace it with a whole copy",
            ));
        }
    };
    file.require_within(&(0..len))?;
    if len > FOOTER_GUESS {
        tail = last(len)?;
    }
    let options =
        ParquetMetaDataOptions::new().with_column_stats_policy(ParquetStatisticsPolicy::SkipAll);
    let bytes = &tail[tail.len() - len as usize..tail.len() - 8];
    let decode = || ParquetMetaDataReader::decode_metadata_with_options(bytes, Some(&options));
    Ok((guarded(path, decode)?, crc32fast::hash(bytes)))
}

fn filled_groups(footer: &ParquetMetaData) -> (Vec<RowGroupMetaData>, Footprint) {
    let groups = footer.row_groups().iter().filter(|group| group.num_rows() != 0).cloned();
    (groups.collect(), Footprint { bytes: footer.memory_size(), samples: 0 })
}

pub(super) fn open_all(tree: &Tree, paths: &[PathBuf]) -> Result<Vec<Arc<dyn Shard>>> {
    // Each file names the classes, which would take more time and memory than all the rest of it.
    let first = OnceLock::<(FileMetaData, Columns)>::new();
    let columns_of = |about: &FileMetaData| match first.get() {
        Some((known, columns)) if are_alike(known, about) => Ok(columns.clone()),
        _ => Columns::of(about).inspect(|columns| {
            first.get_or_init(|| (about.clone(), columns.clone()));
        }),
    };
    in_parallel(paths, SHARDS_AT_ONCE, |path| Ok(Arc::new(open(tree, path, columns_of)?) as _))
}

fn open(
    tree: &Tree,
    path: &Path,
    columns_of: impl Fn(&FileMetaData) -> parquet::errors::Result<Columns>,
) -> Result<ParquetFile> {
    let file = tree.open(path)?;
    let ((footer, checksum), cached) = (footer(&*file)?, Cached::new());
    let groups = cached.get(tree.indexes(), || Ok(filled_groups(&footer)))?;
    let rows = groups
        .iter()
        .try_fold(0_u32, |rows, group| rows.checked_add(group.num_rows().try_into().ok()?));
    let rows = rows.filter(|&rows| i64::from(rows) == footer.file_metadata().num_rows());
    let rows = rows.ok_or_else(|| damaged(path, "its rows do not add up"))?;
    require_modest(path, file.size(), u64::from(rows) * BYTES_FOR_ROW)?;
    let Columns { values, files, declaration } =
        guarded(path, || columns_of(footer.file_metadata()))?.with_folders(path);
    let ((values, sources), (files, binaries)): ((Vec<_>, _), (Vec<_>, Vec<_>)) =
        (values.into_iter().unzip(), files.into_iter().unzip());
    let contents = Contents {
        values,
        shapes: vec![(0..files.len()).collect()],
        files,
        runs: vec![(rows, 0)],
        declaration,
    };
    let binaries = binaries
        .into_iter()
        .map(|binary| BinaryColumn { binary, units: Cached::new(), paths: Cached::new() })
        .collect();
    Ok(ParquetFile {
        tree: tree.clone(),
        file,
        groups: cached,
        checksum,
        contents,
        sources,
        binaries,
    })
}

impl ParquetFile {
    fn row_groups(&self) -> Result<Arc<Vec<RowGroupMetaData>>> {
        self.groups.get(self.tree.indexes(), || match footer(&*self.file)? {
            (footer, checksum) if checksum == self.checksum => Ok(filled_groups(&footer)),
            _ => Err(changed(self.path(), "its footer differs")),
        })
    }

    fn units(&self, column: usize) -> Result<Arc<Units>> {
        let BinaryColumn { binary, units, .. } = &self.binaries[column];
        units.get(self.tree.indexes(), || Units::of(&self.file, &self.row_groups()?, binary.leaf))
    }

    /// The file that a row with no bytes names. A relative path starts from this file's folder, or one above.
    fn named_file(&self, row: usize, column: usize) -> Result<Arc<dyn Object>> {
        let BinaryColumn { binary, paths, .. } = &self.binaries[column];
        let read = |field| {
            paths.get(self.tree.indexes(), || {
                let cells = cells::read(&*self.file, &self.row_groups()?, field)?;
                let samples = cells.len();
                Ok((cells, Footprint { bytes: samples * BYTES_FOR_PATH, samples }))
            })
        };
        let paths = binary.path_field.as_ref().map(read).transpose()?;
        let cell = paths.as_ref().and_then(|paths| paths.get(row));
        let Some(name) = cell.and_then(|cell| cell["path"].as_str()) else {
            return Err(bad_file(
                &self.file_path(row, column),
                "it is null; fill it in, or remove the row",
            ));
        };
        // Data from elsewhere is not let name this machine's files.
        let is_allowed = |path: &PathBuf| is_remote(path) == is_remote(self.path());
        let places = self
            .path()
            .ancestors()
            .skip(1)
            .take(3)
            .map(|folder| folder.join(name))
            .filter(is_allowed);
        // A server's failure is not the file's absence, which `skip_bad_files` would skip.
        let mut failure = None;
        for path in places {
            match self.tree.open(&path) {
                Ok(file) => return Ok(file),
                Err(error) if is_remote(&path) && error.kind() == ErrorKind::Io => {
                    failure.get_or_insert(error);
                }
                Err(_) => {}
            }
        }
        Err(failure.unwrap_or_else(|| {
            let cause = format!(
                "it has no bytes, only the path {:?}, which may be on its author's machine; write the file again with its images embedded",
                name.split('?').next().unwrap_or_default()
            );
            Error::new(ErrorKind::NotFound, cause).with_path(self.file_path(row, column))
        }))
    }
}

impl Shard for ParquetFile {
    fn path(&self) -> &Path {
        self.file.path()
    }

    fn tree(&self) -> &Tree {
        &self.tree
    }

    fn contents(&self) -> &Contents {
        &self.contents
    }

    fn cells(&self, column: usize) -> Result<Vec<Value>> {
        match &self.sources[column] {
            Source::Field(field) => cells::read(&*self.file, &self.row_groups()?, field),
            Source::Folder(value) => Ok(vec![value.clone(); self.contents.len()]),
        }
    }

    fn json(&self, column: usize) -> Result<Vec<u8>> {
        let integers = match &self.sources[column] {
            Source::Field(field) if cells::is_integer(field) => {
                cells::numbers(&*self.file, &self.row_groups()?, field)?
            }
            _ => None,
        };
        let integer = |number: f64| (!number.is_nan()).then_some(number as i64);
        match integers {
            Some(all) => serde_json::to_vec(&Vec::from_iter(all.into_iter().map(integer))),
            None => serde_json::to_vec(&self.cells(column)?),
        }
        .map_err(Error::other)
    }

    fn groups(&self) -> Result<Vec<Block>> {
        let bytes = |chunk: &ColumnChunkMetaData| {
            let each = if cells::is_number(chunk.column_descr()) {
                size_of::<f64>()
            } else {
                size_of::<Value>()
            };
            let text = if each == size_of::<Value>() { chunk.uncompressed_size() } else { 0 };
            (chunk.num_values() as u64).saturating_mul(each as u64).saturating_add(text as u64)
        };
        let block = |start: &mut usize, group: &RowGroupMetaData| {
            let rows = *start..*start + group.num_rows() as usize;
            *start = rows.end;
            Some((
                rows,
                group
                    .columns()
                    .iter()
                    .map(bytes)
                    .fold(0, u64::saturating_add)
                    .min(u64::from(u32::MAX) << 8),
            ))
        };
        Ok(self.row_groups()?.iter().scan(0, block).collect())
    }

    fn cells_in(&self, group: usize, column: usize) -> Result<Vec<Value>> {
        match &self.sources[column] {
            Source::Field(field) => {
                cells::read(&*self.file, &self.row_groups()?[group..=group], field)
            }
            Source::Folder(value) => {
                Ok(vec![value.clone(); self.row_groups()?[group].num_rows() as usize])
            }
        }
    }

    fn numbers_in(&self, group: usize, column: usize) -> Result<Option<Vec<f64>>> {
        match &self.sources[column] {
            Source::Field(field) => {
                cells::numbers(&*self.file, &self.row_groups()?[group..=group], field)
            }
            Source::Folder(_) => Ok(None),
        }
    }

    fn file_path(&self, row: usize, column: usize) -> PathBuf {
        self.path().join(format!("{}/{row}", self.contents.files[column].name))
    }

    fn open(&self, row: usize, column: usize) -> Result<Arc<dyn Object>> {
        match self.units(column)?.find(row, &self.tree)? {
            Some((whole, range)) => {
                Ok(Arc::new(crate::Part { path: self.file_path(row, column), whole, range }))
            }
            None => self.named_file(row, column),
        }
    }

    fn require_files(&self, column: usize) -> Result<()> {
        let is_tiny = |group: &RowGroupMetaData| {
            group.column(self.binaries[column].binary.leaf).uncompressed_size() < TINY_CHUNK
        };
        let rows = 0..if self.row_groups()?.iter().all(is_tiny) { self.contents.len() } else { 0 };
        let mut first_error = None;
        let finds_one = rows.take(100).any(|row| {
            self.open(row, column).map_err(|error| first_error.get_or_insert(error)).is_ok()
        });
        first_error.filter(|_| !finds_one).map_or(Ok(()), Err)
    }

    fn blocks(&self, column: usize) -> Result<Vec<Block>> {
        Ok(self.units(column)?.blocks())
    }
}
