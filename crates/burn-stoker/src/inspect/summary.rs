use std::sync::Mutex;
use std::sync::PoisonError;

use burn::data::dataset::{Dataset, DatasetError};

use super::{AnyDataset, AnyTarget};
use crate::dataset::{ChannelStatistics, Sample};
use crate::{Result, Size};

/// What a data set holds.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// Each class's name, and its number of samples or of boxes, by class index.
    pub classes: Vec<(String, usize)>,
    /// The least height and the least width.
    pub smallest: Size,
    /// The greatest height and the greatest width.
    pub largest: Size,
    /// The number of images, and each channel's mean and spread.
    pub statistics: ChannelStatistics,
}

impl Summary {
    /// Reads every sample once, on all cores, and calls `progress` after each.
    pub fn compute(dataset: &AnyDataset, progress: impl Fn() + Send + Sync) -> Result<Self> {
        let sizes = Mutex::new([Size::new(usize::MAX, usize::MAX), Size::new(0, 0)]);
        let note = |Size { height, width, .. }| {
            let [smallest, largest] = &mut *sizes.lock().unwrap_or_else(PoisonError::into_inner);
            *smallest = Size::new(smallest.height.min(height), smallest.width.min(width));
            *largest = Size::new(largest.height.max(height), largest.width.max(width));
            progress();
        };
        let statistics = ChannelStatistics::compute(&Measured { dataset, note })
            .map_err(|error| error.with_path(&dataset.origin))?;
        let [smallest, largest] = sizes.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok(Self { classes: dataset.class_counts(), smallest, largest, statistics })
    }
}

/// Tells `note` the size of each image that is read.
struct Measured<'a, F> {
    dataset: &'a AnyDataset,
    note: F,
}

impl<F: Fn(Size) + Send + Sync> Dataset<Sample<AnyTarget>> for Measured<'_, F> {
    fn get(&self, index: usize) -> Result<Sample<AnyTarget>, DatasetError> {
        self.dataset.get(index).inspect(|sample| (self.note)(sample.image.size()))
    }

    fn len(&self) -> usize {
        self.dataset.len()
    }
}
