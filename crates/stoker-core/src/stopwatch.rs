//! Timing the stages of a sample's way on the thread's context.

use crate::context::Context;
pub use crate::context::stopwatch::{Stage, Stopwatch, Times};

/// [`Stopwatch::in_stage`], for code that users' steps call, which is given no context.
#[inline]
pub fn in_stage<R>(stage: Stage, work: impl FnOnce() -> R) -> R {
    Context::peek(|context| {
        let _outer = context.and_then(|context| context.stopwatch.begin(stage));
        work()
    })
}
