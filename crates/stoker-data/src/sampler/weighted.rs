use stoker_core::cpu::prefetch;
use stoker_core::pages::prefer_huge_pages;

use super::keyed::Keyed;
use super::{Epoch, Order, Sampler, check_listable, check_one_each};
use crate::Result;
use crate::failure::argument;
use crate::random::Generator;

const DRAWN_TOGETHER: usize = 256;
/// On average. So many lie in one cache line or two.
const TOTALS_IN_PART: usize = 2;

/// Draws each sample in proportion to its weight. A weight of 0 is never drawn.
///
/// ```
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// # use burn_stoker::sampler::Epoch;
/// let sampler = WeightedRandomSampler::new([0.1, 0.0, 0.9], 100);
/// assert_eq!(sampler.order(&Epoch::new(7, 0, 3)).len(), 100);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct WeightedRandomSampler {
    weights: Vec<f64>,
    num_samples: usize,
    replacement: bool,
}

impl WeightedRandomSampler {
    /// `num_samples` draws an epoch, with replacement. There is one weight for each *sample*, and
    /// they need not add up to 1.
    pub fn new(weights: impl IntoIterator<Item: Into<f64>>, num_samples: usize) -> Self {
        Self {
            weights: weights.into_iter().map(Into::into).collect(),
            num_samples,
            replacement: true,
        }
    }

    /// Whether a sample can be drawn again in the same epoch. By default it can.
    pub fn replacement(self, replacement: bool) -> Self {
        Self { replacement, ..self }
    }

    /// Each weight over the largest, so that no sum overflows.
    fn relative_weights(&self) -> impl ExactSizeIterator<Item = f64> {
        let largest = self.weights.iter().copied().fold(0.0, f64::max);
        self.weights.iter().map(move |weight| weight / largest)
    }

    fn draw_with_replacement(&self, rng: &mut Generator) -> Order {
        let totals = RunningTotals::new(self.relative_weights());
        let mut order = Vec::with_capacity(self.num_samples);
        prefer_huge_pages(order.spare_capacity_mut());
        while order.len() < self.num_samples {
            totals.draw(rng, DRAWN_TOGETHER.min(self.num_samples - order.len()), &mut order);
        }
        order.into()
    }

    /// Efraimidis and Spirakis: the earliest of exponential arrivals, each at its weight's rate.
    fn draw_without_replacement(&self, rng: &mut Generator) -> Order {
        let candidates =
            self.relative_weights().enumerate().filter(|&(index, _)| self.weights[index] > 0.0);
        // The bits of numbers that are not negative sort as the numbers do.
        let arrival =
            |(index, weight): (usize, f64)| ((rng.exponential() / weight).to_bits(), index);
        let mut arrivals = Vec::from_iter(candidates.map(arrival).map(Keyed::new));
        if self.num_samples < arrivals.len() {
            arrivals.select_nth_unstable(self.num_samples);
            arrivals.truncate(self.num_samples);
        }
        Keyed::sorted(&arrivals).into()
    }
}

/// The running totals of the weights, with a guide table (Chen and Asau, 1974) in place of most of a binary search.
struct RunningTotals {
    totals: Vec<f64>,
    /// The first of the totals that lies in each part of their range, and then their number.
    guide: Vec<usize>,
    /// From a total to its part.
    scale: f64,
}

impl RunningTotals {
    fn new(weights: impl ExactSizeIterator<Item = f64>) -> Self {
        let (mut totals, mut total) = (Vec::with_capacity(weights.len()), 0.0);
        prefer_huge_pages(totals.spare_capacity_mut());
        totals.extend(weights.map(|weight| {
            total += weight;
            total
        }));
        let scale = totals.len().div_ceil(TOTALS_IN_PART) as f64 / total;
        let mut guide = vec![0; (total * scale) as usize + 2];
        prefer_huge_pages(&mut guide);
        totals.iter().for_each(|total| guide[(total * scale) as usize + 1] += 1);
        (1..guide.len()).for_each(|part| guide[part] += guide[part - 1]);
        Self { totals, guide, scale }
    }

    /// Adds `count` draws to `order`. They go through each look-up together, so that their waits for memory overlap.
    fn draw(&self, rng: &mut Generator, count: usize, order: &mut Vec<usize>) {
        let Self { totals, guide, scale } = self;
        let (total, mut draws) = (totals[totals.len() - 1], [(0.0, 0); DRAWN_TOGETHER]);
        for (point, part) in &mut draws[..count] {
            *point = rng.uniform(0.0, total).min(total.next_down());
            *part = (*point * scale) as usize;
            prefetch(guide, *part);
        }
        draws[..count].iter().for_each(|&(_, part)| prefetch(totals, guide[part]));
        // The first total above the draw belongs to a weight that raised it, so never to a zero.
        order.extend(draws[..count].iter().map(|&(point, part)| {
            guide[part] + totals[guide[part]..guide[part + 1]].partition_point(|&own| own <= point)
        }));
    }
}

impl Sampler for WeightedRandomSampler {
    fn order(&self, epoch: &Epoch) -> Order {
        match self.replacement {
            true => self.draw_with_replacement(&mut epoch.rng()),
            false => self.draw_without_replacement(&mut epoch.rng()),
        }
    }

    fn num_samples(&self, _: usize) -> usize {
        self.num_samples
    }

    fn validate(&self, dataset_len: usize) -> Result<()> {
        check_one_each("weights", self.weights.len(), dataset_len)?;
        if let Some(index) =
            self.weights.iter().position(|weight| !(0.0..=f64::MAX).contains(weight))
        {
            return Err(argument(format!(
                "its weight is {}; give a finite number of 0 or more",
                self.weights[index]
            ))
            .with_samples([index]));
        }
        match self.weights.iter().filter(|&&weight| weight > 0.0).count() {
            0 => Err(argument("every weight is 0; give some sample a weight above 0")),
            drawable if !self.replacement && drawable < self.num_samples => Err(argument(format!(
                "{} samples cannot be drawn without replacement from {drawable} weights above 0; draw fewer, or allow replacement",
                self.num_samples
            ))),
            _ => check_listable(self.num_samples),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_guide_table_finds_what_a_scan_of_the_weights_does() {
        let mut rng = Generator::new(26);
        for case in 0..200 {
            let weight = |_| rng.uniform(0.0, 1.0).powi(case % 40) * f64::from(rng.chance(0.7));
            let weights = Vec::from_iter((0..3 * case).map(weight).chain([1.0]));
            let (epoch, total) = (Epoch::new(1, 2, weights.len()), weights.iter().sum());
            let mut points = epoch.rng();
            let scan = |_| {
                let (point, mut so_far) = (points.uniform(0.0, total), 0.0);
                let passes = |weight: &f64| {
                    so_far += weight;
                    so_far > point
                };
                weights.iter().position(passes).unwrap()
            };
            let order = WeightedRandomSampler::new(weights.clone(), 600).order(&epoch);
            assert!(order.iter().eq((0..600).map(scan)));
        }
    }
}
