//! Choosing a list's columns, by name or by position.

use super::bad_list;
use super::records::Record;
use crate::{Error, Result, Setting};

const PATH_NAMES: &str =
    "path filepath imagepath imgpath filename imagename imagefile file image img";
const LABEL_NAMES: &str = "label labels class classes classname category target tags";
/// These show a row to be the header, but need the files on disk to confirm their column.
const ID_NAMES: &str = "id imageid imgid name key";
/// Never taken for classes unless they are asked for.
const OTHER_NAMES: &str = "text caption captions prompt description split";
/// An error shows no more of a row.
const SHOWN_CELLS: usize = 20;
const SHOWN_CHARACTERS: usize = 40;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Column<'a> {
    /// By its name, or else by its position from 1.
    Given(&'a str),
    /// Any with a usual name for paths.
    Paths,
    /// Any with a usual name for classes.
    Labels,
}

fn folded(name: &str) -> String {
    name.to_lowercase().replace(|c: char| c.is_whitespace() || matches!(c, '_' | '-'), "")
}

fn is_among(names: &str, cell: &str) -> bool {
    let cell = folded(cell);
    names.split(' ').any(|name| name == cell)
}

pub(super) fn is_usual_name(cell: &str) -> bool {
    [PATH_NAMES, LABEL_NAMES, ID_NAMES].iter().any(|names| is_among(names, cell))
}

pub(in crate::dataset::files) fn is_label(name: &str) -> bool {
    is_among(LABEL_NAMES, name)
}

pub(super) fn is_no_label(name: &str) -> bool {
    [PATH_NAMES, ID_NAMES, OTHER_NAMES].iter().any(|names| is_among(names, name))
}

impl Column<'_> {
    /// Its position from 0, if it is given as a number.
    pub fn position(self) -> Option<usize> {
        if let Self::Given(number) = self {
            number.parse::<usize>().ok()?.checked_sub(1)
        } else {
            None
        }
    }

    /// The cells of `header` that could name it.
    pub fn matches(self, header: &Record) -> Vec<usize> {
        let find = |is_wanted: &dyn Fn(&str) -> bool| -> Vec<_> {
            (0..header.cells.len()).filter(|&at| is_wanted(header.cell(at))).collect()
        };
        match self {
            Self::Paths => find(&|cell| is_among(PATH_NAMES, cell)),
            Self::Labels => find(&is_label),
            Self::Given(name) => match find(&|cell| cell == name) {
                exact if exact.len() == 1 => exact,
                _ => find(&|cell| folded(cell) == folded(name)),
            },
        }
    }

    /// The one of `positions` in `row`, if there is any.
    pub fn only(self, positions: &[usize], row: &Record) -> Result<Option<usize>> {
        match positions {
            [] | [_] => Ok(positions.first().copied()),
            _ => {
                let names: Vec<_> = positions.iter().map(|&at| row.cell(at)).collect();
                Err(self.refusal(row, format!("any of the columns {names:?} could be meant")))
            }
        }
    }

    pub fn not_among(self, row: &Record) -> Error {
        let shown = row.cells.iter().take(SHOWN_CELLS);
        let cells: Vec<String> =
            shown.map(|cell| cell.chars().take(SHOWN_CHARACTERS).collect()).collect();
        self.refusal(row, format!("a needed column is not among {cells:?}"))
    }

    pub fn refusal(self, row: &Record, cause: String) -> Error {
        let fix = "give the right one's name, or its position from 1, with {}";
        let error = match self {
            Self::Given(name) => {
                bad_list(format!("{cause}; make sure that exactly one is called {name:?}"))
            }
            Self::Paths => bad_list(cause).with_fix(fix, [Setting::PathColumn]),
            Self::Labels => bad_list(cause).with_fix(fix, [Setting::LabelColumn]),
        };
        error.with_context(format!("row {}", row.line.max(1)))
    }
}

/// A path with columns in it: text, and between each two texts a column. `None` is that of the paths.
pub(super) struct Template<'a> {
    texts: Vec<&'a str>,
    pub columns: Vec<Option<Column<'a>>>,
}

impl<'a> Template<'a> {
    pub fn parse(template: Option<&'a str>) -> Result<Self> {
        let (mut rest, mut texts, mut columns) = (template.unwrap_or("{}"), Vec::new(), Vec::new());
        while let Some((text, (name, after))) =
            rest.split_once('{').and_then(|(text, after)| Some((text, after.split_once('}')?)))
        {
            texts.push(text);
            columns.push((!name.is_empty()).then_some(Column::Given(name)));
            rest = after;
        }
        texts.push(rest);
        if columns.is_empty() || rest.contains(['{', '}']) {
            let cause =
                format!("the template {rest:?} names no column; put {{}} where a row's cell goes");
            return Err(crate::failure::argument(cause));
        }
        Ok(Self { texts, columns })
    }

    /// `positions` has one for each of the template's columns.
    pub fn fill(&self, row: &Record, positions: &[usize]) -> String {
        let cells = positions.iter().map(|&position| row.cell(position)).chain([""]);
        self.texts.iter().zip(cells).flat_map(|(text, cell)| [text, cell]).collect()
    }
}
