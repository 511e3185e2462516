//! Bytes that can be read at any offset. The store makes them and the decoders read them, so neither
//! needs the other.

#[cfg(unix)]
mod kept_open;
mod local;
mod reader;

use std::ops::Range;
use std::path::Path;

pub use self::local::LocalFile;
pub use self::reader::Reader;
use crate::failure::{bad_file, out_of_memory};
use crate::{Error, ErrorKind, Result};

/// A file, a remote object, or a part of either. Its length is known, so that a reader can check
/// it against a limit and reserve memory first.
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
pub fn zeros(len: u64) -> Result<Vec<u8>> {
    let len = usize::try_from(len).unwrap_or(usize::MAX);
    let is_padded = cfg!(target_env = "gnu") && len >= WORTH_RETURNING;
    let capacity = if is_padded { len.max(RETURNED_WHEN_FREED) } else { len };
    // Trying first turns an abort into an error, and `vec!` then gets pages that are zero already.
    Vec::<u8>::new().try_reserve_exact(capacity).map_err(|_| out_of_memory(len))?;
    let mut buffer = vec![0; capacity];
    buffer.truncate(len);
    crate::pages::prefer_huge_pages(&mut buffer);
    Ok(buffer)
}

/// The error for a file that changed while it was open. No one sample is at fault, so it is never skipped.
pub fn changed(path: &Path, how: impl std::fmt::Display) -> Error {
    let message = format!(
        "it has changed since it was opened ({how}); restore it, or open the dataset again"
    );
    Error::new(ErrorKind::Io, message).with_path(path)
}
