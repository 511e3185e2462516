use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use burn::data::dataset::{Dataset, DatasetError};
use burn_stoker::dataset::{ChannelStatistics, Sample};
use burn_stoker::inspect::{AnyDataset, AnyTarget};
use burn_stoker::target::Mask;
use burn_stoker::transform::{ToDtype, Transform};
use burn_stoker::{Depth, Result, Size};

/// What a dataset holds.
#[derive(Debug, Clone, PartialEq)]
pub struct Summary {
    /// Each class's name, and its number of samples, of boxes or of pixels, by class index.
    pub classes: Vec<(String, usize)>,
    /// For data with masks, each class id that occurs, and its number of pixels.
    pub pixels: BTreeMap<u16, u64>,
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
        let extremes = [Size::new(usize::MAX, usize::MAX), Size::new(0, 0)];
        let totals = Mutex::new((extremes, BTreeMap::new()));
        let note = |sample: &Sample<AnyTarget>| {
            let ids = if let AnyTarget::Mask(mask) = &sample.target {
                count_ids(mask)?
            } else {
                Vec::new()
            };
            let Size { height, width, .. } = sample.image.size();
            let ([smallest, largest], pixels) =
                &mut *totals.lock().unwrap_or_else(PoisonError::into_inner);
            *smallest = Size::new(smallest.height.min(height), smallest.width.min(width));
            *largest = Size::new(largest.height.max(height), largest.width.max(width));
            ids.into_iter().for_each(|(id, count)| *pixels.entry(id).or_default() += count);
            progress();
            Ok(())
        };
        let statistics = ChannelStatistics::compute(&Measured { dataset, note })
            .map_err(|error| error.with_path(&dataset.about().origin))?;
        let ([smallest, largest], pixels) =
            totals.into_inner().unwrap_or_else(PoisonError::into_inner);
        let of_masks = (0..)
            .zip(&dataset.about().mask_classes)
            .map(|(id, name)| (name.clone(), pixels.get(&id).map_or(0, |&count| count as usize)));
        let classes = dataset.about().classes.iter().cloned().chain(of_masks).collect();
        Ok(Self { classes, pixels, smallest, largest, statistics })
    }
}

fn count_ids(mask: &Mask) -> Result<Vec<(u16, u64)>> {
    let ids = ToDtype::new(Depth::U16).apply(mask.image())?.to_vec::<u16>()?;
    let mut counts = BTreeMap::new();
    for run in ids.chunk_by(u16::eq) {
        *counts.entry(run[0]).or_default() += run.len() as u64;
    }
    Ok(counts.into_iter().collect())
}

/// Shows `note` each sample that is read.
struct Measured<'a, F> {
    dataset: &'a AnyDataset,
    note: F,
}

impl<F> Dataset<Sample<AnyTarget>> for Measured<'_, F>
where
    F: Fn(&Sample<AnyTarget>) -> Result<()> + Send + Sync,
{
    fn get(&self, index: usize) -> Result<Sample<AnyTarget>, DatasetError> {
        let sample = self.dataset.get(index)?;
        (self.note)(&sample)?;
        Ok(sample)
    }

    fn len(&self) -> usize {
        self.dataset.len()
    }
}
