//! From cells to numbers, with a decimal point or a decimal comma.

use std::sync::Arc;

use super::Table;
use super::cells::{Cell, Cells, Numbers};
use super::decimal::parse_short;
use super::fault::Fault;
use crate::{Error, Result};

/// Fewer rows are not worth starting threads for.
const ROWS_FOR_THREADS: usize = 1 << 14;

/// The number that `cell` is if `mark` is the decimal mark, and the other mark groups thousands.
#[inline]
fn parse(cell: &str, mark: char) -> Option<f64> {
    if let Some(plain) = (mark == '.').then(|| cell.parse::<f64>().ok()).flatten() {
        return plain.is_finite().then_some(plain);
    }
    let cell = cell.replace('\u{2212}', "-");
    let is_grouping = |c: char| {
        c != mark && matches!(c, ',' | '.' | ' ' | '\'' | '\u{2019}' | '\u{a0}' | '\u{202f}')
    };
    let (whole, fraction) = cell
        .split_once(mark)
        .map_or((cell.as_str(), None), |(whole, fraction)| (whole, Some(fraction)));
    if let Some((first, others)) = whole.trim_start_matches(['-', '+']).split_once(is_grouping) {
        let has_digits = |group: &str, len| {
            group.len() == len && group.bytes().all(|digit| digit.is_ascii_digit())
        };
        if first.starts_with('0')
            || !(1..=3).any(|len| has_digits(first, len))
            || !others.split(is_grouping).all(|group| has_digits(group, 3))
        {
            return None;
        }
    }
    let plain = whole.replace(is_grouping, "")
        + &fraction.map_or(String::new(), |fraction| format!(".{fraction}"));
    plain.parse().ok().filter(|value: &f64| value.is_finite())
}

/// How a table's text writes its numbers.
#[derive(Clone, Copy, Default)]
pub(super) struct Notation {
    /// The decimal mark, if it is known.
    mark: Option<char>,
    /// Whether a point may group thousands.
    has_semicolons: bool,
}

impl Notation {
    /// The commonest cells, which are plainly numbers. Any other is for `of_cell` to judge.
    #[inline(always)]
    pub fn of_plain_cell(self, cell: Cell) -> Option<f64> {
        match cell {
            Cell::Text(text) if self.mark.map_or(!self.has_semicolons, |mark| mark == '.') => {
                parse_short(text)
            }
            Cell::Numbers(&[number], []) => Some(number).filter(|own| own.is_finite()),
            _ => None,
        }
    }

    /// `None` for a missing number.
    #[inline]
    pub fn of_cell(self, cell: Cell) -> Result<Option<f64>, Fault> {
        self.of_plain_cell(cell).map_or_else(|| self.of_any_cell(cell), |number| Ok(Some(number)))
    }

    fn of_any_cell(self, cell: Cell) -> Result<Option<f64>, Fault> {
        let number = match cell.as_str() {
            Some(text) => parse(text, self.mark.unwrap_or('.')),
            None => cell.number().filter(|own| own.is_finite()),
        };
        let is_doubtful =
            |text: &str| text.contains(',') || (self.has_semicolons && text.contains('.'));
        match number {
            Some(_) if self.mark.is_none() && cell.as_str().is_some_and(is_doubtful) => {
                Err(Fault::DecimalMark)
            }
            Some(number) => Ok(Some(number)),
            None => self.of_odd_cell(cell),
        }
    }

    #[cold]
    fn of_odd_cell(self, cell: Cell) -> Result<Option<f64>, Fault> {
        let text = cell.as_str().unwrap_or_default();
        match text.trim() {
            _ if cell.lacks_number() => Ok(None),
            bare if bare.len() < text.len() => self.of_cell(Cell::Text(bare)),
            "True" | "true" | "TRUE" => Ok(Some(1.0)),
            "False" | "false" | "FALSE" => Ok(Some(0.0)),
            _ => Err(self.not_a_number()),
        }
    }

    fn not_a_number(self) -> Fault {
        let mark = if self.mark == Some(',') { "comma" } else { "point" };
        Fault::Cell(format!(
            "is not a finite number with a decimal {mark}; correct it, or remove the row"
        ))
    }
}

impl Table {
    /// The numbers of each row in `columns`, and their names. A column of lists gives as many as its first
    /// row has, which are called `name[0]` and so on.
    pub(super) fn numbers(&self, columns: &[usize]) -> Result<(Vec<Vec<f32>>, Vec<String>)> {
        let (mut rows, mut names) = (vec![Vec::new(); self.len], Vec::new());
        for (numbers, &column) in self.floats(columns)?.iter().zip(columns) {
            let name = &self.columns[column].name;
            match numbers.shape.is_empty() {
                true => names.push(name.clone()),
                false => names.extend((0..numbers.width()).map(|at| format!("{name}[{at}]"))),
            }
            for (row, own) in rows.iter_mut().enumerate() {
                own.extend(numbers.of_row(row).iter().map(|&number| number as f32));
                if !own[own.len() - numbers.width()..].iter().all(|number| number.is_finite()) {
                    return Err(self.has_other_numbers(row, column, numbers.width()));
                }
            }
        }
        Ok((rows, names))
    }

    fn has_other_numbers(&self, row: usize, column: usize, width: usize) -> Error {
        let error = self.cells(column).map(|cells| {
            let fault = match width == 1 && !cells.get(row).is_list() {
                true => self.notation(std::slice::from_ref(&cells)).not_a_number(),
                false => Fault::Cell(format!("is not {width} finite number(s); correct it")),
            };
            fault.of_cell(cells.get(row), &self.columns[column].name)
        });
        error.map_or_else(|failure| failure, |error| (self.locate)(row, error))
    }

    /// Each of `columns` as numbers, or as arrays of its first row's shape.
    pub(super) fn floats(&self, columns: &[usize]) -> Result<Vec<Arc<Numbers>>> {
        let all = columns.iter().map(|&column| self.cells(column)).collect::<Result<Vec<_>>>()?;
        let notation = self.notation(&all);
        let of_column = |(cells, &column): (Cells, &usize)| {
            let first = cells.iter().next().filter(|cell| cell.is_list());
            let shape = match &cells {
                Cells::Numbers(numbers) if !numbers.values.iter().any(|own| own.is_infinite()) => {
                    return Ok(numbers.clone());
                }
                _ => first
                    .map(|cell| Numbers::of_list(&cell.json()).map_or(vec![1], |own| own.shape)),
            };
            let mut values = Vec::with_capacity(self.len);
            for (row, cell) in cells.iter().enumerate() {
                let refuse = |fault: Fault| {
                    (self.locate)(row, fault.of_cell(cell, &self.columns[column].name))
                };
                match &shape {
                    None => {
                        values.push(notation.of_cell(cell).map_err(refuse)?.unwrap_or(f64::NAN))
                    }
                    Some(shape) => {
                        let own = Numbers::of_list(&cell.json()).filter(|own| own.shape == *shape);
                        values.extend(
                            own.ok_or_else(|| {
                                self.has_other_numbers(row, column, shape.iter().product())
                            })?
                            .values,
                        )
                    }
                }
            }
            Ok(Numbers { values, shape: shape.unwrap_or_default(), len: self.len }.into())
        };
        stoker_store::in_parallel(all.into_iter().zip(columns), self.threads(), of_column)
    }

    /// For working on several columns at once.
    pub(super) fn threads(&self) -> usize {
        if self.len > ROWS_FOR_THREADS { stoker_core::machine::cores() } else { 1 }
    }

    /// A column of one number in each row.
    pub(super) fn scalars(&self, column: usize) -> Result<Arc<Numbers>> {
        let numbers = self.floats(&[column])?.swap_remove(0);
        if numbers.shape.is_empty() {
            Ok(numbers)
        } else {
            Err(self.has_other_numbers(0, column, 1))
        }
    }

    /// Unless the decimal mark is given, the first number in `columns` that reads only one way decides for all.
    pub(super) fn notation(&self, columns: &[Cells]) -> Notation {
        let decide = |cell: Cell| {
            let text = cell.as_str()?.trim();
            match text.contains([',', '.']).then(|| (parse(text, '.'), parse(text, ',')))? {
                (Some(_), None) => Some('.'),
                (None, Some(_)) => Some(','),
                _ => None,
            }
        };
        let texts = Vec::from_iter(columns.iter().filter(|own| !matches!(own, Cells::Numbers(_))));
        let rows = if texts.is_empty() { 0 } else { self.len };
        let mut cells = (0..rows).flat_map(|row| texts.iter().map(move |cells| cells.get(row)));
        let given = self.options.decimal_comma.map(|comma| if comma { ',' } else { '.' });
        Notation {
            mark: given.or_else(|| cells.find_map(decide)),
            has_semicolons: self.has_semicolons,
        }
    }
}
