//! One file of the cache: frames of 4 KiB, each ending in its checksum, so that any part can be
//! read and checked without the rest.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::Key;

const FRAME: usize = 4096;
const PAYLOAD: usize = FRAME - 4;
/// The time of an entry's last use is kept no more exactly than this.
const FRESH: Duration = Duration::from_secs(60);

/// The rest keeps a frame from passing in another entry, in another place, or in a file cut short.
fn checksum(key: &Key, file_len: u64, number: usize, payload: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new();
    for part in [&key.digest[..], &file_len.to_le_bytes(), &(number as u64).to_le_bytes(), payload]
    {
        hasher.update(part);
    }
    hasher.finalize().to_le_bytes()
}

pub(super) fn framed(key: &Key, content: &[u8]) -> Vec<u8> {
    let file_len = content.len() + 4 * content.len().div_ceil(PAYLOAD);
    let mut file = Vec::with_capacity(file_len);
    for (number, payload) in content.chunks(PAYLOAD).enumerate() {
        file.extend_from_slice(payload);
        file.extend(checksum(key, file_len as u64, number, payload));
    }
    file
}

pub(super) struct Entry<'a> {
    key: &'a Key,
    file: File,
    file_len: usize,
}

impl<'a> Entry<'a> {
    pub fn open(key: &'a Key, path: &Path) -> Option<Self> {
        let file = File::open(path).ok()?;
        let metadata = file.metadata().ok()?;
        if metadata.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > FRESH)) {
            // Without this the entry is only evicted sooner.
            let writable = File::options().write(true).open(path);
            let _ = writable.and_then(|file| file.set_modified(SystemTime::now()));
        }
        Some(Self { key, file, file_len: metadata.len().try_into().ok().filter(|&len| len > 4)? })
    }

    pub fn len(&self) -> usize {
        self.file_len - 4 * self.file_len.div_ceil(FRAME)
    }

    /// `None` if the entry is damaged there, or too short.
    pub fn read_at(mut self, offset: usize, mut output: &mut [u8]) -> Option<()> {
        let first = offset / PAYLOAD;
        let Range { start, end } =
            first * FRAME..((offset + output.len()).div_ceil(PAYLOAD) * FRAME).min(self.file_len);
        let mut frames = Vec::with_capacity(end.checked_sub(start)?);
        self.file.seek(SeekFrom::Start(start as u64)).ok()?;
        (&self.file).take((end - start) as u64).read_to_end(&mut frames).ok()?;
        let mut skipped = offset % PAYLOAD;
        for (number, frame) in (first..).zip(frames.chunks(FRAME)) {
            let (payload, sum) = frame.split_last_chunk()?;
            (*sum == checksum(self.key, self.file_len as u64, number, payload)).then_some(())?;
            let wanted = payload.get(std::mem::take(&mut skipped)..)?;
            let len = wanted.len().min(output.len());
            output.split_off_mut(..len)?.copy_from_slice(&wanted[..len]);
        }
        output.is_empty().then_some(())
    }
}
