//! What the operating system tells about a thread, and is told.

use std::time::{Duration, Instant};

use crate::scheduler::Probe;

/// A reading of the calling thread's clocks.
#[derive(Clone, Copy)]
pub(super) struct ThreadClock {
    wall: Instant,
    running: Duration,
    /// The time that it was ready to run while other threads had the cores. More readers would not
    /// help with that, so it must not count as sleep.
    runnable: Duration,
}

impl ThreadClock {
    /// `None` where the system does not tell a thread's time.
    pub fn now() -> Option<Self> {
        let runnable = runnable().unwrap_or_default();
        Some(Self { runnable, running: running()?, wall: Instant::now() })
    }

    pub fn since(self, earlier: Self) -> Probe {
        let running = self.running.saturating_sub(earlier.running);
        let awake = running + self.runnable.saturating_sub(earlier.runnable);
        Probe { running, sleeping: (self.wall - earlier.wall).saturating_sub(awake) }
    }
}

#[cfg(unix)]
fn running() -> Option<Duration> {
    rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime).try_into().ok()
}

/// Windows counts it in steps of 15 ms, which is longer than most samples take.
#[cfg(not(unix))]
fn running() -> Option<Duration> {
    None
}

/// The second of the three figures in `schedstat`, in nanoseconds.
fn runnable() -> Option<Duration> {
    let read = || std::fs::read_to_string("/proc/thread-self/schedstat").ok();
    let figures = cfg!(target_os = "linux").then(read)??;
    figures.split(' ').nth(1)?.parse().ok().map(Duration::from_nanos)
}

/// Asks Linux not to let this thread interrupt another as it wakes. A reader whose file has come has
/// nothing urgent to do, and would push a half-decoded image out of the cache.
#[allow(unsafe_code)]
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
