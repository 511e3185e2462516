//! The wanted cells of a list's rows.

use std::collections::HashSet;
use std::path::Path;

use csv::StringRecord;

use super::columns::{Column, Template};
use super::locator::Locator;
use super::outline::{Outline, Search};
use super::records::{Document, Record, Syntax};
use super::{Settings, bad_list};
use crate::dataset::files::metadata::is_metadata;
use crate::{Error, Result, Setting};

/// How many rows stand for the whole list where each costs a look at the disk.
const SPREAD_ROWS: usize = 32;
/// In this many rows, some class occurs twice.
const ROWS_WITH_A_REPEAT: usize = 8;

/// The first column is the path.
pub(in crate::dataset::files) struct Table {
    pub(super) syntax: Syntax,
    columns: usize,
    /// Row after row.
    cells: StringRecord,
    /// Empty if it is from no list. Errors then name a row as a sample.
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

    pub fn is_spaced(self) -> bool {
        self.table.syntax == Syntax::Spaced
    }

    pub fn locate(self, error: Error) -> Error {
        match self.table.lines.get(self.index) {
            Some(line) => error.with_context(format!("row {line}")),
            None => error.with_samples([self.index]),
        }
    }

    pub fn refuse(self, message: String) -> Error {
        self.locate(bad_list(message))
    }
}

impl Table {
    /// One column of labels, with no paths.
    pub fn of_labels(labels: impl IntoIterator<Item = String>) -> Self {
        let cells = labels.into_iter().flat_map(|label| [String::new(), label]).collect();
        Self { syntax: Syntax::JsonLines, columns: 2, cells, lines: Vec::new() }
    }

    pub(super) fn read(
        list: &Path,
        settings: &Settings,
        targets: &[Column],
        locator: &Locator,
    ) -> Result<Self> {
        let template = &Template::parse(settings.path_template.as_deref())?;
        let document = Document::read(&locator.tree, list, settings.encoding.as_deref())?;
        let search =
            Search { settings, targets, template, locator, may_guess_label: !is_metadata(list) };
        let outline = search.outline(&document)?;
        let Outline { syntax, ref header, first_line, path, width, .. } = outline;
        let mut table = Self {
            syntax,
            columns: 1 + targets.len(),
            cells: StringRecord::new(),
            lines: Vec::new(),
        };
        for record in document.records(syntax) {
            let mut record = record?;
            // Lists that were joined end to end repeat the header.
            if record.line < first_line
                || header.as_ref().is_some_and(|header| header.cells == record.cells)
            {
                continue;
            }
            if syntax == Syntax::Spaced {
                search.join_path(&mut record, path);
            }
            if outline.ends_in_phrase && path + 1 < width {
                record.join(width - 1..record.cells.len().max(width - 1));
            }
            let pushed = table.push(&record, &outline, template);
            pushed.map_err(|error| error.with_context(format!("row {}", record.line)))?;
        }
        if table.lines.is_empty() {
            return Err(bad_list("it has no rows below its header; add some"));
        }
        let labels = || HashSet::<_>::from_iter(table.rows().flat_map(Row::targets)).len();
        if outline.is_label_guessed && table.len() >= ROWS_WITH_A_REPEAT && labels() == table.len()
        {
            return Err(bad_list(
                "its other column differs in every row, so it may hold no classes",
            )
            .with_fix("name it with {}, or use {}", [Setting::LabelColumn, Setting::Unlabelled]));
        }
        Ok(table)
    }

    fn push(&mut self, record: &Record, outline: &Outline, template: &Template) -> Result<()> {
        if record.cells.len() > outline.width {
            let (cells, columns) = (record.cells.len(), outline.width);
            let separator =
                if let Syntax::Delimited(byte) = self.syntax { byte.into() } else { ' ' };
            return Err(bad_list(format!(
                "it has {cells} cells, but there are {columns} columns; put quotation marks round any cell that holds {separator:?}"
            )));
        }
        if record.cell(outline.path).is_empty() {
            return Err(bad_list("it has no path; fill it in, or remove the row"));
        }
        let path = template.fill(record, &outline.in_template);
        for cell in std::iter::once(&*path).chain(outline.targets.iter().map(|&at| record.cell(at)))
        {
            if cell.contains('\n') {
                return Err(bad_list("a cell runs over several lines; check its quotation marks"));
            }
            self.cells.push_field(cell);
        }
        self.lines.push(record.line);
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.cells.len() / self.columns
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        (0..self.len()).map(|index| Row { table: self, index })
    }

    /// A few rows from all over the list.
    pub(super) fn spread_rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.rows().step_by(self.len().div_ceil(SPREAD_ROWS))
    }
}
