use super::{Epoch, Order, Sampler, check_listable, check_one_each};
use crate::Result;
use crate::failure::argument;
use crate::random::Generator;

/// Draws each sample in proportion to its weight. A weight of 0 is never drawn.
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
    fn relative_weights(&self) -> impl Iterator<Item = f64> {
        let largest = self.weights.iter().copied().fold(0.0, f64::max);
        self.weights.iter().map(move |weight| weight / largest)
    }

    fn draw_with_replacement(&self, rng: &mut Generator) -> Order {
        let mut total = 0.0;
        let running_total = |weight| {
            total += weight;
            total
        };
        let totals: Vec<f64> = self.relative_weights().map(running_total).collect();
        // The first total above the draw belongs to a weight that raised it, so never to a zero.
        let draw = |_| {
            let point = rng.uniform(0.0, total).min(total.next_down());
            totals.partition_point(|&total| total <= point)
        };
        (0..self.num_samples).map(draw).collect()
    }

    /// Efraimidis and Spirakis: the earliest of exponential arrivals, each at its weight's rate.
    fn draw_without_replacement(&self, rng: &mut Generator) -> Order {
        let candidates =
            self.relative_weights().enumerate().filter(|&(index, _)| self.weights[index] > 0.0);
        let mut arrivals: Vec<_> =
            candidates.map(|(index, weight)| (rng.exponential() / weight, index)).collect();
        let earlier = |a: &(f64, usize), b: &(f64, usize)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        if self.num_samples < arrivals.len() {
            arrivals.select_nth_unstable_by(self.num_samples, earlier);
            arrivals.truncate(self.num_samples);
        }
        arrivals.sort_unstable_by(earlier);
        arrivals.into_iter().map(|(_, index)| index).collect()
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
