//! From a list's text to rows of cells.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::path::Path;

use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use crate::Result;
use crate::dataset::formats::csv_records::{bad_row, for_each_record};
use crate::dataset::names::is_json_lines;
use crate::dataset::text::Text;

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
#[derive(Clone, Default)]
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
    /// Those of all the lines, if it is JSON Lines.
    keys: OnceCell<BTreeSet<String>>,
}

impl Document {
    pub fn new(mut text: Text, path: &Path) -> Result<Self> {
        use Syntax::*;
        if text.content.contains('\r') {
            text.content = text.content.replace("\r\n", "\n").replace('\r', "\n");
        }
        text.require_every_row_intact()?;
        let syntaxes: &[_] = match is_json_lines(path) {
            true => &[JsonLines],
            false => &[Delimited(b','), Delimited(b';'), Delimited(b'\t'), Delimited(b'|'), Spaced],
        };
        Ok(Self { text: text.content, syntaxes, keys: OnceCell::new() })
    }

    /// Shows `visit` each row that is not empty. One record serves for all, so a row costs no allocation.
    pub fn visit(
        &self,
        syntax: Syntax,
        mut visit: impl FnMut(&mut Record) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut record = Record::default();
        let mut show = |line, cells: &mut dyn Iterator<Item = &str>| {
            record.fill(line, cells);
            Ok(!record.cells.is_empty() && visit(&mut record)?.is_break())
        };
        match syntax {
            Syntax::Delimited(delimiter) => self.delimited(delimiter, &mut show),
            Syntax::Spaced => self.spaced(&mut show),
            Syntax::JsonLines => self.json_lines(&mut show),
        }
    }

    /// Its first rows, up to `count` or to one that cannot be read, and the error of that.
    pub fn start(&self, syntax: Syntax, count: usize) -> (Vec<Record>, Result<()>) {
        let mut rows = Vec::new();
        let outcome = self.visit(syntax, |record| {
            rows.push(record.clone());
            Ok(if rows.len() < count { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        });
        (rows, outcome)
    }

    fn lines(&self) -> impl Iterator<Item = (u64, &str)> {
        let lines = self.text.lines().map(trimmed);
        (1..).zip(lines).filter(|(_, line)| !line.is_empty())
    }

    fn delimited(&self, delimiter: u8, show: &mut Show) -> Result<()> {
        for_each_record(&self.text, delimiter, 1, |line, record| {
            let is_enough = show(line, &mut record.iter().map(unquoted))?;
            Ok(if is_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })
    }

    fn spaced(&self, show: &mut Show) -> Result<()> {
        for (line, mut rest) in self.lines() {
            let mut words = std::iter::from_fn(|| {
                rest = rest.trim_start();
                let quoted = rest.strip_prefix('"').and_then(|rest| rest.split_once('"'));
                let word;
                (word, rest) = quoted.or(rest.split_once([' ', '\t'])).unwrap_or((rest, ""));
                (quoted.is_some() || !word.is_empty()).then(|| trimmed(word))
            });
            if show(line, &mut words)? {
                break;
            }
        }
        Ok(())
    }

    fn json_lines(&self, show: &mut Show) -> Result<()> {
        let keys = self.keys.get_or_init(|| {
            let keys_of = |(_, line)| {
                serde_json::from_str::<BTreeMap<String, IgnoredAny>>(line).unwrap_or_default()
            };
            self.lines().flat_map(keys_of).map(|(key, _)| key).collect()
        });
        if show(0, &mut keys.iter().map(String::as_str))? {
            return Ok(());
        }
        for (line, text) in self.lines() {
            let row: Map<String, Value> = serde_json::from_str(text).map_err(|error| {
                bad_row(line, format!("it is not a JSON object ({error}); correct or remove it"))
            })?;
            let cells = Vec::from_iter(
                keys.iter().map(|key| row.get(key).map(cell_of).unwrap_or_default()),
            );
            if show(line, &mut cells.iter().map(AsRef::as_ref))? {
                break;
            }
        }
        Ok(())
    }
}

/// Takes a row's line and its cells, and gives whether that was enough.
type Show<'a> = dyn FnMut(u64, &mut dyn Iterator<Item = &str>) -> Result<bool> + 'a;

impl Record {
    pub fn fill<'a>(&mut self, line: u64, cells: impl Iterator<Item = &'a str>) {
        let mut len = 0;
        for (at, cell) in cells.enumerate() {
            match self.cells.get_mut(at) {
                Some(own) => cell.clone_into(own),
                None => self.cells.push(cell.into()),
            }
            len = if cell.is_empty() { len } else { at + 1 };
        }
        self.cells.truncate(len);
        self.line = line;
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

/// A list keeps its brackets, as in a data frame's CSV.
fn cell_of(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => trimmed(text).into(),
        other => other.to_string().into(),
    }
}

fn trimmed(cell: &str) -> &str {
    cell.trim_matches(|c: char| {
        c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}')
    })
}

/// After a space, the parser takes quotation marks as part of the cell.
fn unquoted(cell: &str) -> &str {
    let bare = trimmed(cell);
    let inner = bare.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.filter(|_| !cell.starts_with('"')).unwrap_or(bare)
}
