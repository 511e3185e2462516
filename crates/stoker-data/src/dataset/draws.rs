//! The random draws of a dataset that is read outside a loader, or many samples at a time.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use burn_dataset::DatasetError;
use stoker_core::context::Context;
use stoker_vision::internal::{Key, Scope, borrowing_scopes, is_in_scope};

use super::assert_in_range;
use super::keys::{self, Keys};
use crate::Result;

/// The counts of reads are made for so many samples at a time.
const PAGE: usize = 4096;

type Page = OnceLock<Box<[AtomicU32]>>;

/// In a loader, its seed decides the draws. Elsewhere they follow `seed`, the index, and how often that was read.
#[derive(Clone)]
pub(super) struct Draws {
    pub seed: u64,
    pub len: usize,
    keys: Keys,
    times_read: Arc<OnceLock<Box<[Page]>>>,
}

impl Draws {
    pub fn new((len, keys): (usize, Keys)) -> Self {
        Self { seed: 0, len, keys, times_read: Arc::default() }
    }

    /// The body of a `len`.
    pub fn answer_len(&self) -> usize {
        keys::answer(self.len, || self.keys.clone())
    }

    #[cold]
    pub fn own_scope(&self, index: usize) -> Scope {
        let pages = self
            .times_read
            .get_or_init(|| (0..self.len.div_ceil(PAGE)).map(|_| Page::new()).collect());
        let counts = pages[index / PAGE]
            .get_or_init(|| (0..PAGE.min(self.len)).map(|_| AtomicU32::new(0)).collect());
        let times_read = counts[index % PAGE].fetch_add(1, Relaxed).into();
        let identity = Key::new(self.seed).with(index as u64);
        Scope::of_sample(identity.with(times_read), identity, times_read)
    }

    /// Runs the body of a `get` in the sample's scope.
    #[inline]
    pub fn get<O>(
        &self,
        index: usize,
        get: impl FnOnce(&Context) -> Result<O>,
    ) -> Result<O, DatasetError> {
        assert_in_range(index, self.len);
        let get = || Context::with(get);
        let item = if is_in_scope() { get() } else { self.own_scope(index).enter(get) };
        item.map_err(|error| DatasetError::new(error.with_samples([index])))
    }
}

/// A `get_many` that calls `get` for each index, in the scope that the caller has lent it, if it has.
pub(super) fn each_in_its_scope<O>(
    indices: &[usize],
    get: impl Fn(usize) -> Result<O, DatasetError>,
) -> Result<Vec<O>, DatasetError> {
    borrowing_scopes(|scopes| match scopes.len() == indices.len() {
        true => {
            indices.iter().zip(scopes).map(|(&index, scope)| scope.resume(|| get(index))).collect()
        }
        false => indices.iter().map(|&index| get(index)).collect(),
    })
}
