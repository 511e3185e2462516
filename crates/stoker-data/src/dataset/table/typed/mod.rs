//! A table's rows as values of the user's type.

mod cache;
mod cell;
mod fields;
mod pictures;
mod row;

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Once};

use burn_dataset::{Dataset, DatasetError};
use serde::de::DeserializeOwned;
use stoker_core::{machine, warn};
use stoker_store::in_parallel;

use self::cache::GroupCache;
use self::row::{Field, Part, Place, Plan};
use super::Table;
use super::groups::Groups;
use crate::dataset::{InMemory, Labelled, assert_in_range};
use crate::failure::argument;
use crate::sampler::{Blocks, Sharded};
use crate::{Result, Setting};

/// It holds the block shuffle's default window twice.
const LARGEST_DEFAULT_CACHE: u64 = 2 << 30;
/// A thread takes so many rows at a time.
const ROWS_AT_ONCE: usize = 1 << 12;
/// Loading a smaller group for one row does little harm.
const SMALL_GROUP_BYTES: u64 = 1 << 20;
const WASTED_GROUPS_TO_WARN: usize = 32;

enum Storage {
    Whole(Part),
    Groups(Groups<Table>, GroupCache<Part>, Once),
}

/// The rows of a [`Table`], each read into a `T` when it is asked for. Clones share them.
///
/// Parquet files and NumPy's arrays are read a row group at a time. For those that are larger than the
/// [cache](Self::cache_bytes), take a [`BlockShuffleSampler`](crate::sampler::BlockShuffleSampler).
///
/// Its window may be up to half the cache. An encoder fits and transforms a group at a time too, but `Impute::Median`, `column`, `array` and the classes hold a whole column.
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// #[derive(serde::Deserialize)]
/// struct Trip {
///     distance: f32,
///     fare: f32,
/// }
///
/// let trips = Table::open("trips/train-*.parquet")?.rows::<Trip>()?.cache_bytes(4 << 30);
/// let sampler = BlockShuffleSampler::new(&trips)?.window(2 << 30);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Rows<T> {
    table: Table,
    plan: Arc<Plan>,
    storage: Arc<Storage>,
    item: PhantomData<fn() -> T>,
}

fn chunks(len: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(ROWS_AT_ONCE).map(move |start| start..len.min(start + ROWS_AT_ONCE))
}

fn cached(groups: &Groups<Table>, budget: u64) -> Storage {
    let cache =
        GroupCache::new(groups.lens().into_iter().zip(groups.bytes.iter().copied()), budget);
    Storage::Groups(groups.clone(), cache, Once::new())
}

impl Table {
    /// Its rows as a dataset of structs, each of whose fields is read from the column of its name.
    ///
    /// A field may be a number, a `bool`, text, an enum, a list, an `ndarray` array, a struct, an `Option` of those, an
    /// `Image`, a `Mask` or `Instances`.
    ///
    /// ```
    /// # extern crate stoker_data as burn_stoker;
    /// # use burn_stoker::prelude::*;
    /// #[derive(serde::Deserialize)]
    /// struct House {
    ///     area: Option<f32>,
    ///     price: f32,
    /// }
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("houses.csv");
    /// std::fs::write(&path, "town,area,price\nUlm,,250\nGraz,81.5,310\n")?;
    /// let houses = Table::open(&path)?.rows::<House>()?;
    /// assert_eq!((houses.get(0)?.area, houses.get(1)?.price), (None, 310.0));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If a field has no column, or a cell does not fit its field. Of data in row groups only the first rows are
    /// checked here, and the others as they are read.
    pub fn rows<T: DeserializeOwned>(&self) -> Result<Rows<T>> {
        let (plan, table) = Plan::of::<T>(self)?;
        let (storage, checked) = match &table.groups {
            Some(groups) => (cached(groups, LARGEST_DEFAULT_CACHE.min(machine::memory() / 4)), 0),
            None => (Storage::Whole(Part::of(&table, &plan.fields)?), table.len),
        };
        let rows = Rows { table, plan: plan.into(), storage: storage.into(), item: PhantomData };
        for first in 0..rows.table.len.min(1) {
            rows.at(first, |place| rows.plan.require_columns::<T>(&rows.table, place))?;
            rows.at(first, |place| rows.plan.check::<T>(place))?;
        }
        let check = |row| rows.at(row, |place| rows.plan.check::<T>(place));
        in_parallel(
            chunks(checked),
            if checked > ROWS_AT_ONCE { machine::cores() } else { 1 },
            |mut own| own.try_for_each(check),
        )?;
        Ok(rows)
    }

    /// The text of each row in one column, such as the groups of a split. A missing cell is empty.
    pub fn column(&self, name: &str) -> Result<Vec<String>> {
        self.column_as(name)
    }

    /// Each row's value in one column, as a field of that type would have it.
    pub fn column_as<T: DeserializeOwned>(&self, name: &str) -> Result<Vec<T>> {
        let fields = [Field::new(self, name, self.position(name)?, fields::kind_of::<T>())?];
        let part = &Part::of(self, &fields)?;
        (0..self.len)
            .map(|row| Place { row, part, in_part: row }.value(&fields, 0, PhantomData))
            .collect()
    }
}

impl<T> Rows<T> {
    /// The most memory that row groups may take. The default is 2 GiB, or a quarter of the memory if that is less.
    #[must_use]
    pub fn cache_bytes(self, bytes: u64) -> Self {
        let storage = self.table.groups.as_ref().map(|groups| cached(groups, bytes).into());
        Self { storage: storage.unwrap_or(self.storage), ..self }
    }

    /// The file of a row's image, if it has one.
    pub fn path(&self, index: usize) -> Option<PathBuf> {
        Some(self.plan.pictures.as_ref()?.path(index))
    }

    #[inline]
    fn at<R>(&self, row: usize, read: impl Fn(Place) -> Result<R>) -> Result<R> {
        match &*self.storage {
            Storage::Whole(part) => read(Place { row, part, in_part: row }),
            Storage::Groups(groups, cache, warning) => {
                let (group, in_part) = groups.locate(row);
                let load = |wasted| {
                    if wasted >= WASTED_GROUPS_TO_WARN && groups.bytes[group] > SMALL_GROUP_BYTES {
                        let error = argument(
                            "it is larger than its cache, so this order reads a row group for each row",
                        );
                        let error = error.with_fix("use {}", [Setting::BlockShuffle]);
                        warning.call_once(|| warn(error.with_path(&self.table.origin)));
                    }
                    Part::of(&(groups.read)(group)?, &self.plan.fields)
                };
                cache.with(group, load, |part| read(Place { row, part, in_part }))
            }
        }
    }
}

impl<T: DeserializeOwned> Rows<T> {
    #[inline]
    fn read(&self, row: usize) -> Result<T> {
        let pictures = self.plan.pictures.as_ref().map(|own| own.read(row)).transpose()?;
        let pictures = std::cell::Cell::new(pictures.unwrap_or_default());
        self.at(row, |place| self.plan.read(place, pictures.take()))
    }

    /// Reads every row once. A loader is fastest on that, for rows with no images.
    pub fn in_memory(&self) -> Result<InMemory<T>>
    where
        T: Send,
    {
        let read = |rows: Range<usize>| rows.map(|row| self.read(row)).collect::<Result<Vec<_>>>();
        let mut all =
            in_parallel(chunks(self.table.len), machine::cores(), read)?.into_iter().flatten();
        // A range tells its length, which lets the items lie on huge pages.
        Ok(InMemory::new((0..self.table.len).map(|_| all.next().expect("every row was read"))))
    }
}

impl<T: DeserializeOwned> Dataset<T> for Rows<T> {
    #[inline]
    fn get(&self, index: usize) -> Result<T, DatasetError> {
        assert_in_range(index, self.table.len);
        Ok(self.read(index).map_err(|error| error.with_samples([index]))?)
    }

    fn len(&self) -> usize {
        self.plan.pictures.as_ref().map_or(self.table.len, |own| own.len())
    }
}

/// Those of its table.
impl<T> Labelled for Rows<T> {
    fn labels(&self) -> Vec<usize> {
        Labelled::labels(&self.table)
    }

    fn try_labels(&self) -> Result<Vec<usize>> {
        self.table.try_labels()
    }

    fn classes(&self) -> Vec<String> {
        self.table.classes()
    }

    fn labels_are_targets(&self) -> bool {
        false
    }
}

impl<T> Sharded for Rows<T> {
    fn blocks(&self) -> Result<Blocks> {
        match (&self.table.groups, &self.plan.pictures) {
            (Some(groups), _) => Ok(groups.blocks()),
            (_, Some(pictures)) => pictures.blocks(),
            _ => Ok(Blocks::apart(self.table.len)),
        }
    }
}

impl<T> Clone for Rows<T> {
    fn clone(&self) -> Self {
        Self {
            table: self.table.clone(),
            plan: self.plan.clone(),
            storage: self.storage.clone(),
            ..*self
        }
    }
}

impl<T> fmt::Debug for Rows<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Rows").field(&self.table).finish()
    }
}
