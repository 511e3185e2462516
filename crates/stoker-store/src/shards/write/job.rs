//! What is to be written.

use std::path::PathBuf;

use serde_json::Value;
use stoker_core::Result;

use super::schema::{Columns, Row};
use crate::shards::Format;

/// The rows of a split, in the order in which they are written.
pub trait Rows: Sync {
    /// How many there are, with any that will be left out.
    fn count(&self) -> usize;

    /// A hash that changes if the row at `position` would.
    fn stamp(&self, position: usize) -> u64;

    /// The row with its stamp. `None` leaves it out.
    fn row(&self, position: usize) -> Result<(u64, Option<Row>)>;
}

/// One split that is to be written.
pub struct SplitToWrite<'a> {
    /// Any text.
    pub name: String,
    /// Those that its rows may have.
    pub columns: Columns,
    /// What [`Shards::declaration`](crate::shards::Shards::declaration) will give.
    pub declaration: Value,
    /// Its samples.
    pub rows: &'a dyn Rows,
}

/// A set of shards that is to be written.
pub struct Job<'a> {
    /// It is made if it is missing.
    pub folder: PathBuf,
    /// The format of every shard.
    pub format: Format,
    /// A shard ends before the row that would take it past this, unless that is its first.
    pub shard_bytes: u64,
    /// Whether files in the folder may be replaced.
    pub overwrite: bool,
    /// How many rows are made at once.
    pub threads: usize,
    /// All else that decides what the rows are, so that a run goes on only from one like it.
    pub settings: String,
    /// No two may have one name.
    pub splits: Vec<SplitToWrite<'a>>,
}

/// What was written of one split.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct PackedSplit {
    /// The split's name.
    pub name: String,
    /// Its shards, in order.
    pub files: Vec<PathBuf>,
    /// The bytes of those.
    pub bytes: u64,
    /// The samples in them.
    pub samples: usize,
    /// How many of those an earlier run had written.
    pub resumed: usize,
    /// The samples that were left out as bad files.
    pub skipped: usize,
}
