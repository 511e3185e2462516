//! How long a thread has been asleep, as it is in a slow read.

use std::time::{Duration, Instant};

/// A reading of the calling thread's clocks.
#[derive(Clone, Copy)]
pub(super) struct ThreadClock {
    wall: Instant,
    running: Duration,
    /// Ready to run while other threads had the cores. More readers would not help that.
    crowded_out: Duration,
}

impl ThreadClock {
    /// `None` where the system does not tell a thread's time.
    pub fn now() -> Option<Self> {
        Some(Self {
            crowded_out: crowded_out().unwrap_or_default(),
            running: running()?,
            wall: Instant::now(),
        })
    }

    /// How long the thread has run since `earlier`, and how long it has slept.
    pub fn since(self, earlier: Self) -> [Duration; 2] {
        let running = self.running.saturating_sub(earlier.running);
        let awake = running + self.crowded_out.saturating_sub(earlier.crowded_out);
        [running, (self.wall - earlier.wall).saturating_sub(awake)]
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
fn crowded_out() -> Option<Duration> {
    let read = || std::fs::read_to_string("/proc/thread-self/schedstat").ok();
    let figures = cfg!(target_os = "linux").then(read)??;
    figures.split(' ').nth(1)?.parse().ok().map(Duration::from_nanos)
}
