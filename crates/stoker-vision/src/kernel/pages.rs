//! What the system can do and tell about large buffers.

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

/// Asks Linux for huge pages behind the part of `buffer` that has not been written yet.
/// A shuffled read or a long write then seldom waits for its address to be translated.
pub fn prefer_huge_pages<T>(buffer: &mut [T]) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let start = buffer.as_mut_ptr().cast::<u8>();
        let skipped = start.align_offset(HUGE_PAGE);
        let len = size_of_val(buffer).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
        if len > 0 {
            // SAFETY: the range lies in the buffer, and the advice changes none of its bytes. If it
            // is refused, the pages simply stay small.
            unsafe { libc::madvise(start.add(skipped).cast(), len, libc::MADV_HUGEPAGE) };
        }
    }
    #[cfg(not(target_os = "linux"))]
    let _ = buffer;
}
