//! Writing a WebDataset shard.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use serde_json::Value;

use super::schema::{LABEL, Row, TEXT};
use super::shard_writer::ShardWriter;
use crate::shards::web_dataset::LONGEST_VALUE;

const RECORD: usize = 512;
const END: [u8; 2 * RECORD] = [0; _];
const BUFFER_BYTES: usize = 1 << 20;
/// The columns that have members of their own. All other values are keys of the member `json`.
pub(super) const FIELDS: [(&str, &str); 2] = [(LABEL, "cls"), (TEXT, "txt")];

/// The `tar` crate's builder would end the file when it is dropped, and so make a part look whole.
pub(super) struct TarWriter {
    file: BufWriter<File>,
    size: u64,
}

/// Each member of values, with its field.
fn value_members(row: &Row) -> Vec<(&'static str, String)> {
    let mut rest = row.values.clone();
    let own = FIELDS.iter().filter_map(|&(column, field)| match rest.remove(column)? {
        Value::String(text) => Some((field, text)),
        other => Some((field, other.to_string())),
    });
    let mut members = Vec::from_iter(own);
    members.push(("json", Value::Object(rest).to_string()));
    members
}

/// The field of a value that is too long to be read back, if the row has one.
pub(super) fn overlong_field(row: &Row) -> Option<&'static str> {
    let mut members = value_members(row).into_iter();
    members.find(|(_, text)| text.len() as u64 > LONGEST_VALUE).map(|(field, _)| field)
}

fn member_size(content: usize) -> u64 {
    (RECORD + content.next_multiple_of(RECORD)) as u64
}

impl TarWriter {
    pub fn new(file: File) -> Self {
        Self { file: BufWriter::with_capacity(BUFFER_BYTES, file), size: END.len() as u64 }
    }

    /// It has no time and no owner, so that the same data gives the same bytes.
    fn put(&mut self, name: &str, content: &[u8]) -> io::Result<()> {
        let mut header = tar::Header::new_ustar();
        header.set_path(name)?;
        header.set_entry_type(tar::EntryType::Regular);
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        header.set_cksum();
        let padding = &END[..content.len().next_multiple_of(RECORD) - content.len()];
        self.size += member_size(content.len());
        [header.as_bytes(), content, padding].iter().try_for_each(|part| self.file.write_all(part))
    }
}

impl ShardWriter for TarWriter {
    fn size_with(&self, row: &Row) -> u64 {
        let values = value_members(row).into_iter().map(|(_, text)| text.len());
        let members = row.files.iter().map(|file| file.bytes.len()).chain(values);
        self.size + members.map(member_size).sum::<u64>()
    }

    fn push(&mut self, row: Row) -> io::Result<()> {
        for file in &row.files {
            self.put(&row.file_name(&file.field()), &file.bytes)?;
        }
        let mut values = value_members(&row).into_iter();
        values.try_for_each(|(field, text)| self.put(&row.file_name(field), text.as_bytes()))
    }

    fn finish(mut self: Box<Self>) -> io::Result<File> {
        self.file.write_all(&END)?;
        self.file.into_inner().map_err(io::IntoInnerError::into_error)
    }
}
