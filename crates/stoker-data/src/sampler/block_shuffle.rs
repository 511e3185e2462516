use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use stoker_vision::internal::Key;

use super::keyed::Keyed;
use super::order::Computed;
use super::{Blocks, Epoch, Order, Sampler, Sharded, Stream, check_one_each};
use crate::Result;
use crate::failure::argument;
use crate::random::Generator;

const LARGEST_DEFAULT_WINDOW: u64 = 1 << 30;
/// The default window is no more than this part of the data.
const WINDOWS_IN_DATA: u64 = 16;
const MAX_LANES: usize = 1 << 20;
/// At least about so many samples of an order are listed at a time.
const SEGMENT_LEN: usize = 1 << 17;
/// Workers near the end of one segment read the next too.
const LISTED_SEGMENTS: usize = 3;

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
///
/// Choose it only if the data does not fit in the cache, and make the window up to two thirds of the cache. Data that was shuffled
/// before it was packed mixes well with any window. Data that is sorted by class needs a few GiB, and mixes least in an epoch's first and last batches.
/// Each of its [`lanes`](Self::lanes) has its own window, so a machine's disk cache must hold one for each lane of its processes.
#[derive(Debug, Clone)]
#[must_use]
pub struct BlockShuffleSampler {
    blocks: Arc<Blocks>,
    /// The size of all the blocks.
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
            lanes.push(Lane { first_block, passed, len: own_len, segments: OnceLock::new() });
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
    segments: OnceLock<Segments>,
}

/// The part of a block that is in a lane.
#[derive(Debug)]
struct Piece {
    /// In bytes along the lane.
    start: f64,
    places: Range<usize>,
    /// As it is before the piece's first sample.
    rng: Generator,
}

impl Piece {
    /// Each sample's place, and where along the lane it has moved to.
    fn moved(&self, rng: &mut Generator, window: f64) -> impl Iterator<Item = (f64, usize)> {
        self.places.clone().map(move |place| (self.start + rng.uniform(0.0, window), place))
    }
}

/// A lane's order, which is listed a stretch at a time so that its memory does not grow with the data.
#[derive(Debug)]
struct Segments {
    pieces: Vec<Piece>,
    window: f64,
    /// In bytes along the lane. It is no less than the window.
    width: f64,
    /// Each one's first position, and then the lane's length.
    starts: Vec<usize>,
    /// The latest that were read, each with its number.
    listed: RwLock<VecDeque<(usize, Vec<usize>)>>,
}

impl Segments {
    fn list(&self, segment: usize, blocks: &Blocks) -> Vec<usize> {
        let mut moved = Vec::with_capacity(self.starts[segment + 1] - self.starts[segment]);
        let of = |offset: f64| (offset / self.width) as usize;
        for piece in self
            .pieces
            .iter()
            .filter(|own| (of(own.start)..=of(own.start + self.window)).contains(&segment))
        {
            let mut rng = piece.rng.clone();
            let own =
                piece.moved(&mut rng, self.window).filter(|&(offset, _)| of(offset) == segment);
            // The bits of numbers that are not negative sort as the numbers do.
            moved.extend(
                own.map(|(offset, place)| Keyed::new((offset.to_bits(), blocks.index(place)))),
            );
        }
        Keyed::sorted(&moved)
    }

    fn get(&self, position: usize, blocks: &Blocks) -> usize {
        let segment = self.starts.partition_point(|&start| start <= position) - 1;
        let find = |listed: &VecDeque<(usize, Vec<usize>)>| {
            Some(listed.iter().find(|own| own.0 == segment)?.1[position - self.starts[segment]])
        };
        let known = find(&self.listed.read().unwrap_or_else(PoisonError::into_inner));
        known.unwrap_or_else(|| {
            let mut listed = self.listed.write().unwrap_or_else(PoisonError::into_inner);
            find(&listed).unwrap_or_else(|| {
                listed.truncate(LISTED_SEGMENTS - 1);
                listed.push_front((segment, self.list(segment, blocks)));
                listed[0].1[position - self.starts[segment]]
            })
        })
    }
}

impl Lanes {
    /// Draws every sample's move once, to count each segment's.
    fn segments(&self, number: usize) -> Segments {
        let (&Lane { first_block, mut passed, len, .. }, blocks) =
            (&self.lanes[number], &self.sampler.blocks);
        let (window, mut rng) =
            (self.sampler.rounded_window(), self.key.with(number as u64).generator());
        let width =
            window.max(self.sampler.bytes as f64 * SEGMENT_LEN as f64 / blocks.samples() as f64);
        let (mut pieces, mut starts, mut start, mut left) = (Vec::new(), vec![0], 0.0, len);
        for &block in &self.shuffled[first_block..] {
            let all = blocks.places(block);
            let first = all.start + std::mem::take(&mut passed);
            let piece = Piece { start, places: first..all.end.min(first + left), rng: rng.clone() };
            starts.resize(((start + window) / width) as usize + 2, 0);
            piece
                .moved(&mut rng, window)
                .for_each(|(offset, _)| starts[(offset / width) as usize + 1] += 1);
            (start, left) = (start + blocks.bytes(block) as f64, left - piece.places.len());
            pieces.push(piece);
            if left == 0 {
                break;
            }
        }
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        Segments { pieces, window, width, starts, listed: RwLock::default() }
    }
}

impl Computed for Lanes {
    fn len(&self) -> usize {
        self.sampler.blocks.samples()
    }

    fn get(&self, position: usize) -> usize {
        let lane = position % self.sampler.lanes;
        let segments = self.lanes[lane].segments.get_or_init(|| self.segments(lane));
        segments.get(position / self.sampler.lanes, &self.sampler.blocks)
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

#[cfg(test)]
mod tests {
    use super::*;

    /// The definition: every sample is moved, and then all are sorted.
    #[test]
    fn segments_give_the_order_of_one_sort() {
        let blocks =
            Arc::new(Blocks::new((0..90).map(|at| (5000 + 37 * at, 1000 + 50 * (at as u64 % 7)))));
        let (len, bytes) = (blocks.samples(), (0..90).map(|block| blocks.bytes(block)).sum());
        let sampler = BlockShuffleSampler { blocks: blocks.clone(), bytes, window: None, lanes: 1 };
        let (key, window) = (Key::new(3), sampler.rounded_window());
        let lane = Lane { first_block: 0, passed: 0, len, segments: OnceLock::new() };
        let lanes = Lanes { sampler, key, shuffled: (0..90).rev().collect(), lanes: vec![lane] };

        let (mut rng, mut start, mut moved) = (key.with(0).generator(), 0.0, Vec::new());
        for block in (0..90).rev() {
            moved.extend(
                blocks.places(block).map(|place| (start + rng.uniform(0.0, window), place)),
            );
            start += blocks.bytes(block) as f64;
        }
        moved.sort_by(|one, other| one.0.total_cmp(&other.0));
        assert!((0..len).map(|position| lanes.get(position)).eq(moved.iter().map(|own| own.1)));
        assert!(lanes.lanes[0].segments.get().unwrap().starts.len() > LISTED_SEGMENTS + 1);
    }
}
