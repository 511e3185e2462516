//! Advice to the system about large buffers.

#![allow(unsafe_code)]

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

/// Has glibc give its free pages back. It keeps those of each thread's heap for that thread, so a cache whose
/// entries many threads make would come to take several times its size.
pub fn release_free_pages() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it touches only memory that has been freed.
    unsafe {
        libc::malloc_trim(0);
    }
}
