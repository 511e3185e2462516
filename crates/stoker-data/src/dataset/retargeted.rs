use std::any::{Any, TypeId};
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use burn_dataset::{Dataset, DatasetError};

use super::classes::{Numbering, sealed};
use super::labelled::numbered_classes;
use super::{Blocks, Labelled, NamedClasses, Paths, Sample, Sharded, Subset};
use crate::Result;
use crate::failure::argument;

/// A dataset with other targets, which [`NamedClasses`] also makes.
///
/// If it makes classes of the old [labels](Labelled), those are its labels. With any other targets the old
/// labels stay, for samplers and splits.
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// # let digits = ArrayDataset::new(ndarray::Array3::<u8>::zeros((2, 8, 8)), [7usize, 4])?;
/// let parity = Retargeted::new(digits, |digit| digit % 2);
/// assert_eq!(parity.labels(), [1, 0]);
/// # Ok::<(), burn_stoker::Error>(())
/// ```
pub struct Retargeted<D, T = usize, U = usize> {
    dataset: Arc<D>,
    change: Arc<dyn Fn(T) -> U + Send + Sync>,
    classes: Option<Arc<[String]>>,
}

impl<D: Dataset<Sample<T>>, T, U> Retargeted<D, T, U> {
    /// Passes each target through `change`, which must always give the same for the same.
    pub fn new(dataset: D, change: impl Fn(T) -> U + Send + Sync + 'static) -> Self {
        Self { dataset: Arc::new(dataset), change: Arc::new(change), classes: None }
    }

    /// The dataset with the old targets.
    pub fn dataset(&self) -> &D {
        &self.dataset
    }
}

impl<D: Labelled + Dataset<Sample>> sealed::Sealed for D {}

impl<D: Labelled + Dataset<Sample>> NamedClasses for D {
    type Output = Retargeted<Subset<D>>;

    fn class_names(&self) -> Vec<String> {
        self.classes()
    }

    fn renumbered(self, Numbering { labels, classes }: Numbering) -> Result<Self::Output> {
        if !self.labels_are_targets() {
            return Err(argument(
                "its targets may differ from its labels, so its classes cannot be changed; choose, rename or join them before any step that makes new targets or labels",
            ));
        }
        let old = self.try_labels()?;
        if let Some(index) = old.iter().position(|&label| label >= labels.len()) {
            let cause =
                format!("its label {} has no name; make `classes` name every one", old[index]);
            return Err(argument(cause).with_samples([index]));
        }
        let kept = Subset::filter(self, |_, index| labels[old[index]].is_some());
        let relabel =
            move |label: usize| labels[label].expect("a dataset's labels are its targets");
        Ok(Retargeted { classes: Some(classes.into()), ..Retargeted::new(kept, relabel) })
    }
}

impl<D: Dataset<Sample<T>>, T, U> Dataset<Sample<U>> for Retargeted<D, T, U> {
    #[inline]
    fn get(&self, index: usize) -> Result<Sample<U>, DatasetError> {
        Ok(D::get(&self.dataset, index)?.map_target(&*self.change))
    }

    fn get_many(&self, indices: Vec<usize>) -> Result<Vec<Sample<U>>, DatasetError> {
        let samples = D::get_many(&self.dataset, indices)?.into_iter();
        Ok(samples.map(|sample| sample.map_target(&*self.change)).collect())
    }

    fn len(&self) -> usize {
        D::len(&self.dataset)
    }
}

/// `value`, if `A` is `B`.
fn cast<A: 'static, B: 'static>(value: A) -> Option<B> {
    (&mut Some(value) as &mut dyn Any).downcast_mut::<Option<B>>()?.take()
}

impl<D: Labelled, T: 'static, U: 'static> Retargeted<D, T, U> {
    /// Its labels, given those of the dataset beneath.
    fn own_labels(&self, labels: Vec<usize>) -> Vec<usize> {
        if !self.labels_are_targets() {
            return labels;
        }
        labels.into_iter().filter_map(|label| cast((self.change)(cast(label)?))).collect()
    }
}

impl<D: Labelled, T: 'static, U: 'static> Labelled for Retargeted<D, T, U> {
    fn labels(&self) -> Vec<usize> {
        self.own_labels(self.dataset.labels())
    }

    fn try_labels(&self) -> Result<Vec<usize>> {
        Ok(self.own_labels(self.dataset.try_labels()?))
    }

    fn classes(&self) -> Vec<String> {
        match &self.classes {
            Some(names) => names.to_vec(),
            None if self.labels_are_targets() => numbered_classes(&self.labels()),
            None => self.dataset.classes(),
        }
    }

    fn labels_are_targets(&self) -> bool {
        TypeId::of::<(T, U)>() == TypeId::of::<(usize, usize)>()
            && self.dataset.labels_are_targets()
    }
}

impl<D: Paths, T, U> Paths for Retargeted<D, T, U> {
    fn path_of(&self, index: usize) -> Option<PathBuf> {
        self.dataset.path_of(index)
    }
}

impl<D: Sharded, T, U> Sharded for Retargeted<D, T, U> {
    fn blocks(&self) -> Result<Blocks> {
        self.dataset.blocks()
    }
}

impl<D, T, U> Clone for Retargeted<D, T, U> {
    fn clone(&self) -> Self {
        Self {
            dataset: self.dataset.clone(),
            change: self.change.clone(),
            classes: self.classes.clone(),
        }
    }
}

impl<D: fmt::Debug, T, U> fmt::Debug for Retargeted<D, T, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Retargeted").field(&self.dataset).finish()
    }
}
