//! Working out, from a list's first rows, how it is cut into cells, where its data starts, and which
//! column has the paths.
//!
//! A header that names the paths, and every column that the user names, settles all that. Otherwise the files on disk do.

use std::borrow::Cow;
use std::collections::HashSet;
use std::path::Path;

use stoker_store::has_image_extension;

use super::columns::{Column, Template, bad_list, is_usual_name};
use super::records::{Document, Record, Syntax};
use crate::dataset::formats::locator::Locator;
use crate::dataset::names::names_targets;
use crate::dataset::options::Options;
use crate::dataset::table::Table;
use crate::{Result, Setting};

/// How many rows of titles and notes may stand above the header.
const MAX_TITLE_ROWS: usize = 50;
/// The rows that a reading is judged by.
const JUDGED_ROWS: usize = 2 * MAX_TITLE_ROWS;
/// A name has no more words than this, and paths lie no further to the right unless they are named.
const MAX_SEARCHED_CELLS: usize = 16;

pub(super) struct Outline {
    pub syntax: Syntax,
    pub header: Option<Record>,
    /// The header, or else a first row by whose cells the user has named columns.
    pub names: Option<Record>,
    /// Rows on earlier lines are titles, or the header.
    pub first_line: u64,
    pub width: usize,
    pub path: usize,
    /// One for each column of the template.
    pub in_template: Vec<usize>,
    /// Whether the last cell takes all the words that are left, as a class with spaces in it does.
    pub ends_in_phrase: bool,
}

pub(super) struct Search<'a> {
    pub options: &'a Options,
    pub template: &'a Template,
    pub locator: &'a Locator,
    /// Whether the file is a plain table unless its paths are beyond doubt.
    pub may_be_table: bool,
}

/// The first rows, cut in one way.
struct Reading {
    syntax: Syntax,
    rows: Vec<Record>,
}

impl Search<'_> {
    pub fn outline(&self, document: &Document) -> Result<Outline> {
        let read = |&syntax: &Syntax| match document.start(syntax, JUDGED_ROWS) {
            // No other reading could make sense of a broken line of JSON.
            (_, Err(error)) if syntax == Syntax::JsonLines => Err(error),
            (rows, _) => Ok(Reading { syntax, rows }),
        };
        self.among(&document.syntaxes.iter().map(read).collect::<Result<Vec<_>>>()?)
    }

    /// For a file that states its columns.
    pub fn of_table(&self, table: &Table) -> Result<Outline> {
        let cells = (0..table.columns.len())
            .map(|column| table.cells(column))
            .collect::<Result<Vec<_>>>()?;
        let row = |row: usize| Record {
            line: row as u64 + 1,
            cells: cells.iter().map(|own| own.get(row).text().into_owned()).collect(),
        };
        let header = Record { line: 0, cells: table.columns().map(String::from).collect() };
        let rows =
            std::iter::once(header).chain((0..table.len().min(JUDGED_ROWS)).map(row)).collect();
        self.among(&[Reading { syntax: Syntax::JsonLines, rows }])
    }

    fn among(&self, readings: &[Reading]) -> Result<Outline> {
        let mut starts: Vec<_> = (readings.iter())
            .flat_map(|reading| {
                (0..reading.rows.len().min(MAX_TITLE_ROWS + 1)).map(move |at| (reading, at))
            })
            .collect();
        // Of the ways to cut one line, the one that finds the most cells is tried first.
        starts.sort_by_key(|&(reading, at)| {
            let Record { line, cells } = &reading.rows[at];
            (reading.syntax == Syntax::Spaced, *line, std::cmp::Reverse(cells.len()))
        });
        let (delimited, spaced): (Vec<_>, Vec<_>) =
            starts.iter().partition(|(reading, _)| reading.syntax != Syntax::Spaced);
        for starts in [delimited, spaced] {
            if let Some(&(reading, at)) =
                starts.iter().find(|&&(reading, at)| self.names_all(reading, at))
            {
                return self.by_names(reading, at);
            }
            for (reading, at) in starts {
                if let Some(outline) = self.by_files(reading, at)? {
                    return Ok(outline);
                }
            }
        }
        Err(self
            .nothing_fits(starts.iter().map(|&(reading, at)| (reading.syntax, &reading.rows[at]))))
    }

    fn paths(&self) -> Column<'_> {
        self.options.path_column.as_deref().map_or(Column::Paths, Column::Given)
    }

    fn wanted(&self) -> impl Iterator<Item = Column<'_>> {
        std::iter::once(self.paths()).chain(self.options.named_columns().map(Column::Given))
    }

    fn names_all(&self, reading: &Reading, at: usize) -> bool {
        let row = &reading.rows[at];
        let is_positional = self.wanted().all(|column| column.position().is_some());
        // A title may happen to have the words, but not as many as the rows below it have.
        let is_title = reading.rows.get(at + 1).is_some_and(|next| match reading.syntax {
            Syntax::Spaced => next.cells.len() < row.cells.len(),
            _ => next.cells.len() > row.cells.len() && Column::Labels.matches(row).is_empty(),
        });
        // A line that is not cut may still be the header, in another syntax.
        let is_uncut = row.cells.len() == 1
            && row.cell(0).contains([' ', '\t'])
            && reading.syntax != Syntax::JsonLines
            && reading.rows.get(at + 1).is_some_and(|next| !self.names_file(next.cell(0)));
        !is_uncut
            && !is_positional
            && !is_title
            && self.wanted().all(|column| !column.matches(row).is_empty())
    }

    fn by_names(&self, reading: &Reading, at: usize) -> Result<Outline> {
        let row = &reading.rows[at];
        let mut named = self.paths().matches(row);
        let names_file = |&position: &usize| {
            reading.rows.get(at + 1).is_some_and(|next| self.locator.has(next.cell(position)))
        };
        if named.len() > 1 && named.iter().any(names_file) {
            named.retain(names_file);
        }
        let path = self.paths().only(&named, row)?.unwrap_or_default();
        // Columns can be called after the cells of a list's first row, which is a sample all the same.
        let is_data = self.options.header.map_or_else(
            || !is_usual_name(row.cell(path)) && self.names_file(row.cell(path)),
            |has_header| !has_header,
        );
        let first_line = row.line + u64::from(!is_data);
        let outline = self.finish(reading.syntax, Some(row), &reading.rows[at..], path)?;
        Ok(Outline { first_line, header: outline.header.filter(|_| !is_data), ..outline })
    }

    /// The outline in which row `at` is the first to name a file, if it does.
    fn by_files(&self, reading: &Reading, at: usize) -> Result<Option<Outline>> {
        let (syntax, mut rows) = (reading.syntax, Cow::from(&reading.rows));
        let Some(path) = self.path_position(reading, at)? else { return Ok(None) };
        if syntax == Syntax::Spaced {
            rows.to_mut().iter_mut().for_each(|row| self.join_path(row, path));
        }
        // A line that this syntax does not cut may well end in an image's extension.
        let is_uncut = rows[at].cells.len() == 1 && syntax != Syntax::JsonLines;
        let is_doubtful =
            |cell: &str| cell.contains([' ', '\t', ',', ';', '|']) && !self.locator.has(cell);
        if is_uncut && is_doubtful(rows[at].cell(0)) {
            return Ok(None);
        }

        // A row whose file is missing is no title.
        let resembles_data = |row: &Record| resembles(row, &rows[at..], path);
        let first = match self.options.header {
            _ if syntax == Syntax::JsonLines => 1,
            Some(has_header) => {
                if has_header {
                    at.max(1)
                } else {
                    0
                }
            }
            None => at - rows[..at].iter().rev().take_while(|row| resembles_data(row)).count(),
        };
        let is_header = |row: &&Record| {
            row.cells.len() > path
                && (row.cells.len() > 1 || is_uncut)
                && !(syntax == Syntax::Spaced
                    && (row.cell(0).starts_with('#')
                        || !row.cells.iter().any(|cell| is_usual_name(cell))))
        };
        let header = first.checked_sub(1).map(|above| &rows[above]).filter(is_header);
        let Some(data) = rows.get(first..).filter(|data| !data.is_empty()) else { return Ok(None) };
        self.finish(syntax, header, data, path).map(Some)
    }

    /// The column of paths, if row `at` has one.
    fn path_position(&self, reading: &Reading, at: usize) -> Result<Option<usize>> {
        let (syntax, rows) = (reading.syntax, &reading.rows[at..]);
        let above = at.checked_sub(1).map(|above| &reading.rows[above]);
        let cell = |row: &Record, position: usize| {
            let mut row = Cow::Borrowed(row);
            if syntax == Syntax::Spaced {
                self.join_path(row.to_mut(), position);
            }
            self.path_of(&row, above, position)
        };
        let by_name = above.map(|header| self.paths().matches(header)).unwrap_or_default();
        let needs_proof = self.may_be_table && by_name.is_empty();
        let mut positions: Vec<_> = match (self.paths(), by_name) {
            (Column::Given(_), by_name) if by_name.is_empty() => {
                self.paths().position().into_iter().collect()
            }
            (_, by_name) if !by_name.is_empty() => by_name,
            _ => (0..rows[0].cells.len().min(MAX_SEARCHED_CELLS)).collect(),
        };
        positions.retain(|&position| self.names_file(&cell(&rows[0], position)));
        // A table's 3 names a file by chance if 3.jpg lies nearby, but most of its rows do not each name their own.
        let is_proven = |&position: &usize| {
            let all = reading.rows.iter().filter(|row| position < row.cells.len());
            let cells = Vec::from_iter(all.map(|row| cell(row, position)));
            let found = HashSet::<_>::from_iter(cells.iter().filter(|cell| self.names_file(cell)));
            has_image_extension(Path::new(&cell(&rows[0], position)))
                || 2 * found.len() >= cells.len()
        };
        positions.retain(|position| !needs_proof || is_proven(position));
        let is_mask = |&position: &usize| {
            above.is_some_and(|header| names_targets(header.cell(position)))
                || names_targets(rows[0].cell(position))
        };
        if !positions.iter().all(is_mask) {
            positions.retain(|position| !is_mask(position));
        }
        // A column of numbers may happen to name some files, but not so many different ones.
        let score = |&position: &usize| {
            let cells: HashSet<_> = rows.iter().map(|row| cell(row, position)).collect();
            let with_extension =
                cells.iter().filter(|cell| has_image_extension(Path::new(cell))).count();
            (cells.iter().filter(|cell| self.locator.has(cell)).count(), with_extension)
        };
        if positions.len() > 1 {
            let best = positions.iter().map(score).max();
            positions.retain(|position| Some(score(position)) == best);
        }
        if syntax == Syntax::Spaced && positions.len() > 1 {
            // The later words of a name end in its extension too.
            let end = |&position: &usize| position + cell(&rows[0], position).matches(' ').count();
            positions.dedup_by_key(|position| end(position));
        }
        self.paths().only(&positions, &rows[0])
    }

    /// The path that `row` would have with its paths at `position`.
    fn path_of(&self, row: &Record, header: Option<&Record>, position: usize) -> String {
        let place = |column: Option<Column>| match column {
            None => Some(position),
            Some(column) => {
                header.and_then(|header| column.matches(header).pop()).or(column.position())
            }
        };
        match self.template.columns().map(place).collect::<Option<Vec<_>>>() {
            Some(positions) if !row.cell(position).is_empty() => {
                self.template.fill(positions.iter().map(|&at| row.cell(at)))
            }
            _ => String::new(),
        }
    }

    /// An extension that comes from a template shows nothing.
    fn names_file(&self, path: &str) -> bool {
        (self.options.path_template.is_none() && has_image_extension(Path::new(path)))
            || (!path.is_empty() && self.locator.has(path))
    }

    /// Joins the words of a name that starts at `position`: up to the first with an image's
    /// extension, or else as many as name a file.
    pub fn join_path(&self, row: &mut Record, position: usize) {
        let ends = position + 1..=row.cells.len().min(position + MAX_SEARCHED_CELLS);
        let has_extension = |&end: &usize| has_image_extension(Path::new(&row.cells[end - 1]));
        let is_found = |&end: &usize| {
            let mut joined = row.clone();
            joined.join(position..end);
            self.names_file(&self.path_of(&joined, None, position))
        };
        if let Some(end) = ends.clone().find(has_extension).or_else(|| ends.rev().find(is_found)) {
            row.join(position..end);
        }
    }

    /// Finds the width and the columns of the template, once that of the paths is known.
    fn finish(
        &self,
        syntax: Syntax,
        header: Option<&Record>,
        data: &[Record],
        path: usize,
    ) -> Result<Outline> {
        let shown = header.unwrap_or(&data[0]);
        let widths = || data.iter().map(|row| row.cells.len());
        let mut width = header.map_or(widths().max().unwrap_or(0), |header| header.cells.len());
        let is_ragged = widths().any(|other| other != width);
        let ends_in_phrase = syntax == Syntax::Spaced
            && (header.is_some() || (is_ragged && self.options.named_columns().next().is_none()));
        if header.is_none() && (ends_in_phrase || (syntax != Syntax::Spaced && is_ragged)) {
            width = if ends_in_phrase { path + 2 } else { data[0].cells.len() };
        }
        let find = |column: Column| {
            let named = header.map(|header| column.matches(header)).unwrap_or_default();
            let position =
                column.only(&named, shown)?.or(column.position().filter(|&at| at < width));
            position.ok_or_else(|| column.not_among(shown))
        };
        let in_template = self.template.columns().map(|column| column.map_or(Ok(path), find));
        Ok(Outline {
            in_template: in_template.collect::<Result<_>>()?,
            syntax,
            header: header.cloned(),
            names: header.cloned(),
            first_line: data[0].line,
            width,
            path,
            ends_in_phrase,
        })
    }

    fn nothing_fits<'a>(&self, rows: impl Iterator<Item = (Syntax, &'a Record)>) -> crate::Error {
        let likeness = |&(syntax, row): &(Syntax, &Record)| {
            let named = self.wanted().filter(|column| !column.matches(row).is_empty()).count();
            (
                named,
                syntax != Syntax::Spaced && row.cells.len() > 1,
                std::cmp::Reverse(row.line),
                row.cells.len(),
            )
        };
        let Some((_, row)) = rows.max_by_key(likeness) else {
            return bad_list("it is empty; add a header and a row for each image");
        };
        let names_files = row.cells.iter().any(|cell| self.names_file(cell));
        let unnamed =
            self.wanted().skip(names_files.into()).find(|column| column.matches(row).is_empty());
        match unnamed.unwrap_or(self.paths()) {
            Column::Paths => Column::Paths.not_among(row).with_fix(
                "none names files on disk, so set {}, the {} or a {}",
                [Setting::PathColumn, Setting::Root, Setting::PathTemplate],
            ),
            column => column.not_among(row),
        }
    }
}

/// Whether `row`, which names no file, is more like the `data` below it than like a header or a title.
fn resembles(row: &Record, data: &[Record], path: usize) -> bool {
    // A data frame with no names numbers its columns.
    let is_numbering =
        row.cells.len() > 1 && (0..).zip(&row.cells).all(|(at, cell)| cell.parse() == Ok(at));
    let recurs = |at: usize| {
        at != path
            && (row.cell(at).parse::<f64>().is_ok()
                || data.iter().any(|other| other.cell(at) == row.cell(at)))
    };
    let is_id =
        row.cell(path).contains(|c: char| c.is_ascii_digit()) && !row.cell(path).contains(' ');
    data.iter().any(|other| other.cells.len() == row.cells.len())
        && !is_numbering
        && !row.cell(0).starts_with('#')
        && !row.cells.iter().any(|cell| is_usual_name(cell))
        && (is_id || (0..row.cells.len()).any(recurs))
}
