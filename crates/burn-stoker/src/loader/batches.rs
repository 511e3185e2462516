use std::fmt;
use std::ops::Range;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use burn::data::dataloader::{DataLoaderIterator, Progress};
use burn::data::dataset::DatasetError;
use burn::tensor::Device;

use super::epochs::{Cursor, FINISHED};
use super::job::{Effort, Job};
use super::pool::Feed;
use super::source::{Assignment, Loaded, Pass};
use super::{Loader, Shared};
use crate::Result;
use crate::sampler::Epoch;

/// The batches of one epoch, in order.
///
/// A batch that fails comes out as an `Err` in its place, and the batches after it follow.
/// `Error::from` gives back the [`Error`](crate::Error) inside. Dropping the iterator cancels what
/// was prefetched.
pub struct Batches<O> {
    // The feeds come first, so that they are cancelled before the threads are waited for.
    supply: Supply,
    next_epoch: NextEpoch,
    shared: Arc<Shared<O>>,
    epoch: Epoch,
    device: Device,
    positions: Range<usize>,
    /// Those of the next epoch, which are more if this one has an offset.
    all_positions: Range<usize>,
    cursor: Cursor,
    /// Positions before this one have been handed to the consumer.
    delivered: usize,
    /// How many of those were skipped.
    skipped: usize,
}

enum Supply {
    Threads(Feed),
    Consumer(Pass),
    /// The sampler has failed. The error is given once.
    None(Option<crate::Error>),
}

enum NextEpoch {
    NotBegun,
    Begun(HeadStart),
    /// Its own iterator is to meet the sampler's error, or has been left the head start.
    Left,
}

/// An epoch whose first batches were begun before anybody asked for it.
struct HeadStart {
    epoch: Epoch,
    positions: Range<usize>,
    device: Device,
    feed: Feed,
}

/// At most one for each slice and device.
#[derive(Default)]
pub(super) struct HeadStarts(Mutex<Vec<HeadStart>>);

impl HeadStarts {
    fn leave(&self, head_start: HeadStart) {
        let _outdated = self.take(&head_start.positions, &head_start.device);
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(head_start);
    }

    fn take(&self, positions: &Range<usize>, device: &Device) -> Option<HeadStart> {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_same =
            |other: &Device| other == device && other.is_autodiff() == device.is_autodiff();
        let position =
            all.iter().position(|each| each.positions == *positions && is_same(&each.device))?;
        Some(all.swap_remove(position))
    }
}

impl<O: Send + 'static> Batches<O> {
    pub(super) fn start(loader: &Loader<O>) -> Self {
        let (place, cursor) = loader.epochs.advance();
        let (shared, device, mut positions) =
            (loader.shared.clone(), loader.device.clone(), loader.positions.clone());
        let epoch = shared.epoch(place.epoch);
        if let Some(identity) = shared.identity.get().filter(|_| place.offset > 0) {
            let end = identity
                .share
                .starting_at(place.offset)
                .len()
                .clamp(positions.start, positions.end);
            positions = shared.without_dropped(positions.start..end);
        }
        let start = place.position.clamp(positions.start, positions.end);
        let is_whole = start == positions.start && place.offset == 0;
        let head_start = shared.head_starts.take(&loader.positions, &device);
        let supply = match head_start.filter(|begun| begun.epoch == epoch && is_whole) {
            Some(begun) => Supply::Threads(begun.feed),
            None => shared.supply(epoch, place.offset, &device, start..positions.end, None),
        };
        if let Supply::None(_) = supply {
            positions = 0..0;
        }
        let delivered = start.min(positions.end);
        let next_epoch = NextEpoch::NotBegun;
        let batches = Self {
            supply,
            next_epoch,
            shared,
            epoch,
            device,
            positions,
            all_positions: loader.positions.clone(),
            cursor,
            delivered,
            skipped: 0,
        };
        batches.move_cursor();
        batches
    }

    fn move_cursor(&self) {
        self.cursor.store(
            if self.delivered < self.positions.end { self.delivered } else { FINISHED },
            Ordering::Relaxed,
        );
    }

    /// Skipped samples are counted here, in order, so that the workers have no say in the verdict.
    fn take_next(&mut self) -> Result<Option<O>> {
        let start = self.delivered;
        self.delivered += self.shared.batch_size.min(self.positions.end - start);
        self.move_cursor();
        let loaded = match &self.supply {
            Supply::Threads(feed) => {
                feed.next().map(|loaded| *loaded.downcast().expect("the feed is of this loader"))
            }
            Supply::Consumer(pass) => {
                let mut effort = Effort::default();
                let loaded =
                    self.shared.source.whole(pass, &Job::new(start..self.delivered), &mut effort);
                self.shared.statistics.add_work(&effort.times, 1);
                Ok(loaded)
            }
            Supply::None(_) => unreachable!("an epoch with no order has no positions"),
        };
        self.look_ahead();
        let Loaded { batch, skipped } = loaded?;
        self.skipped += skipped.len();
        let verdict = self.shared.skipped.record(&skipped, self.skipped, self.positions.len());
        batch.and_then(|batch| verdict.map(|()| batch))
    }

    /// Where reads are slow, begins the next epoch as this one runs out, and leaves that to the next
    /// iterator once this one is through.
    fn look_ahead(&mut self) {
        let (Supply::Threads(feed), Some(pool)) = (&self.supply, &self.shared.pool) else { return };
        let batches_left = (self.positions.end - self.delivered).div_ceil(self.shared.batch_size);
        if matches!(self.next_epoch, NextEpoch::NotBegun)
            && self.shared.reads_across_epochs
            && pool.would_read_past(batches_left)
        {
            let epoch = self.shared.epoch(self.epoch.number().wrapping_add(1));
            let (positions, device) = (self.all_positions.clone(), self.device.clone());
            self.next_epoch =
                match self.shared.supply(epoch, 0, &device, positions.clone(), Some(feed)) {
                    Supply::Threads(feed) => {
                        NextEpoch::Begun(HeadStart { epoch, positions, device, feed })
                    }
                    _ => NextEpoch::Left,
                };
        }
        if batches_left == 0
            && let NextEpoch::Begun(head_start) =
                std::mem::replace(&mut self.next_epoch, NextEpoch::Left)
        {
            self.shared.head_starts.leave(head_start);
        }
    }
}

impl<O: Send + 'static> Shared<O> {
    fn supply(
        &self,
        epoch: Epoch,
        offset: usize,
        device: &Device,
        positions: Range<usize>,
        follows: Option<&Feed>,
    ) -> Supply {
        let pass = match self.checked_order(&epoch) {
            Ok(order) => Pass { epoch, order: order.starting_at(offset), device: device.clone() },
            Err(error) => return Supply::None(Some(error)),
        };
        let Some(pool) = &self.pool else { return Supply::Consumer(pass) };
        Supply::Threads(pool.open(
            Arc::new(Assignment { source: self.source.clone(), pass }),
            positions,
            follows,
        ))
    }
}

impl<O: Send + 'static> Iterator for Batches<O> {
    type Item = Result<O, DatasetError>;

    fn next(&mut self) -> Option<Self::Item> {
        let start = Instant::now();
        let mut item = if let Supply::None(failure) = &mut self.supply {
            failure.take().map(Err)
        } else {
            None
        };
        while item.is_none() && self.delivered < self.positions.end {
            item = self.take_next().transpose();
        }
        self.shared.statistics.update(|statistics| {
            statistics.batches += u64::from(item.is_some());
            statistics.waiting += start.elapsed();
        });
        item.map(|batch| batch.map_err(DatasetError::new))
    }
}

impl<O: Send + 'static> DataLoaderIterator<O> for Batches<O> {
    fn progress(&self) -> Progress {
        Progress::new(
            self.delivered - self.positions.start,
            self.positions.len(),
            Some("items".to_owned()),
        )
    }
}

impl<O> fmt::Debug for Batches<O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batches")
            .field("epoch", &self.epoch)
            .field("delivered", &self.delivered)
            .finish_non_exhaustive()
    }
}
