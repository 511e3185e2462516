//! Splitting a thread's time among the stages of a sample's way, wherever in a call they happen.

use std::cell::Cell;
use std::ops::{AddAssign, Index};
use std::time::{Duration, Instant};

/// What a thread is doing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// Anything in a dataset that is none of the others.
    Read,
    /// Making pixels of a file's bytes.
    Decode,
    /// Running transforms.
    Transform,
    /// Rendering images into a batch, and gathering their targets.
    Batch,
    /// Handing a batch to its device.
    Upload,
    /// Waiting for other threads to free a core or memory.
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

impl FromIterator<(Stage, Duration)> for Times {
    fn from_iter<T: IntoIterator<Item = (Stage, Duration)>>(laps: T) -> Self {
        let mut times = Self::default();
        laps.into_iter().for_each(|(stage, time)| times.0[stage as usize] += time);
        times
    }
}

impl AddAssign for Times {
    fn add_assign(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(time, more)| *time += more);
    }
}

/// The part of a [`Context`](super::Context) that keeps the time.
#[derive(Default)]
pub struct Stopwatch {
    /// `None` while nobody is measuring, so that the clock is not read.
    stage: Cell<Option<Stage>>,
    /// When that stage was entered, and the times before that.
    laps: Cell<Option<(Instant, Times)>>,
}

/// Goes back to a stage when it is dropped.
pub(crate) struct Resume<'a>(&'a Stopwatch, Stage);

impl Drop for Resume<'_> {
    fn drop(&mut self) {
        self.0.switch_to(self.1);
    }
}

impl Stopwatch {
    #[cold]
    fn switch_to(&self, stage: Stage) {
        if let Some((left, (since, mut times))) =
            self.stage.replace(Some(stage)).zip(self.laps.get())
        {
            let now = Instant::now();
            times.0[left as usize] += now - since;
            self.laps.set(Some((now, times)));
        }
    }

    #[inline]
    pub(crate) fn begin(&self, stage: Stage) -> Option<Resume<'_>> {
        let outer = self.stage.get()?;
        self.switch_to(stage);
        Some(Resume(self, outer))
    }

    /// Counts the time of `work` as `stage`, but for any stages within it.
    #[inline]
    pub fn in_stage<R>(&self, stage: Stage, work: impl FnOnce() -> R) -> R {
        let _outer = self.begin(stage);
        work()
    }

    /// Runs `work`, which must not panic. The time outside other stages counts as `stage`.
    pub fn measure<R>(&self, stage: Stage, work: impl FnOnce() -> R) -> (R, Times) {
        let outer = (
            self.stage.replace(Some(stage)),
            self.laps.replace(Some((Instant::now(), Times::default()))),
        );
        let result = work();
        self.switch_to(stage);
        self.stage.set(outer.0);
        (result, self.laps.replace(outer.1).map(|(_, times)| times).unwrap_or_default())
    }
}
