//! Keeping the draws of a user's rayon calls within their sample's random scope.
//!
//! rayon's threads have no scope, so a step that draws on them would give other batches for the same seed. No draw
//! says whose it is. So once one is seen during a user's code, that code runs again with its rayon calls on its own
//! thread, and so does the rest of the epoch. If the draw was someone else's, no batch changes.

#![allow(unsafe_code, reason = "rayon takes only closures that could leave this thread")]

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use stoker_core::random::scope::on_unscoped_draw;

/// The draws that rayon's threads have made outside any scope.
static STRAY_DRAWS: AtomicU64 = AtomicU64::new(0);

/// Whether an epoch's rayon calls have been made serial.
pub(crate) struct SerialRayon(AtomicBool);

impl SerialRayon {
    pub fn new() -> Self {
        on_unscoped_draw(|| {
            STRAY_DRAWS.fetch_add(rayon::current_thread_index().is_some().into(), Relaxed);
        });
        Self(AtomicBool::new(false))
    }

    /// `None` if `work` may have drawn on rayon's threads. Every later call is then serial.
    #[inline]
    pub fn attempt<R>(&self, work: impl FnOnce() -> R) -> Option<R> {
        if self.0.load(Relaxed) {
            return Some(serially(work));
        }
        let (before, result) = (STRAY_DRAWS.load(Relaxed), work());
        if STRAY_DRAWS.load(Relaxed) == before {
            return Some(result);
        }
        self.0.store(true, Relaxed);
        None
    }

    /// Runs `work` once, or twice if the first run may have drawn on rayon's threads.
    #[inline]
    pub fn run<R>(&self, mut work: impl FnMut() -> R) -> R {
        self.attempt(&mut work).unwrap_or_else(|| serially(work))
    }
}

/// Runs `work` with this thread as the only one of a rayon pool, so that its parallel iterators run here, in order.
#[cold]
fn serially<R>(work: impl FnOnce() -> R) -> R {
    struct Job(*mut dyn FnMut());

    // SAFETY: the job is run by the thread that made it, since the pool has no other.
    unsafe impl Send for Job {}

    assert!(
        rayon::current_thread_index().is_none(),
        "a random draw on one of rayon's threads would not follow the seed; give each task a scope from random::fork"
    );
    let (mut work, mut outcome, mut thread) = (Some(work), None, None);
    let mut run = || outcome = work.take().map(|work| catch_unwind(AssertUnwindSafe(work)));
    // SAFETY: only the lifetime changes, and the job has ended before this function returns.
    let job = Job(unsafe {
        std::mem::transmute::<*mut (dyn FnMut() + '_), *mut dyn FnMut()>(&raw mut run)
    });
    let builder = rayon::ThreadPoolBuilder::new().num_threads(1).spawn_handler(|own| {
        thread = Some(own);
        Ok(())
    });
    // The pool is dropped at once, so its thread's loop ends with the job.
    builder.build().expect("it starts no thread").spawn(move || {
        let job = job;
        // SAFETY: `run` is alive, and nothing else uses it meanwhile.
        unsafe { (*job.0)() }
    });
    thread.expect("the pool has one thread").run();
    outcome.expect("the job has run").unwrap_or_else(|panic| resume_unwind(panic))
}
