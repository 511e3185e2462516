//! From cells to classes.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use unicode_normalization::UnicodeNormalization;

use super::Table;
use super::cells::{Cell, Cells, items, shown};
use crate::dataset::labelled::{ClassList, MAX_NUMBERED_CLASSES, numbered_classes};
use crate::{Result, Setting};

/// What spreadsheets and data frames write for a missing value.
const MISSING: [&str; 8] = ["na", "n/a", "nan", "null", "<na>", "-", "--", "?"];
const SEPARATORS: [char; 3] = [';', '|', ','];

/// Labels, and the classes that they are positions in.
pub(super) struct Labels<T> {
    pub rows: Vec<T>,
    pub classes: Vec<String>,
}

/// The different texts of a column, so that each is judged once.
#[derive(Default)]
struct Spellings<'a> {
    positions: HashMap<Cow<'a, str>, usize>,
    /// Each with the first row that has it.
    all: Vec<(Cow<'a, str>, usize)>,
}

impl<'a> Spellings<'a> {
    #[inline]
    fn position(&mut self, text: Cow<'a, str>, row: usize) -> usize {
        self.positions.get(&text).copied().unwrap_or_else(|| {
            self.all.push((text.clone(), row));
            *self.positions.entry(text).or_insert(self.all.len() - 1)
        })
    }
}

impl Table {
    fn label_text(&self, row: usize, item: &Value) -> Result<Cow<'static, str>> {
        match item {
            &Value::Bool(is_set) => Ok(u8::from(is_set).to_string().into()),
            Value::Array(_) | Value::Object(_) => Err(self
                .refuse(row, format!("{} is no class", shown(&item.to_string())))
                .with_fix("set {}", [Setting::LabelColumn])),
            _ => Ok(Cell::Json(item).text().trim().to_owned().into()),
        }
    }

    /// One label for each of `cells`, which are those of the column `name`. None may be missing.
    pub(super) fn single_labels(&self, name: &str, cells: &Cells) -> Result<Labels<usize>> {
        let declared = (self.declared)(name)?;
        if let (Cells::Labels(labels), Some(classes), None) =
            (cells, &declared, &self.options.classes)
        {
            return Ok(Labels { rows: labels.to_vec(), classes: classes.to_vec() });
        }
        let (mut spellings, mut rows) = (Spellings::default(), Vec::with_capacity(cells.len()));
        for (row, cell) in cells.iter().enumerate() {
            let text = match cell.as_str() {
                Some(text) if !cell.is_list() => text.trim().into(),
                _ => match items(&cell.json()) {
                    [only] => self.label_text(row, only)?,
                    _ => {
                        let cause = format!("{} is a list of classes", shown(&cell.text()));
                        return Err(self
                            .refuse(row, cause)
                            .with_fix("use {}", [Setting::MultiLabel]));
                    }
                },
            };
            rows.push(spellings.position(text, row));
        }
        let Labels { rows: labels, classes } =
            self.resolved(&spellings.all, declared.as_deref())?;
        rows.iter_mut().for_each(|position| *position = labels[*position]);
        Ok(Labels { rows, classes })
    }

    /// Makes classes of cells that each hold any number of labels.
    pub(super) fn multiple_labels(&self, name: &str, cells: &Cells) -> Result<Labels<Vec<usize>>> {
        let (declared, separator) = ((self.declared)(name)?, self.options.label_separator);
        let has =
            |cell: Cell, marks: &[char]| cell.as_str().is_some_and(|text| text.contains(marks));
        let is_decided = separator.is_some()
            || self.options.classes.is_some()
            || cells.iter().any(|cell| cell.is_list() || has(cell, &SEPARATORS));
        if let Some(row) = cells.iter().position(|cell| !is_decided && has(cell, &[' '])) {
            let cause = format!("{} could be one class or several", shown(&cells.get(row).text()));
            return Err(self.refuse(row, cause).with_fix("set {}", [Setting::LabelSeparator]));
        }
        let is_separator = |each| separator.map_or(SEPARATORS.contains(&each), |own| each == own);
        let (mut spellings, mut rows) = (Spellings::default(), Vec::with_capacity(cells.len()));
        for (row, cell) in cells.iter().enumerate() {
            let texts: Vec<Cow<str>> = match cell.as_str() {
                Some(text) if !cell.is_list() => {
                    // NumPy writes a list with no commas, which is no JSON.
                    let listed = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
                    let parts = listed.unwrap_or(text).split(is_separator).map(str::trim);
                    parts.filter(|part| !part.is_empty()).map(Cow::Borrowed).collect()
                }
                _ => items(&cell.json())
                    .iter()
                    .map(|item| self.label_text(row, item))
                    .collect::<Result<_>>()?,
            };
            rows.push(Vec::from_iter(texts.into_iter().map(|text| spellings.position(text, row))));
        }
        let Labels { rows: labels, classes } =
            self.resolved(&spellings.all, declared.as_deref())?;
        if classes.is_empty() {
            return Err(self
                .refuse_columns(format!("none of its {} rows has a class", self.len))
                .with_fix("check that {} names the classes", [Setting::LabelColumn]));
        }
        rows.iter_mut().flatten().for_each(|position| *position = labels[*position]);
        Ok(Labels { rows, classes })
    }

    /// The label of each of `spellings`.
    fn resolved(
        &self,
        spellings: &[(Cow<str>, usize)],
        declared: Option<&[String]>,
    ) -> Result<Labels<usize>> {
        let given = self.options.classes.clone().map(ClassList::new).transpose()?;
        let Some(declared) = declared else {
            let classes = given.map_or_else(|| self.inferred(spellings), Ok)?;
            let rows = spellings.iter().map(|(text, row)| self.position_in(&classes, text, *row));
            return Ok(Labels {
                rows: rows.collect::<Result<_>>()?,
                classes: classes.into_names(),
            });
        };
        // Two of them may have one name, as in ImageNet.
        let position = |(text, row): &(Cow<str>, usize)| {
            let by_number = whole_number(text).filter(|&number| number < declared.len());
            let position = by_number.or_else(|| declared.iter().position(|name| name == text));
            let position = position.ok_or_else(|| {
                let count = declared.len();
                self.refuse(
                    *row,
                    format!("{} is not one of its {count} classes; correct the label", shown(text)),
                )
            })?;
            given
                .as_ref()
                .map_or(Ok(position), |given| self.position_in(given, &declared[position], *row))
        };
        let rows = spellings.iter().map(position).collect::<Result<_>>()?;
        Ok(Labels { rows, classes: given.map_or_else(|| declared.to_vec(), ClassList::into_names) })
    }

    fn position_in(&self, classes: &ClassList, label: &str, row: usize) -> Result<usize> {
        // Where classes are called by numbers, a number is a name and never a position.
        let by_number = |number: usize| match classes.has_numbers() {
            true => classes.position(&number.to_string()),
            false => (number < classes.len()).then_some(number),
        };
        let position = classes.position(label).or_else(|| whole_number(label).and_then(by_number));
        position.ok_or_else(|| {
            let cause = format!(
                "the label {} is not in the list of {} classes",
                shown(label),
                classes.len()
            );
            match self.class_column {
                Some(_) => self
                    .refuse(row, cause)
                    .with_fix("add it, or leave its folder out with {}", [Setting::Exclude]),
                None => self
                    .refuse(row, cause)
                    .with_fix("correct it, or add it to the {}", [Setting::Classes]),
            }
        })
    }

    fn inferred(&self, spellings: &[(Cow<str>, usize)]) -> Result<ClassList> {
        let mut first_rows = BTreeMap::new();
        for (label, row) in spellings {
            first_rows.entry(label.nfc().collect::<String>()).or_insert(*row);
        }
        let (numbers, names): (Vec<_>, Vec<_>) = first_rows
            .iter()
            .map(|(label, &row)| (label.as_str(), row))
            .partition(|(label, _)| whole_number(label).is_some());
        let mut seen = HashMap::new();
        for &(name, row) in &names {
            let is_number = |text: &str| text.parse::<f64>().is_ok_and(f64::is_finite);
            let (label, mut parts) =
                (shown(name), name.split([' ', ',', ';', '|']).filter(|part| !part.is_empty()));
            let doubt = if MISSING.contains(&name.to_lowercase().as_str())
                || (name.starts_with('#') && name.ends_with(['!', '?', 'A']))
            {
                "looks like a missing value; correct or remove the row".to_owned()
            } else if is_number(&name.replace(',', ".")) {
                let fix = "use {}, or give the list of {}";
                let cause = format!("the label {label} is a number but no class index");
                return Err(self
                    .refuse(row, cause)
                    .with_fix(fix, [Setting::Values, Setting::Classes]));
            } else if parts.clone().filter(|part| is_number(part)).count() >= 4
                || parts.all(is_number)
            {
                let fix = "if they are classes, set {}; if not, use {}";
                let cause = format!("the label {label} looks like several numbers");
                return Err(self
                    .refuse(row, cause)
                    .with_fix(fix, [Setting::LabelSeparator, Setting::Unlabelled]));
            } else if let Some((number, _)) = numbers.first() {
                format!("is a name, but {number:?} is a number; correct one")
            } else if let Some(other) = seen
                .insert(name.trim_end_matches('.').nfkc().collect::<String>().to_lowercase(), name)
            {
                format!(
                    "differs from {other:?} only in letter case, width or a full stop; spell them alike"
                )
            } else {
                continue;
            };
            let cause = format!("the label {label} {doubt}");
            return Err(self
                .refuse(row, cause)
                .with_fix("or give the list of {}", [Setting::Classes]));
        }
        if !names.is_empty() {
            return ClassList::new(names.into_iter().map(|(name, _)| name.to_owned()).collect());
        }
        if let Some(&(label, row)) =
            numbers.iter().find(|(label, _)| whole_number(label) >= Some(MAX_NUMBERED_CLASSES))
        {
            let cause = format!("the label {label} is too large for a class index");
            return Err(self
                .refuse(row, cause)
                .with_fix("give the list of {}", [Setting::Classes]));
        }
        let numbers = Vec::from_iter(numbers.iter().filter_map(|(label, _)| whole_number(label)));
        ClassList::new(numbered_classes(&numbers))
    }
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
