//! Tables in CSV, TSV or JSON Lines that name no images.

mod delimited;
mod unquoted;

use std::mem::replace;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use stoker_core::machine::cores;
use stoker_store::{extension_of, in_parallel};

use super::csv_records::bad_row;
use crate::dataset::inventory::Lookup;
use crate::dataset::names::{is_among, is_json_lines};
use crate::dataset::options::DataLayout;
use crate::dataset::table::Table;
use crate::dataset::table::keyed::KeyedRows;
use crate::dataset::table::rows::Locate;
use crate::failure::bad_file;
use crate::{Error, Result};

/// A thread parses at least so much.
const MIN_CHUNK_BYTES: usize = 256 << 10;
/// A chunk is to fit in a piece of a grid, with the rest of its last line.
const MAX_CHUNK_BYTES: usize = 1 << 30;

pub(in crate::dataset) fn is_table(path: &Path) -> bool {
    is_among("csv tsv", &extension_of(path)) || is_json_lines(path)
}

pub(in crate::dataset) fn read(lookup: &Lookup, path: &Path) -> Result<Table> {
    let mut text = lookup.text(path)?;
    text.require_every_row_intact().map_err(|error| error.with_path(path))?;
    if !text.content.contains('\n') {
        text.content = text.content.replace('\r', "\n");
    }
    let mut content = text.content;
    content.truncate(content.trim_end_matches('\u{1a}').len());
    let table = Table::new(path, DataLayout::Table, &lookup.options, 0);
    let table = match is_json_lines(path) {
        true => of_json_lines(&content, table)?,
        false => delimited::read(&content.into(), table)?,
    };
    if table.is_empty() { Err(bad_file(path, "it has no rows; add some")) } else { Ok(table) }
}

/// Pieces of `text` that end at line breaks, each with the number of its first line.
fn chunks(text: &str, mut line: u64) -> Vec<(Range<usize>, u64)> {
    let (size, mut all, mut start) =
        (text.len().div_ceil(cores()).clamp(MIN_CHUNK_BYTES, MAX_CHUNK_BYTES), Vec::new(), 0);
    while start < text.len() {
        let from = text.len().min(start + size);
        let end =
            memchr::memchr(b'\n', &text.as_bytes()[from..]).map_or(text.len(), |at| from + at + 1);
        all.push((start..end, line));
        line += if end < text.len() { line_breaks(&text.as_bytes()[start..end]) } else { 0 };
        start = end;
    }
    all
}

fn line_breaks(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}

/// The line of each row. Only the rows at which the lines stop following one another are kept.
#[derive(Default)]
pub(super) struct Lines {
    jumps: Vec<(usize, u64)>,
    pub rows: usize,
}

impl Lines {
    #[inline]
    pub fn push(&mut self, line: u64) {
        if self.jumps.last().is_none_or(|&(row, own)| own + (self.rows - row) as u64 != line) {
            self.jumps.push((self.rows, line));
        }
        self.rows += 1;
    }

    fn append(&mut self, other: &Self) {
        self.jumps.extend(other.jumps.iter().map(|&(row, line)| (self.rows + row, line)));
        self.rows += other.rows;
    }

    pub fn into_locate(self, file: &Path) -> Locate {
        let file = file.to_owned();
        Arc::new(move |row: usize, error: Error| {
            let (first, line) =
                self.jumps[self.jumps.partition_point(|&(first, _)| first <= row) - 1];
            error.with_context(format!("row {}", line + (row - first) as u64)).with_path(&file)
        })
    }
}

/// Python writes a missing number as `NaN`, which JSON does not have.
fn without_nan(row: &str) -> String {
    let ends_text = |piece: &str| {
        piece
            .strip_suffix('"')
            .is_some_and(|own| (own.len() - own.trim_end_matches('\\').len()) % 2 == 0)
    };
    let mut is_next_text = false;
    let piece = |piece: &str| {
        let is_text = is_next_text;
        is_next_text ^= ends_text(piece);
        if is_text { piece.into() } else { piece.replace("NaN", "null") }
    };
    row.split_inclusive('"').map(piece).collect()
}

fn of_json_lines(text: &str, table: Table) -> Result<Table> {
    let parse = |(range, first): (Range<usize>, u64)| {
        let (text, mut start) = (&text[range], 0);
        let ends = Vec::from_iter(memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]));
        let (mut records, mut lines) = (KeyedRows::with_capacity(ends.len()), Lines::default());
        let own = ends.iter().map(|&end| &text[replace(&mut start, end + 1)..end]);
        let own = own.map(|row| row.trim_start_matches('\u{feff}').trim());
        for (line, row) in (first..).zip(own).filter(|(_, row)| !row.is_empty()) {
            if !records.push_json(row) {
                records.push(serde_json::from_str(&without_nan(row)).map_err(|error| {
                    let cause = format!("it is not a JSON object ({error}); correct or remove it");
                    bad_row(line, cause).with_path(&table.origin)
                })?);
            }
            lines.push(line);
        }
        Ok((records, lines))
    };
    let (mut records, mut lines) = (KeyedRows::default(), Lines::default());
    for (own, more) in in_parallel(chunks(text, 1), cores(), parse)? {
        records.append(own);
        lines.append(&more);
    }
    Ok(Table { locate: lines.into_locate(&table.origin), ..records.fill(table) })
}
