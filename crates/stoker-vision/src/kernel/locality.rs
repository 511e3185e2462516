//! Which core a thread is on.

/// A number for the core that this thread is on, or for the thread where the system does not tell. A
/// buffer that was last used under the same number may still be in the cache.
pub fn current_core() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    #[cfg(target_os = "linux")]
    // SAFETY: it takes no arguments, and changes nothing.
    if let Ok(core) = usize::try_from(unsafe { libc::sched_getcpu() }) {
        return core;
    }
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}
