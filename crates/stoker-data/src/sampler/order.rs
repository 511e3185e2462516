use std::fmt::Debug;
use std::sync::Arc;

use stoker_vision::internal::Key;

use super::Share;
use crate::random::Generator;

/// The independent streams of one epoch.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub enum Stream {
    Order = 0,
    Sample = 1,
    Batch = 2,
}

/// All that an order may depend on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Epoch {
    seed: u64,
    number: u64,
    dataset_len: usize,
}

impl Epoch {
    /// The epoch that a loader with this seed and dataset would ask for.
    pub fn new(seed: u64, number: u64, dataset_len: usize) -> Self {
        Self { seed, number, dataset_len }
    }

    /// Counted from 0.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// The number of samples in the dataset.
    pub fn dataset_len(&self) -> usize {
        self.dataset_len
    }

    /// The generator of this seed and epoch. Every call starts the same stream.
    pub fn rng(&self) -> Generator {
        self.key(Stream::Order).generator()
    }

    /// The same for a sample in every epoch.
    #[doc(hidden)]
    pub fn identity(&self, index: usize) -> Key {
        Key::new(self.seed).with(index as u64)
    }

    #[doc(hidden)]
    pub fn key(&self, stream: Stream) -> Key {
        Key::new(self.seed).with(self.number).with(stream as u64)
    }
}

/// The dataset indices of one epoch. Collect one from an iterator, convert a `Vec`, or make one
/// [from batches](Self::from_batches).
#[derive(Debug, Clone)]
pub struct Order {
    indices: Indices,
    /// If the sampler has made the batches: the position at which each starts, and then the length.
    bounds: Option<Arc<[usize]>>,
}

#[derive(Debug, Clone)]
enum Indices {
    Counting(usize),
    Listed(Vec<usize>),
    Computed(Arc<dyn Computed>),
    /// It goes round `whole` if that is shorter.
    Shard(Box<Order>, Share),
    /// A share that is made of whole batches. It lists their samples' positions in `whole`.
    Dealt(Box<Order>, Share, Vec<usize>),
}

/// An order that is too long to list.
pub(super) trait Computed: Debug + Send + Sync {
    fn len(&self) -> usize;

    /// `position` is in range.
    fn get(&self, position: usize) -> usize;

    /// A hash of all that decides it.
    fn fingerprint(&self) -> u64;

    /// Set if positions that are this far apart are cheaper to read together than others.
    fn lanes(&self) -> Option<usize> {
        None
    }

    /// Whether it gives each sample several times in a row.
    fn has_copies(&self) -> bool {
        false
    }
}

impl Order {
    fn new(indices: Indices) -> Self {
        Self { indices, bounds: None }
    }

    /// The order of a sampler whose [batching](super::Sampler::batching) is
    /// [`Uneven`](super::Batching::Uneven). An empty batch is passed over.
    pub fn from_batches(batches: impl IntoIterator<Item: IntoIterator<Item = usize>>) -> Self {
        let (indices, bounds) = flatten(batches);
        Self { indices: Indices::Listed(indices), bounds: Some(bounds) }
    }

    /// The dataset indices of each batch, or `None` if it is left to the loader to cut them.
    pub fn batches(&self) -> Option<Vec<Vec<usize>>> {
        let batch = |pair: &[usize]| (pair[0]..pair[1]).filter_map(|at| self.get(at)).collect();
        Some(self.bounds()?.windows(2).map(batch).collect())
    }

    /// The position at which each of its batches starts, and then its length.
    #[doc(hidden)]
    pub fn bounds(&self) -> Option<&Arc<[usize]>> {
        self.bounds.as_ref()
    }

    /// How many parts processes can share out: its batches if it has any, and otherwise its samples.
    pub(super) fn parts(&self) -> usize {
        self.bounds().map_or(self.len(), |bounds| bounds.len() - 1)
    }

    pub(super) fn counting(len: usize) -> Self {
        Self::new(Indices::Counting(len))
    }

    pub(super) fn computed(order: impl Computed + 'static) -> Self {
        Self::new(Indices::Computed(Arc::new(order)))
    }

    /// `share` counts in its [`parts`](Self::parts).
    pub(super) fn shard(self, share: Share) -> Self {
        let Some(all) = self.bounds() else {
            return Self::new(Indices::Shard(Box::new(self), share));
        };
        let (positions, bounds) = flatten((0..share.len()).map(|own| {
            let shared = share.shared_position(own);
            let (passed, batch) = (shared / self.parts() * self.len(), shared % self.parts());
            passed + all[batch]..passed + all[batch + 1]
        }));
        Self { indices: Indices::Dealt(Box::new(self), share, positions), bounds: Some(bounds) }
    }

    pub(super) fn lanes(&self) -> Option<usize> {
        if let Indices::Computed(order) = &self.indices { order.lanes() } else { None }
    }

    /// Whether every index has been worked out already.
    #[doc(hidden)]
    pub fn is_listed(&self) -> bool {
        matches!(self.indices, Indices::Listed(_))
    }

    pub(super) fn is_counting(&self) -> bool {
        matches!(self.indices, Indices::Counting(_))
    }

    #[doc(hidden)]
    pub fn has_copies(&self) -> bool {
        match &self.indices {
            Indices::Computed(order) => order.has_copies(),
            Indices::Shard(whole, _) => whole.has_copies(),
            _ => false,
        }
    }

    /// Changes the order that all processes share into another of its length.
    pub(super) fn map_whole(self, change: impl FnOnce(Self) -> Self) -> Self {
        match self.indices {
            Indices::Shard(whole, share) => whole.map_whole(change).shard(share),
            _ => change(self),
        }
    }

    /// The order that all processes share, and this one's part of it.
    #[doc(hidden)]
    pub fn whole(&self) -> (&Self, Share) {
        match &self.indices {
            Indices::Shard(whole, share) | Indices::Dealt(whole, share, _) => (whole, *share),
            _ => (self, Share::all(self.parts())),
        }
    }

    /// This process's part of the shared order from `offset` on.
    #[doc(hidden)]
    pub fn starting_at(self, offset: usize) -> Self {
        let share = self.whole().1.starting_at(offset);
        match self.indices {
            _ if offset == 0 => self,
            Indices::Shard(whole, _) | Indices::Dealt(whole, ..) => whole.shard(share),
            _ => self.shard(share),
        }
    }

    /// Where `position` lies in the order that all processes share.
    #[inline]
    #[doc(hidden)]
    pub fn shared_position(&self, position: usize) -> u64 {
        match &self.indices {
            Indices::Shard(whole, share) => whole.shared_position(share.shared_position(position)),
            Indices::Dealt(whole, _, positions) => whole.shared_position(positions[position]),
            _ => position as u64,
        }
    }

    /// A hash of the order. It is the same on every process, so that one saved state serves them all.
    #[doc(hidden)]
    pub fn fingerprint(&self) -> u64 {
        match &self.indices {
            Indices::Computed(order) => order.fingerprint(),
            Indices::Shard(whole, share) | Indices::Dealt(whole, share, _) => {
                share.fingerprint(whole.fingerprint())
            }
            _ => {
                let bounds = self.bounds().into_iter().flat_map(|bounds| bounds.iter().copied());
                let words = self.iter().chain(bounds);
                words.fold(Key::new(0), |key, word| key.with(word as u64)).value()
            }
        }
    }

    /// The number of positions.
    pub fn len(&self) -> usize {
        match &self.indices {
            Indices::Counting(len) => *len,
            Indices::Listed(listed) | Indices::Dealt(.., listed) => listed.len(),
            Indices::Computed(order) => order.len(),
            Indices::Shard(_, share) => share.len(),
        }
    }

    /// Whether there are no positions.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The dataset index at `position`.
    #[inline]
    pub fn get(&self, position: usize) -> Option<usize> {
        match &self.indices {
            Indices::Counting(len) => (position < *len).then_some(position),
            Indices::Listed(indices) => indices.get(position).copied(),
            _ if position >= self.len() => None,
            Indices::Computed(order) => Some(order.get(position)),
            Indices::Shard(whole, share) => {
                whole.get(share.shared_position(position) % whole.len())
            }
            Indices::Dealt(whole, _, positions) => whole.get(positions[position] % whole.len()),
        }
    }

    /// The dataset indices, in order.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        let listed = if let Indices::Listed(indices) = &self.indices { &indices[..] } else { &[] };
        listed.iter().copied().chain((listed.len()..).map_while(|position| self.get(position)))
    }
}

/// The batches' items in a row, and the bounds of those that have any.
fn flatten(
    batches: impl IntoIterator<Item: IntoIterator<Item = usize>>,
) -> (Vec<usize>, Arc<[usize]>) {
    let (mut items, mut bounds) = (Vec::new(), vec![0]);
    for batch in batches {
        items.extend(batch);
        bounds.push(items.len());
    }
    bounds.dedup();
    (items, bounds.into())
}

impl From<Vec<usize>> for Order {
    fn from(indices: Vec<usize>) -> Self {
        Self::new(Indices::Listed(indices))
    }
}

impl FromIterator<usize> for Order {
    fn from_iter<T: IntoIterator<Item = usize>>(indices: T) -> Self {
        Vec::from_iter(indices).into()
    }
}
