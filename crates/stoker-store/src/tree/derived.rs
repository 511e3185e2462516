//! The disk cache, for bytes that another crate derives from a file, such as its decoded pixels.

use super::Tree;
use crate::cache::{Key, Piece};

impl Tree {
    /// The most bytes that the disk cache holds. It is 0 if the cache is off, or cannot be written.
    pub fn disk_cache_bytes(&self) -> u64 {
        self.cache().budget()
    }

    /// Writes one `part` of what is called `name`, and gives whether the cache took it. The name must tell
    /// these bytes from any others, so it holds the version of their source and of their layout.
    pub fn put_derived(&self, name: &str, part: usize, bytes: &[u8]) -> bool {
        self.cache().put(&Key::of_block(name, part as u64), bytes)
    }

    /// Fills `output` from `offset` in that part, and gives whether it was there and sound.
    pub fn read_derived(&self, name: &str, part: usize, offset: usize, output: &mut [u8]) -> bool {
        self.cache().fill(name, &mut Piece { block: part as u64, offset, output })
    }
}
