//! Where each of a tar shard's samples lies, in about 40 bytes.
//!
//! A table is the offset of each record and of the last one's end, as little-endian 64-bit numbers, and then
//! the records. A record has its key's length, its key, and four numbers for each member, all in LEB128.
//! So one sample can be read from the disk cache without the others.

use std::io::Write;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use stoker_core::{Error, Result};

use super::index::{Entry, Sections};
use super::samples::{Member, Sample};
use crate::Tree;
use crate::cache::Unpacked;
use crate::index_cache::{Cached, Footprint};

const OFFSET: usize = size_of::<u64>();

pub(super) struct SampleTable {
    in_memory: Cached<Vec<u8>>,
    was_loaded: AtomicBool,
    /// Its name in the disk cache, once it has been written there.
    on_disk: OnceLock<String>,
}

impl SampleTable {
    pub fn new() -> Self {
        Self { in_memory: Cached::new(), was_loaded: false.into(), on_disk: OnceLock::new() }
    }

    /// A table that had to be parsed twice is kept on disk, since a true shuffle wants one sample of it at a time.
    pub fn get(
        &self,
        row: usize,
        tree: &Tree,
        shard: &Path,
        entry: &Entry,
        sections: &Sections,
    ) -> Result<Sample> {
        let from_disk = |name: &String| {
            sample_at(row, |offset, len| {
                let mut bytes = vec![0; len];
                let is_there = tree.cache().read_blocks(name, offset as u64, &mut bytes).is_empty();
                is_there.then_some(bytes)
            })
        };
        let load = || {
            let samples = sections.read(entry, None)?;
            let table = encode(&samples);
            if self.was_loaded.swap(true, Relaxed) && tree.cache().budget() > 0 {
                let name = || format!("sample table 1 of {shard:?} in {}", sections.version());
                let write = |output: &mut dyn Write| output.write_all(&table).map_err(Error::other);
                Unpacked::first_pass(tree.cache(), self.on_disk.get_or_init(name), write)?;
            }
            let footprint = Footprint { bytes: table.len(), samples: samples.len() };
            Ok((table, footprint))
        };
        let table = match self.in_memory.known() {
            Some(table) => table,
            None if let Some(sample) = self.on_disk.get().and_then(from_disk) => return Ok(sample),
            None => self.in_memory.get(tree.indexes(), load)?,
        };
        let sample = sample_at(row, |offset, len| table.get(offset..offset + len));
        Ok(sample.expect("the table has a record for each row"))
    }
}

fn encode(samples: &[Sample]) -> Vec<u8> {
    fn put(table: &mut Vec<u8>, mut number: u64) {
        while number > 0x7f {
            table.push(number as u8 | 0x80);
            number >>= 7;
        }
        table.push(number as u8);
    }

    let mut table = vec![0; (samples.len() + 1) * OFFSET];
    let mark = |table: &mut Vec<u8>, row: usize| {
        let offset = table.len() as u64;
        table[row * OFFSET..][..OFFSET].copy_from_slice(&offset.to_le_bytes());
    };
    for (row, Sample { key, members }) in samples.iter().enumerate() {
        mark(&mut table, row);
        put(&mut table, key.len() as u64);
        table.extend_from_slice(key.as_bytes());
        for Member { column, range, checksum } in members {
            let (len, checksum) =
                (range.end.wrapping_sub(range.start), checksum.map_or(0, |own| u64::from(own) + 1));
            for number in [*column as u64, range.start, len, checksum] {
                put(&mut table, number);
            }
        }
    }
    mark(&mut table, samples.len());
    // A copy leaves no gap in the heap, as shrinking would.
    table.to_vec()
}

/// `read` is given an offset in the table and a length.
fn sample_at<B: AsRef<[u8]>>(
    row: usize,
    read: impl Fn(usize, usize) -> Option<B>,
) -> Option<Sample> {
    fn take(record: &mut &[u8]) -> Option<u64> {
        let digits = record.split_off(..=record.iter().position(|&byte| byte <= 0x7f)?)?;
        Some(digits.iter().rfold(0, |number, &byte| number << 7 | u64::from(byte & 0x7f)))
    }

    let offsets = read(row * OFFSET, 2 * OFFSET)?;
    let &[start, end] = offsets.as_ref().as_chunks().0 else { return None };
    let [start, end] = [start, end].map(|own| u64::from_le_bytes(own) as usize);
    let record = read(start, end.checked_sub(start)?)?;
    let record = &mut record.as_ref();
    let key_len = take(record)? as usize;
    let (key, mut members) =
        (str::from_utf8(record.split_off(..key_len)?).ok()?.into(), Vec::new());
    while let Some(column) = take(record) {
        let (start, len, checksum) = (take(record)?, take(record)?, take(record)?);
        let checksum = checksum.checked_sub(1).map(|own| own as u32);
        members.push(Member {
            column: column as usize,
            range: start..start.wrapping_add(len),
            checksum,
        });
    }
    Some(Sample { key, members })
}

#[cfg(test)]
mod tests {
    use stoker_core::random::Generator;

    use super::*;

    #[test]
    fn any_samples_come_back_as_they_were() {
        let mut rng = Generator::new(0);
        let mut number = || u64::MAX.checked_shr(rng.below(65) as u32).unwrap_or(0);
        let samples = Vec::from_iter((0..200).map(|row| {
            let member = |column| {
                let checksum = (column != 1).then(|| number() as u32);
                Member { column: column * row, range: number()..number(), checksum }
            };
            Sample { key: "é".repeat(row).into(), members: (0..row % 4).map(member).collect() }
        }));
        let table = encode(&samples);
        for (row, sample) in samples.iter().enumerate() {
            let found = sample_at(row, |offset, len| table.get(offset..offset + len));
            assert_eq!(serde_json::json!(found), serde_json::json!(sample));
        }
    }
}
