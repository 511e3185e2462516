//! Keeping the cache's folder within its budget, among all the processes that write to it.
//!
//! The file `usage` holds the bytes in use, and its lock is held while they change. A process that
//! is killed can only leave that number too high, and every eviction counts again. A process that is
//! suspended loses the lock with the file, and the next writer counts again.

use std::fs;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tempfile::NamedTempFile;

use super::Shelf;
use crate::file_lock::{self, FileLock};

/// A disk's free space says nothing of a user's quota on it, so the default grows no further than this.
const DEFAULT_CAP: u64 = 20 << 30;
const DEFAULT_CAP_IN_MEMORY: u64 = 2 << 30;

/// A file takes whole blocks of the disk.
fn footprint(len: u64) -> u64 {
    len.next_multiple_of(4096)
}

struct Usage(FileLock);

impl Usage {
    fn lock(folder: &Path) -> io::Result<Self> {
        let path = folder.join("usage");
        loop {
            match FileLock::try_new(&path)? {
                Some(held) => return Ok(Self(held)),
                None => file_lock::wait_or_break(&path)?,
            }
        }
    }

    /// It is stored twice, so that damage shows.
    fn read(&mut self) -> Option<u64> {
        let mut text = String::new();
        self.0.file().read_to_string(&mut text).ok()?;
        text.trim_end().split_once(' ').filter(|(one, other)| one == other)?.0.parse().ok()
    }

    fn write(&mut self, bytes: u64) -> io::Result<()> {
        let text = format!("{bytes:020} {bytes:020}\n");
        self.0.file().rewind()?;
        self.0.file().write_all(text.as_bytes())?;
        self.0.file().set_len(text.len() as u64)
    }
}

/// The cap, or half of what the cache has and could get if that is less. A cache that a larger budget
/// has filled is not cut down to the cap, or one look at another dataset would empty it.
pub(super) fn default_budget(folder: &Path) -> io::Result<u64> {
    let used = Usage::lock(folder)?.read().unwrap_or(0);
    let cap = if is_in_memory(folder) { DEFAULT_CAP_IN_MEMORY } else { DEFAULT_CAP };
    Ok(cap.max(used).min(fs4::available_space(folder)?.saturating_add(used) / 2))
}

#[cfg(target_os = "linux")]
fn is_in_memory(folder: &Path) -> bool {
    const TMPFS_MAGIC: rustix::fs::FsWord = 0x0102_1994;
    rustix::fs::statfs(folder).is_ok_and(|about| about.f_type == TMPFS_MAGIC)
}

#[cfg(not(target_os = "linux"))]
fn is_in_memory(_: &Path) -> bool {
    false
}

/// Removes half of what the cache holds, and gives the bytes that are left.
pub(super) fn halve(folder: &Path) -> u64 {
    // On a full disk even the count may not be written, and it is then only too high.
    let usage = Usage::lock(folder);
    let left = evict(folder, evict(folder, u64::MAX) / 2);
    let _ = usage.and_then(|mut usage| usage.write(left));
    left
}

/// A new file of `len` bytes beside `path`, counted already. `None` if it is past the whole budget.
pub(super) fn reserve(
    folder: &Path,
    budget: u64,
    path: &Path,
    len: u64,
) -> io::Result<Option<NamedTempFile>> {
    let (needed, parent) = (footprint(len), path.parent().unwrap_or(folder));
    if needed > budget {
        return Ok(None);
    }
    fs::create_dir_all(parent)?;
    let mut usage = Usage::lock(folder)?;
    let used = match usage.read() {
        Some(used) if used <= budget - needed => used,
        // Counting is slow, so it frees space for more than this one.
        _ => evict(folder, (budget - budget / 16).min(budget - needed)),
    };
    usage.write(used + needed)?;
    // It has its length before the lock is released, so that an eviction counts it.
    let file = NamedTempFile::new_in(parent)?;
    file.as_file().set_len(len)?;
    Ok(Some(file))
}

/// Removes the files that were used longest ago, indexes last. Gives the bytes that are left.
fn evict(folder: &Path, most: u64) -> u64 {
    let entries = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten();
    let mut files = Vec::new();
    for shelf in [Shelf::Data, Shelf::Indexes] {
        for file in entries(folder.join(shelf.name())).flat_map(|part| entries(part.path())) {
            if let Some(about) = file.metadata().ok().filter(|about| about.len() > 0) {
                let used_at = about.modified().unwrap_or(SystemTime::UNIX_EPOCH);
                files.push((shelf, used_at, footprint(about.len()), file.path()));
            }
        }
    }
    files.sort_unstable();
    let mut used = files.iter().map(|&(_, _, bytes, _)| bytes).sum();
    for (_, _, bytes, path) in files {
        if used > most && fs::remove_file(path).is_ok() {
            used -= bytes;
        }
    }
    used
}
