//! The rows of one series or of many, as a dataset that the splits can divide.

use std::fmt;
use std::hash::Hash;
use std::sync::Arc;

use burn_dataset::{Dataset, DatasetError};
use ndarray::{Array1, Array2};

use crate::Result;
use crate::dataset::{Subset, WithLabels, assert_in_range};
use crate::groups::indices_by_key;
use crate::sampler::check_one_each;

/// The rows of an array, each a step in time of some series. Clones share the values.
///
/// Split it first, and make [`Windows`](super::Windows) of each part, so that none has rows of two parts.
///
/// The rows of each series must be in order of time. The first rows of a part are never targets, since no window reaches into another part.
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// // 100 days of two stores, whose rows take turns.
/// let stores = Series::with_ids(ndarray::Array2::<f32>::zeros((200, 3)), (0..200).map(|row| row % 2))?;
/// assert_eq!(Windows::new(stores, 14, 3)?.len(), 2 * 84);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Series<T = f32> {
    pub(super) values: Arc<Array2<T>>,
    /// The rows of each series, in order.
    members: Arc<[Vec<usize>]>,
}

impl<T> Series<T> {
    /// One series, with a row for each step in time and a column for each variable.
    pub fn new(values: Array2<T>) -> Self {
        Self { members: [Vec::from_iter(0..values.nrows())].into(), values: values.into() }
    }

    /// Many series. `ids` holds each row's. The rows of one must be in order of time, and may lie among those of
    /// others.
    ///
    /// # Errors
    /// If there is not one id for each row.
    pub fn with_ids(values: Array2<T>, ids: impl IntoIterator<Item: Hash + Eq>) -> Result<Self> {
        let members = indices_by_key(ids);
        check_one_each("series ids", members.iter().map(Vec::len).sum(), values.nrows())?;
        Ok(Self { values: values.into(), members: members.into() })
    }

    /// The stretches of each series that `rows` hold without a gap.
    pub(super) fn runs(&self, rows: &[usize]) -> Vec<Vec<usize>> {
        let mut is_held = vec![false; self.values.nrows()];
        rows.iter().for_each(|&row| is_held[row] = true);
        let runs = self.members.iter().flat_map(|own| own.split(|&row| !is_held[row]));
        runs.filter(|run| !run.is_empty()).map(Vec::from).collect()
    }
}

impl<T: Clone + Send + Sync> Dataset<Array1<T>> for Series<T> {
    fn get(&self, index: usize) -> Result<Array1<T>, DatasetError> {
        assert_in_range(index, self.values.nrows());
        Ok(self.values.row(index).to_owned())
    }

    fn len(&self) -> usize {
        self.values.nrows()
    }
}

impl<T> Clone for Series<T> {
    fn clone(&self) -> Self {
        Self { values: self.values.clone(), members: self.members.clone() }
    }
}

impl<T> fmt::Debug for Series<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Series")
            .field("shape", &self.values.dim())
            .field("series", &self.members.len())
            .finish_non_exhaustive()
    }
}

/// What [`Windows`](super::Windows) are made of: a [`Series`], or a part that a split has made of one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `Series` or a part of one",
    note = "wrap a 2-D array in `Series::new`, and transform the windows instead of the rows"
)]
pub trait SeriesRows {
    /// The type of the values.
    type Value;

    /// The whole series, and which of its rows these are.
    #[doc(hidden)]
    fn rows(&self) -> (&Series<Self::Value>, Vec<usize>);
}

impl<T> SeriesRows for Series<T> {
    type Value = T;

    fn rows(&self) -> (&Self, Vec<usize>) {
        (self, Vec::from_iter(0..self.values.nrows()))
    }
}

impl<R: SeriesRows> SeriesRows for Subset<R> {
    type Value = R::Value;

    fn rows(&self) -> (&Series<R::Value>, Vec<usize>) {
        let (series, rows) = self.dataset().rows();
        (series, self.indices().iter().map(|&index| rows[index]).collect())
    }
}

impl<R: SeriesRows> SeriesRows for WithLabels<R> {
    type Value = R::Value;

    fn rows(&self) -> (&Series<R::Value>, Vec<usize>) {
        self.dataset().rows()
    }
}

impl<R: SeriesRows> SeriesRows for &R {
    type Value = R::Value;

    fn rows(&self) -> (&Series<R::Value>, Vec<usize>) {
        R::rows(self)
    }
}
