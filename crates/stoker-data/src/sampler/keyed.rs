//! Putting indices in the order of random keys.

use stoker_core::pages::prefer_huge_pages;

/// On average.
const KEYS_IN_BUCKET: usize = 4;

/// A key and an index in one number, which sorts in half the time that a pair does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Keyed(u128);

impl Keyed {
    #[inline]
    pub fn new((key, index): (u64, usize)) -> Self {
        Self(u128::from(key) << 64 | index as u128)
    }

    fn key(self) -> u64 {
        (self.0 >> 64) as u64
    }

    /// The indices by their keys, and among equal keys by themselves. Random keys spread over their range, so one
    /// pass into buckets leaves only a few to sort in each.
    pub fn sorted(all: &[Self]) -> Vec<usize> {
        let widen = |(low, high): (u64, u64), own: &Self| (low.min(own.key()), high.max(own.key()));
        let (low, high) = all.iter().fold((u64::MAX, 0), widen);
        let buckets = (all.len() / KEYS_IN_BUCKET).max(2) as u64;
        let shift = u64::BITS - (high.saturating_sub(low) / buckets).leading_zeros();
        let bucket = |own: &Self| ((own.key() - low) >> shift) as usize;
        let mut ends = vec![0; buckets as usize + 1];
        all.iter().for_each(|own| ends[bucket(own) + 1] += 1);
        (1..ends.len()).for_each(|at| ends[at] += ends[at - 1]);
        let mut spread = vec![0; all.len()];
        prefer_huge_pages(&mut spread);
        for own in all {
            let end = &mut ends[bucket(own)];
            spread[*end] = own.0;
            *end += 1;
        }
        let mut start = 0;
        for end in ends {
            spread[std::mem::replace(&mut start, end)..end].sort_unstable();
        }
        spread.iter().map(|&own| own as usize).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Generator;

    #[test]
    fn buckets_give_the_order_of_one_sort() {
        let mut rng = Generator::new(26);
        for len in 0..300 {
            let shift = rng.below(64);
            let mut pairs = Vec::from_iter(
                (0..len).map(|at| (rng.below(usize::MAX) as u64 >> shift, len - at)),
            );
            let found = Keyed::sorted(&Vec::from_iter(pairs.iter().copied().map(Keyed::new)));
            pairs.sort();
            assert!(pairs.iter().map(|pair| pair.1).eq(found));
        }
    }
}
