//! The sizes that are asked for a split's parts.

use crate::Result;
use crate::failure::argument;

/// The size of a part: a `usize` is a number of samples, and an `f64` a fraction of them all.
pub trait Share: sealed::Lengths {}

impl Share for usize {}
impl Share for f64 {}

mod sealed {
    use super::{Result, argument};

    pub trait Lengths: Sized {
        fn lengths(shares: &[Self], total: usize) -> Result<Vec<usize>>;
    }

    impl Lengths for usize {
        fn lengths(shares: &[Self], total: usize) -> Result<Vec<usize>> {
            if shares.iter().try_fold(0usize, |sum, &share| sum.checked_add(share)) != Some(total) {
                return Err(argument(format!(
                    "the lengths {shares:?} do not add up to the dataset's {total} samples; change one, or give fractions"
                )));
            }
            Ok(shares.to_vec())
        }
    }

    impl Lengths for f64 {
        /// As in PyTorch: round down, then hand out what is left from the first part on.
        fn lengths(shares: &[Self], total: usize) -> Result<Vec<usize>> {
            let is_whole = (shares.iter().sum::<f64>() - 1.0).abs() < 1e-9;
            if !is_whole || !shares.iter().all(|share| (0.0..=1.0).contains(share)) {
                return Err(argument(format!(
                    "the fractions {shares:?} do not add up to 1; change one"
                )));
            }
            let mut lengths: Vec<_> =
                shares.iter().map(|share| (share * total as f64) as usize).collect();
            let left_over = total.saturating_sub(lengths.iter().sum());
            for part in (0..shares.len()).filter(|&part| shares[part] > 0.0).cycle().take(left_over)
            {
                lengths[part] += 1;
            }
            Ok(lengths)
        }
    }
}
