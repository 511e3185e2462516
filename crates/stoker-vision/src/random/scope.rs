//! The per-thread scope that carries a key through interfaces that take no generator.

use std::cell::{Cell, RefCell};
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

/// Where [`rng`] takes its streams from.
#[derive(Clone, Copy)]
pub struct Scope {
    key: Key,
    generators_made: u64,
    epoch: u64,
    /// It starts at random for each sample, and changes with every epoch.
    turn: Option<bool>,
    /// Whether [`with_seed`] made it, so that its key is the same in every epoch.
    is_seeded: bool,
    /// Whether the epoch was asked for here, or in a scope that [`with_seed`] made here.
    has_read_epoch: bool,
}

impl Scope {
    /// Keyed by `key`.
    #[inline]
    pub fn new(key: Key) -> Self {
        Self {
            key,
            generators_made: 0,
            epoch: 0,
            turn: None,
            is_seeded: false,
            has_read_epoch: false,
        }
    }

    /// For a whole batch.
    pub fn of_batch(key: Key, epoch: u64) -> Self {
        Self { epoch, ..Self::new(key) }
    }

    /// For a sample that `identity` tells from the others in every `epoch`.
    #[inline]
    pub fn of_sample(key: Key, identity: Key, epoch: u64) -> Self {
        Self { epoch, turn: Some((identity.0 ^ epoch) & 1 == 1), ..Self::new(key) }
    }

    /// Runs `work` in this scope.
    #[inline]
    pub fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        struct Restore(Option<Scope>);

        impl Drop for Restore {
            #[inline]
            fn drop(&mut self) {
                SCOPE.set(self.0);
            }
        }

        let _outer = Restore(SCOPE.replace(Some(self)));
        work()
    }

    /// Like [`enter`](Self::enter), and the next call goes on with the draws after those of `work`.
    pub fn resume<R>(&mut self, work: impl FnOnce() -> R) -> R {
        self.enter(|| {
            let result = work();
            *self = SCOPE.get().unwrap_or(*self);
            result
        })
    }

    /// Whether anything has called [`rng`] or [`epoch`] in it, and so may give something else next time.
    pub fn has_drawn(&self) -> bool {
        self.generators_made > 0 || self.has_read_epoch
    }
}

thread_local! {
    static SCOPE: Cell<Option<Scope>> = const { Cell::new(None) };
    /// One for each sample of the `get_many` that is under way.
    static LENT_SCOPES: RefCell<Vec<Scope>> = const { RefCell::new(Vec::new()) };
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

/// Runs `work` in a scope of its own, so that its random draws depend on `seed` alone. The [`epoch`] stays
/// that of the sample or the batch in the making.
pub fn with_seed<R>(seed: u64, work: impl FnOnce() -> R) -> R {
    let epoch = SCOPE.get().map_or(0, |outer| outer.epoch);
    let mut scope = Scope { epoch, is_seeded: true, ..Scope::new(Key::new(seed)) };
    let result = scope.resume(work);
    if scope.has_read_epoch {
        read_epoch();
    }
    result
}

/// Runs `work` in a scope keyed by `key`.
#[inline]
pub fn in_scope<R>(key: Key, work: impl FnOnce() -> R) -> R {
    Scope::new(key).enter(work)
}

/// Runs `work` with `scopes` on offer to [`borrowing_scopes`].
pub fn lending_scopes<R>(scopes: &mut Vec<Scope>, work: impl FnOnce() -> R) -> R {
    swapping_scopes(scopes, |_| work())
}

/// Gives `work` the scopes that are lent on this thread, of which there may be none.
pub fn borrowing_scopes<R>(work: impl FnOnce(&mut Vec<Scope>) -> R) -> R {
    swapping_scopes(&mut Vec::new(), work)
}

fn swapping_scopes<R>(scopes: &mut Vec<Scope>, work: impl FnOnce(&mut Vec<Scope>) -> R) -> R {
    struct Swapped<'a>(&'a mut Vec<Scope>);

    impl Drop for Swapped<'_> {
        fn drop(&mut self) {
            LENT_SCOPES.with_borrow_mut(|lent| std::mem::swap(lent, self.0));
        }
    }

    LENT_SCOPES.with_borrow_mut(|lent| std::mem::swap(lent, scopes));
    let swapped = Swapped(scopes);
    work(swapped.0)
}

/// True for a sample in every other epoch. Where there are no epochs, it is a coin's toss.
pub(crate) fn is_samples_turn() -> bool {
    let toss = rng().chance(0.5);
    match SCOPE.get() {
        Some(Scope { turn: Some(turn), .. }) => turn,
        Some(Scope { is_seeded: true, .. }) => toss != (read_epoch() % 2 == 1),
        _ => toss,
    }
}

/// The epoch of the sample or the batch in the making, from 0. Outside a loader, each read of a data set's index
/// counts as an epoch, and outside a data set it is 0.
///
/// Unlike a shared variable, it is right for a batch that is made ahead of time, and after a resume.
pub fn epoch() -> u64 {
    // It takes up a stream, and the draws of every seed after it rely on that.
    rng();
    read_epoch()
}

/// Notes the reading, so that a cache refuses to freeze what depends on it.
fn read_epoch() -> u64 {
    let Some(scope) = SCOPE.get() else { return 0 };
    SCOPE.set(Some(Scope { has_read_epoch: true, ..scope }));
    scope.epoch
}

/// Whether a scope is open on this thread.
#[inline]
pub fn is_in_scope() -> bool {
    SCOPE.get().is_some()
}
