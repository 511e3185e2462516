use std::time::{Duration, Instant};

use burn_stoker::loader::{Loader, LoaderStatistics};
use burn_stoker::{Error, Result};

const TIMED_EPOCHS: usize = 3;

/// How fast a loader is when nothing else competes for the machine.
#[derive(Debug, Clone, PartialEq)]
pub struct Throughput {
    /// The median of `epochs`.
    pub images_per_second: f64,
    /// Each timed epoch's images per second.
    pub epochs: Vec<f64>,
    /// Where the time of those epochs went.
    pub statistics: LoaderStatistics,
    /// From the start of the measuring to the first batch of the epoch that warms up.
    pub first_batch: Duration,
    /// The time from opening the data to the end of the first epoch.
    pub first_epoch: Duration,
}

impl Throughput {
    /// The epochs that [`measure`](Self::measure) runs: one to warm up, and three that are timed.
    pub const EPOCHS: usize = 1 + TIMED_EPOCHS;

    /// Runs the loader, waits for its device after each epoch, and calls `progress` after each batch.
    pub fn measure<O: Send + 'static>(loader: &Loader<O>, progress: impl Fn()) -> Result<Self> {
        let (begun, first_batch) = (Instant::now(), std::cell::OnceCell::new());
        let progress = || {
            first_batch.get_or_init(|| begun.elapsed());
            progress();
        };
        let epoch = || {
            let start = Instant::now();
            loader.iter().try_for_each(|batch| batch.map(|_| progress())).map_err(Error::other)?;
            loader.device().sync().map_err(Error::other)?;
            Ok(loader.num_items() as f64 / start.elapsed().as_secs_f64())
        };
        epoch()?;
        let (first_epoch, before) = (begun.elapsed(), loader.statistics());
        let epochs = (0..TIMED_EPOCHS).map(|_| epoch()).collect::<Result<Vec<_>>>()?;
        let mut sorted = epochs.clone();
        sorted.sort_by(f64::total_cmp);
        Ok(Self {
            images_per_second: sorted[TIMED_EPOCHS / 2],
            epochs,
            statistics: loader.statistics().since(&before),
            first_batch: first_batch.get().copied().unwrap_or(first_epoch),
            first_epoch,
        })
    }
}
