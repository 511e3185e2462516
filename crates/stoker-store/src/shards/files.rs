//! One file from each of some rows, held as runs of rows so that no memory is taken for each.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use stoker_core::Result;

use super::{SHARDS_AT_ONCE, Shard, Shards, require_cells};
use crate::{Object, in_parallel};

/// Consecutive rows of one shard, whose files are in one column.
#[derive(Clone, Copy)]
pub(super) struct Run {
    /// The index of its first file among all.
    pub start: usize,
    pub shard: u32,
    row: u32,
    len: u32,
    pub column: u32,
}

impl Run {
    pub fn rows(&self) -> Range<usize> {
        self.row as usize..self.row as usize + self.len as usize
    }

    fn end(&self) -> usize {
        self.start + self.len as usize
    }
}

#[derive(Default)]
pub(super) struct Runs(Vec<Run>);

impl Runs {
    pub fn push(&mut self, shard: u32, rows: Range<u32>, column: u32) {
        let len = rows.end - rows.start;
        match self.0.last_mut() {
            _ if len == 0 => {}
            Some(last)
                if (last.shard, last.row + last.len, last.column)
                    == (shard, rows.start, column) =>
            {
                last.len += len;
            }
            last => {
                let start = last.map_or(0, |last| last.end());
                self.0.push(Run { start, shard, row: rows.start, len, column });
            }
        }
    }

    /// Adds one row of `run`.
    pub fn push_row(&mut self, run: &Run, row: usize) {
        self.push(run.shard, row as u32..row as u32 + 1, run.column);
    }

    pub fn append(&mut self, other: Self) {
        other.0.iter().for_each(|run| self.push(run.shard, run.row..run.row + run.len, run.column));
    }
}

/// One file from each of some rows. Clones share them.
#[derive(Clone)]
pub struct Files {
    pub(super) shards: Shards,
    runs: Arc<[Run]>,
}

impl Files {
    pub(super) fn new(shards: &Shards, runs: Runs) -> Self {
        Self { shards: shards.clone(), runs: runs.0.into() }
    }

    /// Never 0, unless they are a [selection](Self::select).
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.runs.last().map_or(0, Run::end)
    }

    /// A file's run, and its row in the shard.
    pub(super) fn locate(&self, index: usize) -> (&Run, usize) {
        assert!(index < self.len(), "there is no file {index}");
        // Shards mostly have one length, and then this guess spares the search.
        let guess = self.runs.get(index / self.runs[0].len as usize);
        let run = guess
            .filter(|run| (run.start..run.end()).contains(&index))
            .unwrap_or_else(|| &self.runs[self.runs.partition_point(|run| run.start <= index) - 1]);
        (run, run.row as usize + (index - run.start))
    }

    pub(super) fn at(&self, index: usize) -> (&dyn Shard, usize, usize) {
        let (run, row) = self.locate(index);
        (&*self.shards.0[run.shard as usize], row, run.column as usize)
    }

    /// Such as `train.tar/0001.jpg`, or `train.parquet/image/17` with rows counted from 0.
    pub fn path(&self, index: usize) -> PathBuf {
        let (shard, row, column) = self.at(index);
        shard.file_path(row, column)
    }

    /// The shard and the row of a file. Unlike its path, that needs no read.
    pub fn row(&self, index: usize) -> (&Path, usize) {
        let (shard, row, _) = self.at(index);
        (shard.path(), row)
    }

    /// A sample's shard, by its position among [the paths](Self::shard_paths), and its row there.
    pub fn numbered_row(&self, index: usize) -> (usize, usize) {
        let (run, row) = self.locate(index);
        (run.shard as usize, row)
    }

    /// Those of all the shards that the files were chosen from.
    pub fn shard_paths(&self) -> impl Iterator<Item = &Path> {
        self.shards.0.iter().map(|shard| shard.path())
    }

    /// Finds a file. The first of each part of a shard may have to read that part.
    pub fn open(&self, index: usize) -> Result<Arc<dyn Object>> {
        let (shard, row, column) = self.at(index);
        shard.open(row, column)
    }

    /// The name of the first file's column.
    pub fn column(&self) -> &str {
        let (shard, _, column) = self.at(0);
        &shard.contents().files[column].name
    }

    /// The files at `indices`.
    #[must_use]
    pub fn select(&self, indices: &[usize]) -> Self {
        let mut runs = Runs::default();
        for (run, row) in indices.iter().map(|&index| self.locate(index)) {
            runs.push_row(run, row);
        }
        Self::new(&self.shards, runs)
    }

    pub(super) fn by_shard<T: Send>(
        &self,
        work: impl Fn(&dyn Shard, &[Run]) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let groups = self.runs.chunk_by(|one, next| one.shard == next.shard);
        in_parallel(groups, SHARDS_AT_ONCE, |runs| {
            work(&*self.shards.0[runs[0].shard as usize], runs)
        })
    }

    /// Their rows' values in the column `name`, which are null in a shard that lacks it.
    pub fn cells(&self, name: &str) -> Result<Vec<Value>> {
        let parts = self.by_shard(|shard, runs| {
            let rows = runs.iter().flat_map(Run::rows);
            let Some(column) = shard.contents().value_column(name) else {
                return Ok(vec![Value::Null; rows.count()]);
            };
            let mut cells = shard.cells(column)?;
            require_cells(shard, name, cells.len(), shard.contents().len())?;
            Ok(rows.map(|row| cells[row].take()).collect())
        })?;
        Ok(parts.into_iter().flatten().collect())
    }

    /// The files in order, as runs that lie together: how many, and the bytes that reading them takes.
    pub fn blocks(&self) -> Result<Vec<(usize, u64)>> {
        let precedes =
            |one: &Run, next: &Run| (one.shard, one.row + one.len - 1) <= (next.shard, next.row);
        // Rows that were shuffled have no runs.
        if !self.runs.is_sorted_by(precedes) {
            return Ok(vec![(1, 1); self.len()]);
        }
        let parts = self.by_shard(|shard, runs| {
            // The index of the first file that is not before `row`.
            let from =
                |row: usize| match runs.get(runs.partition_point(|run| run.rows().end <= row)) {
                    Some(run) => run.start + row.saturating_sub(run.row as usize),
                    None => runs[runs.len() - 1].end(),
                };
            let blocks = shard.blocks(runs[0].column as usize)?.into_iter();
            Ok(Vec::from_iter(
                blocks.map(|(rows, bytes)| (from(rows.end) - from(rows.start), bytes)),
            ))
        })?;
        Ok(parts.concat())
    }
}
