//! Splitting a thread's time among the stages of a sample's way, wherever in a call they happen.

use std::cell::Cell;
use std::ops::{AddAssign, Index};
use std::time::{Duration, Instant};

/// What a thread is doing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// Anything in a data set that is none of the others.
    Read,
    /// Making pixels of a file's bytes.
    Decode,
    /// Running transforms.
    Transform,
    /// Rendering images into a batch, and gathering their targets.
    Batch,
    /// Handing a batch to its device.
    Upload,
    /// Waiting for other threads to leave it room.
    Queue,
}

/// The time spent in each stage.
#[derive(Debug, Clone, Copy, Default)]
pub struct Times([Duration; 6]);

impl Times {
    /// The same shares of another total.
    #[must_use]
    pub fn scaled_to(self, total: Duration) -> Self {
        let own = self.0.iter().sum::<Duration>().max(Duration::from_nanos(1));
        Self(self.0.map(|time| total.mul_f64(time.div_duration_f64(own))))
    }
}

impl Index<Stage> for Times {
    type Output = Duration;

    fn index(&self, stage: Stage) -> &Duration {
        &self.0[stage as usize]
    }
}

impl AddAssign for Times {
    fn add_assign(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(time, more)| *time += more);
    }
}

thread_local! {
    /// `None` while nobody is measuring, so that the clock is not read.
    static STAGE: Cell<Option<Stage>> = const { Cell::new(None) };
    /// When that stage was entered, and the times before that.
    static LAPS: Cell<Option<(Instant, Times)>> = const { Cell::new(None) };
}

#[cold]
fn switch_to(stage: Stage) {
    if let Some((left, (since, mut times))) = STAGE.replace(Some(stage)).zip(LAPS.get()) {
        let now = Instant::now();
        times.0[left as usize] += now - since;
        LAPS.set(Some((now, times)));
    }
}

/// Counts the time of `work` as `stage`, but for any stages within it.
#[inline]
pub fn in_stage<R>(stage: Stage, work: impl FnOnce() -> R) -> R {
    struct Resume(Option<Stage>);

    impl Drop for Resume {
        #[inline]
        fn drop(&mut self) {
            if let Some(outer) = self.0 {
                switch_to(outer);
            }
        }
    }

    let _outer = Resume(STAGE.get().inspect(|_| switch_to(stage)));
    work()
}

/// Runs `work`, which must not panic. The time outside other stages counts as `stage`.
pub fn measure<R>(stage: Stage, work: impl FnOnce() -> R) -> (R, Times) {
    let outer =
        (STAGE.replace(Some(stage)), LAPS.replace(Some((Instant::now(), Times::default()))));
    let result = work();
    switch_to(stage);
    STAGE.set(outer.0);
    (result, LAPS.replace(outer.1).map(|(_, times)| times).unwrap_or_default())
}
