use stoker_vision::internal::Key;

use super::order::Computed;
use super::{Epoch, Order, Sampler, Stream};

const ROUNDS: u64 = 8;
/// Narrower halves would need many more rounds to make all orders about as likely.
const FEWEST_BITS: u32 = 8;

/// Every sample, in a new order each epoch, as [`RandomSampler`](super::RandomSampler) gives them. But
/// each index is computed when it is needed, so the order takes no memory, and no time to start.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct PermutationSampler {}

impl PermutationSampler {
    /// The sampler, which has no arguments.
    pub fn new() -> Self {
        Self {}
    }
}

impl Sampler for PermutationSampler {
    fn order(&self, epoch: &Epoch) -> Order {
        Order::computed(Permutation { len: epoch.dataset_len(), key: epoch.key(Stream::Order) })
    }
}

#[derive(Debug)]
struct Permutation {
    len: usize,
    key: Key,
}

impl Permutation {
    /// A Feistel network, which permutes the numbers of `bits` bits whatever its hash gives.
    fn scramble(&self, mut number: u64, bits: u32) -> u64 {
        let (mut low_bits, mut high_bits) = (bits / 2, bits - bits / 2);
        for round in 0..ROUNDS {
            let (high, low) = (number >> low_bits, number & ((1 << low_bits) - 1));
            let hash = self.key.with(round << 32 | low).value() >> (64 - high_bits);
            number = low << high_bits | (high ^ hash);
            (low_bits, high_bits) = (high_bits, low_bits);
        }
        number
    }
}

impl Computed for Permutation {
    fn len(&self) -> usize {
        self.len
    }

    /// Following a number round its cycle until it is in range again permutes that range.
    fn get(&self, position: usize) -> usize {
        let (len, mut number) = (self.len as u64, position as u64);
        let bits = (u64::BITS - (len - 1).leading_zeros()).max(FEWEST_BITS);
        loop {
            number = self.scramble(number, bits);
            if number < len {
                return number as usize;
            }
        }
    }

    fn fingerprint(&self) -> u64 {
        self.key.with(self.len as u64).value()
    }
}
