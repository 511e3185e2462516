use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use super::Object;

/// An object as a stream, for parsers that want one. [`failed_read`](crate::failure::failed_read)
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
        let mut buffer = vec![0; capacity.min(object.size()) as usize];
        crate::pages::prefer_huge_pages(&mut buffer);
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
