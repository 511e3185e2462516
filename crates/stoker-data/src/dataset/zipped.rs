use std::error::Error;
use std::path::PathBuf;

use burn_dataset::Dataset;

use super::keys::{self, Keys, len_and_keys};
use super::labelled::forward_labels;
use super::{Blocks, Labelled, Paths, Sharded};
use crate::Result;
use crate::failure::argument;

/// Two datasets side by side: each item is the pair of theirs at its index, with draws of its own for each.
///
/// The default batcher makes a pair of batches of pairs of samples. For other items, give the loader a
/// pair of batchers. Labels, paths and blocks are those of the first.
///
/// They are paired by index alone, so see that their files are in the same order.
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// # let data = ArrayDataset::new(ndarray::Array3::<u8>::zeros((6, 8, 8)), [0usize, 0, 0, 0, 1, 1])?;
/// let (first, second) = Zipped::new(data.clone(), data)?.get(4)?;
/// assert_eq!((first.target, second.target), (1, 1));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Zipped<A, B>(A, B);

impl<A, B> Zipped<A, B> {
    /// # Errors
    /// If their lengths differ.
    pub fn new<I, J, E>(first: A, second: B) -> Result<Self>
    where
        A: Dataset<I, E>,
        B: Dataset<J, E>,
        E: Error + Send + Sync + 'static,
    {
        if first.len() != second.len() {
            return Err(argument(format!(
                "datasets of {} and {} samples cannot be zipped; make them alike with a Subset",
                first.len(),
                second.len()
            )));
        }
        Ok(Self(first, second))
    }

    /// The two datasets.
    pub fn parts(&self) -> (&A, &B) {
        (&self.0, &self.1)
    }
}

impl<A: Dataset<I, E>, B: Dataset<J, E>, I, J, E: Error + Send + Sync + 'static> Dataset<(I, J), E>
    for Zipped<A, B>
{
    fn get(&self, index: usize) -> Result<(I, J), E> {
        Ok((self.0.get(index)?, self.1.get(index)?))
    }

    fn get_many(&self, indices: Vec<usize>) -> Result<Vec<(I, J)>, E> {
        Ok(self.0.get_many(indices.clone())?.into_iter().zip(self.1.get_many(indices)?).collect())
    }

    fn len(&self) -> usize {
        let (len, first) = len_and_keys(|| self.0.len());
        keys::answer(len, || {
            let (_, second) = len_and_keys(|| self.1.len());
            Keys::new(move |index| first.get(index).beside(second.get(index)))
        })
    }
}

impl<A: Labelled, B> Labelled for Zipped<A, B> {
    forward_labels!(|own| own.0);
}

impl<A: Paths, B> Paths for Zipped<A, B> {
    fn path_of(&self, index: usize) -> Option<PathBuf> {
        self.0.path_of(index)
    }
}

impl<A: Sharded, B> Sharded for Zipped<A, B> {
    fn blocks(&self) -> Result<Blocks> {
        self.0.blocks()
    }
}
