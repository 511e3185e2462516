//! The folder that shards are written to, and the record by which a run goes on from another.
//!
//! Shards are made in a hidden folder, under names that no reader takes for a shard's. One counts once it is
//! on the disk and in the record. They move to their own names only when all are there.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind::NotFound, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use serde::{Deserialize, Serialize};
use stoker_core::failure::argument;
use stoker_core::{Error, ErrorKind, Result, Setting};

use crate::is_remote;
use crate::volume::{harmless, is_litter};

const HIDDEN: &str = ".stoker-pack";
const RECORD: &str = "record.json";
const LOCK: &str = "lock";
const VERSION: u32 = 1;

#[derive(Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Stage {
    #[default]
    Writing,
    /// Every file is whole, and some may have moved.
    Moving,
    Done,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Written {
    /// The position after its last row, counting those that were left out.
    pub end: usize,
    pub samples: usize,
    pub bytes: u64,
    /// A hash of the stamps of all those rows.
    pub stamp: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    version: u32,
    /// A hash of all that decides the shards, but for the rows themselves.
    pub job: u64,
    pub stage: Stage,
    /// Each split's shards.
    pub splits: Vec<Vec<Written>>,
    /// The files outside the hidden folder that this run or an earlier one put there.
    pub files: Vec<String>,
}

pub(super) struct Folder {
    pub path: PathBuf,
    pub record: Record,
    _lock: File,
}

pub(super) fn cannot_write(path: &Path, error: io::Error) -> Error {
    use io::ErrorKind::{QuotaExceeded, StorageFull};
    let is_full = matches!(error.kind(), StorageFull | QuotaExceeded);
    let error = Error::io(path, error).with_context("cannot write it");
    match is_full {
        true => error.with_fix("free some space and pack again, which keeps the whole shards", []),
        false => error,
    }
}

/// For a folder that holds something which is not to be replaced unasked.
pub(super) fn taken(path: &Path, cause: impl Into<String>) -> Error {
    let error = Error::new(ErrorKind::InvalidArgument, cause).with_path(path);
    error.with_fix("name another folder, or replace that with {}", [Setting::Overwrite])
}

/// Refuses a folder that holds anything but litter.
pub(super) fn require_empty(path: &Path) -> Result<()> {
    let names = fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.file_name());
    match names.filter(|name| !is_litter(name)).min() {
        Some(name) => Err(taken(path, format!("it is not empty, but holds {name:?}"))),
        None => Ok(()),
    }
}

fn unless_missing(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|error| if error.kind() == NotFound { Ok(()) } else { Err(error) })
}

/// Makes the names in `folder` outlast a power cut, where the system can.
fn sync_names(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}

impl Folder {
    /// Nothing is added to a folder of other files, unless it is to be overwritten.
    pub fn open(path: &Path, overwrite: bool) -> Result<Self> {
        if is_remote(path) {
            return Err(argument(
                "nothing is written to a server; name a local folder, and copy it",
            ));
        }
        if path.as_os_str().is_empty() {
            return Err(argument("the folder to write to has no name; give it one"));
        }
        let (hidden, failed) = (path.join(HIDDEN), |error| cannot_write(path, error));
        if !overwrite && !hidden.join(RECORD).exists() {
            require_empty(path)?;
        }
        fs::create_dir_all(&hidden).map_err(failed)?;
        let lock = File::create(hidden.join(LOCK)).map_err(failed)?;
        // Some file systems have no locks, which is no reason not to write to them.
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            let cause = "another process is packing into it; wait for that, or name another folder";
            return Err(Error::new(ErrorKind::Io, cause).with_path(path));
        }
        let record = match fs::read(hidden.join(RECORD)) {
            Err(error) if error.kind() == NotFound => Record::default(),
            Err(error) => return Err(Error::io(hidden.join(RECORD), error)),
            Ok(bytes) => match serde_json::from_slice(&bytes) {
                Ok(record @ Record { version: VERSION, .. }) => record,
                _ if overwrite => Record::default(),
                _ => {
                    return Err(taken(
                        path,
                        "its record of a pack is damaged, or of a later release",
                    ));
                }
            },
        };
        Ok(Self { path: path.into(), record, _lock: lock })
    }

    /// Where the file `name` is made.
    pub fn staged(&self, name: &str) -> PathBuf {
        self.path.join(HIDDEN).join(name)
    }

    pub fn stage(&self, name: &str, content: &[u8]) -> Result<()> {
        let write = || {
            let mut file = AtomicWriteFile::open(self.staged(name))?;
            file.write_all(content)?;
            file.commit()
        };
        write().map_err(|error| cannot_write(&self.path, error))
    }

    pub fn save(&mut self) -> Result<()> {
        self.record.version = VERSION;
        self.stage(RECORD, &serde_json::to_vec(&self.record).expect("its keys are text"))
    }

    /// Removes the staged files whose names are not among those `kept`.
    pub fn sweep(&self, kept: impl Fn(&str) -> bool) {
        for entry in fs::read_dir(self.path.join(HIDDEN)).into_iter().flatten().flatten() {
            let is_kept = |name: &str| [RECORD, LOCK].contains(&name) || kept(name);
            if !entry.file_name().to_str().is_some_and(is_kept) {
                // What is left only takes space.
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    /// Removes the earlier pack and whatever else is in the way of `names`, and records that those may move in.
    pub fn clear_for(&mut self, names: Vec<String>, overwrite: bool) -> Result<()> {
        if !overwrite {
            require_empty(&self.path)?;
        }
        // Its shards go first, so that what lists them still shows that they are missing.
        for name in self.record.files.iter().rev().chain(&names) {
            let path = self.path.join(harmless(name));
            unless_missing(fs::remove_file(&path)).map_err(|error| cannot_write(&path, error))?;
            if let Some(inner) = path.parent().filter(|_| name.contains('/')) {
                // That fails unless it is empty.
                let _ = fs::remove_dir(inner);
            }
        }
        (self.record.files, self.record.stage) = (names, Stage::Moving);
        self.save()
    }

    /// Gives each of the `staged` files its name in the record, unless an earlier run has.
    pub fn publish(&mut self, staged: &[String]) -> Result<()> {
        let mut folders = Vec::new();
        for (from, name) in staged.iter().zip(&self.record.files) {
            let (from, path) = (self.staged(from), self.path.join(harmless(name)));
            let folder = path.parent().unwrap_or(&self.path).to_owned();
            if from.exists() || !path.exists() {
                let moved = fs::create_dir_all(&folder).and_then(|()| fs::rename(from, &path));
                moved.map_err(|error| cannot_write(&path, error))?;
            }
            folders.push(folder);
        }
        folders.dedup();
        folders.iter().for_each(|folder| sync_names(folder));
        self.record.stage = Stage::Done;
        self.save()
    }
}
