use burn_dataset::Dataset;
use rayon::prelude::*;
use stoker_vision::internal::{Key, Moments, in_scope, moments};

use super::ImageItem;
use crate::failure::{argument, catch_panic, incompatible};
use crate::transform::Normalize;
use crate::{Error, Result};

/// Samples summed by one task. Fixed blocks, merged in order, give the same bits on any number of cores.
const BLOCK: usize = 32;

/// The mean and spread of each channel over a dataset, with values scaled as ToTensor scales them.
///
/// `std` is over all pixels, which the `Normalize` presets use. `mean_image_std` is the mean of each image's own, the 0.202 of much CIFAR-10 code.
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let data = ArrayDataset::new(ndarray::array![[[0u8, 255]]], [0usize])?;
/// let statistics = ChannelStatistics::compute(&data)?;
/// assert_eq!(statistics.mean, [0.5]);
/// let standardize = Compose::new().then(ToTensor::new()).then(statistics.normalize());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ChannelStatistics {
    /// The number of images.
    pub count: usize,
    /// The mean over all pixels.
    pub mean: Vec<f64>,
    /// The standard deviation over all pixels. For CIFAR-10 it is about 0.247, 0.243, 0.262.
    pub std: Vec<f64>,
    /// The mean of the images' own standard deviations. For CIFAR-10 it is about 0.202, 0.199,
    /// 0.201, which some training code uses in place of `std`.
    pub mean_image_std: Vec<f64>,
}

/// For each channel, the moments of all pixels and the sum of the images' deviations.
#[derive(Default)]
struct Totals(Vec<(Moments, f64)>);

impl Totals {
    fn of_sample<I: ImageItem>(item: I) -> Result<Self> {
        let channels = moments(item.split()?.image)?;
        if !channels.iter().all(|channel| channel.squared_deviation.is_finite()) {
            return Err(incompatible(
                "the image holds NaN or infinity, so it has no mean; replace those values with a Lambda",
            ));
        }
        let with_std =
            |channel: Moments| (channel, (channel.squared_deviation / channel.count).sqrt());
        Ok(Self(channels.into_iter().map(with_std).collect()))
    }

    fn merge(&mut self, other: Self) -> Result<()> {
        if self.0.is_empty() {
            *self = other;
            return Ok(());
        }
        if other.0.len() != self.0.len() {
            return Err(incompatible(format!(
                "it has {} channel(s), but the samples before it have {}; make them agree with the Rgb or Grayscale transform",
                other.0.len(),
                self.0.len()
            )));
        }
        for ((moments, std_sum), (other_moments, other_std_sum)) in self.0.iter_mut().zip(other.0) {
            moments.merge(other_moments);
            *std_sum += other_std_sum;
        }
        Ok(())
    }
}

impl ChannelStatistics {
    /// Reads every sample once, on all cores. Images may differ in size, but not in channels.
    ///
    /// Of a struct or a clip, only the first image counts. To cover the others, give it an `ImageFiles` of all the files.
    pub fn compute<I: ImageItem, E: std::error::Error + Send + Sync + 'static>(
        dataset: &impl Dataset<I, E>,
    ) -> Result<Self> {
        let count = dataset.len();
        if count == 0 {
            return Err(argument("an empty dataset has no statistics; check its path or indices"));
        }
        let sum_block = |start: usize| {
            let mut totals = Totals::default();
            for index in start..count.min(start + BLOCK) {
                let read = || {
                    in_scope(Key::new(index as u64), || dataset.get(index).map_err(Error::other))
                };
                catch_panic("the dataset or a transform", || {
                    totals.merge(Totals::of_sample(read()?)?)
                })
                .map_err(|error| error.with_samples([index]))?;
            }
            Ok(totals)
        };
        let blocks: Vec<Totals> =
            (0..count).into_par_iter().step_by(BLOCK).map(sum_block).collect::<Result<_>>()?;
        let mut totals = Totals::default();
        for (block, sums) in blocks.into_iter().enumerate() {
            totals.merge(sums).map_err(|error| error.with_samples([block * BLOCK]))?;
        }
        Ok(Self {
            count,
            mean: totals.0.iter().map(|(all, _)| all.mean).collect(),
            std: totals
                .0
                .iter()
                .map(|(all, _)| (all.squared_deviation / all.count).sqrt())
                .collect(),
            mean_image_std: totals.0.iter().map(|(_, std_sum)| std_sum / count as f64).collect(),
        })
    }

    /// The transform that gives this data a mean of 0 and a [`std`](Self::std) of 1.
    pub fn normalize(&self) -> Normalize {
        let narrow =
            |figures: &[f64]| figures.iter().map(|&figure| figure as f32).collect::<Vec<_>>();
        Normalize::new(narrow(&self.mean), narrow(&self.std))
    }
}
