//! Where a loader's time has gone, and what would help.

use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use stoker_core::Setting;
use stoker_core::stopwatch::{self, Times};

/// Where a loader's time has gone since it was built.
///
/// If `waiting` is a large share of a training run, data is the bottleneck. The other times are
/// summed over the loader's threads. For small samples, their shares are estimated from every eighth.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoaderStatistics {
    /// The batches handed to the consumer, failed ones included.
    pub batches: u64,
    /// How long the consumer waited for them.
    pub waiting: Duration,
    /// In the dataset, outside its decoding and transforms. Slow reads overlap, so this can be
    /// far longer than they held anything up.
    pub reading: Duration,
    /// Making pixels of files.
    pub decoding: Duration,
    /// In transforms.
    pub transforming: Duration,
    /// In the batcher, outside its uploads. Pads, crops, flips and scalings are done here.
    pub batching: Duration,
    /// Handing images to the device. An accelerator may go on with that afterwards.
    pub uploading: Duration,
    /// What this library's batchers have handed to the device: pixels, draws and targets.
    pub bytes_sent: u64,
    /// Each stage's time, as if the workers had done it all. There may be more readers than workers,
    /// and fewer uploaders.
    per_worker: [Duration; 5],
    /// The part of the batching in `per_worker` that the uploaders did, which more workers would not help.
    batching_by_uploaders: Duration,
    /// Whether there are fewer workers than cores.
    has_idle_cores: bool,
    /// Whether reads sleep, and too few are in flight to hide that.
    lacks_readers: bool,
    /// Whether the device runs the transforms, which then count as uploading.
    pub(crate) is_offloaded: bool,
}

/// The stages of a sample's way to the device.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is a field of LoaderStatistics")]
pub enum Stage {
    Reading,
    Decoding,
    Transforming,
    Batching,
    Uploading,
}

impl Stage {
    /// As the field of [`LoaderStatistics`] is called.
    pub fn name(self) -> &'static str {
        match self {
            Self::Reading => "reading",
            Self::Decoding => "decoding",
            Self::Transforming => "transforming",
            Self::Batching => "batching",
            Self::Uploading => "uploading",
        }
    }
}

impl LoaderStatistics {
    /// What has been added since `earlier`, such as in one epoch.
    #[must_use]
    pub fn since(&self, earlier: &Self) -> Self {
        Self {
            batches: self.batches.saturating_sub(earlier.batches),
            waiting: self.waiting.saturating_sub(earlier.waiting),
            reading: self.reading.saturating_sub(earlier.reading),
            decoding: self.decoding.saturating_sub(earlier.decoding),
            transforming: self.transforming.saturating_sub(earlier.transforming),
            batching: self.batching.saturating_sub(earlier.batching),
            uploading: self.uploading.saturating_sub(earlier.uploading),
            bytes_sent: self.bytes_sent.saturating_sub(earlier.bytes_sent),
            per_worker: std::array::from_fn(|at| {
                self.per_worker[at].saturating_sub(earlier.per_worker[at])
            }),
            batching_by_uploaders: self
                .batching_by_uploaders
                .saturating_sub(earlier.batching_by_uploaders),
            ..*self
        }
    }

    /// Each stage's time, in the order of a sample's way.
    pub fn stages(&self) -> impl ExactSizeIterator<Item = (Stage, Duration)> + use<> {
        [
            (Stage::Reading, self.reading),
            (Stage::Decoding, self.decoding),
            (Stage::Transforming, self.transforming),
            (Stage::Batching, self.batching),
            (Stage::Uploading, self.uploading),
        ]
        .into_iter()
    }

    /// The stage that limits the loader's speed most. `None` until it has done anything.
    pub fn bottleneck(&self) -> Option<Stage> {
        let limiting = self.stages().map(|(stage, _)| stage).zip(self.per_worker);
        limiting
            .filter(|(_, time)| !time.is_zero())
            .max_by_key(|&(_, time)| time)
            .map(|(stage, _)| stage)
    }

    /// What would help with the [bottleneck](Self::bottleneck), if anything is known to. Each setting
    /// is called what `name` calls it, such as [`Setting::name`].
    pub fn advice<N: fmt::Display>(&self, name: impl Fn(Setting) -> N) -> Option<String> {
        let (stage, raise) = (self.bottleneck()?, |setting| format!("raise {}", name(setting)));
        let is_on_uploaders = match stage {
            Stage::Batching => self.batching_by_uploaders > self.per_worker[stage as usize] / 2,
            stage => stage == Stage::Uploading,
        };
        let of_stage = match stage {
            // More reads in flight only slow a `get` that never sleeps.
            Stage::Reading => self.lacks_readers.then(|| raise(Setting::ReadsInFlight)),
            Stage::Decoding => Some(format!("keep the images in memory with {}", name(Setting::Cache))),
            Stage::Transforming => Some("crop before costly steps".into()),
            Stage::Batching => is_on_uploaders.then(|| "move the batcher's work on the host into the dataset, since few threads use an accelerator".into()),
            Stage::Uploading if self.is_offloaded => Some("try the transforms on the host, since the device cannot keep up".into()),
            Stage::Uploading => Some("end the pipeline with ToTensor and Normalize on u8, so that an accelerator is sent bytes".into()),
        };
        let of_workers =
            (self.has_idle_cores && !is_on_uploaders).then(|| raise(Setting::NumWorkers));
        of_stage
            .into_iter()
            .chain(of_workers)
            .reduce(|first, second| format!("{first}, or {second}"))
    }
}

impl fmt::Display for LoaderStatistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let stages: Vec<_> =
            self.stages().map(|(stage, time)| format!("{time:.2?} {}", stage.name())).collect();
        write!(
            f,
            "waited {:.2?} for {} batches; spent {}",
            self.waiting,
            self.batches,
            stages.join(", ")
        )?;
        if let Some(stage) = self.bottleneck() {
            write!(f, "; the bottleneck is {}", stage.name())?;
        }
        self.advice(Setting::name).map_or(Ok(()), |advice| write!(f, ": {advice}"))
    }
}

pub(crate) struct Recorder(Mutex<LoaderStatistics>);

impl Recorder {
    pub fn new(has_idle_cores: bool) -> Self {
        Self(Mutex::new(LoaderStatistics { has_idle_cores, ..Default::default() }))
    }

    fn lock(&self) -> MutexGuard<'_, LoaderStatistics> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn snapshot(&self, lacks_readers: bool) -> LoaderStatistics {
        LoaderStatistics { lacks_readers, ..*self.lock() }
    }

    pub fn add_wait(&self, time: Duration, got_batch: bool) {
        let mut statistics = self.lock();
        statistics.batches += u64::from(got_batch);
        statistics.waiting += time;
    }

    pub fn add_sent(&self, bytes: usize) {
        if bytes > 0 {
            self.lock().bytes_sent += bytes as u64;
        }
    }

    /// Adds a task of a worker or a reader. Only reads overlap, since all else takes a core.
    pub fn add_work(&self, times: &Times, reads_per_worker: f64) {
        let mut per_worker = by_stage(times);
        per_worker[0] = per_worker[0].div_f64(reads_per_worker);
        self.lock().add(times, per_worker);
    }

    /// Adds a task of an uploader.
    pub fn add_upload(&self, times: &Times, uploaders_per_worker: f64) {
        let per_worker = by_stage(times).map(|time| time.div_f64(uploaders_per_worker));
        let mut statistics = self.lock();
        statistics.add(times, per_worker);
        statistics.batching_by_uploaders += per_worker[Stage::Batching as usize];
    }
}

fn by_stage(times: &Times) -> [Duration; 5] {
    use stopwatch::Stage::*;
    [Read, Decode, Transform, Batch, Upload].map(|stage| times[stage])
}

impl LoaderStatistics {
    fn add(&mut self, times: &Times, per_worker: [Duration; 5]) {
        let Self { reading, decoding, transforming, batching, uploading, .. } = self;
        let totals = [reading, decoding, transforming, batching, uploading];
        totals.into_iter().zip(by_stage(times)).for_each(|(total, time)| *total += time);
        self.per_worker.iter_mut().zip(per_worker).for_each(|(total, time)| *total += time);
    }
}

#[cfg(test)]
mod tests {
    use stopwatch::Stage::*;

    use super::*;

    fn times(seconds: &[(stopwatch::Stage, u64)]) -> Times {
        seconds.iter().map(|&(stage, seconds)| (stage, Duration::from_secs(seconds))).collect()
    }

    #[test]
    fn the_slowest_stage_is_named_with_what_would_help() {
        assert_eq!(Recorder::new(true).snapshot(false).bottleneck(), None);
        for (slow, has_idle_cores, lacks_readers, end) in [
            (Read, false, false, "the bottleneck is reading"),
            (Read, false, true, "is reading: raise reads_in_flight"),
            (Read, true, true, "raise reads_in_flight, or raise num_workers"),
            (
                Transform,
                true,
                false,
                "is transforming: crop before costly steps, or raise num_workers",
            ),
            (Batch, true, true, "is batching: raise num_workers"),
            (Upload, true, false, "so that an accelerator is sent bytes"),
        ] {
            let recorder = Recorder::new(has_idle_cores);
            recorder.add_work(&times(&[(Read, 1), (Decode, 2), (Queue, 50), (slow, 5)]), 1.0);
            let report = recorder.snapshot(lacks_readers).to_string();
            assert!(report.ends_with(end), "{report}");
        }
    }

    #[test]
    fn a_stage_counts_by_how_many_threads_share_it() {
        let recorder = Recorder::new(true);
        recorder.add_work(&times(&[(Read, 90), (Decode, 10)]), 10.0);
        let earlier = recorder.snapshot(false);
        assert_eq!((earlier.bottleneck(), earlier.reading.as_secs()), (Some(Stage::Decoding), 90));

        recorder.add_upload(&times(&[(Batch, 2)]), 2.0 / 16.0);
        let later = recorder.snapshot(false);
        assert!(later.to_string().ends_with("since few threads use an accelerator"), "{later}");
        recorder.add_work(&times(&[(Transform, 1)]), 1.0);
        assert_eq!(recorder.snapshot(false).since(&later).bottleneck(), Some(Stage::Transforming));
    }
}
