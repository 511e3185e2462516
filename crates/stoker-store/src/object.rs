//! Reading one sample's bytes.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use stoker_core::failure::bad_file;
use stoker_core::{Error, Result};

/// A run of bytes whose length is known, so that its reader can judge that, and find room for them.
#[derive(Debug)]
pub struct Object<'a> {
    path: &'a Path,
    size: u64,
}

impl<'a> Object<'a> {
    /// Looks at the file at `path`, without opening it, which for a named pipe would wait for ever.
    pub fn at(path: &'a Path) -> Result<Self> {
        let metadata = path.metadata().map_err(|error| Error::io(path, error))?;
        if !metadata.is_file() {
            return Err(bad_file(path, "it is not a regular file; give the path of one"));
        }
        Ok(Self { path, size: metadata.len() })
    }

    /// In bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Fills `buffer`, which has the object's size.
    pub fn read_into(self, buffer: &mut [u8]) -> Result<()> {
        let read = File::open(self.path).and_then(|mut file| file.read_exact(buffer));
        read.map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => bad_file(
                self.path,
                "it shrank while it was read; leave it alone until training ends",
            ),
            _ => Error::io(self.path, error),
        })
    }
}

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

    /// Notes the checksum of the object at `index` and `path`, or compares it with the one noted.
    pub fn require_same(&self, index: usize, path: &Path, checksum: u32) -> Result<()> {
        match self.0[index].compare_exchange(0, checksum, Relaxed, Relaxed) {
            Err(first) if first != checksum => Err(bad_file(
                path,
                "it has changed since it was first read; restore it, or open the data set again",
            )),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_shrinks_as_it_is_read_is_a_bad_file() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, [1; 9]).unwrap();
        let object = Object::at(file.path()).unwrap();
        std::fs::write(&file, [1; 4]).unwrap();
        assert_eq!(
            object.read_into(&mut [0; 9]).unwrap_err().kind(),
            stoker_core::ErrorKind::BadFile
        );
    }
}
