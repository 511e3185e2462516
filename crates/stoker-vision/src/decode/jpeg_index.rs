//! What a data set remembers of its JPEG files: each one's verdict, and within a budget its index.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use stoker_jpeg::Index;

use super::DecodeOptions;

/// What an index costs beside its marks, with the allocator's own bytes.
const OVERHEAD: usize = size_of::<Index>() + 16;

const UNJUDGED: u8 = 0;
const SOUND: u8 = 1;
const DAMAGED: u8 = 2;

/// One for each sample. The data set must see to it that a sample's file never changes, unless it
/// [was damaged](Self::take_damage).
pub struct JpegIndexes {
    samples: usize,
    /// Both are made at the first JPEG.
    verdicts: OnceLock<Arc<[AtomicU8]>>,
    indexes: OnceLock<Arc<[Index]>>,
}

/// One sample's verdict and index.
pub(super) struct Slot {
    sample: usize,
    verdicts: Arc<[AtomicU8]>,
    /// With the bytes that the sample's marks may take.
    indexes: Option<(Arc<[Index]>, usize)>,
}

impl JpegIndexes {
    /// Takes no memory yet.
    pub fn new(samples: usize) -> Self {
        Self { samples, verdicts: OnceLock::new(), indexes: OnceLock::new() }
    }

    /// Whether the sample's last reading found it damaged. It is then judged anew, so it may be repaired.
    pub fn take_damage(&self, sample: usize) -> bool {
        let take = |verdict: &AtomicU8| {
            verdict.load(Relaxed) == DAMAGED && verdict.swap(UNJUDGED, Relaxed) == DAMAGED
        };
        self.verdicts.get().is_some_and(|verdicts| take(&verdicts[sample]))
    }

    /// Every sample has an equal share, so that the last to be read fare no worse than the first.
    pub(super) fn slot(&self, sample: usize, options: &DecodeOptions) -> Slot {
        let share = usize::try_from(options.jpeg_index_bytes).unwrap_or(usize::MAX) / self.samples;
        let indexes = share.checked_sub(OVERHEAD).map(|bytes| (self.made(&self.indexes), bytes));
        Slot { sample, verdicts: self.made(&self.verdicts), indexes }
    }

    fn made<T: Default>(&self, all: &OnceLock<Arc<[T]>>) -> Arc<[T]> {
        all.get_or_init(|| (0..self.samples).map(|_| T::default()).collect()).clone()
    }
}

impl Slot {
    /// For a file that belongs to no data set. An index would hardly ever be followed.
    pub fn alone() -> Self {
        Self { sample: 0, verdicts: Arc::new([UNJUDGED.into()]), indexes: None }
    }

    pub fn index(&self) -> Option<(&Index, usize)> {
        self.indexes.as_ref().map(|(all, bytes)| (&all[self.sample], *bytes))
    }

    pub fn is_sound(&self) -> bool {
        self.verdicts[self.sample].load(Relaxed) == SOUND
    }

    /// Keeps the verdict of a reading of the whole file.
    pub fn remember(&self, is_sound: bool) {
        self.verdicts[self.sample].store(if is_sound { SOUND } else { DAMAGED }, Relaxed);
    }
}
