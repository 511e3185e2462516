//! The iterator that never ends, with the type of its batches.

use std::fmt;

use burn_dataset::DatasetError;
use stoker_loader::{AnyBatch, RawEndless, RawLoader, StartEpoch};

/// A batch of each loader.
type Step = std::vec::IntoIter<AnyBatch>;

/// Batches without end, of a [`Loader`](super::Loader::endless) or of a [pair](super::LoaderPair::endless).
///
/// A step that fails comes out as an `Err` in its place, and the steps after it follow. Dropping the
/// iterator cancels what was prefetched.
pub struct Endless<O> {
    raw: RawEndless,
    assemble: fn(&mut Step) -> O,
}

impl<O> Endless<O> {
    pub(super) fn new(
        loaders: impl IntoIterator<Item = (RawLoader, StartEpoch)>,
        assemble: fn(&mut Step) -> O,
    ) -> Self {
        Self { raw: RawEndless::new(loaders), assemble }
    }
}

/// The batch of the step's next loader, whose batches are of type `O`.
pub(super) fn next_of_type<O: 'static>(step: &mut Step) -> O {
    let batch = step.next().and_then(|batch| batch.downcast().ok());
    *batch.expect("the loader's batcher has made it")
}

impl<O> Iterator for Endless<O> {
    type Item = Result<O, DatasetError>;

    fn next(&mut self) -> Option<Self::Item> {
        let step = self.raw.next_step().map_err(DatasetError::new);
        Some(step.map(|batches| (self.assemble)(&mut batches.into_iter())))
    }
}

impl<O> fmt::Debug for Endless<O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endless").finish_non_exhaustive()
    }
}
