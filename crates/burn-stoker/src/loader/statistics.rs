use std::fmt;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use stoker_core::stopwatch::{self, Times};

use crate::Setting;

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
    /// In the data set, outside its decoding and transforms. Slow reads overlap, so this can be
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
    /// `reading`, over the number of reads that were in flight for each worker.
    reading_per_worker: Duration,
    /// Whether there are fewer workers than cores.
    has_idle_cores: bool,
    /// Whether reads sleep, and too few are in flight to hide that.
    lacks_readers: bool,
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
            reading_per_worker: self.reading_per_worker.saturating_sub(earlier.reading_per_worker),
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
        let limiting = Self { reading: self.reading_per_worker, ..*self }.stages();
        limiting
            .filter(|(_, time)| !time.is_zero())
            .max_by_key(|&(_, time)| time)
            .map(|(stage, _)| stage)
    }

    /// What would help with the [bottleneck](Self::bottleneck), if anything is known to. Each setting
    /// is called what `name` calls it, such as [`Setting::name`].
    pub fn advice<'a>(&self, name: impl Fn(Setting) -> &'a str) -> Option<String> {
        let (stage, raise) = (self.bottleneck()?, |setting| format!("raise {}", name(setting)));
        let of_stage = match stage {
            // More reads in flight only slow a `get` that never sleeps.
            Stage::Reading => self.lacks_readers.then(|| raise(Setting::ReadsInFlight)),
            Stage::Decoding => Some(format!("keep the images in memory with {}", name(Setting::Cache))),
            Stage::Transforming => Some("crop before costly steps".into()),
            Stage::Batching => None,
            Stage::Uploading => Some("end the pipeline with ToTensor and Normalize on u8, so that an accelerator is sent bytes".into()),
        };
        let of_workers =
            (self.has_idle_cores && stage != Stage::Uploading).then(|| raise(Setting::NumWorkers));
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

pub(super) struct Recorder(Mutex<LoaderStatistics>);

impl Recorder {
    pub fn new(has_idle_cores: bool) -> Self {
        Self(Mutex::new(LoaderStatistics { has_idle_cores, ..Default::default() }))
    }

    pub fn snapshot(&self, lacks_readers: bool) -> LoaderStatistics {
        LoaderStatistics { lacks_readers, ..self.update(|statistics| *statistics) }
    }

    pub fn update<R>(&self, change: impl FnOnce(&mut LoaderStatistics) -> R) -> R {
        change(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn add_work(&self, times: &Times, reads_per_worker: usize) {
        use stopwatch::Stage::*;
        self.update(|statistics| {
            statistics.reading += times[Read];
            statistics.reading_per_worker += times[Read].div_f64(reads_per_worker as f64);
            statistics.decoding += times[Decode];
            statistics.transforming += times[Transform];
            statistics.batching += times[Batch];
            statistics.uploading += times[Upload];
        });
    }
}
