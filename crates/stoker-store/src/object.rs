//! Objects that are made of other bytes: a range of an object, and a buffer.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stoker_core::Result;
use stoker_core::object::Object;

/// A range of another object.
pub struct Part {
    /// What errors call the part.
    pub path: PathBuf,
    /// What holds it.
    pub whole: Arc<dyn Object>,
    /// Where, which is checked at each read.
    pub range: Range<u64>,
}

impl Object for Part {
    fn path(&self) -> &Path {
        &self.path
    }

    fn size(&self) -> u64 {
        self.range.end.saturating_sub(self.range.start)
    }

    fn version(&self) -> String {
        format!("{} {:?}", self.whole.version(), self.range)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        self.whole.require_within(&self.range)?;
        self.whole.read_at(self.range.start + offset, buffer)
    }

    fn is_remote(&self) -> bool {
        self.whole.is_remote()
    }
}

/// Bytes in memory.
pub struct InMemory {
    /// What errors call them.
    pub path: PathBuf,
    /// All of them.
    pub bytes: Vec<u8>,
}

impl Object for InMemory {
    fn path(&self) -> &Path {
        &self.path
    }

    fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    fn version(&self) -> String {
        format!("{:?} {} {}", self.path, self.size(), crc32fast::hash(&self.bytes))
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        buffer.copy_from_slice(&self.bytes[offset as usize..][..buffer.len()]);
        Ok(())
    }
}
