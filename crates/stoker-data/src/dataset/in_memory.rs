use std::fmt;
use std::sync::Arc;

use burn_dataset::{Dataset, DatasetError};
use stoker_core::context::Context;
use stoker_core::pages::prefer_huge_pages;

use super::assert_in_range;

/// Items in memory, such as a table's rows. Clones share them.
///
/// It is burn's `InMemDataset`, made for shuffling: the items lie on huge pages where the system has them, and under a
/// loader each is prefetched before it is read. That does the most for items that hold their numbers in place, as
/// `[f32; N]` does and a `Vec` does not.
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let rows = InMemory::new([([0.5f32, 1.0], 0usize), ([2.0, 3.5], 1)]);
/// assert_eq!(rows.get(1)?, ([2.0, 3.5], 1));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct InMemory<I>(Arc<Vec<I>>);

impl<I> InMemory<I> {
    /// A dataset of `items`, in their order.
    pub fn new(items: impl IntoIterator<Item = I>) -> Self {
        let items = items.into_iter();
        // Only pages that nothing has touched yet can be huge.
        let mut stored = Vec::with_capacity(items.size_hint().0);
        prefer_huge_pages(stored.spare_capacity_mut());
        stored.extend(items);
        Self(Arc::new(stored))
    }

    /// The items, in order.
    pub fn items(&self) -> &[I] {
        &self.0
    }
}

impl<I: Clone + Send + Sync> Dataset<I> for InMemory<I> {
    #[inline]
    fn get(&self, index: usize) -> Result<I, DatasetError> {
        assert_in_range(index, self.0.len());
        if let Some(next) = Context::peek(|context| context?.next_index.get()) {
            stoker_core::cpu::prefetch(&self.0, next);
        }
        Ok(self.0[index].clone())
    }

    fn len(&self) -> usize {
        self.0.len()
    }
}

impl<I> FromIterator<I> for InMemory<I> {
    fn from_iter<T: IntoIterator<Item = I>>(items: T) -> Self {
        Self::new(items)
    }
}

impl<I> Clone for InMemory<I> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<I> fmt::Debug for InMemory<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InMemory").field("len", &self.0.len()).finish_non_exhaustive()
    }
}
