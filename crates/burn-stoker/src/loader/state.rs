//! Saving a loader's place, and going back to it.

use serde::{Deserialize, Serialize};

use super::Loader;
use super::epochs::Place;
use crate::Result;
use crate::failure::argument;

const VERSION: u32 = 1;

/// A loader's place, as a few numbers that serde can store beside a checkpoint.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoaderState {
    version: u32,
    epoch: u64,
    batches: usize,
    // The rest only tells whether a state belongs to a loader. Text, since not every format holds a u64.
    seed: String,
    dataset_len: usize,
    batch_size: usize,
    drop_last: bool,
    sampler: String,
}

impl LoaderState {
    /// The epoch to go on with, counted from 0.
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    /// How many of that epoch's batches the consumer has had. Prefetched ones do not count.
    pub fn batches(&self) -> usize {
        self.batches
    }
}

impl<O: Send + 'static> Loader<O> {
    /// The place after the last batch that the latest iterator handed over.
    ///
    /// # Errors
    /// If slices of the loader, which several devices use, are in the middle of an epoch.
    pub fn state(&self) -> Result<LoaderState> {
        let place = self.epochs.place().ok_or_else(|| {
            argument(
                "the loader's slices are in the middle of an epoch; save its state between epochs",
            )
        })?;
        self.state_at(place)
    }

    /// Makes the next [`iter`](Self::iter) go on from `state`, without reading the samples before it.
    /// The workers, the prefetch and the device may differ from those that it was saved with.
    ///
    /// # Errors
    /// If the state is from a loader with other batches.
    pub fn restore(&self, state: &LoaderState) -> Result<()> {
        let place =
            Place { epoch: state.epoch, position: state.batches.saturating_mul(state.batch_size) };
        if state.version != VERSION {
            return Err(argument(format!(
                "the state's version is {}, but this release reads version {VERSION}; upgrade",
                state.version
            )));
        }
        let own = self.state_at(place)?;
        let settings = |state: &LoaderState| {
            [
                state.dataset_len.to_string(),
                state.batch_size.to_string(),
                state.drop_last.to_string(),
                state.seed.clone(),
                state.sampler.clone(),
            ]
        };
        let names = ["data set length", "batch_size", "drop_last", "seed", "sampler fingerprint"];
        if let Some((name, (saved, now))) = names
            .into_iter()
            .zip(settings(state).into_iter().zip(settings(&own)))
            .find(|(_, (saved, now))| saved != now)
        {
            return Err(argument(format!(
                "the state's {name} is {saved}, but the loader's is {now}; build the loader as it was, or start a whole epoch with set_epoch"
            )));
        }
        if state.batches > self.len() {
            return Err(argument(format!(
                "the state is at batch {}, but an epoch has {}; check that it is undamaged",
                state.batches,
                self.len()
            )));
        }
        self.epochs.set(place);
        Ok(())
    }

    fn state_at(&self, Place { epoch, position }: Place) -> Result<LoaderState> {
        let shared = &self.shared;
        // The first epoch's order tells any two samplers apart, a user's included.
        let fingerprint = match shared.fingerprint.get() {
            Some(&known) => known,
            None => shared
                .checked_order(&shared.epoch(0))
                .map(|order| *shared.fingerprint.get_or_init(|| order.fingerprint()))?,
        };
        Ok(LoaderState {
            version: VERSION,
            epoch,
            batches: position / shared.batch_size,
            seed: shared.seed.to_string(),
            dataset_len: shared.dataset_len,
            batch_size: shared.batch_size,
            drop_last: shared.drop_last,
            sampler: format!("{fingerprint:016x}"),
        })
    }
}
