//! A column with few different values, such as classes, which needs no memory for each row.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock};

use serde_json::Value;
use serde_json::value::RawValue;
use stoker_core::failure::bad_file;
use stoker_core::object::changed;
use stoker_core::pages::release_free_pages;
use stoker_core::{Error, Result};

use super::files::{Files, Runs};
use super::{Shard, require_cells};
use crate::index_cache::{Cached, Footprint};

/// Codes that take no more than this part of the indexes' budget are held for good.
const HELD_SHARE: u64 = 4;
const UNKNOWN: u32 = u32::MAX;

/// A number for each value's JSON text, in no set order.
type CodeBook = HashMap<Box<str>, u32, foldhash::fast::RandomState>;

/// The different values that some [`Files`] have in one column, and which of them each file has.
#[derive(Clone)]
pub struct Dictionary {
    files: Files,
    column: Arc<Column>,
}

struct Column {
    name: String,
    book: CodeBook,
    /// By code, the position of the value in `entries`.
    positions: Vec<usize>,
    entries: Vec<(usize, Value)>,
    /// One for each shard.
    codes: Vec<Codes>,
}

/// The code of each of a shard's rows.
enum Codes {
    Held(Vec<u32>),
    Cached(Cached<Vec<u32>>),
}

fn unreadable(shard: &dyn Shard, name: &str, error: serde_json::Error) -> Error {
    let cause =
        format!("its column {name:?} cannot be read ({error}); replace it with a whole copy");
    bad_file(shard.path(), cause)
}

/// Shows `work` the JSON text of each row's value, which is null in a shard that lacks the column.
fn with_texts<T>(
    shard: &dyn Shard,
    name: &str,
    work: impl FnOnce(&[&RawValue]) -> Result<T>,
) -> Result<T> {
    let len = shard.contents().len();
    let Some(column) = shard.contents().value_column(name) else {
        return work(&vec![RawValue::NULL; len]);
    };
    let json = shard.json(column)?;
    let json = str::from_utf8(&json).unwrap_or_default();
    let texts: Vec<&RawValue> =
        serde_json::from_str(json).map_err(|error| unreadable(shard, name, error))?;
    require_cells(shard, name, texts.len(), len)?;
    work(&texts)
}

fn look_up(book: &CodeBook, texts: &[&RawValue]) -> Vec<u32> {
    texts.iter().map(|text| book.get(text.get()).copied().unwrap_or(UNKNOWN)).collect()
}

impl Files {
    /// Reads the column `name` once, a few shards at a time.
    pub fn dictionary(&self, name: &str) -> Result<Dictionary> {
        let shards = &self.shards.0;
        let rows = self.shards.row_count();
        let is_held =
            rows * size_of::<u32>() as u64 <= shards[0].tree().indexes().budget() / HELD_SHARE;
        // The list has each code's value, and the first file with it.
        let found = RwLock::new((CodeBook::default(), Vec::<(AtomicUsize, Value)>::new()));
        let read = || found.read().unwrap_or_else(PoisonError::into_inner);
        let held = self.by_shard(|shard, runs| {
            let codes = with_texts(shard, name, |texts| {
                let mut codes = look_up(&read().0, texts);
                if codes.contains(&UNKNOWN) {
                    let (book, entries) =
                        &mut *found.write().unwrap_or_else(PoisonError::into_inner);
                    for (code, text) in codes.iter_mut().zip(texts).filter(|own| *own.0 == UNKNOWN)
                    {
                        *code = book.get(text.get()).copied().unwrap_or(entries.len() as u32);
                        if *code as usize == entries.len() {
                            let value = serde_json::from_str(text.get());
                            entries.push((
                                usize::MAX.into(),
                                value.map_err(|error| unreadable(shard, name, error))?,
                            ));
                            book.insert(text.get().into(), *code);
                        }
                    }
                }
                Ok(codes)
            })?;
            let entries = &read().1;
            for run in runs {
                for (index, &code) in (run.start..).zip(&codes[run.rows()]) {
                    let first = &entries[code as usize].0;
                    if index < first.load(Relaxed) {
                        first.fetch_min(index, Relaxed);
                    }
                }
            }
            Ok(is_held.then(|| (runs[0].shard as usize, codes)))
        })?;
        let mut codes = Vec::from_iter(shards.iter().map(|_| Codes::Cached(Cached::new())));
        held.into_iter().flatten().for_each(|(shard, own)| codes[shard] = Codes::Held(own));

        let (book, found) = found.into_inner().unwrap_or_else(PoisonError::into_inner);
        let (mut positions, mut entries) = (vec![0; found.len()], Vec::new());
        let mut found = Vec::from_iter(found.into_iter().enumerate());
        // The other values are only in rows that have no file here.
        found.retain(|(_, (first, _))| first.load(Relaxed) != usize::MAX);
        found.sort_unstable_by_key(|(_, (first, _))| first.load(Relaxed));
        for (code, (first, value)) in found {
            positions[code] = entries.len();
            entries.push((first.into_inner(), value));
        }
        if !is_held {
            // Opening so many shards has left much free memory with the threads that did it.
            release_free_pages();
        }
        let column = Column { name: name.into(), book, positions, entries, codes };
        Ok(Dictionary { files: self.clone(), column: column.into() })
    }
}

impl Column {
    fn read_codes(&self, shard: &dyn Shard) -> Result<Vec<u32>> {
        let codes = with_texts(shard, &self.name, |texts| Ok(look_up(&self.book, texts)))?;
        match codes.contains(&UNKNOWN) {
            true => Err(changed(shard.path(), format!("its column {:?} differs", self.name))),
            false => Ok(codes),
        }
    }
}

impl Dictionary {
    /// The files whose values it tells.
    pub fn files(&self) -> &Files {
        &self.files
    }

    /// The values in the order in which they first come, each with the index of that file. They stay as they
    /// were when files are [left out](Self::filter).
    pub fn entries(&self) -> &[(usize, Value)] {
        &self.column.entries
    }

    /// The position among the [entries](Self::entries) of a file's value. Large data may have to read it again.
    pub fn position(&self, index: usize) -> Result<usize> {
        let (run, row) = self.files.locate(index);
        let code = match &self.column.codes[run.shard as usize] {
            Codes::Held(codes) => codes[row],
            Codes::Cached(cached) => {
                let shard = &*self.files.shards.0[run.shard as usize];
                let read = || {
                    let codes = self.column.read_codes(shard)?;
                    let bytes = size_of_val(&codes[..]);
                    Ok((codes, Footprint { bytes, samples: 0 }))
                };
                cached.get(shard.tree().indexes(), read)?[row]
            }
        };
        Ok(self.column.positions[code as usize])
    }

    /// Starts to fetch what [`position`](Self::position) will need into the processor's cache.
    pub fn prefetch(&self, index: usize) {
        let (run, row) = self.files.locate(index);
        if let Codes::Held(codes) = &self.column.codes[run.shard as usize] {
            stoker_core::cpu::prefetch(codes, row);
        }
    }

    /// The dictionary of the files whose values are to be kept, as `is_kept` says of each entry.
    pub fn filter(&self, is_kept: &[bool]) -> Result<Self> {
        let Column { codes, positions, .. } = &*self.column;
        let parts = self.files.by_shard(|shard, runs| {
            let codes = match &codes[runs[0].shard as usize] {
                Codes::Held(codes) => codes,
                Codes::Cached(_) => &self.column.read_codes(shard)?,
            };
            let mut kept = Runs::default();
            for run in runs {
                let rows = run.rows().filter(|&row| is_kept[positions[codes[row] as usize]]);
                rows.for_each(|row| kept.push_row(run, row));
            }
            Ok(kept)
        })?;
        let mut runs = Runs::default();
        parts.into_iter().for_each(|part| runs.append(part));
        Ok(Self { files: Files::new(&self.files.shards, runs), column: self.column.clone() })
    }
}
