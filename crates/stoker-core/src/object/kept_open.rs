//! The few files that stay open between reads, since opening a shard takes longer than reading a small row.

use std::fs::{File, Metadata};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// macOS allows a process 256 handles.
const MAX_OPEN: usize = 32;

static OPEN: AtomicUsize = AtomicUsize::new(0);

#[derive(Debug, Default)]
pub(crate) struct Handle(OnceLock<File>);

impl Handle {
    /// Keeps `file`, unless too many are open already.
    pub fn offer(&self, file: File) {
        let count_one = |open| (open < MAX_OPEN).then_some(open + 1);
        if OPEN.fetch_update(Relaxed, Relaxed, count_one).is_ok() && self.0.set(file).is_err() {
            OPEN.fetch_sub(1, Relaxed);
        }
    }

    /// Gives the file's state after the read. `None` if there is no file, it has lost its name, or the read fails.
    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Option<Metadata> {
        let file = self.0.get()?;
        file.read_exact_at(buffer, offset).ok()?;
        file.metadata().ok().filter(|now| now.nlink() > 0)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if self.0.get().is_some() {
            OPEN.fetch_sub(1, Relaxed);
        }
    }
}
