//! The iterator over an epoch, with the type of its batches.

use std::fmt;
use std::marker::PhantomData;

use burn_dataset::DatasetError;
use stoker_core::warn;
use stoker_loader::RawBatches;

/// The batches of one epoch, in order. Nothing is read for an epoch before its iterator is made.
///
/// A batch that fails comes out as an `Err` in its place, and the batches after it follow.
/// `Error::from` gives back the [`Error`](crate::Error) inside. Dropping the iterator cancels what
/// was prefetched.
pub struct Batches<O> {
    pub(crate) raw: RawBatches,
    pub(crate) warns_of_errors: bool,
    batch: PhantomData<fn() -> O>,
}

impl<O> Batches<O> {
    /// The batches of `raw` must be of type `O`.
    pub(super) fn new(raw: RawBatches) -> Self {
        Self { raw, warns_of_errors: false, batch: PhantomData }
    }
}

impl<O: Send + 'static> Iterator for Batches<O> {
    type Item = Result<O, DatasetError>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(match self.raw.next()? {
            Ok(batch) => Ok(*batch.downcast().expect("the loader's batcher has made it")),
            Err(error) => {
                if self.warns_of_errors {
                    warn(format_args!("a batch has failed: {error}"));
                }
                Err(DatasetError::new(error))
            }
        })
    }
}

impl<O> fmt::Debug for Batches<O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.raw.fmt(f)
    }
}
