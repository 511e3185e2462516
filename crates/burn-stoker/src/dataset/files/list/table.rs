//! From a list's bytes to the cells of the wanted columns.

use std::path::Path;

use csv::StringRecord;
use encoding_rs::{Encoding, UTF_8};

use super::bad_list;
use crate::dataset::files::walk::has_image_extension;
use crate::failure::argument;
use crate::{Error, Result};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// How many rows of titles and notes may stand above the header.
const MAX_TITLE_ROWS: usize = 50;
/// A last row of our own. An open quote swallows it, along with all the rows before it.
const SENTINEL: &str = "\u{1}end";

pub(super) enum Column<'a> {
    Named(&'a str),
    /// The one with any of these names, and the setting that would name it.
    Usual(&'static [&'static str], &'static str),
}

impl Column<'_> {
    fn matches(&self, header: &[&str]) -> Vec<usize> {
        let fold = |name: &str| {
            name.to_lowercase().replace(|c: char| c.is_whitespace() || matches!(c, '_' | '-'), "")
        };
        let is_wanted = |cell: String| match self {
            Self::Named(name) => cell == fold(name),
            Self::Usual(names, _) => names.contains(&cell.as_str()),
        };
        let found: Vec<_> = (0..header.len()).filter(|&at| is_wanted(fold(header[at]))).collect();
        let exact: Vec<_> = found
            .iter()
            .copied()
            .filter(|&at| matches!(self, Self::Named(name) if *name == header[at]))
            .collect();
        if exact.len() == 1 { exact } else { found }
    }

    fn fix(&self) -> String {
        match self {
            Self::Named(name) => format!("make sure that exactly one is called {name:?}"),
            Self::Usual(_, setting) => format!("name the right one with {setting}"),
        }
    }
}

/// The wanted cells of each row that has any. The first column is the path.
pub(super) struct Table {
    pub delimiter: u8,
    columns: usize,
    /// Row after row.
    cells: StringRecord,
    lines: Vec<u64>,
}

#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    table: &'a Table,
    index: usize,
}

impl<'a> Row<'a> {
    pub fn path(self) -> &'a str {
        &self.table.cells[self.index * self.table.columns]
    }

    /// The cells after the path.
    pub fn targets(self) -> impl Iterator<Item = &'a str> {
        (1..self.table.columns)
            .map(move |column| &self.table.cells[self.index * self.table.columns + column])
    }

    pub fn locate(self, error: Error) -> Error {
        error.with_context(format!("row {}", self.table.lines[self.index]))
    }

    pub fn refuse(self, message: String) -> Error {
        self.locate(bad_list(message))
    }
}

/// Where the rows start, and which of their cells are wanted.
struct Header {
    delimiter: u8,
    /// The line of the header, or the one before the first row if there is none.
    line: u64,
    width: usize,
    positions: Vec<usize>,
}

impl Table {
    pub fn read(path: &Path, encoding: Option<&str>, columns: &[Column]) -> Result<Self> {
        let text = read_text(path, encoding)?;
        let header = find_header(&text, columns)?;
        let mut table = Self {
            delimiter: header.delimiter,
            columns: columns.len(),
            cells: StringRecord::new(),
            lines: Vec::new(),
        };
        let (mut header_record, mut last_line) = (None, 1);
        for (line, record) in records(&text, header.delimiter) {
            let cells = cells(&record);
            last_line = line;
            if cells == [SENTINEL] {
                return if table.lines.is_empty() {
                    Err(bad_list("it has no rows below its header; add some"))
                } else {
                    Ok(table)
                };
            }
            if line == header.line {
                header_record = Some(record.clone());
            }
            // Lists that were joined end to end repeat the header.
            let is_header = header_record.as_ref().is_some_and(|header| {
                record.iter().map(str::trim).eq(header.iter().map(str::trim))
            });
            if line > header.line
                && !cells.is_empty()
                && !is_header
                && !record.as_slice().ends_with(&format!("\n{SENTINEL}"))
            {
                table
                    .push(line, &cells, &header)
                    .map_err(|error| error.with_context(format!("row {line}")))?;
            }
        }
        Err(bad_list(format!(
            "row {last_line}: a quotation mark is never closed; close or remove it"
        )))
    }

    fn push(&mut self, line: u64, cells: &[&str], header: &Header) -> Result<()> {
        if cells.len() > header.width {
            return Err(bad_list(format!(
                "it has {} cells, but there are {} columns; put quotation marks round any cell that holds {:?}",
                cells.len(),
                header.width,
                char::from(header.delimiter)
            )));
        }
        for (column, &position) in header.positions.iter().enumerate() {
            match cells.get(position).copied().unwrap_or("") {
                "" if column == 0 => {
                    return Err(bad_list("it has no path; fill it in, or remove the row"));
                }
                cell if cell.contains('\n') => {
                    return Err(bad_list(
                        "a cell runs over several lines; check its quotation marks",
                    ));
                }
                cell => self.cells.push_field(cell),
            }
        }
        self.lines.push(line);
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        (0..self.len()).map(|index| Row { table: self, index })
    }
}

fn read_text(path: &Path, encoding: Option<&str>) -> Result<String> {
    let unknown = || {
        argument(format!(
            "there is no encoding called {:?}; give a name such as \"windows-1252\"",
            encoding.unwrap_or_default()
        ))
    };
    let encoding = encoding
        .map_or(Some(UTF_8), |name| Encoding::for_label(name.as_bytes()))
        .ok_or_else(unknown)?;
    let bytes = std::fs::read(path).map_err(|error| Error::io(path, error))?;
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        return Err(bad_list("it is a workbook or an archive, not text; save it as CSV"));
    }
    let (text, encoding, is_malformed) = encoding.decode(&bytes);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if let Some(at) = text.find(|c| c == '\0' || (is_malformed && c == char::REPLACEMENT_CHARACTER))
    {
        let line = 1 + text[..at].matches('\n').count();
        return Err(bad_list(format!(
            "row {line}: it is not {} text; save the list as UTF-8, or set its encoding",
            encoding.name()
        )));
    }
    Ok(text + "\n" + SENTINEL)
}

/// Each record, with the line that it starts on.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = (u64, StringRecord)> {
    let reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes());
    // Flexible records from a `str` cannot fail to parse.
    reader.into_records().map_while(Result::ok).map(|record| {
        let (line, byte) = record
            .position()
            .map_or((1, 0), |position| (position.line(), position.byte() as usize));
        (line + text.bytes().skip(byte).take_while(|&byte| byte == b'\n').count() as u64, record)
    })
}

/// A record's cells, trimmed, without the empty ones at its end.
fn cells(record: &StringRecord) -> Vec<&str> {
    fn clean(cell: &str) -> &str {
        let trimmed = cell.trim_matches(|c: char| {
            c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}')
        });
        // After a space, the parser takes quotation marks as part of the cell.
        let unquoted = trimmed.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        unquoted.filter(|_| !cell.starts_with('"')).unwrap_or(trimmed)
    }

    let mut cells: Vec<_> = record.iter().map(clean).collect();
    while cells.pop_if(|cell| cell.is_empty()).is_some() {}
    cells
}

fn find_header(text: &str, columns: &[Column]) -> Result<Header> {
    let mut rows: Vec<_> = DELIMITERS
        .into_iter()
        .flat_map(|delimiter| {
            records(text, delimiter)
                .take(MAX_TITLE_ROWS + 1)
                .map(move |(line, record)| (line, delimiter, record))
        })
        .filter(|(.., record)| !cells(record).is_empty() && cells(record) != [SENTINEL])
        .collect();
    // Of the ways to split one line, the one that finds the most cells is tried first.
    rows.sort_by_key(|(line, _, record)| (*line, std::cmp::Reverse(cells(record).len())));

    for (line, delimiter, record) in &rows {
        let cells = cells(record);
        let found: Vec<_> = columns.iter().map(|column| column.matches(&cells)).collect();
        if found.iter().all(|positions| !positions.is_empty()) {
            if let Some((column, positions)) =
                columns.iter().zip(&found).find(|(_, positions)| positions.len() > 1)
            {
                let names: Vec<_> = positions.iter().map(|&at| cells[at]).collect();
                return Err(bad_list(format!(
                    "row {line}: any of the columns {names:?} could be meant; {}",
                    column.fix()
                )));
            }
            return Ok(Header {
                delimiter: *delimiter,
                line: *line,
                width: cells.len(),
                positions: found.concat(),
            });
        }
    }

    let Some((line, delimiter, record)) = rows.first() else {
        return Err(bad_list("it is empty; add a header and a row for each image"));
    };
    let is_bare =
        |cells: &[&str]| cells.len() == columns.len() && has_image_extension(Path::new(cells[0]));
    if is_bare(&cells(record)) && columns.iter().all(|column| matches!(column, Column::Usual(..))) {
        return Ok(Header {
            delimiter: *delimiter,
            line: line - 1,
            width: columns.len(),
            positions: (0..columns.len()).collect(),
        });
    }
    let likeness = |record: &StringRecord| {
        (
            columns.iter().filter(|column| !column.matches(&cells(record)).is_empty()).count(),
            cells(record).len(),
        )
    };
    let (line, _, record) =
        rows.iter().rev().max_by_key(|(.., record)| likeness(record)).unwrap_or(&rows[0]);
    let mut cells: Vec<String> =
        cells(record).iter().map(|cell| cell.chars().take(40).collect()).collect();
    let names: Vec<_> = cells.iter().map(String::as_str).collect();
    let fix = columns
        .iter()
        .find(|column| column.matches(&names).is_empty())
        .map(Column::fix)
        .unwrap_or_default();
    cells.truncate(20);
    Err(bad_list(format!("row {line}: a needed column is not among {cells:?}; {fix}")))
}
