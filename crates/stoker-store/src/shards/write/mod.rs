//! Writing rows as a set of shards, which appears whole, and which a later run can finish.

mod folder;
mod job;
mod listing;
#[cfg(feature = "parquet")]
mod parquet;
mod schema;
mod shard_writer;
mod split;
mod tar;

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use indicatif::ProgressBar;
use sha2::{Digest, Sha256};
use stoker_core::Result;
use stoker_core::failure::argument;

use self::folder::{Folder, Stage, require_empty, taken};
pub use self::job::{Job, PackedSplit, Rows, SplitToWrite};
use self::listing::Listing;
pub use self::schema::{Columns, IMAGE, Kind, LABEL, Row, RowFile, TEXT};
use self::split::{SplitWriter, staged_index, staged_shard};
use super::{Format, web_dataset};
use crate::progress::counting_bar;

const INFO: &str = "_info.json";
const CARD: &str = "README.md";

/// A hash that is the same on every machine and in every release.
pub fn stamp_of(parts: &[&[u8]]) -> u64 {
    let hash = parts.iter().fold(Sha256::new(), |hash, part| {
        hash.chain_update((part.len() as u64).to_le_bytes()).chain_update(part)
    });
    u64::from_le_bytes(*hash.finalize().first_chunk().expect("it has 32 bytes"))
}

struct Run<'a> {
    job: &'a Job<'a>,
    columns: Columns,
    bar: ProgressBar,
}

impl Job<'_> {
    /// Writes what an earlier run of the same job has not.
    pub fn run(&self) -> Result<Vec<PackedSplit>> {
        if self.format == Format::Parquet && !cfg!(feature = "parquet") {
            let cause = "this build writes no Parquet; turn on burn-stoker's `parquet` feature";
            return Err(argument(cause));
        }
        let mut folder = Folder::open(&self.folder, self.overwrite)?;
        let rows = self.splits.iter().map(|split| split.rows.count()).sum();
        let columns = schema::joined(self.splits.iter().map(|split| &split.columns));
        let run = Run { job: self, columns, bar: counting_bar(rows, "packing") };
        run.resume(&mut folder)?;
        let resumed = run.summary(&folder);
        if folder.record.stage == Stage::Writing {
            run.bar.set_position(resumed.iter().map(|own| own.samples as u64).sum());
            run.bar.reset_eta();
            (0..self.splits.len()).try_for_each(|split| run.writer(split).write(&mut folder))?;
            run.stage_listings(&folder)?;
            let names = run.moves(&folder).into_iter().map(|(_, name)| name);
            folder.clear_for(names.collect(), self.overwrite)?;
        }
        if folder.record.stage == Stage::Moving {
            let staged = run.moves(&folder).into_iter().map(|(staged, _)| staged);
            folder.publish(&Vec::from_iter(staged))?;
        }
        folder.sweep(|_| false);
        let splits = run.summary(&folder).into_iter().zip(resumed);
        Ok(splits.map(|(split, before)| PackedSplit { resumed: before.samples, ..split }).collect())
    }

    fn hash(&self) -> u64 {
        let splits = self.splits.iter();
        let splits =
            splits.map(|own| (&own.name, own.rows.count(), &own.columns, &own.declaration));
        let is_parquet = self.format == Format::Parquet;
        let all = (is_parquet, self.shard_bytes, &self.settings, Vec::from_iter(splits));
        stamp_of(&[&serde_json::to_vec(&all).expect("its keys are text")])
    }
}

impl Run<'_> {
    fn writer(&self, split: usize) -> SplitWriter<'_> {
        SplitWriter { job: self.job, columns: &self.columns, split, bar: &self.bar }
    }

    fn listing<'a>(&'a self, folder: &'a Folder) -> Listing<'a> {
        Listing::new(self.job, &self.columns, &folder.record.splits)
    }

    /// Leaves in the record the shards that need not be written again.
    fn resume(&self, folder: &mut Folder) -> Result<()> {
        let (Job { overwrite, splits, .. }, hash) = (self.job, self.job.hash());
        let (stage, is_same_job) = (folder.record.stage, folder.record.job == hash);
        let is_same_job = is_same_job && folder.record.splits.len() == splits.len();
        let mut kept = vec![0; splits.len()];
        if is_same_job && !(*overwrite && stage == Stage::Done) {
            for (split, count) in kept.iter_mut().enumerate() {
                *count = self.sound_shards(folder, split)?;
            }
        }
        let recorded = folder.record.splits.iter().map(Vec::len);
        if stage != Stage::Writing && is_same_job && recorded.eq(kept.iter().copied()) {
            return Ok(());
        }
        match stage {
            _ if *overwrite => {}
            // Its files have been removed, and only the record is left.
            Stage::Done if require_empty(&folder.path).is_ok() => {}
            Stage::Writing if is_same_job || folder.record.splits.iter().all(Vec::is_empty) => {
                require_empty(&folder.path)?
            }
            Stage::Writing => {
                let cause = "it holds an unfinished pack of other data, or with other settings";
                return Err(taken(&folder.path, cause));
            }
            _ if is_same_job => {
                return Err(taken(&folder.path, "its shards, or their data, have changed"));
            }
            _ => {
                return Err(taken(
                    &folder.path,
                    "it holds a pack of other data, or with other settings",
                ));
            }
        }
        let record = &mut folder.record;
        record.splits.resize(splits.len(), Vec::new());
        for (shards, count) in record.splits.iter_mut().zip(kept) {
            shards.truncate(if stage == Stage::Writing { count } else { 0 });
        }
        (record.job, record.stage) = (hash, Stage::Writing);
        let staged = places(folder)
            .flat_map(|(split, number)| [staged_shard(split, number), staged_index(split, number)]);
        let staged = HashSet::<_>::from_iter(staged);
        folder.sweep(|name| staged.contains(name));
        folder.save()
    }

    /// How many of a split's first shards are there, and still hold what would be written now.
    fn sound_shards(&self, folder: &Folder, split: usize) -> Result<usize> {
        let (shards, names) = (&folder.record.splits[split], self.listing(folder).shards(split));
        let mut start = 0;
        for (number, shard) in shards.iter().enumerate() {
            let is_it = |path: PathBuf| path.metadata().is_ok_and(|own| own.len() == shard.bytes);
            let is_staged = is_it(folder.staged(&staged_shard(split, number)));
            let is_there = match (folder.record.stage, self.job.format) {
                (Stage::Writing, Format::Parquet) => is_staged,
                (Stage::Writing, _) => {
                    is_staged && folder.staged(&staged_index(split, number)).exists()
                }
                _ => is_staged || is_it(folder.path.join(&names[number])),
            };
            if !is_there || !self.writer(split).is_unchanged(start..shard.end, shard.stamp)? {
                return Ok(number);
            }
            start = shard.end;
        }
        Ok(shards.len())
    }

    fn stage_listings(&self, folder: &Folder) -> Result<()> {
        let (listing, mut fields) = (self.listing(folder), BTreeSet::new());
        if self.job.format == Format::WebDataset {
            let names = (0..self.job.splits.len()).flat_map(|split| listing.shards(split));
            let parts = places(folder).map(|(split, at)| folder.staged(&staged_index(split, at)));
            let index;
            (index, fields) = web_dataset::joined_index(names.zip(parts))?;
            folder.stage(web_dataset::INDEX_NAME, &index)?;
        }
        folder.stage(INFO, listing.info().as_bytes())?;
        folder.stage(CARD, listing.card(&fields).as_bytes())
    }

    /// Each staged file with its own name. What lists the shards goes first, so that a reader misses any that are late.
    fn moves(&self, folder: &Folder) -> Vec<(String, String)> {
        let index = (self.job.format == Format::WebDataset).then_some(web_dataset::INDEX_NAME);
        let listings = [INFO, CARD].into_iter().chain(index).map(|name| (name.into(), name.into()));
        let listing = self.listing(folder);
        let names = (0..self.job.splits.len()).flat_map(|split| listing.shards(split));
        let staged = places(folder).map(|(split, number)| staged_shard(split, number));
        listings.chain(staged.zip(names)).collect()
    }

    fn summary(&self, folder: &Folder) -> Vec<PackedSplit> {
        let listing = self.listing(folder);
        let splits = self.job.splits.iter().zip(&folder.record.splits).enumerate();
        Vec::from_iter(splits.map(|(position, (split, shards))| {
            let samples = shards.iter().map(|shard| shard.samples).sum();
            PackedSplit {
                name: split.name.clone(),
                files: listing.shards(position).iter().map(|name| folder.path.join(name)).collect(),
                bytes: shards.iter().map(|shard| shard.bytes).sum(),
                samples,
                resumed: 0,
                skipped: split.rows.count().saturating_sub(samples),
            }
        }))
    }
}

/// The split and the number of each recorded shard.
fn places(folder: &Folder) -> impl Iterator<Item = (usize, usize)> {
    let splits = folder.record.splits.iter().enumerate();
    splits.flat_map(|(split, shards)| (0..shards.len()).map(move |number| (split, number)))
}
