//! A file on a disk.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{Object, changed};
use crate::failure::bad_file;
use crate::{Error, Result};

/// Most are opened for each read, so that a dataset of many shards holds few handles.
#[derive(Debug)]
pub struct LocalFile {
    path: PathBuf,
    size: u64,
    modified: Option<SystemTime>,
    #[cfg(unix)]
    handle: super::kept_open::Handle,
}

impl LocalFile {
    /// Looks at the file at `path`, without opening it, which for a named pipe would wait for ever.
    pub fn at(path: &Path) -> Result<Self> {
        let metadata = path.metadata().map_err(|error| Error::io(path, error))?;
        if !metadata.is_file() {
            return Err(bad_file(path, "it is not a regular file; give the path of one"));
        }
        Ok(Self {
            path: path.into(),
            size: metadata.len(),
            modified: metadata.modified().ok(),
            #[cfg(unix)]
            handle: Default::default(),
        })
    }

    fn is_as_it_was(&self, now: &Metadata) -> bool {
        (now.len(), now.modified().ok()) == (self.size, self.modified)
    }

    fn read_whole(&self, buffer: &mut [u8]) -> Result<()> {
        let read = File::open(&self.path).and_then(|mut file| file.read_exact(buffer));
        read.map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => bad_file(
                &self.path,
                "it shrank while it was read; leave it alone until training ends",
            ),
            _ => Error::io(&self.path, error),
        })
    }

    /// An offset comes from an earlier look at the file, so it holds only while the file is the same.
    fn read_part(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        #[cfg(unix)]
        if self.handle.read_at(offset, buffer).is_some_and(|now| self.is_as_it_was(&now)) {
            return Ok(());
        }
        let failed = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound => changed(&self.path, "it has gone"),
            _ => Error::io(&self.path, error),
        };
        let mut file = File::open(&self.path).map_err(failed)?;
        let read = file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(buffer));
        if !self.is_as_it_was(&file.metadata().map_err(failed)?) {
            return Err(changed(&self.path, "it has been written to"));
        }
        read.map_err(failed)?;
        #[cfg(unix)]
        self.handle.offer(file);
        Ok(())
    }
}

impl Object for LocalFile {
    fn path(&self) -> &Path {
        &self.path
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn version(&self) -> String {
        let path = self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
        format!("{path:?} {} {:?} {:?}", self.size, self.modified, last_touched(&path))
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        match buffer.len() as u64 == self.size {
            true => self.read_whole(buffer),
            false => self.read_part(offset, buffer),
        }
    }
}

/// Unlike the time of modification, a copy cannot carry this over from its original.
fn last_touched(path: &Path) -> Option<impl std::fmt::Debug + use<>> {
    let metadata = path.metadata().ok()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        Some((metadata.ctime(), metadata.ctime_nsec()))
    }
    #[cfg(not(unix))]
    metadata.created().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;

    #[test]
    fn a_file_that_shrinks_is_a_bad_file_but_a_shard_that_does_is_not_skipped() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, [1; 9]).unwrap();
        let object = LocalFile::at(file.path()).unwrap();
        std::fs::write(&file, [1; 4]).unwrap();
        assert_eq!(object.read_at(0, &mut [0; 9]).unwrap_err().kind(), ErrorKind::BadFile);
        assert_eq!(object.read_at(0, &mut [0; 2]).unwrap_err().kind(), ErrorKind::Io);
    }

    #[test]
    fn a_shard_that_has_been_read_is_seen_to_change_to_be_replaced_or_to_go() {
        let replace = |path: &Path| {
            std::fs::write(path.with_extension("new"), [2; 10]).unwrap();
            std::fs::rename(path.with_extension("new"), path).unwrap();
        };
        let changes: [(fn(&Path), _); 3] = [
            (|path| std::fs::write(path, [2; 10]).unwrap(), "written to"),
            (replace, "written to"),
            (|path| std::fs::remove_file(path).unwrap(), "has gone"),
        ];
        for (change, phrase) in changes {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("shard");
            std::fs::write(&path, b"012345678").unwrap();
            let object = LocalFile::at(&path).unwrap();
            assert_eq!([1..3, 6..8].map(|range| object.read(range).unwrap()), [b"12", b"67"]);
            change(&path);
            assert!(object.read(1..3).unwrap_err().to_string().contains(phrase));
        }
    }
}
