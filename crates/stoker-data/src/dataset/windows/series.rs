//! Windows over the rows of series, for forecasting.

use std::fmt;
use std::sync::Arc;

use burn_dataset::{Dataset, DatasetError};
use ndarray::Array2;

use super::item::Window;
use super::layout::{Layout, Slider, SlidingWindow};
use super::rows::SeriesRows;
use crate::Result;
use crate::dataset::draws::each_in_its_scope;
use crate::dataset::keys::SampleKey;
use crate::failure::argument;

/// Windows over series. An item is a [`Window`], with an input of `[length, columns]`, and as its target the
/// `[horizon, columns]` that follow it. No window has rows of two series, nor any that its part of a split lacks.
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let days = ndarray::Array2::from_shape_fn((100, 3), |(day, _)| day as f32);
/// let [train, valid] = time_split(Series::new(days), 0..100, [0.8, 0.2])?;
/// let valid = Windows::new(valid, 7, 2)?.target_columns([0])?;
/// # use burn_stoker::dataset::Window;
/// let Window { input, target } = valid.get(0)?;
/// assert_eq!((input.dim(), target), ((7, 3), ndarray::array![[87.0], [88.0]]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Windows<T = f32> {
    values: Arc<Array2<T>>,
    /// The rows of each stretch that has no gap.
    runs: Arc<[Vec<usize>]>,
    slider: Slider,
    length: usize,
    /// Those of the input and of the target. `None` is all.
    columns: [Option<Arc<[usize]>>; 2],
}

impl<T> Windows<T> {
    /// `input` is the length of the input, or a [`SlidingWindow`] with a stride. `horizon` is that of the target,
    /// and may be 0. A warning counts the series that are too short for a window.
    ///
    /// # Errors
    /// If all are too short.
    pub fn new(
        rows: impl SeriesRows<Value = T>,
        input: impl Into<SlidingWindow>,
        horizon: usize,
    ) -> Result<Self> {
        let ((series, rows), window) = (rows.rows(), input.into().stride_or(1));
        let runs: Arc<[_]> = series.runs(&rows).into();
        let names = ["unbroken stretches of series", "rows"];
        let layout = Layout::new(window, horizon, runs.iter().map(Vec::len), names)?;
        let own = runs.clone();
        let key = move |run: usize, start: usize| SampleKey {
            source_index: Some(own[run][start] as u64),
            ..SampleKey::default()
        };
        Ok(Self {
            values: series.values.clone(),
            runs,
            slider: Slider::new(layout, false, key),
            length: window.length,
            columns: [None, None],
        })
    }

    /// The columns that the input has, in this order. By default it has all.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn input_columns(mut self, columns: impl IntoIterator<Item = usize>) -> Result<Self> {
        self.columns[0] = Some(self.checked(columns)?);
        Ok(self)
    }

    /// Keeps only these columns in the target.
    pub fn target_columns(mut self, columns: impl IntoIterator<Item = usize>) -> Result<Self> {
        self.columns[1] = Some(self.checked(columns)?);
        Ok(self)
    }

    /// The row of the whole array at which each window starts, before any random shift. It leads from a
    /// window to its series and its time.
    pub fn first_rows(&self) -> Vec<usize> {
        let places = (0..self.slider.layout.len()).map(|index| self.slider.layout.locate(index));
        places.map(|(run, start)| self.runs[run][start]).collect()
    }

    fn checked(&self, columns: impl IntoIterator<Item = usize>) -> Result<Arc<[usize]>> {
        let (columns, count) = (Arc::<[usize]>::from_iter(columns), self.values.ncols());
        match columns.iter().find(|&&column| column >= count) {
            Some(column) => Err(argument(format!(
                "there is no column {column}, since the rows have {count}; count the columns from 0"
            ))),
            None => Ok(columns),
        }
    }
}

impl<T: Clone> Windows<T> {
    fn gather(
        &self,
        rows: impl ExactSizeIterator<Item = usize>,
        columns: Option<&[usize]>,
    ) -> Array2<T> {
        let shape = (rows.len(), columns.map_or(self.values.ncols(), <[_]>::len));
        let mut values = Vec::with_capacity(shape.0 * shape.1);
        for row in rows.map(|row| self.values.row(row)) {
            match (columns, row.as_slice()) {
                (Some(columns), _) => values.extend(columns.iter().map(|&at| row[at].clone())),
                (None, Some(whole)) => values.extend_from_slice(whole),
                (None, None) => values.extend(row.iter().cloned()),
            }
        }
        Array2::from_shape_vec(shape, values).expect("every row has as many values")
    }
}

impl<T: Clone + Send + Sync> Dataset<Window<Array2<T>>> for Windows<T> {
    fn get(&self, index: usize) -> Result<Window<Array2<T>>, DatasetError> {
        self.slider.get(index, |run, positions, _| {
            let mut rows = positions.iter().map(|position| self.runs[run][position]);
            let input = self.gather(rows.by_ref().take(self.length), self.columns[0].as_deref());
            Ok(Window { input, target: self.gather(rows, self.columns[1].as_deref()) })
        })
    }

    fn get_many(&self, indices: Vec<usize>) -> Result<Vec<Window<Array2<T>>>, DatasetError> {
        each_in_its_scope(&indices, |index| self.get(index))
    }

    fn len(&self) -> usize {
        self.slider.answer_len()
    }
}

impl<T> fmt::Debug for Windows<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Windows")
            .field("length", &self.length)
            .field("len", &self.slider.layout.len())
            .finish_non_exhaustive()
    }
}
