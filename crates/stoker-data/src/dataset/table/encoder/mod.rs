//! Steps for a table's columns, which learn their numbers from the training rows.

mod fitted;

use std::collections::BTreeMap;

pub use self::fitted::FittedEncoder;
use self::fitted::{Fitted, Vocabulary, plain_number};
use super::Table;
use super::cells::Cell;
use super::summary::Moments;
use crate::Result;

/// What takes the place of a missing value.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Impute {
    /// The mean of the training rows.
    Mean,
    /// The median of the training rows.
    Median,
    /// The mode of the training rows, be it a number or text. A tie goes to the smallest.
    MostFrequent,
    /// This number.
    Number(f64),
    /// This text.
    Text(String),
}

#[derive(Debug, Clone)]
enum Step {
    Fill(Impute),
    Standardize,
    Categories,
    OneHot,
    Gather(Vec<String>),
}

/// Fills, standardises and numbers a table's columns, as scikit-learn's `ColumnTransformer` does. Each step
/// changes its columns in place, and sees what the steps before it have made.
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// # use serde_json::json;
/// let train = Table::from_rows([json!({"age": 20, "town": "Ulm"}), json!({"age": 40, "town": "Graz"})])?;
/// let encoder = Encoder::new().fill(["age"], Impute::Mean).standardize(["age"]).categories(["town"]);
/// let fitted = encoder.fit(&train)?;
///
/// let new = fitted.transform(&Table::from_rows([json!({"age": 50, "town": "Bern"})])?)?;
/// assert_eq!(new.array(["age", "town"])?, ndarray::array![[2.0, 2.0]]);
/// # Ok::<(), burn_stoker::Error>(())
/// ```
///
/// Categories are trimmed of spaces, and are numbers if all are plain ones, so `3` is `3.0`, but `007` is not `7`. A missing value
/// stays missing in `standardize`, and is all zeros in `one_hot`.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Encoder(Vec<(String, Step)>);

impl Encoder {
    /// It has no steps.
    pub fn new() -> Self {
        Self::default()
    }

    fn each(mut self, columns: impl IntoIterator<Item: Into<String>>, step: Step) -> Self {
        self.0.extend(columns.into_iter().map(|name| (name.into(), step.clone())));
        self
    }

    /// Fills missing values, as `SimpleImputer` does.
    pub fn fill(self, columns: impl IntoIterator<Item: Into<String>>, with: Impute) -> Self {
        self.each(columns, Step::Fill(with))
    }

    /// Gives a mean of 0 and a standard deviation of 1, as `StandardScaler` does. A missing value stays missing.
    pub fn standardize(self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        self.each(columns, Step::Standardize)
    }

    /// Numbers the sorted categories from 0, as `OrdinalEncoder` does. One that is unknown or missing gets the number
    /// after the last, so an embedding needs a row more than the [vocabulary](FittedEncoder::vocabulary) has.
    pub fn categories(self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        self.each(columns, Step::Categories)
    }

    /// Gives a list with a 1 at the category's place, as `OneHotEncoder` does. For one that is unknown or missing, all are 0.
    pub fn one_hot(self, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        self.each(columns, Step::OneHot)
    }

    /// Adds a column of lists, as [`Table::gather`] does.
    pub fn gather(self, name: &str, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        self.each([name], Step::Gather(columns.into_iter().map(Into::into).collect()))
    }

    /// Learns from a table, or from a part of one's split. Give it the training rows alone.
    ///
    /// # Errors
    /// If a column is not there, has a bad cell, or has only missing ones.
    pub fn fit(&self, training: impl Into<Table>) -> Result<FittedEncoder> {
        let (mut table, mut steps) = (training.into(), Vec::new());
        for (name, step) in &self.0 {
            let fitted = step.fit(&table, name)?;
            table = fitted.apply(&table, name)?;
            steps.push((name.clone(), fitted));
        }
        Ok(FittedEncoder::new(steps))
    }
}

impl Step {
    fn fit(&self, table: &Table, name: &str) -> Result<Fitted> {
        let moments = || {
            let mut moments = Moments::default();
            each_number(table, name, |number| moments.add(number)).map(|()| moments)
        };
        Ok(match self {
            Self::Gather(columns) => Fitted::Gather { columns: columns.clone() },
            Self::Standardize => {
                let moments = moments()?;
                // What rounding leaves of a constant column is no spread.
                let is_constant = moments.std() <= f64::EPSILON * moments.mean.abs();
                Fitted::Standardize {
                    mean: moments.mean,
                    std: if is_constant { 1.0 } else { moments.std() },
                }
            }
            Self::Categories => Fitted::Categories { vocabulary: counted(table, name)?.0 },
            Self::OneHot => Fitted::OneHot { vocabulary: counted(table, name)?.0 },
            Self::Fill(Impute::Mean) => Fitted::FillNumber { value: moments()?.mean },
            Self::Fill(Impute::Median) => {
                let mut all = Vec::new();
                each_number(table, name, |number| all.push(number))?;
                let middle = [(all.len() - 1) / 2, all.len() / 2];
                let [low, high] =
                    middle.map(|at| *all.select_nth_unstable_by(at, f64::total_cmp).1);
                Fitted::FillNumber { value: low.midpoint(high) }
            }
            Self::Fill(Impute::MostFrequent) => {
                let (vocabulary, counts) = counted(table, name)?;
                let most = (0..counts.len()).rev().max_by_key(|&at| counts[at]).unwrap_or(0);
                match vocabulary {
                    Vocabulary::Numbers(all) => Fitted::FillNumber { value: all[most] },
                    Vocabulary::Texts(mut all) => Fitted::FillText { value: all.swap_remove(most) },
                }
            }
            Self::Fill(Impute::Number(value)) => {
                table.position(name).map(|_| Fitted::FillNumber { value: *value })?
            }
            Self::Fill(Impute::Text(value)) => {
                table.position(name).map(|_| Fitted::FillText { value: value.clone() })?
            }
        })
    }
}

fn has_nothing(table: &Table, name: &str) -> crate::Error {
    table.refuse_columns(format!("the column {name:?} has no value to learn from; leave it out"))
}

/// Shows `visit` each number that is not missing, of which there must be one.
fn each_number(table: &Table, name: &str, mut visit: impl FnMut(f64)) -> Result<()> {
    let (column, mut count) = (table.position(name)?, 0);
    for part in table.parts() {
        let numbers = part?.scalars(column)?;
        count += numbers.values.iter().filter(|own| !own.is_nan()).map(|&own| visit(own)).count();
    }
    if count == 0 { Err(has_nothing(table, name)) } else { Ok(()) }
}

/// The sorted categories, and how often each occurs. They are numbers if all are plain ones.
fn counted(table: &Table, name: &str) -> Result<(Vocabulary, Vec<usize>)> {
    let (column, mut texts) = (table.position(name)?, BTreeMap::<String, usize>::new());
    for part in table.parts() {
        for text in part?.cells(column)?.iter().filter(|cell| !cell.is_blank()).map(Cell::text) {
            match texts.get_mut(text.trim()) {
                Some(count) => *count += 1,
                None => drop(texts.insert(text.trim().into(), 1)),
            }
        }
    }
    let present = texts.iter().filter(|(text, _)| !Cell::Text(text).lacks_number());
    let number = |(text, &count): (&String, _)| Some((plain_number(text)?, count));
    match present.map(number).collect::<Option<Vec<_>>>() {
        _ if texts.is_empty() => Err(has_nothing(table, name)),
        Some(mut numbers) if !numbers.is_empty() => {
            numbers.sort_by(|one, other| one.0.total_cmp(&other.0));
            let alike = numbers.chunk_by(|one, next| one.0 == next.0);
            let (all, counts) =
                alike.map(|own| (own[0].0, own.iter().map(|each| each.1).sum::<usize>())).unzip();
            Ok((Vocabulary::Numbers(all), counts))
        }
        _ => {
            Ok((Vocabulary::Texts(texts.keys().cloned().collect()), texts.into_values().collect()))
        }
    }
}
