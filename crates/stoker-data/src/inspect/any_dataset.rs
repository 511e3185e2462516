//! A data set whose kind is known only at run time.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use burn_dataset::{Dataset, DatasetError};

use super::{AnyTarget, Concern, Warning};
use crate::dataset::files::layout::one_class;
use crate::dataset::{Blocks, Labelled, Sample, Sharded};
use crate::{DecodeOptions, Error};

type Read = Arc<dyn Fn(usize) -> Result<Sample<AnyTarget>, DatasetError> + Send + Sync>;

/// One split of the data at a [`DataPath`](super::DataPath). Clones share the data.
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
    /// Whether a setting says how its boxes are written.
    pub has_box_format: bool,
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
    pub(super) fn new<T: Into<AnyTarget>>(dataset: impl Dataset<Sample<T>> + 'static) -> Self {
        let (len, read) = (dataset.len(), reader(dataset));
        Self { len, read_verified: read.clone(), read, sharded: None, about: Arc::default() }
    }

    /// For a data set that decodes files, as `with_options` tells it to.
    pub(super) fn of_files<
        T: Into<AnyTarget>,
        D: Dataset<Sample<T>> + Sharded + Clone + 'static,
    >(
        dataset: D,
        with_options: fn(D, DecodeOptions) -> D,
        options: DecodeOptions,
    ) -> Self {
        let read_verified =
            reader(with_options(dataset.clone(), options.clone().takes_notes(true)));
        Self {
            read_verified,
            sharded: Some(Arc::new(dataset.clone())),
            ..Self::new(with_options(dataset, options))
        }
    }

    pub(super) fn labelled_as(mut self, dataset: &impl Labelled) -> Self {
        let (about, labels) = (self.about_mut(), dataset.labels());
        about.count_classes(dataset.classes(), labels.iter().copied());
        about.labels = Some(labels);
        self
    }

    pub(super) fn set_origin(&mut self, path: &Path, is_folder: bool, split: Option<String>) {
        let about = self.about_mut();
        (about.origin, about.split) = (path.into(), split);
        // A split may well lack some of the classes that it shares with others.
        let mut used =
            about.classes.iter().filter(|(_, count)| *count > 0 || about.split.is_some());
        if let (Some((only, _)), None) = (used.next(), used.next())
            && about.labels.is_some()
            && is_folder
        {
            about.warnings.push(Warning::new(Concern::OneClass, one_class(path, only)));
        }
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

    /// Each class's name, by class index. Data with masks or with no targets has none.
    pub fn classes(&self) -> Vec<String> {
        self.about.classes.iter().map(|(name, _)| name.clone()).collect()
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
