//! The random state of a sample or a batch, which its [`Context`] carries.

use std::hash::{BuildHasher, RandomState};
use std::sync::OnceLock;

use super::Generator;
pub use crate::context::scope::{Key, Scope};
use crate::context::{Context, while_set};

impl Key {
    /// The stream that this key decides.
    #[inline]
    pub fn generator(self) -> Generator {
        Generator::new(self.0)
    }
}

impl Scope {
    /// Keyed by `key`.
    #[inline]
    #[doc(hidden)]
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
    #[doc(hidden)]
    pub fn of_batch(key: Key, epoch: u64) -> Self {
        Self { epoch, ..Self::new(key) }
    }

    /// For a sample that `identity` tells from the others in every `epoch`.
    #[inline]
    #[doc(hidden)]
    pub fn of_sample(key: Key, identity: Key, epoch: u64) -> Self {
        Self { epoch, turn: Some((identity.0 ^ epoch) & 1 == 1), ..Self::new(key) }
    }

    /// Runs `work` in this scope.
    #[inline]
    pub fn enter<R>(self, work: impl FnOnce() -> R) -> R {
        Context::with(|context| self.enter_in(context, work))
    }

    /// Like [`enter`](Self::enter), where the thread's context is at hand.
    #[doc(hidden)]
    #[inline]
    pub fn enter_in<R>(self, context: &Context, work: impl FnOnce() -> R) -> R {
        while_set(&context.scope, Some(self), work)
    }

    /// Takes the place of the scope that the caller has entered, which spares a loop the restoring of that one.
    #[doc(hidden)]
    #[inline]
    pub fn replace_in(self, context: &Context) {
        context.scope.set(Some(self));
    }

    /// Like [`enter`](Self::enter), and the next call goes on with the draws after those of `work`.
    #[doc(hidden)]
    pub fn resume<R>(&mut self, work: impl FnOnce() -> R) -> R {
        self.enter(|| {
            let result = work();
            *self = current().unwrap_or(*self);
            result
        })
    }

    /// Whether anything has called [`rng`] or [`epoch`] in it, and so may give something else next time.
    #[doc(hidden)]
    pub fn has_drawn(&self) -> bool {
        self.generators_made > 0 || self.has_read_epoch
    }
}

#[inline]
fn current() -> Option<Scope> {
    Context::peek(|context| context?.scope.get())
}

/// Changes the innermost scope, if there is one.
#[inline]
fn update<R>(change: impl FnOnce(&mut Scope) -> R) -> Option<R> {
    Context::peek(|context| {
        let cell = &context?.scope;
        let mut scope = cell.get()?;
        let result = change(&mut scope);
        cell.set(Some(scope));
        Some(result)
    })
}

/// The key of the innermost scope's next stream.
#[inline]
fn next_key() -> Key {
    let next = |scope: &mut Scope| {
        scope.generators_made += 1;
        scope.key.with(scope.generators_made - 1)
    };
    update(next).unwrap_or_else(unscoped_key)
}

static UNSCOPED_HOOK: OnceLock<fn()> = OnceLock::new();

/// Has `hook` called before each draw outside any scope. Only the first hook is kept.
pub fn on_unscoped_draw(hook: fn()) {
    UNSCOPED_HOOK.get_or_init(|| hook);
}

#[cold]
fn unscoped_key() -> Key {
    UNSCOPED_HOOK.get().inspect(|hook| hook());
    Key::new(RandomState::new().hash_one(0))
}

/// A fresh generator from the innermost scope. Each call gives another stream.
///
/// Outside any scope it is seeded by the operating system, and differs from run to run.
#[inline]
pub fn rng() -> Generator {
    next_key().generator()
}

/// A scope for work on another thread, whose draws follow from the innermost scope's. Each call gives another.
///
/// ```
/// # extern crate stoker_core as burn_stoker;
/// use burn_stoker::random;
///
/// let step = || {
///     let scope = random::fork();
///     std::thread::spawn(move || scope.enter(|| random::rng().below(1 << 30))).join().unwrap()
/// };
/// assert_eq!(random::with_seed(7, step), random::with_seed(7, step));
/// ```
pub fn fork() -> Scope {
    let key = next_key();
    current().map_or(Scope::new(key), |outer| Scope { key, generators_made: 0, ..outer })
}

/// Runs `work` in a scope of its own, so that its random draws depend on `seed` alone. The [`epoch`] stays
/// that of the sample or the batch in the making.
pub fn with_seed<R>(seed: u64, work: impl FnOnce() -> R) -> R {
    let epoch = current().map_or(0, |outer| outer.epoch);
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
    struct Swapped<'a>(&'a Context, &'a mut Vec<Scope>);

    impl Drop for Swapped<'_> {
        fn drop(&mut self) {
            std::mem::swap(&mut *self.0.lent_scopes.borrow_mut(), self.1);
        }
    }

    Context::with(|context| {
        std::mem::swap(&mut *context.lent_scopes.borrow_mut(), scopes);
        let swapped = Swapped(context, scopes);
        work(swapped.1)
    })
}

/// True for a sample in every other epoch. Where there are no epochs, it is a coin's toss.
pub fn is_samples_turn() -> bool {
    let toss = rng().chance(0.5);
    match current() {
        Some(Scope { turn: Some(turn), .. }) => turn,
        Some(Scope { is_seeded: true, .. }) => toss != (read_epoch() % 2 == 1),
        _ => toss,
    }
}

/// The epoch of the sample or the batch in the making, from 0. Outside a loader, each read of a dataset's index
/// counts as an epoch, and outside a dataset it is 0.
///
/// Unlike a shared variable, it is right for a batch that is made ahead of time, and after a resume.
pub fn epoch() -> u64 {
    // It takes up a stream, and the draws of every seed after it rely on that.
    rng();
    read_epoch()
}

/// Notes the reading, so that a cache refuses to freeze what depends on it.
fn read_epoch() -> u64 {
    let read = |scope: &mut Scope| {
        scope.has_read_epoch = true;
        scope.epoch
    };
    update(read).unwrap_or(0)
}

/// Whether a scope is open on this thread.
#[inline]
pub fn is_in_scope() -> bool {
    current().is_some()
}
