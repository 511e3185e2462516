//! From a list's text to rows of cells.

use std::path::Path;

use csv::StringRecord;
use serde_json::{Map, Value};
use stoker_store::{Tree, extension_of};

use super::bad_list;
use crate::Result;
use crate::dataset::files::text::Text;

/// A last row of our own. An open quote swallows it, along with all the rows before it.
const SENTINEL: &str = "\u{1}end";

/// How a row is cut into cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    Delimited(u8),
    /// Into words, some of which may belong to one cell.
    Spaced,
    /// An object on each line. Their keys make a header, on line 0.
    JsonLines,
}

/// A row that is not empty.
#[derive(Clone)]
pub(super) struct Record {
    /// Where it starts, from 1.
    pub line: u64,
    /// Trimmed, and without the empty ones at the end.
    pub cells: Vec<String>,
}

pub(super) struct Document {
    text: String,
    /// The ways to read it, the likelier first.
    pub syntaxes: &'static [Syntax],
}

type Records<'a> = Box<dyn Iterator<Item = Result<Record>> + 'a>;

impl Document {
    pub fn read(tree: &Tree, path: &Path, encoding: Option<&str>) -> Result<Self> {
        use Syntax::*;
        let text = Text::read(tree, path, encoding)?;
        let content = text.content.replace("\r\n", "\n").replace('\r', "\n");
        for (line, part) in (1..).zip(content.lines()) {
            text.require_intact(part).map_err(|error| error.with_context(format!("row {line}")))?;
        }
        let syntaxes: &[_] = match extension_of(path).as_str() {
            "jsonl" | "ndjson" => &[JsonLines],
            _ => &[Delimited(b','), Delimited(b';'), Delimited(b'\t'), Delimited(b'|'), Spaced],
        };
        Ok(Self { text: content + "\n" + SENTINEL, syntaxes })
    }

    pub fn records(&self, syntax: Syntax) -> Records<'_> {
        let records: Records = match syntax {
            Syntax::Delimited(delimiter) => Box::new(self.delimited(delimiter)),
            Syntax::Spaced => Box::new(self.spaced()),
            Syntax::JsonLines => self.json_lines(),
        };
        Box::new(records.filter(|record| !matches!(record, Ok(record) if record.cells.is_empty())))
    }

    fn lines(&self) -> impl Iterator<Item = (u64, &str)> {
        let lines = self.text[..self.text.len() - SENTINEL.len()].lines().map(trimmed);
        (1..).zip(lines).filter(|(_, line)| !line.is_empty())
    }

    fn delimited(&self, delimiter: u8) -> impl Iterator<Item = Result<Record>> {
        let reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter)
            .from_reader(self.text.as_bytes());
        // Flexible records from a `str` cannot fail to parse.
        let records = reader.into_records().map_while(Result::ok);
        records.filter(|record| record.as_slice() != SENTINEL).map(|record: StringRecord| {
            let (line, byte) = record
                .position()
                .map_or((1, 0), |position| (position.line(), position.byte() as usize));
            let line = line
                + self.text.bytes().skip(byte).take_while(|&byte| byte == b'\n').count() as u64;
            if record.as_slice().ends_with(SENTINEL) {
                return Err(bad_list(format!(
                    "row {line}: a quotation mark is never closed; close or remove it"
                )));
            }
            Ok(Record::new(line, record.iter().map(|cell| unquoted(cell).to_owned())))
        })
    }

    fn spaced(&self) -> impl Iterator<Item = Result<Record>> {
        self.lines().map(|(line, mut rest)| {
            let words = std::iter::from_fn(|| {
                rest = rest.trim_start();
                let quoted = rest.strip_prefix('"').and_then(|rest| rest.split_once('"'));
                let word;
                (word, rest) = quoted.or(rest.split_once([' ', '\t'])).unwrap_or((rest, ""));
                (quoted.is_some() || !word.is_empty()).then(|| trimmed(word).to_owned())
            });
            Ok(Record::new(line, words))
        })
    }

    fn json_lines(&self) -> Records<'_> {
        let mut keys = std::collections::BTreeSet::new();
        self.lines()
            .flat_map(|(_, line)| object(line))
            .for_each(|row| keys.extend(row.into_iter().map(|(key, _)| key)));
        let header = Record::new(0, keys.iter().cloned());
        let rows = self.lines().map(move |(line, text)| {
            let row = object(text).map_err(|error| {
                bad_list(format!(
                    "row {line}: it is not a JSON object ({error}); correct or remove it"
                ))
            })?;
            Ok(Record::new(
                line,
                keys.iter().map(|key| row.get(key).map(cell_of).unwrap_or_default()),
            ))
        });
        Box::new(std::iter::once(Ok(header)).chain(rows))
    }
}

impl Record {
    fn new(line: u64, cells: impl Iterator<Item = String>) -> Self {
        let mut cells: Vec<_> = cells.collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        Self { line, cells }
    }

    pub fn cell(&self, position: usize) -> &str {
        self.cells.get(position).map_or("", String::as_str)
    }

    /// Makes one cell of the words in `range`.
    pub fn join(&mut self, range: std::ops::Range<usize>) {
        if range.len() > 1 {
            let joined = self.cells[range.clone()].join(" ");
            self.cells.splice(range, [joined]);
        }
    }
}

fn object(line: &str) -> serde_json::Result<Map<String, Value>> {
    serde_json::from_str(line)
}

/// A list keeps its brackets, as in a data frame's CSV.
fn cell_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => trimmed(text).to_owned(),
        other => other.to_string(),
    }
}

fn trimmed(cell: &str) -> &str {
    cell.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}')
    })
}

/// After a space, the parser takes quotation marks as part of the cell.
fn unquoted(cell: &str) -> &str {
    let inner = trimmed(cell).strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.filter(|_| !cell.starts_with('"')).unwrap_or(trimmed(cell))
}
