use super::{Batching, Epoch, Order, Sampler, check_one_each};
use crate::failure::argument;
use crate::{Result, Size};

/// Shuffles, and puts images of like proportions into each batch, so that little of it is padding.
///
/// Each sample comes once. What does not fill a batch of its group comes last, from the tallest to the
/// widest. For batches that need no padding, see [`AspectBuckets`](super::AspectBuckets).
#[derive(Debug, Clone)]
#[must_use]
pub struct AspectRatioSampler {
    /// Each image's width over its height.
    ratios: Vec<f64>,
    batch_size: usize,
    bounds: Vec<f64>,
}

impl AspectRatioSampler {
    /// `sizes` holds each image's, as [`DetectionFiles::sizes`](crate::dataset::DetectionFiles::sizes)
    /// gives them. The loader takes `batch_size` as its own.
    pub fn new(sizes: impl IntoIterator<Item = Size>, batch_size: usize) -> Self {
        let ratios = sizes.into_iter().map(|size| size.width as f64 / size.height as f64).collect();
        Self { ratios, batch_size, bounds: vec![0.5, 0.63, 0.794, 1.0, 1.26, 1.587, 2.0] }
    }

    /// The widths over heights at which a new group starts. The default is torchvision's: a third of an
    /// octave apart, from 0.5 to 2. `[1.0]` only keeps upright images from wide ones, as detectron2 does.
    pub fn bounds(self, bounds: impl Into<Vec<f64>>) -> Self {
        Self { bounds: bounds.into(), ..self }
    }
}

impl Sampler for AspectRatioSampler {
    fn order(&self, epoch: &Epoch) -> Order {
        let mut shuffled = Vec::from_iter(0..self.ratios.len());
        epoch.rng().shuffle(&mut shuffled);
        let group_of = |ratio: &f64| self.bounds.iter().filter(|&bound| bound <= ratio).count();
        // In a loop of their own, the waits for the ratios overlap.
        let ratios = Vec::from_iter(shuffled.iter().map(|&index| self.ratios[index]));
        let (mut order, mut waiting) =
            (Vec::with_capacity(shuffled.len()), vec![Vec::new(); self.bounds.len() + 1]);
        for (index, ratio) in shuffled.into_iter().zip(&ratios) {
            let batch = &mut waiting[group_of(ratio)];
            batch.push(index);
            if batch.len() == self.batch_size {
                order.append(batch);
            }
        }
        order.extend(waiting.into_iter().flatten());
        order.into()
    }

    fn batching(&self) -> Batching {
        Batching::Fixed(self.batch_size)
    }

    fn validate(&self, dataset_len: usize) -> Result<()> {
        if self.batch_size == 0 {
            return Err(argument("the sampler's batch size is 0; give at least 1"));
        }
        check_one_each("sizes", self.ratios.len(), dataset_len)
    }
}
