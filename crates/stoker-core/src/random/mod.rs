//! Reproducible randomness for transforms and samplers.
//!
//! A transform calls [`rng`] and draws from it. The generator comes from the innermost *scope* on
//! the thread. The loader opens a scope around each sample, keyed by the seed, the epoch and the
//! sample's position in the epoch, so the draws do not depend on which worker runs it.
//!
//! ```
//! # extern crate stoker_core as burn_stoker;
//! use burn_stoker::random;
//!
//! let draw = || random::rng().below(1000);
//! assert_eq!(random::with_seed(7, draw), random::with_seed(7, draw));
//! ```
//!
//! [`with_seed`] opens a scope, as `torch.manual_seed` seeds a block of code. A thread with no scope draws from the operating system.
//! Outside a loader, a transformed dataset draws from its own seed, the index and how often that was read. In burn's stock loader a
//! `Mapper` draws in the order of its calls, which threads make unrepeatable, and the mixing batchers draw afresh on each run.
//!
//! To draw on other threads, call [`fork`] once for each task. If a loader sees a draw with no scope on one of rayon's threads, it reads
//! the sample again with its rayon calls in order on its own worker, and so for the rest of the epoch. They then draw as a plain loop
//! would, but must not wait for a `rayon::spawn`.
//!
//! The generator is xoshiro256++.

mod generator;
#[doc(hidden)]
pub mod scope;

pub use generator::Generator;
pub use scope::{Scope, epoch, fork, rng, with_seed};
