//! A table as a dataset of its own, so that it can be split, and as arrays of numbers.

use std::path::Path;
use std::sync::Arc;

use burn_dataset::{Dataset, DatasetError};
use ndarray::Array2;
use serde::Serialize;
use serde_json::{Map, Value};
use stoker_core::warn;

use super::cells::{Cells, Numbers};
use super::fault::Fault;
use super::keyed::KeyedRows;
use super::{Earlier, Table, known};
use crate::dataset::options::DataLayout;
use crate::dataset::{Labelled, Subset, assert_in_range};
use crate::failure::argument;
use crate::{Error, Result};

impl Table {
    /// A table of structs or of maps, such as the requests that a server is to encode.
    pub fn from_rows(rows: impl IntoIterator<Item: Serialize>) -> Result<Self> {
        let record = |row| match serde_json::to_value(row).map_err(Error::other)? {
            Value::Object(fields) => Ok(fields),
            _ => Err(argument("a row has no named fields; give structs or maps")),
        };
        let mut all = KeyedRows::default();
        rows.into_iter().try_for_each(|row| record(row).map(|own| all.push(own)))?;
        Ok(all.fill(Self::new(Path::new("rows"), DataLayout::Table, &Arc::default(), 0)))
    }

    /// With a column `name`, whose cells are lists of the numbers in `columns`: a field of `Vec<f32>`. A column of lists
    /// gives all of theirs.
    ///
    /// # Errors
    /// If one of `columns` is not there. A cell that is no number is refused when the column is read.
    pub fn gather(&self, name: &str, columns: impl IntoIterator<Item: AsRef<str>>) -> Result<Self> {
        let columns = self.positions(columns)?;
        let make = move |table: &Self| Ok(Cells::Numbers(table.side_by_side(&columns)?.into()));
        Ok(self.with_column(name, Arc::new(make)))
    }

    /// The numbers in `columns`, as `[rows, columns]`.
    pub fn array(&self, columns: impl IntoIterator<Item: AsRef<str>>) -> Result<Array2<f32>> {
        let Numbers { values, shape, len } = self.side_by_side(&self.positions(columns)?)?;
        Ok(Array2::from_shape_fn((len, shape[0]), |(row, at)| values[row * shape[0] + at] as f32))
    }

    pub(super) fn positions(
        &self,
        names: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Vec<usize>> {
        names.into_iter().map(|name| self.position(name.as_ref())).collect()
    }

    fn side_by_side(&self, columns: &[usize]) -> Result<Numbers> {
        let all = self.floats(columns)?;
        let width = all.iter().map(|own| own.width()).sum::<usize>();
        let mut values = Vec::with_capacity(self.len * width);
        for row in 0..self.len {
            for (own, &column) in all.iter().zip(columns) {
                let numbers = own.of_row(row);
                if numbers.iter().any(|number| number.is_nan()) {
                    let cause = Fault::Cell("has a missing value; fill it with an Encoder".into());
                    let cell = self.cells(column)?;
                    return Err((self.locate)(
                        row,
                        cause.of_cell(cell.get(row), &self.columns[column].name),
                    ));
                }
                values.extend_from_slice(numbers);
            }
        }
        Ok(Numbers { values, shape: vec![width], len: self.len })
    }
}

/// A row is a map of its columns of values. It is a dataset so that the splits take it: give a part to
/// [`Table::from`], or to an [`Encoder`](super::Encoder).
impl Dataset<Map<String, Value>> for Table {
    fn get(&self, index: usize) -> Result<Map<String, Value>, DatasetError> {
        assert_in_range(index, self.len);
        let entry = |(at, name): (_, &str)| {
            Ok((name.into(), self.cells(at)?.get(index).json().into_owned()))
        };
        self.columns().enumerate().map(entry).collect()
    }

    fn len(&self) -> usize {
        self.len
    }
}

/// Those of its column of classes. If it has none, a stratified split is refused, and all else sees one class.
impl Labelled for Table {
    fn labels(&self) -> Vec<usize> {
        self.try_labels().inspect_err(|error| warn(error)).unwrap_or_else(|_| vec![0; self.len])
    }

    fn try_labels(&self) -> Result<Vec<usize>> {
        Ok(self.labels_and_classes()?.0)
    }

    fn classes(&self) -> Vec<String> {
        self.labels_and_classes().map_or_else(|_| vec!["0".into()], |own| own.1)
    }

    fn labels_are_targets(&self) -> bool {
        false
    }
}

impl From<&Self> for Table {
    fn from(table: &Self) -> Self {
        table.clone()
    }
}

/// The rows of one part of a split, with the classes of the whole.
impl From<&Subset<Self>> for Table {
    fn from(part: &Subset<Self>) -> Self {
        let whole = part.dataset();
        let mut table = whole.select(part.indices().to_vec());
        let whole = known(whole.clone());
        table.earlier.push(Earlier { table: whole.clone(), declaring: Some(whole) });
        table
    }
}
