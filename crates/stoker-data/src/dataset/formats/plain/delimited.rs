//! CSV and its relatives, parsed on every core.

use std::mem::take;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use csv::StringRecord;
use stoker_core::machine::cores;
use stoker_store::{extension_of, in_parallel};

use super::{Lines, chunks, line_breaks, unquoted};
use crate::dataset::formats::csv_records::{bad_row, for_each_record, reader};
use crate::dataset::table::cells::{Cells, shown};
use crate::dataset::table::grid::{Grid, MAX_PIECE_BYTES, Piece};
use crate::dataset::table::{Column, Table, known};
use crate::failure::bad_file;
use crate::{Result, Setting};

/// So many rows tell the delimiter.
const JUDGED_ROWS: usize = 100;

/// The delimiter must cut the first row, and one that cuts the next rows alike is preferred.
fn delimiter_of(text: &str, is_tsv: bool) -> u8 {
    let fit = |&delimiter: &u8| {
        let rows = reader(text.as_bytes(), delimiter).into_byte_records().flatten();
        let widths = Vec::from_iter(rows.take(JUDGED_ROWS).map(|row| row.len()));
        let first = widths.first().copied().unwrap_or(0);
        (first > 1, widths.iter().all(|&width| width == first), is_tsv && delimiter == b'\t', first)
    };
    // Of equals the last wins, and a comma beside semicolons is a decimal mark.
    [b'|', b',', b';', b'\t']
        .into_iter()
        .filter(|own| fit(own).0)
        .max_by_key(fit)
        .unwrap_or(if is_tsv { b'\t' } else { b',' })
}

/// Whether the first of `rows` names the columns. With a number in it, it is a sample if its text comes again
/// below, and a data frame's numbering of its columns if they hold no whole numbers.
fn is_header(rows: &[StringRecord], table: &Table) -> Result<bool> {
    let is_number =
        |cell: &str| cell.trim().replace(',', ".").parse::<f64>().is_ok_and(f64::is_finite);
    let (first, others) = (&rows[0], &rows[1..]);
    let filled = first.iter().enumerate().filter(|(_, cell)| !cell.trim().is_empty());
    let (numbers, texts): (Vec<_>, Vec<_>) = filled.partition(|(_, cell)| is_number(cell));
    let is_numbering =
        texts.is_empty() && (0..).zip(&numbers).all(|(at, own)| own.1.parse() == Ok(at));
    let below = |column| others.iter().filter_map(move |row| row.get(column));
    let has_others = |&(at, _): &(usize, &str)| {
        below(at).any(|own| !own.is_empty() && own.trim().parse::<i64>().is_err())
    };
    let comes_again = |&(at, cell): &(usize, &str)| below(at).any(|own| own == cell);
    let is_sample = match texts.is_empty() {
        true => {
            !is_numbering
                && numbers.iter().any(|own| own.1.contains(['.', ',']) || comes_again(own))
        }
        false => texts.iter().any(comes_again),
    };
    match table.options.header {
        Some(has_header) => Ok(has_header),
        None if numbers.is_empty() || (is_numbering && numbers.iter().any(has_others)) => Ok(true),
        None if is_sample && !others.is_empty() => Ok(false),
        None => {
            let cause = format!(
                "its first row has {}, so it may name the columns or be a sample",
                shown(numbers[0].1)
            );
            Err(bad_file(&table.origin, cause).with_fix("set {}", [Setting::Header]))
        }
    }
}

struct Parser<'a> {
    whole: &'a Arc<String>,
    /// Where the rows start, from which ranges count.
    offset: usize,
    delimiter: u8,
    width: usize,
    /// Files that were joined end to end repeat it. One with numbers could be a sample too.
    header: Option<&'a StringRecord>,
}

impl Parser<'_> {
    #[inline]
    fn is_header<'a>(&self, cells: impl Iterator<Item = &'a str>) -> bool {
        let cells = cells.map(|cell| cell.trim_start_matches('\u{feff}'));
        self.header.is_some_and(|header| cells.eq(header) && self.width > 1)
    }

    /// An error names its row.
    fn parse(&self, (range, first_line): (Range<usize>, u64)) -> Result<(Vec<Piece>, Lines)> {
        let offset = self.offset + range.start;
        let text = &self.whole[offset..][..range.len()];
        // One byte tells nearly every row from the header.
        let initial =
            self.header.and_then(|header| header[0].bytes().next()).unwrap_or(self.delimiter);
        let is_header = |row: &str| {
            (row.as_bytes()[0] == initial || row.starts_with('\u{feff}'))
                && self.is_header(row.split(char::from(self.delimiter)))
        };
        match unquoted::split(text, self.delimiter, self.width, first_line, is_header) {
            Some((bounds, lines)) => {
                Ok((vec![Piece { text: self.whole.clone(), offset, bounds }], lines))
            }
            None => self.parse_any(text, first_line),
        }
    }

    fn parse_any(&self, text: &str, first_line: u64) -> Result<(Vec<Piece>, Lines)> {
        let piece = |cells: String, bounds| Piece { text: cells.into(), offset: 0, bounds };
        let (mut pieces, mut lines) = (Vec::new(), Lines::default());
        let (mut cells, mut bounds) =
            (String::with_capacity(text.len().min(MAX_PIECE_BYTES)), Vec::new());
        for_each_record(text, self.delimiter, first_line, |line, record| {
            if record.as_slice().trim().is_empty() && record.len() != self.width
                || self.is_header(record.iter())
            {
                return Ok(ControlFlow::Continue(()));
            }
            if record.len() < self.width
                || record.iter().skip(self.width).any(|cell| !cell.is_empty())
            {
                let (cells, width, mark) = (record.len(), self.width, char::from(self.delimiter));
                return Err(bad_row(
                    line,
                    format!(
                        "it has {cells} cell(s), but the first row has {width}; correct it, and put quotation marks round any cell that holds {mark:?}"
                    ),
                ));
            }
            let bytes = record.as_slice().len() + self.width;
            if bytes > MAX_PIECE_BYTES {
                return Err(bad_row(line, "it is over 4 GB long; correct or remove it"));
            }
            if cells.len() + bytes > MAX_PIECE_BYTES {
                pieces.push(piece(take(&mut cells), take(&mut bounds)));
            }
            bounds.push(cells.len() as u32);
            for cell in record.iter().take(self.width) {
                cells.push_str(cell);
                cells.push(',');
                bounds.push(cells.len() as u32);
            }
            lines.push(line);
            Ok(ControlFlow::Continue(()))
        })?;
        pieces.push(piece(cells, bounds));
        Ok((pieces, lines))
    }
}

/// Fills `table` with the rows of `whole`. A cell's text is kept as it is, spaces and all.
pub(super) fn read(whole: &Arc<String>, table: Table) -> Result<Table> {
    // Excel takes the delimiter from such a line.
    let text = whole
        .split_once('\n')
        .filter(|(first, _)| first.starts_with("sep="))
        .map_or(whole.as_str(), |own| own.1);
    let delimiter = delimiter_of(text, extension_of(&table.origin) == "tsv");
    let (mut rows, mut first) = (reader(text.as_bytes(), delimiter), StringRecord::new());
    if !rows.read_record(&mut first).unwrap_or(false) {
        return Ok(table);
    }
    let names = Vec::from_iter(first.iter().map(|name| name.trim().trim_matches('"')));
    let start = Vec::from_iter(
        reader(text.as_bytes(), delimiter).into_records().flatten().take(JUDGED_ROWS),
    );
    let has_header = is_header(&start, &table)?;
    let text = &text[if has_header { rows.position().byte() as usize } else { 0 }..];
    let offset = whole.len() - text.len();
    let line = 1 + line_breaks(&whole.as_bytes()[..offset]);
    let has_words = names.iter().all(|name| name.parse::<f64>().is_err());
    let header = (has_header && has_words).then_some(&first);
    let parser = Parser { whole, offset, delimiter, width: first.len(), header };
    // A piece that ends within quotation marks fails, and then the text is parsed as one.
    let parts = in_parallel(chunks(text, line), cores(), |chunk| parser.parse(chunk))
        .or_else(|_| parser.parse((0..text.len(), line)).map(|only| vec![only]))
        .map_err(|error| error.with_path(&table.origin))?;
    let mut lines = Lines::default();
    let mut pieces = Vec::new();
    for (own, more) in parts {
        pieces.extend(own);
        lines.append(&more);
    }
    let grid = Arc::new(Grid::new(pieces, first.len()));
    let column = |at: usize| {
        let name = if has_header { names[at].into() } else { (at + 1).to_string() };
        Column { name, cells: known(Cells::Grid(grid.clone(), at)) }
    };
    Ok(Table {
        columns: (0..first.len()).map(column).collect(),
        len: lines.rows,
        locate: lines.into_locate(&table.origin),
        has_semicolons: delimiter == b';',
        ..table
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Generator;

    #[test]
    fn cells_that_are_found_in_place_are_those_of_the_csv_crate() {
        let (mut rng, mut in_place) = (Generator::new(0), 0);
        let cells = ["", "1.5", " é ", "a", "b", "\u{feff}a", "a cell that often crosses a block"];
        let ends = [
            "\n", "\n", "\n", "\n", "\r\n", "\r\n", "\n\n", "\r\n\r\n", "\n \n", ",\n", "\r",
            "\"\n", "",
        ];
        for _ in 0..3000 {
            let (width, kinds) = (1 + rng.below(3), if rng.below(2) == 0 { 8 } else { ends.len() });
            let mut text = String::new();
            for _ in 0..rng.below(12) {
                text +=
                    &Vec::from_iter((0..width).map(|_| cells[rng.below(cells.len())])).join(",");
                text += ends[rng.below(kinds)];
            }
            let (whole, header) =
                (Arc::new(text), StringRecord::from(&["a", "b", ""][3 - width..]));
            let parser =
                Parser { whole: &whole, offset: 0, delimiter: b',', width, header: Some(&header) };
            let found = parser.parse((0..whole.len(), 5));
            in_place += usize::from(Arc::strong_count(&whole) > 1);
            let [found, expected] = [found, parser.parse_any(&whole, 5)].map(|outcome| {
                let (pieces, lines) = outcome.map_err(|error| error.to_string())?;
                let grid = Grid::new(pieces, width);
                let cells =
                    (0..grid.len * width).map(|at| grid.get(at / width, at % width).to_owned());
                Ok::<_, String>((Vec::from_iter(cells), lines.jumps))
            });
            assert_eq!(found, expected, "{whole:?}");
        }
        assert!((1000..2900).contains(&in_place), "{in_place}");
    }
}
