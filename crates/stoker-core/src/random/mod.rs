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

mod generator;
#[doc(hidden)]
pub mod scope;

pub use generator::Generator;
pub use scope::{Scope, epoch, fork, rng, with_seed};
