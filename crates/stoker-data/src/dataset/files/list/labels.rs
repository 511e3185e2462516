//! From cells to classes.

use std::collections::{BTreeMap, HashMap};

use unicode_normalization::UnicodeNormalization;

use super::table::{Row, Table};
use crate::dataset::labelled::{ClassList, MAX_NUMBERED_CLASSES, numbered_classes};
use crate::{Result, Setting};

/// What spreadsheets and data frames write for a missing value.
const MISSING: [&str; 8] = ["na", "n/a", "nan", "null", "<na>", "-", "--", "?"];
const SEPARATORS: [char; 3] = [';', '|', ','];

fn cell(row: Row<'_>) -> &str {
    row.targets().next().unwrap_or_default()
}

pub(in crate::dataset::files) fn single(
    table: &Table,
    classes: Option<ClassList>,
) -> Result<(Vec<usize>, Vec<String>)> {
    let labels = table.rows().map(|row| (row, cell(row)));
    if let Some((row, _)) = labels.clone().find(|(_, label)| label.is_empty()) {
        return Err(row.refuse("it has no label; fill it in, or remove the row".into()));
    }
    let classes = classes.map_or_else(|| infer(labels.clone()), Ok)?;
    let labels = labels.map(|(row, label)| resolve(row, label, &classes)).collect::<Result<_>>()?;
    Ok((labels, classes.into_names()))
}

/// Gives the labels of each row.
pub(in crate::dataset::files) fn multiple(
    table: &Table,
    classes: Option<ClassList>,
    separator: Option<char>,
) -> Result<(Vec<Vec<usize>>, Vec<String>)> {
    let is_decided = separator.is_some()
        || classes.is_some()
        || table.rows().any(|row| cell(row).contains(SEPARATORS));
    if let Some(row) = table.rows().find(|&row| !is_decided && cell(row).contains(' ')) {
        let cause = format!("{:?} could be one class or several", cell(row));
        return Err(row.refuse(cause).with_fix("set {}", [Setting::LabelSeparator]));
    }
    let is_separator =
        move |c| separator.map_or(SEPARATORS.contains(&c), |separator| c == separator);
    let labels_of = |row| {
        // A data frame writes a list of labels as `['cat', 'dog']`.
        let listed = cell(row).strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let clean =
            move |c: char| c.is_whitespace() || (listed.is_some() && matches!(c, '\'' | '"'));
        let labels = listed
            .unwrap_or(cell(row))
            .split(is_separator)
            .map(move |label| label.trim_matches(clean));
        labels.filter(|label| !label.is_empty()).map(move |label| (row, label))
    };
    let classes = classes.map_or_else(|| infer(table.rows().flat_map(labels_of)), Ok)?;
    if classes.len() == 0 {
        return Err(super::bad_list(format!("none of its {} rows has a class", table.len()))
            .with_fix("check that {} names the classes", [Setting::LabelColumn]));
    }
    let resolved = |row| labels_of(row).map(|(row, label)| resolve(row, label, &classes)).collect();
    let targets = table.rows().map(resolved).collect::<Result<_>>()?;
    Ok((targets, classes.into_names()))
}

/// `3`, or `3.0` or `3E+00` as a data frame or a spreadsheet writes it. `3.000` might be three thousand.
fn whole_number(label: &str) -> Option<usize> {
    if label.contains(['e', 'E']) && label.contains('+') {
        return label
            .replace(',', ".")
            .parse::<f64>()
            .ok()
            .filter(|&number| number as usize as f64 == number)
            .map(|number| number as usize);
    }
    let (whole, fraction) = label.split_once(['.', ',']).unwrap_or((label, ""));
    whole
        .parse()
        .ok()
        .filter(|_| fraction.len() != 3 && fraction.bytes().all(|digit| digit == b'0'))
}

fn infer<'a>(labels: impl Iterator<Item = (Row<'a>, &'a str)>) -> Result<ClassList> {
    let mut first_rows = BTreeMap::new();
    for (row, label) in labels {
        first_rows.entry(label.nfc().collect::<String>()).or_insert(row);
    }
    let (numbers, names): (Vec<_>, Vec<_>) = first_rows
        .iter()
        .map(|(label, &row)| (label.as_str(), row))
        .partition(|(label, _)| whole_number(label).is_some());
    let mut spellings = HashMap::new();
    for &(name, row) in &names {
        let doubt = if MISSING.contains(&name.to_lowercase().as_str())
            || (name.starts_with('#') && name.ends_with(['!', '?', 'A']))
        {
            "looks like a missing value; correct or remove the row".to_owned()
        } else if name.replace(',', ".").parse::<f64>().is_ok_and(f64::is_finite) {
            let cause = format!("the label {name:?} is a number but no class index");
            let fix = "use {}, or give the list of {}";
            return Err(row.refuse(cause).with_fix(fix, [Setting::Values, Setting::Classes]));
        } else if row.is_spaced() && name.split(' ').all(|part| part.parse::<f64>().is_ok()) {
            "looks like several; keep one in each row".to_owned()
        } else if let Some((number, _)) = numbers.first() {
            format!("is a name, but {number:?} is a number; correct one")
        } else if let Some(other) = spellings
            .insert(name.trim_end_matches('.').nfkc().collect::<String>().to_lowercase(), name)
        {
            format!(
                "differs from {other:?} only in letter case, width or a full stop; spell them alike"
            )
        } else {
            continue;
        };
        let cause = format!("the label {name:?} {doubt}");
        return Err(row.refuse(cause).with_fix("or give the list of {}", [Setting::Classes]));
    }
    if !names.is_empty() {
        return ClassList::new(names.into_iter().map(|(name, _)| name.to_owned()).collect());
    }
    if let Some((label, row)) =
        numbers.iter().find(|(label, _)| whole_number(label) >= Some(MAX_NUMBERED_CLASSES))
    {
        let cause = format!("the label {label} is too large for a class index");
        return Err(row.refuse(cause).with_fix("give the list of {}", [Setting::Classes]));
    }
    ClassList::new(numbered_classes(
        &numbers.iter().filter_map(|(label, _)| whole_number(label)).collect::<Vec<_>>(),
    ))
}

fn resolve(row: Row, label: &str, classes: &ClassList) -> Result<usize> {
    // Where classes are called by numbers, a number is a name and never a position.
    let by_number = |number: usize| match classes.has_numbers() {
        true => classes.position(&number.to_string()),
        false => (number < classes.len()).then_some(number),
    };
    let position = classes.position(label).or_else(|| whole_number(label).and_then(by_number));
    position.ok_or_else(|| {
        row.refuse(format!(
            "the label {label:?} is not one of the {} classes; correct it, or add it to their list",
            classes.len()
        ))
    })
}
