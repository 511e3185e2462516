//! Advice to the system about a reader's thread.

#![allow(unsafe_code)]

/// Asks Linux not to let this thread interrupt another as it wakes. A reader whose file has come has
/// nothing urgent to do, and would push a half-decoded image out of the cache.
pub(super) fn wake_without_interrupting() {
    #[cfg(target_os = "linux")]
    // SAFETY: 0 is the calling thread, and a `sched_param` of zeros is valid. If the change is
    // refused, the thread stays as it was.
    unsafe {
        if libc::sched_getscheduler(0) == libc::SCHED_OTHER {
            libc::sched_setscheduler(0, libc::SCHED_BATCH, &std::mem::zeroed());
        }
    }
}
