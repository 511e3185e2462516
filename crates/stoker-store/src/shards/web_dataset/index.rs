//! The index of some tar shards, as `stoker.index` and the disk cache hold it.
//!
//! It is the magic line, then the version and the header's length as little-endian 32-bit numbers,
//! the header, and the sections that the header points to. Each of those is [`packed_json`]. All the
//! sections of one column lie together, so that the labels of many shards take few requests.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use stoker_core::failure::bad_file;
use stoker_core::{Error, ErrorKind, Result};

use super::samples::Table;
use crate::expansion::most_unpacked;
use crate::shards::Contents;
use crate::{Object, packed_json};

pub(in crate::shards) const FILE_NAME: &str = "stoker.index";
const MAGIC: &[u8; 13] = b"stoker index\n";
const VERSION: u32 = 1;
const PREAMBLE: u64 = MAGIC.len() as u64 + 8;

/// What the header says of one shard.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Entry {
    pub size: u64,
    pub unpacked_size: Option<u64>,
    pub contents: Contents,
    /// The samples' section, and then one for each column of values, counted from the header's end.
    sections: Vec<Range<u64>>,
}

/// One shard's part of an index that is being made.
pub(super) struct Draft {
    entry: Entry,
    sections: Vec<Vec<u8>>,
}

impl Draft {
    pub fn new(size: u64, Table { contents, samples, cells, unpacked_size }: Table) -> Self {
        let sections = [packed_json::to_bytes(&samples)]
            .into_iter()
            .chain(cells.iter().map(packed_json::to_bytes))
            .collect();
        Self {
            entry: Entry { size, unpacked_size, contents, sections: vec![0..0; 1 + cells.len()] },
            sections,
        }
    }

    /// The entry of the one shard in the index `file`.
    pub fn of_index(file: Arc<dyn Object>) -> Result<Self> {
        let (mut entries, Sections { file, start }) = open(file)?;
        let (_, entry) = entries.pop_first().ok_or_else(|| damaged(&*file))?;
        let read = |own: &Range<u64>| {
            file.read(start.saturating_add(own.start)..start.saturating_add(own.end))
        };
        Ok(Self { sections: entry.sections.iter().map(read).collect::<Result<_>>()?, entry })
    }

    pub fn fields(&self) -> impl Iterator<Item = String> {
        self.entry.contents.files.iter().map(|column| column.name.clone())
    }

    pub fn len(&self) -> usize {
        self.entry.contents.len()
    }
}

/// `drafts` are by the names of their files.
pub(super) fn to_bytes(mut drafts: BTreeMap<String, Draft>) -> Vec<u8> {
    let mut sections = Vec::new();
    for Draft { entry: Entry { contents, sections: ranges, .. }, sections: own } in
        drafts.values_mut()
    {
        let columns =
            [None].into_iter().chain(contents.values.iter().map(|column| Some(&column.name)));
        sections.extend(columns.zip(own.iter().zip(ranges)));
    }
    sections.sort_by_key(|&(column, _)| column);
    let mut body = Vec::new();
    for (_, (bytes, range)) in sections {
        *range = body.len() as u64..(body.len() + bytes.len()) as u64;
        body.extend_from_slice(bytes);
    }
    let header = packed_json::to_bytes(
        &drafts.iter().map(|(name, draft)| (name, &draft.entry)).collect::<BTreeMap<_, _>>(),
    );
    [&MAGIC[..], &VERSION.to_le_bytes(), &(header.len() as u32).to_le_bytes(), &header, &body]
        .concat()
}

/// An index's sections, which are read when they are needed.
#[derive(Clone)]
pub(super) struct Sections {
    file: Arc<dyn Object>,
    start: u64,
}

/// No fault of one sample's, so it is never skipped as a bad file.
fn damaged(file: &dyn Object) -> Error {
    Error::new(ErrorKind::Io, "this index is damaged; run `stoker index` again, or remove it")
        .with_path(file.path())
}

fn unpack(file: &dyn Object, range: Range<u64>) -> Result<Vec<u8>> {
    file.require_within(&range).map_err(|_| damaged(file))?;
    packed_json::unpack(&file.read(range)?).map_err(|_| damaged(file))
}

fn parse<T: DeserializeOwned>(file: &dyn Object, range: Range<u64>) -> Result<T> {
    serde_json::from_slice(&unpack(file, range)?).map_err(|_| damaged(file))
}

impl Entry {
    fn is_sound(&self) -> bool {
        let Contents { values, files, shapes, runs, .. } = &self.contents;
        // Each sample has at least one header of 512 bytes.
        let most_samples =
            self.unpacked_size.unwrap_or(self.size).min(most_unpacked(self.size)) / 512;
        self.sections.len() == 1 + values.len()
            && shapes.iter().flatten().all(|&column| column < files.len())
            && runs.iter().all(|&(_, shape)| shape < shapes.len())
            && self.contents.len() as u64 <= most_samples.min(u32::MAX.into())
    }
}

/// Reads the header: each shard's entry, by the name of its file.
pub(super) fn open(file: Arc<dyn Object>) -> Result<(BTreeMap<String, Entry>, Sections)> {
    let preamble = file.read(0..PREAMBLE.min(file.size()))?;
    let Some((&[version, header_len], _)) = preamble.strip_prefix(MAGIC).map(<[u8]>::as_chunks)
    else {
        return Err(damaged(&*file));
    };
    let (version, start) =
        (u32::from_le_bytes(version), PREAMBLE + u64::from(u32::from_le_bytes(header_len)));
    if version != VERSION {
        let cause = format!(
            "it has version {version}, and this release reads {VERSION}; upgrade, or run `stoker index` again"
        );
        return Err(bad_file(file.path(), cause));
    }
    let entries: BTreeMap<_, Entry> = parse(&*file, PREAMBLE..start)?;
    if entries.values().all(Entry::is_sound) {
        Ok((entries, Sections { file, start }))
    } else {
        Err(damaged(&*file))
    }
}

impl Sections {
    /// Where the samples of a shard are, or with `column` that column's cells.
    fn range(&self, entry: &Entry, column: Option<usize>) -> Range<u64> {
        let Range { start, end } = entry.sections[column.map_or(0, |column| column + 1)];
        self.start.saturating_add(start)..self.start.saturating_add(end)
    }

    /// A list with an item for each of the shard's rows: its samples, or with `column` that column's cells.
    pub fn read<T: DeserializeOwned>(
        &self,
        entry: &Entry,
        column: Option<usize>,
    ) -> Result<Vec<T>> {
        let rows: Vec<T> = parse(&*self.file, self.range(entry, column))?;
        if rows.len() == entry.contents.len() { Ok(rows) } else { Err(damaged(&*self.file)) }
    }

    /// A column's cells, unparsed.
    pub fn json(&self, entry: &Entry, column: usize) -> Result<Vec<u8>> {
        unpack(&*self.file, self.range(entry, Some(column)))
    }

    /// Tells this index from any other.
    pub fn version(&self) -> String {
        self.file.version()
    }
}
