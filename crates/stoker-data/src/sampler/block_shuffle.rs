use std::sync::{Arc, OnceLock};

use stoker_vision::internal::Key;

use super::order::Computed;
use super::{Blocks, Epoch, Order, Sampler, Sharded, Stream, check_one_each};
use crate::Result;
use crate::failure::argument;

const LARGEST_DEFAULT_WINDOW: u64 = 1 << 30;
/// The default window is no more than this part of the data.
const WINDOWS_IN_DATA: u64 = 16;
const MAX_LANES: usize = 1 << 20;

/// Every sample, in an order that reads few parts of the data at a time. It is for remote data that
/// is larger than the disk cache, of which it fetches each byte about once an epoch.
///
/// The blocks, of about 8 MiB, are shuffled and laid end to end. Each sample then moves from the start
/// of its block by a random distance within a window. That mixes less well than `shuffle(true)`.
///
/// ```no_run
/// # extern crate stoker_data as burn_stoker;
/// # use burn_stoker::prelude::*;
/// let train = WebDataset::open("s3://bucket/train-{0000..1023}.tar")?;
/// let sampler = BlockShuffleSampler::new(&train)?.window(8 << 30);
/// # Ok::<(), burn_stoker::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct BlockShuffleSampler {
    blocks: Arc<Blocks>,
    /// Of all the blocks.
    bytes: u64,
    window: Option<u64>,
    lanes: usize,
}

impl BlockShuffleSampler {
    /// For `dataset`, and any wrapper round it that keeps its indices.
    pub fn new(dataset: &impl Sharded) -> Result<Self> {
        let blocks = dataset.blocks()?;
        let bytes =
            (0..blocks.count()).map(|block| blocks.bytes(block)).fold(0, u64::saturating_add);
        Ok(Self { blocks: blocks.into(), bytes, window: None, lanes: 1 })
    }

    /// The bytes of a lane that are in use at a time. More mix better, and the disk cache must hold them
    /// with half as much to spare. The default is 1 GiB, or a sixteenth of a lane if that is less.
    pub fn window(self, bytes: u64) -> Self {
        Self { window: Some(bytes), ..self }
    }

    /// Cuts the shuffled blocks into so many lanes, and takes a sample from each in turn. Under a
    /// [`DistributedSampler`](super::DistributedSampler) whose number of processes divides this, each
    /// fetches only its own lanes. To resume on another number, give a multiple of both.
    pub fn lanes(self, lanes: usize) -> Self {
        Self { lanes, ..self }
    }

    /// In whole blocks, since a part of one takes all its room.
    fn rounded_window(&self) -> f64 {
        let default =
            (self.bytes / self.lanes as u64 / WINDOWS_IN_DATA).min(LARGEST_DEFAULT_WINDOW);
        let block = (self.bytes as f64 / self.blocks.count().max(1) as f64).max(1.0);
        (self.window.unwrap_or(default) as f64 / block).floor().max(1.0) * block
    }
}

impl Sampler for BlockShuffleSampler {
    fn order(&self, epoch: &Epoch) -> Order {
        let mut shuffled = Vec::from_iter(0..self.blocks.count());
        epoch.rng().shuffle(&mut shuffled);
        let (len, mut lanes) = (self.blocks.samples(), Vec::new());
        let (mut first_block, mut passed) = (0, 0);
        for lane in 0..self.lanes.min(len) {
            while passed >= self.blocks.places(shuffled[first_block]).len() {
                passed -= self.blocks.places(shuffled[first_block]).len();
                first_block += 1;
            }
            let own_len = (len - lane).div_ceil(self.lanes);
            lanes.push(Lane { first_block, passed, len: own_len, indices: OnceLock::new() });
            passed += own_len;
        }
        Order::computed(Lanes {
            sampler: self.clone(),
            key: epoch.key(Stream::Order),
            shuffled,
            lanes,
        })
    }

    fn validate(&self, dataset_len: usize) -> Result<()> {
        if !(1..=MAX_LANES).contains(&self.lanes) {
            return Err(argument(format!("lanes is {}; give from 1 to {MAX_LANES}", self.lanes)));
        }
        check_one_each("places in blocks", self.blocks.samples(), dataset_len)
    }
}

/// One epoch's order. A lane is listed only once it is read, so a process lists only its own.
#[derive(Debug)]
struct Lanes {
    sampler: BlockShuffleSampler,
    key: Key,
    shuffled: Vec<usize>,
    lanes: Vec<Lane>,
}

#[derive(Debug)]
struct Lane {
    /// Among the shuffled blocks.
    first_block: usize,
    /// So many of that block's samples belong to earlier lanes.
    passed: usize,
    len: usize,
    indices: OnceLock<Vec<usize>>,
}

impl Lanes {
    fn list(&self, number: usize) -> Vec<usize> {
        let (Lane { first_block, passed, len, .. }, blocks) =
            (&self.lanes[number], &self.sampler.blocks);
        let (window, mut rng, mut end) =
            (self.sampler.rounded_window(), self.key.with(number as u64).generator(), 0.0);
        let with_starts = self.shuffled[*first_block..].iter().flat_map(|&block| {
            let start = end;
            end += blocks.bytes(block) as f64;
            blocks.places(block).map(move |place| (start, blocks.index(place)))
        });
        // The bits of numbers that are not negative sort as the numbers do.
        let moved = with_starts
            .skip(*passed)
            .take(*len)
            .map(|(start, index)| (f64::to_bits(start + rng.uniform(0.0, window)), index));
        let mut moved = Vec::from_iter(moved);
        moved.sort_unstable();
        moved.iter().map(|&(_, index)| index).collect()
    }
}

impl Computed for Lanes {
    fn len(&self) -> usize {
        self.sampler.blocks.samples()
    }

    fn get(&self, position: usize) -> usize {
        let lane = position % self.sampler.lanes;
        self.lanes[lane].indices.get_or_init(|| self.list(lane))[position / self.sampler.lanes]
    }

    fn fingerprint(&self) -> u64 {
        let BlockShuffleSampler { blocks, lanes, .. } = &self.sampler;
        let key = self.key.with(*lanes as u64).with(self.sampler.rounded_window().to_bits());
        let with_block = |key: Key, block| {
            key.with(blocks.index(blocks.places(block).end - 1) as u64).with(blocks.bytes(block))
        };
        (0..blocks.count()).fold(key, with_block).value()
    }

    fn lanes(&self) -> Option<usize> {
        Some(self.sampler.lanes)
    }
}
