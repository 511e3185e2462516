//! Reading values a row group at a time.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use stoker_core::Result;

use super::{Shard, Shards, require_cells};

/// The least that must be read of a shard for a row's values.
#[derive(Clone)]
pub struct RowGroup {
    shard: Arc<dyn Shard>,
    number: usize,
    /// In its shard.
    pub rows: Range<usize>,
    /// Roughly what its values take in memory.
    pub bytes: u64,
}

impl Shards {
    /// In the order of their rows.
    pub fn groups(&self) -> Result<Vec<RowGroup>> {
        let of_shard = |shard: &Arc<dyn Shard>| {
            let group =
                |(number, (rows, bytes))| RowGroup { shard: shard.clone(), number, rows, bytes };
            Ok(Vec::from_iter(shard.groups()?.into_iter().enumerate().map(group)))
        };
        Ok(self.0.iter().map(of_shard).collect::<Result<Vec<_>>>()?.concat())
    }
}

impl RowGroup {
    /// Its shard's.
    pub fn path(&self) -> &Path {
        self.shard.path()
    }

    fn column(&self, name: &str) -> Option<usize> {
        self.shard.contents().value_column(name)
    }

    fn whole<T>(&self, name: &str, cells: Vec<T>) -> Result<Vec<T>> {
        require_cells(&*self.shard, name, cells.len(), self.rows.len()).map(|()| cells)
    }

    /// Each row's value in the column `name`, which is null if its shard lacks that.
    pub fn cells(&self, name: &str) -> Result<Vec<Value>> {
        match self.column(name) {
            Some(column) => self.whole(name, self.shard.cells_in(self.number, column)?),
            None => Ok(vec![Value::Null; self.rows.len()]),
        }
    }

    /// A column as floats, with NaN for a null, which is far faster than as values. `None` unless a float holds each exactly.
    pub fn numbers(&self, name: &str) -> Result<Option<Vec<f64>>> {
        let numbers = self.column(name).map(|column| self.shard.numbers_in(self.number, column));
        numbers.transpose()?.flatten().map(|all| self.whole(name, all)).transpose()
    }
}
