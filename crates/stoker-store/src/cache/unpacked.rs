//! Random access to bytes that can be had only from start to end, such as a gzipped file's.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use stoker_core::failure::bad_file;
use stoker_core::{Error, ErrorKind, Result, Setting, warn};

use super::{BLOCK, Cache, Key, Piece, Rival};
use crate::Object;
use crate::threads::lock;

/// More passes than this are no longer one for each epoch of a short run.
const PASSES_BEFORE_WARNING: u32 = 16;

type Unpack = Box<dyn Fn(&mut dyn Write) -> Result<()> + Send + Sync>;

/// Its blocks are in the cache. When one is missing, all are made again.
pub(crate) struct Unpacked {
    path: PathBuf,
    size: u64,
    version: String,
    cache: Arc<Cache>,
    unpack: Unpack,
    unpacking: Mutex<()>,
    passes: AtomicU32,
}

impl Unpacked {
    /// `unpack` writes the same `size` bytes each time, and `version` tells them from any others.
    pub fn new(
        path: &Path,
        size: u64,
        version: String,
        cache: &Arc<Cache>,
        unpack: impl Fn(&mut dyn Write) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        let (path, cache, unpack) = (path.into(), cache.clone(), Box::new(unpack));
        Self { path, size, version, cache, unpack, unpacking: Mutex::new(()), passes: 0.into() }
    }

    /// Runs a first pass that also learns something else, such as the size, and keeps what it writes.
    pub fn first_pass<T>(
        cache: &Cache,
        version: &str,
        pass: impl FnOnce(&mut dyn Write) -> Result<T>,
    ) -> Result<(T, u64)> {
        let mut blocks = Blocks::new(cache, version, Vec::new());
        Ok((pass(&mut blocks)?, blocks.finish()))
    }
}

impl Object for Unpacked {
    fn path(&self) -> &Path {
        &self.path
    }

    fn size(&self) -> u64 {
        self.size
    }

    fn version(&self) -> String {
        self.version.clone()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let Self { cache, version, path, .. } = self;
        let mut missing = cache.read_blocks(version, offset, buffer);
        if missing.is_empty() {
            return Ok(());
        }
        let _unpacking = lock(&self.unpacking);
        let _claim = cache.claim(&Key::of_block(version, u64::MAX)).map_err(Rival::wait);
        missing.retain_mut(|piece| !cache.fill(version, piece));
        if missing.is_empty() {
            return Ok(());
        }
        if self.passes.fetch_add(1, Relaxed) == PASSES_BEFORE_WARNING {
            let cause = "it can only be read whole, and keeps falling out of the disk cache";
            let fix = "raise {}, or use {}";
            warn(
                Error::new(ErrorKind::Io, cause)
                    .with_fix(fix, [Setting::DiskCache, Setting::BlockShuffle])
                    .with_path(path),
            );
        }
        let mut blocks = Blocks::new(cache, version, missing);
        (self.unpack)(&mut blocks)?;
        match blocks.finish() {
            size if size == self.size => Ok(()),
            size => Err(bad_file(
                path,
                format!("it gives {size} bytes, not {}; replace it with a whole copy", self.size),
            )),
        }
    }
}

/// Cuts what is written into blocks, for the cache and for the pieces that are wanted.
struct Blocks<'a> {
    cache: &'a Cache,
    version: &'a str,
    wanted: Vec<Piece<'a>>,
    number: u64,
    block: Vec<u8>,
}

impl<'a> Blocks<'a> {
    fn new(cache: &'a Cache, version: &'a str, wanted: Vec<Piece<'a>>) -> Self {
        Self { cache, version, wanted, number: 0, block: Vec::new() }
    }

    fn end_block(&mut self) {
        for Piece { offset, output, .. } in
            self.wanted.iter_mut().filter(|piece| piece.block == self.number)
        {
            if let Some(bytes) = self.block.get(*offset..*offset + output.len()) {
                output.copy_from_slice(bytes);
            }
        }
        self.cache.keep(&Key::of_block(self.version, self.number), &self.block);
        self.block.clear();
        self.number += 1;
    }

    /// Gives the number of bytes.
    fn finish(mut self) -> u64 {
        let size = self.number * BLOCK + self.block.len() as u64;
        if !self.block.is_empty() {
            self.end_block();
        }
        size
    }
}

impl Write for Blocks<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let len = bytes.len().min(BLOCK as usize - self.block.len());
        self.block.extend_from_slice(&bytes[..len]);
        if self.block.len() == BLOCK as usize {
            self.end_block();
        }
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
