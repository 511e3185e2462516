//! The disk cache, which the processes of a machine share.
//!
//! Nothing in it is needed: an entry that is missing, damaged or cannot be written is made again. So
//! its methods do not fail, and its locks only keep two readers from doing the same work.

mod budget;
mod entry;
mod unpacked;

use std::collections::VecDeque;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use sha2::{Digest, Sha256};
use stoker_core::{Error, ErrorKind, Result, Setting, warn};

use self::entry::Entry;
pub(crate) use self::unpacked::Unpacked;
use crate::config::Config;
use crate::download::cache_dir;
use crate::file_lock::{self, FileLock};
use crate::threads::lock;

/// Its number is the format's version. A release with another format uses another folder.
const FOLDER: &str = "store-1";
/// An object is kept in blocks of this size. Smaller ones mean more requests and files, and larger
/// ones more bytes that nobody asked for.
pub(crate) const BLOCK: u64 = 512 << 10;
/// The memory for what the disk does not take.
const OVERFLOW_BYTES: usize = 128 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Shelf {
    Data,
    /// They are small and slow to make, so they are evicted last.
    Indexes,
}

impl Shelf {
    fn name(self) -> &'static str {
        if self == Self::Data { "data" } else { "indexes" }
    }
}

/// The name of an entry. It is a hash, so no URL or member's name reaches the file system.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Key {
    shelf: Shelf,
    digest: [u8; 16],
}

impl Key {
    fn new(shelf: Shelf, name: &str) -> Self {
        let hash: [u8; 32] = Sha256::digest(name).into();
        Self { shelf, digest: std::array::from_fn(|at| hash[at]) }
    }

    pub fn of_block(version: &str, number: u64) -> Self {
        Self::new(Shelf::Data, &format!("{version} {number}"))
    }

    pub fn of_index(name: &str) -> Self {
        Self::new(Shelf::Indexes, name)
    }
}

/// The part of one block that a read wants.
pub(crate) struct Piece<'a> {
    pub block: u64,
    /// From the block's start.
    pub offset: usize,
    pub output: &'a mut [u8],
}

pub(crate) struct Cache {
    folder: Result<PathBuf>,
    wanted_budget: Option<u64>,
    /// Settled at the first write, so that reading local files makes no folder.
    budget: OnceLock<u64>,
    /// It is lowered when the disk fills up, and is 0 once a write has failed for another cause.
    ceiling: AtomicU64,
    has_warned: AtomicBool,
    /// Oldest first.
    overflow: Mutex<VecDeque<(Key, Arc<[u8]>)>>,
}

impl Cache {
    pub fn new(config: &Config) -> Self {
        Self {
            folder: config
                .cache_dir
                .clone()
                .map_or_else(cache_dir, Ok)
                .map(|root| root.join(FOLDER)),
            wanted_budget: config.disk_cache,
            budget: OnceLock::new(),
            ceiling: u64::MAX.into(),
            has_warned: false.into(),
            overflow: Mutex::default(),
        }
    }

    /// The most bytes that it may hold.
    pub fn budget(&self) -> u64 {
        let settle = |folder: &PathBuf| {
            fs::create_dir_all(folder)?;
            self.wanted_budget.map_or_else(|| budget::default_budget(folder), Ok)
        };
        let budget = *self.budget.get_or_init(|| {
            match &self.folder {
                _ if self.wanted_budget == Some(0) => Some(0),
                Ok(folder) => self.or_warn(settle(folder)),
                Err(error) => self.or_warn(Err(io::Error::other(error.clone()))),
            }
            .unwrap_or(0)
        });
        budget.min(self.ceiling.load(Relaxed))
    }

    /// Stops all writing at a failure.
    fn or_warn<T>(&self, outcome: io::Result<T>) -> Option<T> {
        let stop = |cause: &io::Error| {
            self.ceiling.store(0, Relaxed);
            self.warn_once(format!(
                "the disk cache takes no more ({cause}), so data is read again"
            ));
        };
        outcome.inspect_err(stop).ok()
    }

    fn warn_once(&self, message: String) {
        if !self.has_warned.swap(true, Relaxed) {
            let fix = "free some space, set BURN_STOKER_CACHE to another folder, or lower {}";
            let error = Error::new(ErrorKind::Io, message).with_fix(fix, [Setting::DiskCache]);
            warn(self.folder.iter().fold(error, Error::with_path));
        }
    }

    /// Handles a write that failed under `budget`. A full disk or quota would also refuse the user's
    /// checkpoints, so the cache then gives half of its space back.
    fn note_failure(&self, folder: &Path, budget: u64, error: io::Error) {
        match error.kind() {
            // The folder was emptied meanwhile, and the next write makes it again.
            io::ErrorKind::NotFound => {}
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                // Of the threads that fail together, one halves it, while the others write nothing.
                let pause = |ceiling| (ceiling >= budget).then_some(0);
                if self.ceiling.fetch_update(Relaxed, Relaxed, pause).is_ok() {
                    let left = budget::halve(folder).min(budget - 1);
                    self.ceiling.store(left, Relaxed);
                    let megabytes = left / 1_000_000;
                    self.warn_once(format!(
                        "the disk cache's disk is full ({error}), so it now keeps only {megabytes} MB"
                    ));
                }
            }
            _ => _ = self.or_warn::<()>(Err(error)),
        }
    }

    /// `None` if the cache is off.
    fn path(&self, key: &Key) -> Option<PathBuf> {
        let folder = self.folder.as_ref().ok().filter(|_| self.wanted_budget != Some(0))?;
        let name = format!("{:032x}", u128::from_be_bytes(key.digest));
        Some(folder.join(key.shelf.name()).join(&name[..1]).join(name))
    }

    fn in_overflow(&self, key: &Key) -> Option<Arc<[u8]>> {
        lock(&self.overflow).iter().find(|(kept, _)| kept == key).map(|(_, bytes)| bytes.clone())
    }

    /// Fills the pieces of a read that it can, and gives the others.
    pub fn read_blocks<'a>(
        &self,
        version: &str,
        mut at: u64,
        mut rest: &'a mut [u8],
    ) -> Vec<Piece<'a>> {
        let mut missing = Vec::new();
        while !rest.is_empty() {
            let output;
            (output, rest) = rest.split_at_mut(rest.len().min((BLOCK - at % BLOCK) as usize));
            let mut piece = Piece { block: at / BLOCK, offset: (at % BLOCK) as usize, output };
            at += piece.output.len() as u64;
            if !self.fill(version, &mut piece) {
                missing.push(piece);
            }
        }
        missing
    }

    /// Whether it had the piece.
    pub fn fill(&self, version: &str, Piece { block, offset, output }: &mut Piece) -> bool {
        let key = Key::of_block(version, *block);
        let on_disk = self.path(&key).and_then(|path| Entry::open(&key, &path));
        let found = on_disk.and_then(|entry| entry.read_at(*offset, output)).or_else(|| {
            output.copy_from_slice(self.in_overflow(&key)?.get(*offset..)?.get(..output.len())?);
            Some(())
        });
        found.is_some()
    }

    pub fn get(&self, key: &Key) -> Option<Vec<u8>> {
        let entry = Entry::open(key, &self.path(key)?)?;
        let mut content = stoker_core::object::zeros(entry.len() as u64).ok()?;
        entry.read_at(0, &mut content).map(|()| content)
    }

    /// Whether it was written. An entry takes its name only once it is whole.
    pub fn put(&self, key: &Key, content: &[u8]) -> bool {
        let (budget @ 1.., Ok(folder), Some(path)) = (self.budget(), &self.folder, self.path(key))
        else {
            return false;
        };
        let write = |framed: Vec<u8>| {
            let Some(mut file) = budget::reserve(folder, budget, &path, framed.len() as u64)?
            else {
                return Ok(false);
            };
            file.write_all(&framed)?;
            // Another process may have evicted it already, or on Windows have the old one open.
            io::Result::Ok(file.persist(&path).is_ok())
        };
        let written = write(entry::framed(key, content));
        written.map_err(|error| self.note_failure(folder, budget, error)).unwrap_or(false)
    }

    /// Like `put`, but what the disk does not take stays in memory for a while.
    fn keep(&self, key: &Key, content: &[u8]) {
        if !self.put(key, content) && self.in_overflow(key).is_none() {
            let mut overflow = lock(&self.overflow);
            if overflow.len() >= OVERFLOW_BYTES / BLOCK as usize {
                overflow.pop_front();
            }
            overflow.push_back((*key, content.into()));
        }
    }

    /// The right to make an entry, or else the rival who has it.
    pub fn claim(&self, key: &Key) -> Result<Claim, Rival<'_>> {
        let Some(path) = self.path(key).filter(|_| self.budget() > 0) else {
            return Ok(Claim(None));
        };
        let path = path.with_extension("lock");
        let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
        match folder.and_then(|()| FileLock::try_new(&path)) {
            Ok(None) => Err(Rival { cache: self, path }),
            held => Ok(Claim(held.ok().flatten())),
        }
    }

    /// The entry as `parse` reads it, or else what `make` gives, which also gives the bytes to keep.
    /// One process makes it, while the others wait.
    pub fn get_or_make<T>(
        &self,
        key: &Key,
        parse: impl Fn(&[u8]) -> Option<T>,
        make: impl FnOnce() -> Result<(T, Vec<u8>)>,
    ) -> Result<T> {
        let kept = || parse(&self.get(key)?);
        if let Some(value) = kept() {
            return Ok(value);
        }
        let _claim = self.claim(key).map_err(Rival::wait);
        if let Some(value) = kept() {
            return Ok(value);
        }
        let (value, bytes) = make()?;
        self.put(key, &bytes);
        Ok(value)
    }
}

/// It ends with the process, and lapses while that is suspended.
pub(crate) struct Claim(Option<FileLock>);

impl Drop for Claim {
    fn drop(&mut self) {
        // One that is left behind is empty, and the next claim uses it.
        self.0.iter().for_each(|held| drop(fs::remove_file(held.path())));
    }
}

pub(crate) struct Rival<'a> {
    cache: &'a Cache,
    path: PathBuf,
}

impl Rival<'_> {
    /// Waits until it has made the entry, failed to, or stopped. The caller must hold no claim on a block.
    pub fn wait(self) {
        self.cache.or_warn(file_lock::wait_or_break(&self.path));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cache_that_fills_its_quota_gives_half_back_and_goes_on() {
        let root = tempfile::tempdir().unwrap();
        let cache = Cache::new(&Config {
            cache_dir: Some(root.path().into()),
            disk_cache: Some(1 << 30),
            ..Config::default()
        });
        let key = |number| Key::of_block("file", number);
        let kept = || (0..32).filter(|&number| cache.get(&key(number)).is_some()).count();
        assert!((0..16).all(|number| cache.put(&key(number), &[1; 4000])));
        for _thread in 0..3 {
            let full = io::ErrorKind::QuotaExceeded.into();
            cache.note_failure(&root.path().join(FOLDER), 1 << 30, full);
        }
        assert_eq!((kept(), cache.budget()), (8, 8 * 4096));
        assert!((16..32).all(|number| cache.put(&key(number), &[1; 4000])));
        assert!((1..=8).contains(&kept()));
    }
}
