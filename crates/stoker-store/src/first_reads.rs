//! Noticing that a file has changed from one epoch to the next.

use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use stoker_core::Result;
use stoker_core::failure::bad_file;

/// The checksum of each of some objects as it was first read, by which to notice a change.
#[derive(Debug)]
pub struct FirstReads(Box<[AtomicU32]>);

impl FirstReads {
    /// For `count` objects, none of them read yet.
    pub fn new(count: usize) -> Self {
        Self((0..count).map(|_| AtomicU32::new(0)).collect())
    }

    /// The checksum to give to [`require_same`](Self::require_same).
    pub fn checksum(bytes: &[u8]) -> u32 {
        crc32fast::hash(bytes)
    }

    /// Makes the next reading of the object at `index` its first.
    pub fn forget(&self, index: usize) {
        self.0[index].store(0, Relaxed);
    }

    /// Notes the checksum of the object at `index` and `path`, or compares it with the one noted.
    pub fn require_same(&self, index: usize, path: &Path, checksum: u32) -> Result<()> {
        match self.0[index].compare_exchange(0, checksum, Relaxed, Relaxed) {
            Err(first) if first != checksum => Err(bad_file(
                path,
                "it has changed since it was first read; restore it, or open the dataset again",
            )),
            _ => Ok(()),
        }
    }
}
