//! Going through the epochs of one loader or of several, a batch of each at every step.

use stoker_core::Result;
use stoker_core::failure::argument;

use super::RawLoader;
use super::batches::RawBatches;
use crate::job::AnyBatch;

/// Starts a loader's next epoch.
pub type StartEpoch = Box<dyn Fn() -> RawBatches + Send + Sync>;

/// The steps of some loaders, each of which goes through its epochs at its own pace.
pub struct RawEndless(Vec<Side>);

struct Side {
    batches: RawBatches,
    start_epoch: StartEpoch,
}

impl Side {
    fn next_batch(&mut self) -> Result<AnyBatch> {
        let batch = self.batches.next().or_else(|| {
            self.batches = (self.start_epoch)();
            self.batches.next()
        });
        batch.unwrap_or_else(|| {
            Err(argument(
                "a whole epoch has no batches, so it cannot go on without end; check that the dataset and the sampler have samples",
            ))
        })
    }
}

impl RawEndless {
    /// Each loader goes on from where its state stands.
    pub fn new(loaders: impl IntoIterator<Item = (RawLoader, StartEpoch)>) -> Self {
        let side = |(loader, start_epoch): (RawLoader, StartEpoch)| {
            if let Some(point) = loader.epochs.consumer_point() {
                loader.epochs.set(point);
            }
            Side { batches: start_epoch(), start_epoch }
        };
        Self(loaders.into_iter().map(side).collect())
    }

    /// A batch of each loader, or the first of their errors.
    ///
    /// Every loader takes its step even if another fails, so that they stay in step with a run that does not.
    /// A state that is saved at the error has none of them past it.
    pub fn next_step(&mut self) -> Result<Vec<AnyBatch>> {
        let results = Vec::from_iter(self.0.iter_mut().map(Side::next_batch));
        let step: Result<_> = results.into_iter().collect();
        for side in &mut self.0 {
            if step.is_err() {
                side.batches.uncount_latest();
            } else if side.batches.is_finished() {
                // The next epoch's first batches are made while the consumer uses this one's last.
                side.batches = (side.start_epoch)();
            }
        }
        step
    }
}
