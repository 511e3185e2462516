//! The random state that a context carries. The `random` module draws from it.

/// A hash of whatever decides a stream. Hashing, unlike adding, keeps seed 1 in epoch 0 apart
/// from seed 0 in epoch 1.
#[derive(Debug, Clone, Copy)]
pub struct Key(pub(crate) u64);

impl Key {
    /// The key of a seed alone.
    #[inline]
    pub fn new(seed: u64) -> Self {
        Self(0).with(seed)
    }

    /// Mixes in one more word, with SplitMix64's finaliser.
    #[inline]
    #[must_use]
    pub fn with(self, word: u64) -> Self {
        let mut z = (self.0 ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15);
        z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(z ^ (z >> 31))
    }

    /// The hash itself.
    pub fn value(self) -> u64 {
        self.0
    }
}

/// A random state, from which [`rng`](crate::random::rng) takes its streams. [`fork`](crate::random::fork) makes one for another thread.
#[derive(Debug, Clone, Copy)]
pub struct Scope {
    pub(crate) key: Key,
    pub(crate) generators_made: u64,
    pub(crate) epoch: u64,
    /// It starts at random for each sample, and changes with every epoch.
    pub(crate) turn: Option<bool>,
    /// Whether [`with_seed`](crate::random::with_seed) made it, so that its key is the same in every epoch.
    pub(crate) is_seeded: bool,
    /// Whether the epoch was asked for here, or in a scope that [`with_seed`](crate::random::with_seed) made here.
    pub(crate) has_read_epoch: bool,
}
