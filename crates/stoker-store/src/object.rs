//! A run of bytes, wherever it lives.

use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use stoker_core::failure::{bad_file, out_of_memory};
use stoker_core::{Error, ErrorKind, Result};

/// A file, a remote object, or a part of either. Its length is known, so that its reader can judge
/// that, and find room for it.
pub trait Object: Send + Sync {
    /// What errors call it. It holds no secret.
    fn path(&self) -> &Path;

    /// In bytes.
    fn size(&self) -> u64;

    /// Tells this content from any other, so that it can name what a cache derives from it.
    fn version(&self) -> String;

    /// Fills `buffer` from `offset` on. All of it must lie within the object.
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()>;

    /// Whether a read may have to cross a network.
    fn is_remote(&self) -> bool {
        false
    }

    /// Reads small ranges that lie far apart, such as a file's index, without what is round them.
    fn gather(&self, ranges: &[Range<u64>]) -> Result<Vec<Vec<u8>>> {
        ranges.iter().map(|range| self.read(range.clone())).collect()
    }

    /// Reads a range that the object's own content may have given, and so may be wrong.
    fn read(&self, range: Range<u64>) -> Result<Vec<u8>> {
        self.require_within(&range)?;
        let mut bytes =
            zeros(range.end - range.start).map_err(|error| error.with_path(self.path()))?;
        self.read_at(range.start, &mut bytes)?;
        Ok(bytes)
    }

    /// Refuses a range that runs past the end.
    fn require_within(&self, range: &Range<u64>) -> Result<()> {
        if range.start > range.end || range.end > self.size() {
            let cause = format!(
                "it is damaged or cut short: it has {} bytes, but refers to {range:?}; replace it with a whole copy",
                self.size()
            );
            return Err(bad_file(self.path(), cause));
        }
        Ok(())
    }
}

/// glibc keeps smaller blocks than this for the thread that freed them. A hundred readers that each
/// once held a row group would keep half a gigabyte.
const RETURNED_WHEN_FREED: usize = 32 << 20;
const WORTH_RETURNING: usize = 2 << 20;

/// A buffer that a large read holds for a moment. Its spare capacity is never touched, so takes no memory.
pub(crate) fn zeros(len: u64) -> Result<Vec<u8>> {
    let len = usize::try_from(len).unwrap_or(usize::MAX);
    let is_padded = cfg!(target_env = "gnu") && len >= WORTH_RETURNING;
    let capacity = if is_padded { len.max(RETURNED_WHEN_FREED) } else { len };
    // Trying first turns an abort into an error, and `vec!` then gets pages that are zero already.
    Vec::<u8>::new().try_reserve_exact(capacity).map_err(|_| out_of_memory(len))?;
    let mut buffer = vec![0; capacity];
    buffer.truncate(len);
    Ok(buffer)
}

/// No fault of one sample's, so it is never skipped as a bad file.
pub(crate) fn changed(path: &Path, how: impl std::fmt::Display) -> Error {
    let message = format!(
        "it has changed since it was opened ({how}); restore it, or open the data set again"
    );
    Error::new(ErrorKind::Io, message).with_path(path)
}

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

/// An object as a stream, for parsers that want one. [`failed_read`](stoker_core::failure::failed_read)
/// gets the object's own error back out of theirs.
pub struct Reader {
    object: Arc<dyn Object>,
    position: u64,
    buffer: Vec<u8>,
    /// What `buffer` holds.
    buffered: Range<u64>,
}

impl Reader {
    /// It reads `capacity` bytes at a time.
    pub fn new(object: Arc<dyn Object>, capacity: u64) -> Self {
        let buffer = vec![0; capacity.min(object.size()) as usize];
        Self { object, position: 0, buffer, buffered: 0..0 }
    }
}

impl BufRead for Reader {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if !self.buffered.contains(&self.position) {
            let len =
                self.object.size().saturating_sub(self.position).min(self.buffer.len() as u64);
            self.buffered = self.position..self.position;
            if len > 0 {
                let buffer = &mut self.buffer[..len as usize];
                self.object.read_at(self.position, buffer).map_err(io::Error::other)?;
            }
            self.buffered.end += len;
        }
        let Range { start, end } = self.buffered;
        Ok(&self.buffer[(self.position - start) as usize..(end - start) as usize])
    }

    fn consume(&mut self, amount: usize) {
        self.position += amount as u64;
    }
}

impl Read for Reader {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let len = self.fill_buf()?.read(output)?;
        self.consume(len);
        Ok(len)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(change) => self.object.size().checked_add_signed(change),
            SeekFrom::Current(change) => self.position.checked_add_signed(change),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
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
