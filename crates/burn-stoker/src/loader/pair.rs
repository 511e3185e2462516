//! Two loaders that take their steps together.

use std::fmt;

use stoker_loader::{PairState, RawLoader};

use super::Loader;
use super::batch::ImageBatch;
use super::endless::{Endless, next_of_type};
use crate::Result;

/// Two loaders side by side, from [`Loader::beside`]. Each has its own batch size and its own epochs.
///
/// ```
/// # use burn_stoker::prelude::*;
/// # let data = |len| ArrayDataset::new(ndarray::Array3::<f32>::zeros((len, 8, 8)), 0..len);
/// let labelled = Loader::builder(data(8)?).batch_size(4).shuffle(true).build()?;
/// let unlabelled = Loader::builder(data(280)?).batch_size(28).shuffle(true).build()?;
/// for step in labelled.beside(&unlabelled).endless().take(20) {
///     let (few, many) = step?;
///     assert_eq!([few.indices.len(), many.indices.len()], [4, 28]);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// One [`PairState`](super::PairState) restores both or neither. If either fails a step, both take it, and a state that is saved right then has both before it.
pub struct LoaderPair<A = ImageBatch, B = A>(Loader<A>, Loader<B>);

impl<A, B> LoaderPair<A, B> {
    pub(super) fn new(first: Loader<A>, second: Loader<B>) -> Self {
        Self(first, second)
    }

    /// The state after the last step that was handed over, as [`Loader::state`] is for one loader. If either
    /// batch of that step failed, it is the state of both before it.
    pub fn state(&self) -> Result<PairState> {
        RawLoader::state_of_pair([&self.0.raw, &self.1.raw])
    }

    /// Makes the next [`endless`](Self::endless) go on from `state`.
    ///
    /// # Errors
    /// If [`Loader::restore`] would refuse it for either loader. Neither is changed then.
    pub fn restore(&self, state: &PairState) -> Result<()> {
        RawLoader::restore_pair([&self.0.raw, &self.1.raw], state)
    }
}

impl<A: Send + 'static, B: Send + 'static> LoaderPair<A, B> {
    /// A batch of each loader at every step, without end. It goes on where the state stands.
    pub fn endless(&self) -> Endless<(A, B)> {
        let sides = [self.0.side(), self.1.side()];
        Endless::new(sides, |step| (next_of_type(step), next_of_type(step)))
    }
}

impl<A, B> Clone for LoaderPair<A, B> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), self.1.clone())
    }
}

impl<A, B> fmt::Debug for LoaderPair<A, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("LoaderPair").field(&self.0).field(&self.1).finish()
    }
}
