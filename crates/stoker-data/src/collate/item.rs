//! The kinds of item that hold images.

use crate::dataset::{IntoSample, MultiView, Sample};

/// Tells the kinds apart for a batcher in another crate, where the compiler cannot rule out that they overlap.
#[diagnostic::on_unimplemented(
    message = "the default batcher cannot batch items of type `{Self}`",
    note = "it takes images whose target implements `Collate`; give the loader another with `.batcher(..)`",
    note = "a burn `Batcher` goes to `.burn_batcher(..)`"
)]
pub trait Item {
    /// One of the types of this module.
    type Kind;
}

/// One image and its target.
pub struct Single;
/// Several views of an image, and its target.
pub struct Views;
/// Two samples.
pub struct Pair;

impl<I: IntoSample> Item for I {
    type Kind = Single;
}

impl<T> Item for MultiView<T> {
    type Kind = Views;
}

impl<T, U> Item for (Sample<T>, Sample<U>) {
    type Kind = Pair;
}
