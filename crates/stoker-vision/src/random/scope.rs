//! The per-thread scope that carries a key through interfaces that take no generator.

use std::cell::Cell;
use std::hash::{BuildHasher, RandomState};

use super::Generator;

/// A hash of whatever decides a stream. Hashing, unlike adding, keeps seed 1 in epoch 0 apart
/// from seed 0 in epoch 1.
#[derive(Debug, Clone, Copy)]
pub struct Key(u64);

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

    /// The stream that this key decides.
    #[inline]
    pub fn generator(self) -> Generator {
        Generator::new(self.0)
    }
}

#[derive(Clone, Copy)]
struct Scope {
    key: Key,
    generators_made: u64,
    /// Starts at random for each sample, and changes with every epoch.
    turn: Option<bool>,
}

thread_local! {
    static SCOPE: Cell<Option<Scope>> = const { Cell::new(None) };
}

/// A fresh generator from the innermost scope. Each call gives another stream.
///
/// Outside any scope it is seeded by the operating system, and differs from run to run.
#[inline]
pub fn rng() -> Generator {
    let Some(mut scope) = SCOPE.get() else {
        return Generator::new(RandomState::new().hash_one(0));
    };
    let generator = scope.key.with(scope.generators_made).generator();
    scope.generators_made += 1;
    SCOPE.set(Some(scope));
    generator
}

/// Runs `work` in a scope of its own, so that its random transforms depend on `seed` alone.
pub fn with_seed<R>(seed: u64, work: impl FnOnce() -> R) -> R {
    in_scope(Key::new(seed), work)
}

/// Runs `work` in a scope keyed by `key`.
#[inline]
pub fn in_scope<R>(key: Key, work: impl FnOnce() -> R) -> R {
    enter(Scope { key, generators_made: 0, turn: None }, work)
}

/// Like [`in_scope`], for a sample that `identity` tells from the others in every `epoch`.
#[inline]
pub fn in_sample_scope<R>(key: Key, identity: Key, epoch: u64, work: impl FnOnce() -> R) -> R {
    enter(Scope { key, generators_made: 0, turn: Some((identity.0 ^ epoch) & 1 == 1) }, work)
}

/// True for a sample in every other epoch. Where there are no epochs, it is a coin's toss.
pub(crate) fn is_samples_turn() -> bool {
    let toss = rng().chance(0.5);
    SCOPE.get().and_then(|scope| scope.turn).unwrap_or(toss)
}

#[inline]
fn enter<R>(scope: Scope, work: impl FnOnce() -> R) -> R {
    struct Restore(Option<Scope>);

    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            SCOPE.set(self.0);
        }
    }

    let _outer = Restore(SCOPE.replace(Some(scope)));
    work()
}

/// Whether a scope is open on this thread.
#[inline]
pub fn is_in_scope() -> bool {
    SCOPE.get().is_some()
}

/// Whether anything has called [`rng`] in the innermost scope.
pub fn has_drawn() -> bool {
    SCOPE.get().is_some_and(|scope| scope.generators_made > 0)
}
