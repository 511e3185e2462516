//! From the cells of shards to targets. An error names its row as a sample.

use serde_json::Value;

use crate::dataset::files::list::labels;
use crate::dataset::files::list::table::Table;
use crate::dataset::labelled::ClassList;
use crate::{Error, ErrorKind, Result, Setting};

/// It joins a list of classes, whose names may hold any usual separator.
const SEPARATOR: char = '\u{1f}';
const SHOWN_CHARACTERS: usize = 60;

/// The names that the data gives its numbers.
pub(super) type Declared<'a> = Option<&'a [String]>;

fn refusal(row: usize, cell: &Value, cause: &str) -> Error {
    let shown: String = cell.to_string().chars().take(SHOWN_CHARACTERS).collect();
    Error::new(ErrorKind::BadFile, format!("{shown} {cause}")).with_samples([row])
}

pub(super) fn as_text(cell: &Value) -> String {
    cell.as_str().map_or_else(|| cell.to_string(), str::to_owned)
}

/// A tar file's fields are text.
fn number(cell: &Value) -> Option<f64> {
    cell.as_f64().or(cell.as_bool().map(f64::from)).or_else(|| cell.as_str()?.trim().parse().ok())
}

fn items(cell: &Value) -> &[Value] {
    cell.as_array().map_or(std::slice::from_ref(cell), Vec::as_slice)
}

pub(super) fn is_no_class(cell: &Value) -> bool {
    cell.is_null()
        || number(cell) == Some(-1.0)
        || cell.as_str().is_some_and(|text| text.trim().is_empty())
}

pub(super) fn has_names(cells: &[Value]) -> bool {
    cells.iter().flat_map(items).any(|item| number(item).is_none())
}

/// The position among the `declared` classes that `item` gives, by number or by name.
fn position(row: usize, item: &Value, declared: &[String]) -> Result<usize> {
    let by_number = number(item)
        .filter(|&number| number as usize as f64 == number)
        .map(|number| number as usize);
    let found = by_number
        .filter(|&number| number < declared.len())
        .or_else(|| declared.iter().position(|name| item == name));
    found.ok_or_else(|| {
        refusal(
            row,
            item,
            &format!("is not one of its {} classes; correct the label", declared.len()),
        )
    })
}

/// The labels as text, for the rules that lists have.
fn table(cells: &[Value], declared: Declared) -> Result<Table> {
    let name = |row, item: &Value| match (declared, item) {
        (Some(declared), _) => {
            position(row, item, declared).map(|position| declared[position].clone())
        }
        (None, &Value::Bool(is_set)) => Ok(u8::from(is_set).to_string()),
        (None, Value::Array(_) | Value::Object(_)) => {
            Err(refusal(row, item, "is no class").with_fix("set {}", [Setting::LabelColumn]))
        }
        (None, _) => Ok(as_text(item).trim().to_owned()),
    };
    let names = |(row, cell)| {
        Ok(items(cell)
            .iter()
            .map(|item| name(row, item))
            .collect::<Result<Vec<_>>>()?
            .join(&SEPARATOR.to_string()))
    };
    cells.iter().enumerate().map(names).collect::<Result<Vec<_>>>().map(Table::of_labels)
}

pub(super) fn single(
    cells: &[Value],
    declared: Declared,
    classes: Option<Vec<String>>,
) -> Result<(Vec<usize>, Vec<String>)> {
    if let Some(row) = cells.iter().position(|cell| items(cell).len() != 1) {
        return Err(refusal(row, &cells[row], "is a list of classes")
            .with_fix("use {}", [Setting::MultiLabel]));
    }
    match (declared, classes) {
        // Two of them may have one name, as in ImageNet.
        (Some(declared), None) => {
            let labels = cells
                .iter()
                .enumerate()
                .map(|(row, cell)| position(row, &items(cell)[0], declared));
            Ok((labels.collect::<Result<_>>()?, declared.to_vec()))
        }
        (_, classes) => {
            labels::single(&table(cells, declared)?, classes.map(ClassList::new).transpose()?)
        }
    }
}

/// Gives the labels of each row.
pub(super) fn multiple(
    cells: &[Value],
    declared: Declared,
    classes: Option<Vec<String>>,
) -> Result<(Vec<Vec<usize>>, Vec<String>)> {
    let is_listed = declared.is_some() || cells.iter().any(Value::is_array);
    match (declared, classes) {
        (Some(declared), None) => {
            let labels = |(row, cell)| {
                items(cell).iter().map(|item| position(row, item, declared)).collect()
            };
            Ok((cells.iter().enumerate().map(labels).collect::<Result<_>>()?, declared.to_vec()))
        }
        (_, classes) => labels::multiple(
            &table(cells, declared)?,
            classes.map(ClassList::new).transpose()?,
            is_listed.then_some(SEPARATOR),
        ),
    }
}

/// A column of lists gives as many numbers as its first row has, which are called `name[0]` and so on.
pub(super) fn values(
    columns: &[Vec<Value>],
    names: &[String],
) -> Result<(Vec<Vec<f32>>, Vec<String>)> {
    let (mut targets, mut all_names) = (vec![Vec::new(); columns[0].len()], Vec::new());
    for (cells, name) in columns.iter().zip(names) {
        let width = items(&cells[0]).len();
        all_names
            .extend((0..width).map(|at| {
                if cells[0].is_array() { format!("{name}[{at}]") } else { name.clone() }
            }));
        for (row, (cell, target)) in cells.iter().zip(&mut targets).enumerate() {
            let finite =
                |item| number(item).map(|number| number as f32).filter(|number| number.is_finite());
            let numbers = items(cell)
                .iter()
                .map(finite)
                .collect::<Option<Vec<_>>>()
                .filter(|numbers| numbers.len() == width);
            target.extend(numbers.ok_or_else(|| {
                refusal(
                    row,
                    cell,
                    &format!("in {name:?} is not {width} finite number(s); correct it"),
                )
            })?);
        }
    }
    Ok((targets, all_names))
}
