//! The cells of a column of values.

use std::borrow::Cow;
use std::sync::Arc;

use serde_json::Value;

use super::grid::Grid;
use crate::dataset::names::is_among;
use crate::dataset::texts::Texts;

/// Clones share them.
#[derive(Clone)]
pub(in crate::dataset) enum Cells {
    /// As a list has them, whatever they stand for.
    Text(Arc<Texts>),
    Json(Arc<[Value]>),
    /// Positions among the classes that the table declares for the column.
    Labels(Arc<[usize]>),
    Numbers(Arc<Numbers>),
    /// One column of it.
    Grid(Arc<Grid>, usize),
}

/// A float holds every whole number below this.
pub(in crate::dataset) const MAX_EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
/// What pandas, R, SQL and spreadsheets write for a missing number.
const NO_NUMBER: &str = "na n/a nan -nan null none <na> #n/a #na \\n";

/// A number, or an array of one shape, for each row. NaN is a missing one.
pub(in crate::dataset) struct Numbers {
    pub values: Vec<f64>,
    /// The shape of one row.
    pub shape: Vec<usize>,
    pub len: usize,
}

impl Numbers {
    /// One row, of nested lists. `None` if they are ragged, or hold anything else.
    pub fn of_list(list: &Value) -> Option<Self> {
        let (mut shape, mut level) = (Vec::new(), vec![list]);
        while let Some(Value::Array(first)) = level.first() {
            shape.push(first.len());
            let lists =
                level.iter().map(|own| own.as_array().filter(|own| own.len() == first.len()));
            level = lists.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect();
        }
        let value = |own: &Value| if own.is_null() { Some(f64::NAN) } else { number(own) };
        Some(Self { values: level.into_iter().map(value).collect::<Option<_>>()?, shape, len: 1 })
    }

    #[inline]
    pub fn width(&self) -> usize {
        self.shape.iter().product()
    }

    #[inline]
    pub fn of_row(&self, row: usize) -> &[f64] {
        &self.values[row * self.width()..][..self.width()]
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> Cell<'_> {
        match self.shape[..] {
            [] => Cell::Numbers(std::slice::from_ref(&self.values[row]), &[]),
            _ => Cell::Numbers(self.of_row(row), &self.shape),
        }
    }
}

#[derive(Clone, Copy)]
pub(in crate::dataset) enum Cell<'a> {
    Text(&'a str),
    Json(&'a Value),
    Label(usize),
    /// With their shape, which is empty for one number.
    Numbers(&'a [f64], &'a [usize]),
}

impl Cells {
    pub fn len(&self) -> usize {
        match self {
            Self::Text(texts) => texts.len(),
            Self::Json(values) => values.len(),
            Self::Labels(labels) => labels.len(),
            Self::Numbers(numbers) => numbers.len,
            Self::Grid(grid, _) => grid.len,
        }
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Cell<'_> {
        match self {
            Self::Text(texts) => Cell::Text(texts.get(row)),
            Self::Json(values) => Cell::Json(&values[row]),
            Self::Labels(labels) => Cell::Label(labels[row]),
            Self::Numbers(numbers) => numbers.row(row),
            Self::Grid(grid, column) => Cell::Text(grid.get(row, *column)),
        }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Cell<'_>> + Clone {
        (0..self.len()).map(|row| self.get(row))
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        let rows = rows.iter().copied();
        match self {
            Self::Text(texts) => Self::Text(Arc::new(rows.map(|row| texts.get(row)).collect())),
            Self::Grid(grid, column) => {
                Self::Text(Arc::new(rows.map(|row| grid.get(row, *column)).collect()))
            }
            Self::Json(values) => Self::Json(rows.map(|row| values[row].clone()).collect()),
            Self::Labels(labels) => Self::Labels(rows.map(|row| labels[row]).collect()),
            Self::Numbers(all) => {
                let (len, values) =
                    (rows.len(), rows.flat_map(|row| all.of_row(row)).copied().collect());
                Self::Numbers(Numbers { values, shape: all.shape.clone(), len }.into())
            }
        }
    }

    /// The cells of `parts`, one after another.
    pub fn joined(parts: &[Self]) -> Self {
        let cells = parts.iter().flat_map(Self::iter);
        let numbers =
            parts.iter().map(|part| if let Self::Numbers(own) = part { Some(own) } else { None });
        match (parts, numbers.collect::<Option<Vec<_>>>()) {
            ([only], _) => only.clone(),
            (_, Some(all))
                if !all.is_empty() && all.iter().all(|own| own.shape == all[0].shape) =>
            {
                let values = all.iter().flat_map(|own| &own.values).copied().collect();
                let (shape, len) = (all[0].shape.clone(), all.iter().map(|own| own.len).sum());
                Self::Numbers(Numbers { values, shape, len }.into())
            }
            _ if parts.iter().all(|part| matches!(part, Self::Text(_) | Self::Grid(..))) => {
                Self::Text(Arc::new(cells.map(Cell::text).collect()))
            }
            _ => Self::Json(cells.map(|cell| cell.json().into_owned()).collect()),
        }
    }
}

impl<'a> Cell<'a> {
    #[inline]
    pub fn is_missing(self) -> bool {
        matches!(self, Self::Text("") | Self::Json(Value::Null))
            || matches!(self, Self::Numbers([own], []) if own.is_nan())
    }

    /// Whether it is missing, or has only spaces.
    pub fn is_blank(self) -> bool {
        self.is_missing() || self.as_str().is_some_and(|text| text.trim().is_empty())
    }

    /// Whether it is missing, or says that a number is.
    #[inline]
    pub fn lacks_number(self) -> bool {
        let says_so = |text: &str| {
            !text.starts_with(|first: char| first.is_ascii_digit())
                && (text.trim().is_empty() || is_among(NO_NUMBER, text.trim()))
        };
        self.is_missing() || self.as_str().is_some_and(says_so)
    }

    /// `None` unless it is held as text.
    #[inline]
    pub fn as_str(self) -> Option<&'a str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Json(value) => value.as_str(),
            Self::Label(_) | Self::Numbers(..) => None,
        }
    }

    #[inline]
    pub fn text(self) -> Cow<'a, str> {
        let text = self.as_str().or(self.is_missing().then_some(""));
        text.map_or_else(|| self.json().to_string().into(), Cow::Borrowed)
    }

    #[inline]
    pub fn number(self) -> Option<f64> {
        match self {
            Self::Text(text) => text.parse().ok(),
            Self::Json(value) => number(value),
            Self::Label(label) => Some(label as f64),
            Self::Numbers(&[number], []) => Some(number).filter(|own| !own.is_nan()),
            Self::Numbers(..) => None,
        }
    }

    /// A list's cell may hold a list or an object, in JSON or as a data frame writes one.
    pub fn json(self) -> Cow<'a, Value> {
        Cow::Owned(match self {
            Self::Json(value) => return Cow::Borrowed(value),
            Self::Label(label) => label.into(),
            Self::Numbers(&[number], []) if number.fract() == 0.0 && number.abs() < MAX_EXACT => {
                (number as i64).into()
            }
            Self::Numbers(numbers, []) => numbers[0].into(),
            Self::Numbers(numbers, [_, inner @ ..]) => {
                let items = numbers.chunks(inner.iter().product::<usize>().max(1));
                items.map(|own| Cell::Numbers(own, inner).json().into_owned()).collect()
            }
            Self::Text("") => Value::Null,
            Self::Text(text) if text.starts_with(['[', '{']) => serde_json::from_str(text)
                .or_else(|_| serde_json::from_str(&text.replace('\'', "\"")))
                .unwrap_or_else(|_| text.into()),
            Self::Text(text) => text.into(),
        })
    }

    #[inline]
    pub fn is_list(self) -> bool {
        match self {
            Self::Text(text) => text.starts_with('[') && self.json().is_array(),
            Self::Json(value) => value.is_array(),
            Self::Label(_) => false,
            Self::Numbers(_, shape) => !shape.is_empty(),
        }
    }
}

/// Tar files, and converters from XML, leave numbers as text.
pub(in crate::dataset) fn number(value: &Value) -> Option<f64> {
    let of_text = || value.as_str()?.trim().parse().ok();
    value.as_f64().or(value.as_bool().map(f64::from)).or_else(of_text)
}

/// Those of a list, or else the value itself.
pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// The start of a cell, for a message.
pub(in crate::dataset) fn shown(text: &str) -> String {
    const CHARACTERS: usize = 60;
    format!("{:?}", String::from_iter(text.chars().take(CHARACTERS)))
}
