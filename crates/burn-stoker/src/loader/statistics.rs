use std::fmt;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// Where a loader's time has gone since it was built.
///
/// If `waiting` is a large share of a training run, data is the bottleneck. The other times are
/// summed over the workers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoaderStatistics {
    /// The batches handed to the consumer, failed ones included.
    pub batches: u64,
    /// How long the consumer waited for them.
    pub waiting: Duration,
    /// In the data set, outside its transforms. The split from `transforming` is estimated from
    /// every eighth sample.
    pub reading: Duration,
    /// In transforms, which includes decoding a JPEG, since that waits for the crop.
    pub transforming: Duration,
    /// In the batcher, outside its uploads. Pads, crops, flips and scalings are done here.
    pub batching: Duration,
    /// Handing images to the device. An accelerator may go on with that afterwards.
    pub uploading: Duration,
}

impl LoaderStatistics {
    /// What has been added since `earlier`, such as in one epoch.
    #[must_use]
    pub fn since(&self, earlier: &Self) -> Self {
        Self {
            batches: self.batches.saturating_sub(earlier.batches),
            waiting: self.waiting.saturating_sub(earlier.waiting),
            reading: self.reading.saturating_sub(earlier.reading),
            transforming: self.transforming.saturating_sub(earlier.transforming),
            batching: self.batching.saturating_sub(earlier.batching),
            uploading: self.uploading.saturating_sub(earlier.uploading),
        }
    }
}

impl fmt::Display for LoaderStatistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { batches, waiting, reading, transforming, batching, uploading } = self;
        write!(
            f,
            "waited {waiting:.2?} for {batches} batches; spent {reading:.2?} reading, \
             {transforming:.2?} transforming, {batching:.2?} batching and {uploading:.2?} uploading"
        )
    }
}

#[derive(Default)]
pub(super) struct Recorder(Mutex<LoaderStatistics>);

impl Recorder {
    pub fn update<R>(&self, change: impl FnOnce(&mut LoaderStatistics) -> R) -> R {
        change(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
