//! What an encoder has learnt: applying it, and its file.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::dataset::table::Table;
use crate::dataset::table::cells::{Cell, Cells, MAX_EXACT, Numbers};
use crate::failure::bad_file;
use crate::{Error, Result};

const VERSION: u32 = 1;

/// `3` and `3.0` are one category. `007`, `1.10` and an id that a float would round are text.
pub(super) fn plain_number(text: &str) -> Option<f64> {
    let number = text.parse::<f64>().ok().filter(|own| own.abs() < MAX_EXACT)?;
    // Adding zero takes the sign from -0.
    (text.strip_suffix(".0").unwrap_or(text) == number.to_string()).then_some(number + 0.0)
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Vocabulary {
    Numbers(Vec<f64>),
    Texts(Vec<String>),
}

impl Vocabulary {
    fn names(&self) -> Vec<String> {
        match self {
            Self::Numbers(all) => all.iter().map(f64::to_string).collect(),
            Self::Texts(all) => all.clone(),
        }
    }

    /// Each cell's place in it, or its length for one that has none; and that length.
    fn places(&self, cells: &Cells) -> (Vec<usize>, usize) {
        let names = self.names();
        let by_name =
            std::collections::HashMap::<_, _>::from_iter(names.iter().map(String::as_str).zip(0..));
        let place = |cell: Cell| {
            let text = cell.text();
            let as_number = || match self {
                Self::Numbers(_) => by_name.get(&*plain_number(text.trim())?.to_string()),
                Self::Texts(_) => None,
            };
            by_name.get(text.trim()).or_else(as_number).copied().unwrap_or(names.len())
        };
        (cells.iter().map(place).collect(), names.len())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Fitted {
    FillNumber { value: f64 },
    FillText { value: String },
    Standardize { mean: f64, std: f64 },
    Categories { vocabulary: Vocabulary },
    OneHot { vocabulary: Vocabulary },
    Gather { columns: Vec<String> },
}

impl Fitted {
    /// A column that is not there, such as a test split's target, is passed over.
    pub fn apply(&self, table: &Table, name: &str) -> Result<Table> {
        if let Self::Gather { columns } = self {
            return table.gather(name, columns);
        } else if table.columns_called(name).is_empty() {
            return Ok(table.clone());
        }
        let (column, step) = (table.position(name)?, self.clone());
        Ok(table
            .with_column(&table.columns[column].name, Arc::new(move |own| step.cells(own, column))))
    }

    fn cells(&self, table: &Table, column: usize) -> Result<Cells> {
        let numbers =
            |values, shape| Cells::Numbers(Numbers { values, shape, len: table.len }.into());
        let mapped = |map: &dyn Fn(f64) -> f64| {
            Ok(numbers(
                table.scalars(column)?.values.iter().map(|&own| map(own)).collect(),
                Vec::new(),
            ))
        };
        let cells = table.cells(column)?;
        match self {
            Self::FillNumber { value } => mapped(&|own| if own.is_nan() { *value } else { own }),
            Self::Standardize { mean, std } => mapped(&|own| (own - mean) / std),
            Self::FillText { value } => {
                let texts = cells
                    .iter()
                    .map(|cell| if cell.is_blank() { value.into() } else { cell.text() });
                Ok(Cells::Text(Arc::new(texts.collect())))
            }
            Self::Categories { vocabulary } => Ok(numbers(
                vocabulary.places(&cells).0.iter().map(|&own| own as f64).collect(),
                Vec::new(),
            )),
            Self::OneHot { vocabulary } => {
                let (places, len) = vocabulary.places(&cells);
                let bytes = table.len.saturating_mul(len).saturating_mul(size_of::<f64>());
                if bytes as u64 > stoker_core::machine::memory() / 2 {
                    let name = &table.columns[column].name;
                    let cause = format!(
                        "a list of {len} for each row of {name:?} would fill the memory; use `categories`"
                    );
                    return Err(table.refuse_columns(cause));
                }
                let flags =
                    places.iter().flat_map(|&own| (0..len).map(move |at| f64::from(at == own)));
                Ok(numbers(flags.collect(), vec![len]))
            }
            Self::Gather { .. } => Ok(cells),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Entry {
    column: String,
    #[serde(flatten)]
    step: Fitted,
}

/// What an [`Encoder`](super::Encoder) has learnt from the training rows. Save it beside the model, for inference.
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let encoder = FittedEncoder::load("encoder.toml")?;
/// let request = Table::from_rows([serde_json::json!({"area": 81.5, "age": null, "town": "Ulm"})])?;
/// let inputs = encoder.transform(&request)?.array(["numbers", "town"])?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Its file is TOML, with a `step` for each column of each step, in order. Its version is 1, and a later one is refused.
///
/// ```toml
/// version = 1
///
/// [[step]]
/// column = "area"
/// type = "standardize"
/// mean = 114.2
/// std = 48.7
/// ```
///
/// | `type` | its further keys |
/// |---|---|
/// | `fill_number`, `fill_text` | `value` |
/// | `standardize` | `mean`, `std` |
/// | `categories`, `one_hot` | `vocabulary` |
/// | `gather` | `columns` |
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FittedEncoder {
    version: u32,
    step: Vec<Entry>,
}

impl FittedEncoder {
    pub(super) fn new(steps: Vec<(String, Fitted)>) -> Self {
        Self {
            version: VERSION,
            step: steps.into_iter().map(|(column, step)| Entry { column, step }).collect(),
        }
    }

    /// Applies its steps to a table, or to a part of one's split. A column is worked out when it is first read.
    pub fn transform(&self, table: impl Into<Table>) -> Result<Table> {
        self.step
            .iter()
            .try_fold(table.into(), |table, entry| entry.step.apply(&table, &entry.column))
    }

    fn steps_of(&self, column: &str) -> impl Iterator<Item = &Fitted> {
        self.step.iter().filter(move |entry| entry.column == column).map(|entry| &entry.step)
    }

    /// What a column is standardised by. A prediction of it is restored by `prediction * std + mean`.
    pub fn mean_and_std(&self, column: &str) -> Option<[f64; 2]> {
        self.steps_of(column).find_map(|step| match *step {
            Fitted::Standardize { mean, std } => Some([mean, std]),
            _ => None,
        })
    }

    /// A column's categories, by their numbers.
    pub fn vocabulary(&self, column: &str) -> Option<Vec<String>> {
        self.steps_of(column).find_map(|step| match step {
            Fitted::Categories { vocabulary } | Fitted::OneHot { vocabulary } => {
                Some(vocabulary.names())
            }
            _ => None,
        })
    }

    /// Writes it as TOML, with a version.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let text = toml::to_string(self).map_err(Error::other)?;
        let write = || {
            let mut file = atomic_write_file::AtomicWriteFile::open(&path)?;
            std::io::Write::write_all(&mut file, text.as_bytes()).and_then(|()| file.commit())
        };
        write().map_err(|error| Error::io(&path, error))
    }

    /// Reads what [`save`](Self::save) wrote, in this release or an earlier one.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            version: u32,
        }

        let path = path.as_ref();
        let text = std::fs::read_to_string(path).map_err(|error| Error::io(path, error))?;
        let refuse = |error: toml::de::Error| {
            bad_file(path, format!("it is no saved encoder ({}); save it again", error.message()))
        };
        match toml::from_str::<Head>(&text).map_err(refuse)?.version {
            VERSION => toml::from_str(&text).map_err(refuse),
            other => Err(bad_file(
                path,
                format!(
                    "its version is {other}, but this release reads version {VERSION}; upgrade burn-stoker"
                ),
            )),
        }
    }
}
