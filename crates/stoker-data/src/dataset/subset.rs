use std::error::Error;
use std::fmt;
use std::sync::Arc;

use burn_dataset::Dataset;
use stoker_core::context::Context;

use super::keys::{self, Keys, SampleKey, len_and_keys};
use super::{Labelled, assert_in_range};
use crate::Result;
use crate::sampler::{check_indices, check_listable};

/// Some of a dataset's samples, in a given order. Clones share the data.
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// # let data = ArrayDataset::new(ndarray::Array3::<u8>::zeros((6, 8, 8)), [0usize, 0, 0, 0, 1, 1])?;
/// let labels = data.labels();
/// assert_eq!(Subset::new(data.clone(), [5, 0])?.labels(), [1, 0]);
/// assert_eq!(Subset::filter(data, |_, index| labels[index] == 1).indices(), [4, 5]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Subset<D> {
    pub(super) dataset: Arc<D>,
    pub(super) indices: Arc<[usize]>,
}

impl<D> Subset<D> {
    /// The samples at `indices`.
    ///
    /// # Errors
    /// If an index is out of range.
    pub fn new<I, E>(dataset: D, indices: impl IntoIterator<Item = usize>) -> Result<Self>
    where
        D: Dataset<I, E>,
        E: Error + Send + Sync + 'static,
    {
        let indices: Arc<[usize]> = indices.into_iter().collect();
        check_indices(&indices, dataset.len())?;
        Ok(Self { dataset: Arc::new(dataset), indices })
    }

    /// The samples for which `keep` is true, given the dataset and their index.
    ///
    /// ```no_run
    /// # extern crate stoker_data as burn_stoker;
    /// # use burn_stoker::prelude::*;
    /// let is_png = |files: &ImageFiles, index| files.path(index).extension() == Some("png".as_ref());
    /// let drawings = Subset::filter(ImageFolder::open("pets")?, is_png);
    /// # Ok::<(), burn_stoker::Error>(())
    /// ```
    pub fn filter<I, E>(dataset: D, mut keep: impl FnMut(&D, usize) -> bool) -> Self
    where
        D: Dataset<I, E>,
        E: Error + Send + Sync + 'static,
    {
        let indices = (0..dataset.len()).filter(|&index| keep(&dataset, index)).collect();
        Self { dataset: Arc::new(dataset), indices }
    }

    /// All the samples, `times` over. A loader gives each copy draws of its own.
    ///
    /// # Errors
    /// If there would be more than 2^32 samples.
    pub fn repeat<I, E>(dataset: D, times: usize) -> Result<Self>
    where
        D: Dataset<I, E>,
        E: Error + Send + Sync + 'static,
    {
        let (len, count) = (dataset.len(), dataset.len().saturating_mul(times));
        check_listable(count)
            .map_err(|error| error.with_context(format!("repeating {times} times")))?;
        Self::new(dataset, (0..count).map(|index| index % len))
    }

    /// Where each sample is in the whole dataset.
    pub fn indices(&self) -> &[usize] {
        &self.indices
    }

    /// The whole dataset.
    pub fn dataset(&self) -> &D {
        &self.dataset
    }
}

impl<D: Dataset<I, E>, I, E: Error + Send + Sync + 'static> Dataset<I, E> for Subset<D> {
    #[inline]
    fn get(&self, index: usize) -> Result<I, E> {
        assert_in_range(index, self.indices.len());
        Context::renumber_next_index(&self.indices);
        D::get(&self.dataset, self.indices[index])
    }

    fn get_many(&self, mut indices: Vec<usize>) -> Result<Vec<I>, E> {
        for index in &mut indices {
            assert_in_range(*index, self.indices.len());
            *index = self.indices[*index];
        }
        D::get_many(&self.dataset, indices)
    }

    fn len(&self) -> usize {
        keys::answer(self.indices.len(), || {
            let ((_, all), indices) =
                (len_and_keys(|| D::len(&self.dataset)), self.indices.clone());
            Keys::new(move |index| {
                let key = all.get(indices[index]);
                SampleKey { source_index: key.source_index.or(Some(indices[index] as u64)), ..key }
            })
        })
    }
}

impl<D: Labelled> Subset<D> {
    /// Its labels, given those of the dataset beneath.
    fn own_labels(&self, labels: Vec<usize>) -> Vec<usize> {
        self.indices.iter().map(|&index| labels[index]).collect()
    }
}

impl<D: Labelled> Labelled for Subset<D> {
    fn labels(&self) -> Vec<usize> {
        self.own_labels(self.dataset.labels())
    }

    fn try_labels(&self) -> Result<Vec<usize>> {
        Ok(self.own_labels(self.dataset.try_labels()?))
    }

    fn classes(&self) -> Vec<String> {
        self.dataset.classes()
    }

    fn labels_are_targets(&self) -> bool {
        self.dataset.labels_are_targets()
    }
}

impl<D> Clone for Subset<D> {
    fn clone(&self) -> Self {
        Self { dataset: self.dataset.clone(), indices: self.indices.clone() }
    }
}

impl<D> fmt::Debug for Subset<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Subset").field("len", &self.indices.len()).finish_non_exhaustive()
    }
}
