//! Splits in which a model never trains on what comes after the samples that judge it.

use std::cmp::Ordering;
use std::error::Error;
use std::sync::Arc;

use burn_dataset::Dataset;

use super::{Fold, Share, parts, subset};
use crate::Result;
use crate::dataset::Subset;
use crate::failure::argument;
use crate::sampler::check_one_each;

/// Divides a dataset into an earlier part and later ones. `times` holds each sample's, in any order.
///
/// The samples of one time stay together, so each cut moves to the nearest change of time. The parts keep the
/// dataset's order. For data that is in order of time already, give `0..len`.
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// # let sales = ArrayDataset::new(ndarray::Array3::<u8>::zeros((4, 8, 8)), [0usize; 4])?;
/// let days = ["2026-03-02", "2026-03-01", "2026-04-01", "2026-03-02"];
/// let [past, future] = time_split(sales, days, [0.75, 0.25])?;
/// assert_eq!((past.indices(), future.indices()), (&[0, 1, 3][..], &[2][..]));
/// # Ok::<(), burn_stoker::Error>(())
/// ```
///
/// # Errors
/// If there is not one time for each sample, if one is NaN, if the shares do not add up to the whole, or if
/// there are fewer distinct times than parts.
pub fn time_split<D, I, E, S: Share, const N: usize>(
    dataset: D,
    times: impl IntoIterator<Item: PartialOrd>,
    shares: [S; N],
) -> Result<[Subset<D>; N]>
where
    D: Dataset<I, E>,
    E: Error + Send + Sync + 'static,
{
    let timeline = Timeline::new(times, dataset.len())?;
    let lengths = S::lengths(&shares, dataset.len())?;
    let mut unfilled = lengths.iter().filter(|&&length| length > 0).count();
    if timeline.count() < unfilled {
        return Err(argument(format!(
            "{} distinct times cannot fill {unfilled} parts; ask for fewer parts, or give finer times",
            timeline.count()
        )));
    }
    let (mut ends, mut end, mut wanted) = (Vec::new(), 0, 0);
    for length in lengths {
        if length > 0 {
            (wanted, unfilled) = (wanted + length, unfilled - 1);
            // Each part takes at least one time, and leaves one for every later part.
            end = timeline.nearest_cut(wanted).clamp(end + 1, timeline.count() - unfilled);
        }
        ends.push(end);
    }
    Ok(parts(dataset, &timeline.parts(&ends)))
}

/// `k` rounds that each train on all that comes before a stretch of time, and hold that stretch out. `times`
/// holds each sample's, in any order.
///
/// It is scikit-learn's `TimeSeriesSplit` over the distinct times: each stretch has one in `k + 1` of them, and
/// the last ends with the data. The parts keep the dataset's order.
///
/// # Errors
/// If there is not one time for each sample, if one is NaN, or if `k` is 0 or not below the number of distinct times.
pub fn time_k_fold<D, I, E>(
    dataset: D,
    times: impl IntoIterator<Item: PartialOrd>,
    k: usize,
) -> Result<Vec<Fold<D>>>
where
    D: Dataset<I, E>,
    E: Error + Send + Sync + 'static,
{
    let timeline = Timeline::new(times, dataset.len())?;
    let count = timeline.count();
    if !(1..count).contains(&k) {
        return Err(argument(format!(
            "k is {k}; give at least 1, and less than the dataset's {count} distinct times"
        )));
    }
    let ends = Vec::from_iter((0..=k).rev().map(|later| count - later * (count / (k + 1))));
    let (dataset, part_of) = (Arc::new(dataset), timeline.parts(&ends));
    let fold = |held_out| Fold {
        train: subset(&dataset, &part_of, |part| part < held_out),
        valid: subset(&dataset, &part_of, |part| part == held_out),
    };
    Ok((1..=k).map(fold).collect())
}

/// The distinct times, known by their ranks.
struct Timeline {
    /// The rank of each sample's time.
    ranks: Vec<usize>,
    /// The number of samples before each rank, and then of all.
    before: Vec<usize>,
}

impl Timeline {
    fn new(times: impl IntoIterator<Item: PartialOrd>, len: usize) -> Result<Self> {
        let times = Vec::from_iter(times);
        check_one_each("times", times.len(), len)?;
        if let Some(index) = times.iter().position(|time| time.partial_cmp(time).is_none()) {
            let cause =
                "its time is NaN, which is neither early nor late; give it one, or leave it out";
            return Err(argument(cause).with_samples([index]));
        }
        let mut order = Vec::from_iter(0..len);
        order.sort_by(|&one, &other| {
            times[one].partial_cmp(&times[other]).unwrap_or(Ordering::Equal)
        });
        let (mut ranks, mut before) = (vec![0; len], vec![0]);
        for (rank, equal) in order.chunk_by(|&one, &next| times[one] == times[next]).enumerate() {
            equal.iter().for_each(|&index| ranks[index] = rank);
            before.push(before[rank] + equal.len());
        }
        Ok(Self { ranks, before })
    }

    fn count(&self) -> usize {
        self.before.len() - 1
    }

    /// The rank that has most nearly `samples` before it.
    fn nearest_cut(&self, samples: usize) -> usize {
        let after = self.before.partition_point(|&before| before < samples);
        let distance = |rank: usize| self.before[rank].abs_diff(samples);
        std::cmp::min_by_key(after, after.saturating_sub(1), |&rank| distance(rank))
    }

    /// Each sample's part, from the rank past each part's last.
    fn parts(&self, ends: &[usize]) -> Vec<usize> {
        self.ranks.iter().map(|&rank| ends.partition_point(|&end| end <= rank)).collect()
    }
}
