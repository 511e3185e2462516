//! From cells to numbers, with a decimal point or a decimal comma.

use super::records::Syntax;
use super::table::Table;
use crate::{Result, Setting};

/// The number that `cell` is if `mark` is the decimal mark, and the other mark groups thousands.
fn parse(cell: &str, mark: char) -> Option<f32> {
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
    plain.parse().ok().filter(|value: &f32| value.is_finite())
}

pub(super) fn values(table: &Table, decimal_comma: Option<bool>) -> Result<Vec<Vec<f32>>> {
    let mut cells = table.rows().flat_map(|row| row.targets());
    // The first number that reads only one way decides for all.
    let decide = |cell| match (parse(cell, '.'), parse(cell, ',')) {
        (Some(_), None) => Some('.'),
        (None, Some(_)) => Some(','),
        _ => None,
    };
    let mark =
        decimal_comma.map(|comma| if comma { ',' } else { '.' }).or_else(|| cells.find_map(decide));
    let value = |row: super::table::Row, cell: &str| {
        let Some(value) = parse(cell, mark.unwrap_or('.')) else {
            let kind = if mark == Some(',') { "comma" } else { "point" };
            return Err(row.refuse(format!("{cell:?} is not a finite number with a decimal {kind}; correct it, or remove the row")));
        };
        // Semicolons separate cells where commas mark decimals and points group thousands.
        let is_in_doubt =
            cell.contains(',') || (cell.contains('.') && table.syntax == Syntax::Delimited(b';'));
        if mark.is_none() && is_in_doubt {
            let cause = format!("{cell:?} could have decimals or be in thousands");
            return Err(row.refuse(cause).with_fix("set {}", [Setting::DecimalComma]));
        }
        Ok(value)
    };
    table.rows().map(|row| row.targets().map(|cell| value(row, cell)).collect()).collect()
}
