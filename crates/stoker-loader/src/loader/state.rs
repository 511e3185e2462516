//! Saving how far a loader has come, and resuming from there.

use serde::{Deserialize, Serialize};
use stoker_core::failure::argument;
use stoker_core::{Error, Result};
use stoker_data::sampler::{Order, Share};

use super::RawLoader;
use super::epochs::Point;
use super::fingerprint::DataFingerprint;

const VERSION: u32 = 3;
const PAIR_VERSION: u32 = 1;

/// What tells a loader's sampler from others. The first epoch's order tells even a user's.
#[derive(Clone, Copy)]
pub(super) struct Identity {
    /// A hash of the order that all processes share.
    fingerprint: u64,
    /// As version 1 has it, which includes the number of processes.
    old_fingerprint: u64,
    pub share: Share,
}

impl Identity {
    pub fn of(first_order: &Order) -> Self {
        let (whole, share) = first_order.whole();
        let (fingerprint, is_whole) = (whole.fingerprint(), std::ptr::eq(whole, first_order));
        let old_fingerprint = if is_whole { fingerprint } else { share.fingerprint(fingerprint) };
        Self { fingerprint, old_fingerprint, share }
    }
}

/// How far a loader has come, as a few numbers that serde can store beside a checkpoint.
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
    // The fingerprint, from version 2 the processes and the offset, and from version 3 the data's
    // fingerprint, with spaces between. Formats such as bincode could not read an older state if these
    // were new fields.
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

/// How far two loaders side by side have come. serde can store it beside a checkpoint.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PairState {
    version: u32,
    loaders: [LoaderState; 2],
}

impl PairState {
    /// The state of each loader.
    pub fn loaders(&self) -> &[LoaderState; 2] {
        &self.loaders
    }
}

#[cold]
fn too_new(version: u32, latest: u32) -> Error {
    argument(format!(
        "the state's version is {version}, but this release reads up to version {latest}; upgrade"
    ))
}

impl RawLoader {
    /// The state of two loaders side by side.
    pub fn state_of_pair([first, second]: [&Self; 2]) -> Result<PairState> {
        Ok(PairState { version: PAIR_VERSION, loaders: [first.state()?, second.state()?] })
    }

    /// Restores both loaders, or neither.
    pub fn restore_pair(loaders: [&Self; 2], state: &PairState) -> Result<()> {
        if state.version != PAIR_VERSION {
            return Err(too_new(state.version, PAIR_VERSION));
        }
        let point_of = |side: usize, name: &str| {
            loaders[side].point_of(&state.loaders[side]).map_err(|error| error.with_context(name))
        };
        let points = [point_of(0, "the first loader")?, point_of(1, "the second loader")?];
        loaders.iter().zip(points).for_each(|(loader, point)| loader.epochs.set(point));
        Ok(())
    }

    /// Where the consumer is: after the last batch that it was handed, or before that if it was an error.
    pub fn state(&self) -> Result<LoaderState> {
        let point = self.epochs.consumer_point().ok_or_else(|| {
            argument(
                "the loader's slices are in the middle of an epoch; save its state between epochs",
            )
        })?;
        self.state_at(point)
    }

    /// Makes the next epoch go on from `state`, which another number of processes may have saved.
    pub fn restore(&self, state: &LoaderState) -> Result<()> {
        self.point_of(state).map(|point| self.epochs.set(point))
    }

    /// Where this loader goes on from `state`, if that is one of its own.
    fn point_of(&self, state: &LoaderState) -> Result<Point> {
        let (settings, identity) = (&self.shared.settings, self.identity()?);
        let own_batch_size = self.shared.shape.batch_size;
        let damaged =
            |what: String| argument(format!("the state is {what}; check that it is undamaged"));
        let number =
            |text: &str| text.parse::<usize>().map_err(|_| damaged(format!("wrong at {text:?}")));
        let mut data = DataFingerprint::default();
        let (fingerprint, own_fingerprint, processes, offset) =
            match (state.version, &Vec::from_iter(state.sampler.split(' '))[..]) {
                (1, &[fingerprint]) => {
                    (fingerprint, identity.old_fingerprint, identity.share.processes, 0)
                }
                (2, &[fingerprint, processes, offset]) => {
                    (fingerprint, identity.fingerprint, number(processes)?, number(offset)?)
                }
                (3, &[fingerprint, processes, offset, text]) => {
                    data = DataFingerprint::parse(text)
                        .ok_or_else(|| damaged(format!("wrong at {text:?}")))?;
                    (fingerprint, identity.fingerprint, number(processes)?, number(offset)?)
                }
                (1..=VERSION, _) => return Err(damaged("wrong in its sampler".into())),
                (version, _) => return Err(too_new(version, VERSION)),
            };
        let batch_size =
            if processes == identity.share.processes { own_batch_size } else { state.batch_size };
        for (name, saved, now) in [
            ("dataset length", state.dataset_len.to_string(), settings.dataset_len.to_string()),
            ("batch_size", state.batch_size.to_string(), batch_size.to_string()),
            ("drop_last", state.drop_last.to_string(), settings.drop_last.to_string()),
            ("seed", state.seed.clone(), settings.seed.to_string()),
            ("sampler fingerprint", fingerprint.into(), format!("{own_fingerprint:016x}")),
        ] {
            if saved != now {
                return Err(argument(format!(
                    "the state's {name} is {saved}, but the loader's is {now}; build the loader as it was, or start a whole epoch with set_epoch"
                )));
            }
        }
        if let Some(difference) = data.difference(self.data_fingerprint()) {
            return Err(argument(format!(
                "the state was saved on {difference}; open the data as it was, or start a whole epoch with set_epoch"
            )));
        }
        // However the order is dealt, the steps so far have used the start of it.
        let saved_step = batch_size.saturating_mul(processes);
        let used = saved_step.saturating_mul(state.batches).saturating_add(offset);
        let whole_len = match self.shared.shape.bounds {
            Some(_) => self.shared.checked_order(&self.epoch_of(state.epoch))?.whole().1.whole_len,
            None => identity.share.whole_len,
        };
        let most = whole_len.div_ceil(saved_step.max(1));
        if state.batches > most || offset > whole_len {
            return Err(damaged(format!("at batch {}, but an epoch has {most}", state.batches)));
        }
        let step = own_batch_size.saturating_mul(identity.share.processes);
        let (position, offset) = (used / step * own_batch_size, used % step);
        Ok(Point { epoch: state.epoch, position, offset })
    }

    fn identity(&self) -> Result<&Identity> {
        let shared = &self.shared;
        let identity = match shared.identity.get() {
            Some(known) => known,
            None => {
                let order = shared.checked_order(&shared.first_epoch())?;
                shared.identity.get_or_init(|| Identity::of(&order))
            }
        };
        if !shared.shape.batch_size.is_multiple_of(identity.share.group) {
            return Err(argument(format!(
                "the sampler deals by batches of {}, but batch_size is {}; make them alike",
                identity.share.group, shared.shape.batch_size
            )));
        }
        Ok(identity)
    }

    fn data_fingerprint(&self) -> &DataFingerprint {
        let settings = &self.shared.settings;
        self.shared.data.get_or_init(|| DataFingerprint::of(settings.dataset_len, &settings.keys))
    }

    fn state_at(&self, Point { epoch, position, offset }: Point) -> Result<LoaderState> {
        let (settings, Identity { fingerprint, share, .. }) =
            (&self.shared.settings, self.identity()?);
        let data = self.data_fingerprint();
        let batch_size = self.shared.shape.batch_size;
        Ok(LoaderState {
            version: VERSION,
            epoch,
            batches: position / batch_size,
            seed: settings.seed.to_string(),
            dataset_len: settings.dataset_len,
            batch_size,
            drop_last: settings.drop_last,
            sampler: format!("{fingerprint:016x} {} {offset} {data}", share.processes),
        })
    }
}
