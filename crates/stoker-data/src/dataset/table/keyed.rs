//! Gathering rows of keys and values, such as JSON objects, into columns.

use std::collections::HashMap;
use std::fmt;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use stoker_core::pages::prefer_huge_pages;

use super::cells::{Cell, Cells, MAX_EXACT, Numbers};
use super::{Column, Table, known};

/// A key that a row lacks is missing there.
#[derive(Default)]
pub(in crate::dataset) struct KeyedRows {
    columns: Vec<(String, Values)>,
    positions: HashMap<String, usize>,
    len: usize,
    /// The rows that are expected.
    capacity: usize,
}

/// A column, up to the last row that has its key.
enum Values {
    /// They take a quarter of the memory, and serve while each gives its value back.
    Numbers(Vec<f64>),
    Json(Vec<Value>),
}

/// NaN for a null. `3.0` has none, since it would come back as `3`.
#[inline]
fn exact_number(value: &Value) -> Option<f64> {
    let Value::Number(number) = value else { return value.is_null().then_some(f64::NAN) };
    number.as_f64().filter(|&own| is_exact(own, number.is_f64()))
}

#[inline]
fn is_exact(number: f64, is_float: bool) -> bool {
    number.abs() < MAX_EXACT && is_float != (number as i64 as f64 == number)
}

impl Values {
    #[inline]
    fn resize(&mut self, len: usize) {
        match self {
            Self::Numbers(numbers) => numbers.resize(len, f64::NAN),
            Self::Json(values) => values.resize(len, Value::Null),
        }
    }

    fn as_json(&mut self) -> &mut Vec<Value> {
        if let Self::Numbers(numbers) = self {
            let mut values = Vec::with_capacity(numbers.capacity());
            prefer_huge_pages(values.spare_capacity_mut());
            values.extend(
                numbers.iter().map(|&number| Cell::Numbers(&[number], &[]).json().into_owned()),
            );
            *self = Self::Json(values);
        }
        let Self::Json(values) = self else { unreachable!("it has been converted") };
        values
    }

    /// It replaces any value that `row` has.
    fn set_last(&mut self, row: usize, value: Value) {
        self.resize(row);
        match (&mut *self, exact_number(&value)) {
            (Self::Numbers(numbers), Some(number)) => numbers.push(number),
            _ => self.as_json().push(value),
        }
    }
}

impl KeyedRows {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { capacity, ..Self::default() }
    }

    /// Most rows have the same keys in the same order, so `guess` is mostly right.
    #[inline]
    fn position(&mut self, key: &str, guess: usize) -> usize {
        if self.columns.get(guess).is_some_and(|(name, _)| name == key) {
            return guess;
        }
        self.positions.get(key).copied().unwrap_or_else(|| self.add_column(key))
    }

    #[cold]
    fn add_column(&mut self, key: &str) -> usize {
        let mut numbers = Vec::with_capacity(self.capacity);
        prefer_huge_pages(numbers.spare_capacity_mut());
        self.positions.insert(key.into(), self.columns.len());
        self.columns.push((key.into(), Values::Numbers(numbers)));
        self.columns.len() - 1
    }

    pub fn push(&mut self, row: Map<String, Value>) {
        for (guess, (key, value)) in row.into_iter().enumerate() {
            let at = self.position(&key, guess);
            self.columns[at].1.set_last(self.len, value);
        }
        self.len += 1;
    }

    /// Adds a JSON object, and gives whether `text` is one. If not, the next row must have the keys that were read.
    pub fn push_json(&mut self, text: &str) -> bool {
        let mut json = serde_json::Deserializer::from_str(text);
        let is_object = json.deserialize_map(&mut *self).and_then(|()| json.end()).is_ok();
        self.len += usize::from(is_object);
        is_object
    }

    pub fn append(&mut self, other: Self) {
        for (guess, (key, mut more)) in other.columns.into_iter().enumerate() {
            let at = self.position(&key, guess);
            let values = &mut self.columns[at].1;
            values.resize(self.len);
            match (values, &mut more) {
                (values, _) if self.len == 0 => *values = more,
                (Values::Numbers(numbers), Values::Numbers(more)) => numbers.append(more),
                (values, more) => values.as_json().append(more.as_json()),
            }
        }
        self.len += other.len;
    }

    /// Fills a table that has no columns. They are sorted by name.
    pub fn fill(self, table: Table) -> Table {
        let Self { mut columns, len, .. } = self;
        columns.sort_by(|one, other| one.0.cmp(&other.0));
        let column = |(name, mut values): (String, Values)| {
            values.resize(len);
            let cells = match values {
                Values::Numbers(values) => {
                    Cells::Numbers(Numbers { values, shape: Vec::new(), len }.into())
                }
                Values::Json(values) => Cells::Json(values.into()),
            };
            Column { name, cells: known(cells) }
        };
        Table { len, columns: columns.into_iter().map(column).collect(), ..table }
    }
}

impl<'de> Visitor<'de> for &mut KeyedRows {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let mut guess = 0;
        while let Some(at) = map.next_key_seed(Key { rows: self, guess })? {
            map.next_value_seed(Entry { values: &mut self.columns[at].1, row: self.len })?;
            guess = at + 1;
        }
        Ok(())
    }
}

/// Reads a key as its column's position, with no copy of its text.
struct Key<'a> {
    rows: &'a mut KeyedRows,
    guess: usize,
}

impl<'de> DeserializeSeed<'de> for Key<'_> {
    type Value = usize;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<usize, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for Key<'_> {
    type Value = usize;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key")
    }

    #[inline]
    fn visit_str<E>(self, key: &str) -> Result<usize, E> {
        Ok(self.rows.position(key, self.guess))
    }
}

/// Reads a value into its column. Most are floats, which need not become a `Value` on the way.
struct Entry<'a> {
    values: &'a mut Values,
    row: usize,
}

impl Entry<'_> {
    fn set<E>(self, value: impl Into<Value>) -> Result<(), E> {
        self.values.set_last(self.row, value.into());
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Entry<'_> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! visit {
    ($($method:ident $kind:ty),*) => {$(
        fn $method<E>(self, value: $kind) -> Result<(), E> {
            self.set(value)
        }
    )*};
}

impl<'de> Visitor<'de> for Entry<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a value")
    }

    visit!(visit_bool bool, visit_i64 i64, visit_u64 u64, visit_str &str);

    #[inline]
    fn visit_f64<E>(self, number: f64) -> Result<(), E> {
        match self.values {
            Values::Numbers(all) if all.len() == self.row && is_exact(number, true) => {
                all.push(number)
            }
            _ => return self.set(number),
        }
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.set(Value::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<(), A::Error> {
        self.set(Value::deserialize(SeqAccessDeserializer::new(items))?)
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<(), A::Error> {
        self.set(Value::deserialize(MapAccessDeserializer::new(fields))?)
    }
}
