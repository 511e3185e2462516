//! What writes one shard.

use std::fs::File;
use std::io;

use super::schema::Row;

pub(super) trait ShardWriter {
    /// The size that the file would have in the end, if `row` were its last. For Parquet it is an estimate.
    fn size_with(&self, row: &Row) -> u64;

    fn push(&mut self, row: Row) -> io::Result<()>;

    /// Writes the file's end.
    fn finish(self: Box<Self>) -> io::Result<File>;
}
