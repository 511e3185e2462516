//! Writing the shards of one split.

use std::fs::{self, File};
use std::ops::Range;

use indicatif::ProgressBar;
use stoker_core::failure::incompatible;
use stoker_core::random::scope::Key;
use stoker_core::{Error, ErrorKind, Result};

use super::folder::{Folder, Written, cannot_write};
use super::job::Job;
use super::schema::{Columns, Row};
use super::shard_writer::ShardWriter;
use super::tar::{TarWriter, overlong_field};
use crate::shards::{Format, web_dataset};
use crate::threads::in_order;

pub(super) struct SplitWriter<'a> {
    pub job: &'a Job<'a>,
    #[cfg_attr(not(feature = "parquet"), allow(dead_code))]
    pub columns: &'a Columns,
    /// Its position among the job's.
    pub split: usize,
    pub bar: &'a ProgressBar,
}

/// The shard that rows are being added to.
struct Open {
    writer: Box<dyn ShardWriter>,
    samples: usize,
}

/// The name that a shard has until all are whole.
pub(super) fn staged_shard(split: usize, number: usize) -> String {
    format!("{split}-{number}.part")
}

pub(super) fn staged_index(split: usize, number: usize) -> String {
    format!("{split}-{number}.index")
}

impl SplitWriter<'_> {
    /// Whether the rows at `positions` are still those that a shard with this `stamp` was made of.
    pub fn is_unchanged(&self, positions: Range<usize>, stamp: u64) -> Result<bool> {
        let (rows, mut found) = (self.job.splits[self.split].rows, Key::new(0));
        if positions.end > rows.count() {
            return Ok(false);
        }
        let take = |_, own| {
            found = found.with(own);
            self.bar.inc(1);
            Ok(())
        };
        in_order(positions, self.job.threads, |at| Ok((rows.stamp(at), 0)), take)?;
        Ok(found.value() == stamp)
    }

    /// Writes the rows that the recorded shards lack.
    pub fn write(&self, folder: &mut Folder) -> Result<()> {
        let outcome = self.write_rows(folder);
        if outcome.is_err() {
            // Half a shard is of no use, and may be what fills the disk.
            let _ = fs::remove_file(self.next_path(folder));
        }
        outcome
    }

    fn next_path(&self, folder: &Folder) -> std::path::PathBuf {
        folder.staged(&staged_shard(self.split, folder.record.splits[self.split].len()))
    }

    fn write_rows(&self, folder: &mut Folder) -> Result<()> {
        let (Job { format, shard_bytes, threads, .. }, split) =
            (self.job, &self.job.splits[self.split]);
        let start = folder.record.splits[self.split].last().map_or(0, |shard| shard.end);
        let make = |position| {
            let (stamp, row) = split.rows.row(position)?;
            if let Some(row) = row.as_ref().filter(|_| *format == Format::WebDataset) {
                require_readable(row)?;
            }
            let bytes = row.as_ref().map_or(0, Row::file_bytes);
            Ok(((stamp, row), bytes))
        };
        let (mut open, mut stamp) = (None::<Open>, Key::new(0));
        let take = |position, (own_stamp, row): (u64, Option<Row>)| {
            if let Some(row) = row {
                if let Some(full) = open.take_if(|own| own.writer.size_with(&row) > *shard_bytes) {
                    self.close(full, position, std::mem::replace(&mut stamp, Key::new(0)), folder)?;
                }
                let shard = match &mut open {
                    Some(shard) => shard,
                    none => none.insert(self.open(folder)?),
                };
                shard.writer.push(row).map_err(|error| cannot_write(&folder.path, error))?;
                shard.samples += 1;
            }
            stamp = stamp.with(own_stamp);
            self.bar.inc(1);
            Ok(())
        };
        in_order(start..split.rows.count(), *threads, make, take)?;
        match open {
            Some(last) => self.close(last, split.rows.count(), stamp, folder),
            None if start > 0 => Ok(()),
            None => Err(Error::new(
                ErrorKind::BadFile,
                format!("no sample of the split {:?} can be read; mend its files", split.name),
            )),
        }
    }

    fn open(&self, folder: &Folder) -> Result<Open> {
        let failed = |error| cannot_write(&folder.path, error);
        let file = File::create(self.next_path(folder)).map_err(failed)?;
        #[cfg(feature = "parquet")]
        if self.job.format == Format::Parquet {
            let declaration = &self.job.splits[self.split].declaration;
            let writer = super::parquet::ParquetWriter::new(file, self.columns, declaration);
            return Ok(Open { writer: Box::new(writer.map_err(failed)?), samples: 0 });
        }
        Ok(Open { writer: Box::new(TarWriter::new(file)), samples: 0 })
    }

    fn close(&self, shard: Open, end: usize, stamp: Key, folder: &mut Folder) -> Result<()> {
        let finish = || {
            let file = shard.writer.finish()?;
            file.sync_all()?;
            file.metadata()
        };
        let bytes = finish().map_err(|error| cannot_write(&folder.path, error))?.len();
        if self.job.format == Format::WebDataset {
            // The system still has the shard in memory, which it would not at the end.
            let index = web_dataset::index_of(&self.next_path(folder))?;
            folder
                .stage(&staged_index(self.split, folder.record.splits[self.split].len()), &index)?;
        }
        let written = Written { end, samples: shard.samples, bytes, stamp: stamp.value() };
        folder.record.splits[self.split].push(written);
        folder.save()
    }
}

fn require_readable(row: &Row) -> Result<()> {
    let Some(field) = overlong_field(row) else { return Ok(()) };
    let cause =
        format!("its {field} would be past the 1 MiB that a tar shard's may have; pack to Parquet");
    Err(incompatible(cause).with_samples([row.number]))
}
