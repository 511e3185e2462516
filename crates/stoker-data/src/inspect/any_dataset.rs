//! A dataset whose kind is known only at run time.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use burn_dataset::{Dataset, DatasetError};

use super::{AnyTarget, Warning};
use crate::dataset::{Blocks, DataLayout, Labelled, Sample, Sharded};
use crate::{DecodeOptions, Error};

type Read = Arc<dyn Fn(usize) -> Result<Sample<AnyTarget>, DatasetError> + Send + Sync>;

/// One split of the data at a [`DataPath`](super::DataPath), with whatever targets it has. Clones share the data.
#[derive(Clone)]
pub struct AnyDataset {
    len: usize,
    read: Read,
    /// Like `read`, with each file verified.
    read_verified: Read,
    /// `None` for data in memory.
    sharded: Option<Arc<dyn Sharded + Send + Sync>>,
    about: Arc<About>,
}

/// What is known without reading any pixels.
#[derive(Debug, Clone, Default)]
pub struct About {
    /// The folder or file that the whole split is from.
    pub origin: PathBuf,
    /// How its files are laid out.
    pub layout: DataLayout,
    /// The split's name, if the data has splits.
    pub split: Option<String>,
    /// Each class's name, and its number of samples or of boxes.
    pub classes: Vec<(String, usize)>,
    /// Each sample's class index, if it has one.
    pub labels: Option<Vec<usize>>,
    /// The files of a folder that are not samples.
    pub ignored: Vec<PathBuf>,
    /// Each names its sample.
    pub bad_targets: Vec<Error>,
    /// What may not be meant.
    pub warnings: Vec<Warning>,
    /// The names of the ids in its masks, if it has any.
    pub mask_classes: Vec<String>,
}

impl About {
    pub(super) fn count_classes(
        &mut self,
        names: Vec<String>,
        labels: impl IntoIterator<Item = usize>,
    ) {
        self.classes = names.into_iter().map(|name| (name, 0)).collect();
        labels.into_iter().for_each(|label| self.classes[label].1 += 1);
    }
}

fn reader<T: Into<AnyTarget>>(dataset: impl Dataset<Sample<T>> + 'static) -> Read {
    Arc::new(move |index| {
        dataset.get(index).map(|sample| Sample::new(sample.image, sample.target.into()))
    })
}

impl AnyDataset {
    pub(crate) fn new<T: Into<AnyTarget>>(dataset: impl Dataset<Sample<T>> + 'static) -> Self {
        let (len, read) = (dataset.len(), reader(dataset));
        Self { len, read_verified: read.clone(), read, sharded: None, about: Arc::default() }
    }

    /// For a dataset that decodes files, as `with_options` tells it to.
    pub(super) fn of_files<
        T: Into<AnyTarget>,
        D: Dataset<Sample<T>> + Sharded + Clone + 'static,
    >(
        dataset: D,
        with_options: fn(D, DecodeOptions) -> D,
    ) -> Self {
        let read_verified =
            reader(with_options(dataset.clone(), DecodeOptions::new().takes_notes(true)));
        Self { read_verified, sharded: Some(Arc::new(dataset.clone())), ..Self::new(dataset) }
    }

    pub(super) fn labelled_as(mut self, dataset: &impl Labelled) -> Self {
        let (about, labels) = (self.about_mut(), dataset.labels());
        about.count_classes(dataset.classes(), labels.iter().copied());
        about.labels = Some(labels);
        self
    }

    #[doc(hidden)]
    pub fn about(&self) -> &About {
        &self.about
    }

    pub(super) fn about_mut(&mut self) -> &mut About {
        Arc::make_mut(&mut self.about)
    }

    /// Like `get`, but the file is read whole, and its image has notes on what was odd in it.
    #[doc(hidden)]
    pub fn get_verified(&self, index: usize) -> Result<Sample<AnyTarget>, DatasetError> {
        (self.read_verified)(index)
    }

    /// The split's name, if the data has splits.
    pub fn split(&self) -> Option<&str> {
        self.about.split.as_deref()
    }

    /// How its files are laid out.
    pub fn layout(&self) -> DataLayout {
        self.about.layout
    }

    /// Each class's name, by class index. Masks have none unless their data names them.
    pub fn classes(&self) -> Vec<String> {
        let counted = self.about.classes.iter().map(|(name, _)| name);
        counted.chain(&self.about.mask_classes).cloned().collect()
    }

    /// What opening it found that may not be meant.
    pub fn warnings(&self) -> &[Warning] {
        &self.about.warnings
    }
}

impl Dataset<Sample<AnyTarget>> for AnyDataset {
    #[inline]
    fn get(&self, index: usize) -> Result<Sample<AnyTarget>, DatasetError> {
        match self.about.bad_targets.iter().find(|error| error.samples() == [index]) {
            Some(error) => Err(error.clone().into()),
            None => (self.read)(index),
        }
    }

    fn len(&self) -> usize {
        self.len
    }
}

impl Sharded for AnyDataset {
    fn blocks(&self) -> crate::Result<Blocks> {
        self.sharded.as_ref().map_or_else(|| Ok(Blocks::apart(self.len)), Sharded::blocks)
    }
}

impl fmt::Debug for AnyDataset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AnyDataset")
            .field("origin", &self.about.origin)
            .field("split", &self.about.split)
            .field("len", &self.len)
            .finish_non_exhaustive()
    }
}
