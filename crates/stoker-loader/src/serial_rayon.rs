//! Keeping a user's rayon calls within their sample's random scope.
//!
//! rayon's own threads have no scope, so a step that drew on them would give other batches for the same seed.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use stoker_core::random::scope::set_unscoped_check;

/// Runs `work` on this thread, as the only thread of a rayon pool. Parallel iterators in it then run here, in
/// order. The loader's other threads already fill the cores.
pub(crate) fn as_only_rayon_thread(work: impl FnOnce() + Send + 'static) {
    let mut own = None;
    let builder = rayon::ThreadPoolBuilder::new().num_threads(1).spawn_handler(|thread| {
        own = Some(thread);
        Ok(())
    });
    // The pool is dropped at once, so its thread ends with `work`.
    builder.build().expect("it starts no thread").spawn(work);
    own.expect("the pool has one thread").run();
}

/// How many consumers are making a batch on their own threads.
static CONSUMERS_AT_WORK: AtomicUsize = AtomicUsize::new(0);

/// Runs `work` on a consumer's thread, which cannot be made a rayon thread. Meanwhile a draw on any rayon thread
/// that has no scope is a panic, which rayon hands back to the step.
pub(crate) fn refusing_rayon_draws<R>(work: impl FnOnce() -> R) -> R {
    struct AtWork;

    impl Drop for AtWork {
        fn drop(&mut self) {
            CONSUMERS_AT_WORK.fetch_sub(1, Relaxed);
        }
    }

    set_unscoped_check(|| {
        assert!(
            CONSUMERS_AT_WORK.load(Relaxed) == 0 || rayon::current_thread_index().is_none(),
            "a random draw on one of rayon's threads would not follow the seed; \
             give each task a scope from random::fork, or set num_workers above 0"
        );
    });
    CONSUMERS_AT_WORK.fetch_add(1, Relaxed);
    let _at_work = AtWork;
    work()
}
