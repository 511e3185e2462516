//! The indexes of a data set's JPEG files, within a budget.

use std::sync::{Arc, OnceLock};

use stoker_jpeg::Index;

use super::DecodeOptions;

/// What an index costs beside its marks, with the allocator's own bytes.
const OVERHEAD: usize = size_of::<Index>() + 16;

/// One for each sample. The data set must see to it that a sample's file never changes.
pub struct JpegIndexes {
    samples: usize,
    /// Made at the first JPEG.
    all: OnceLock<Arc<[Index]>>,
}

/// One sample's index, and the bytes that its marks may take.
pub(super) struct Slot {
    all: Arc<[Index]>,
    sample: usize,
    bytes: usize,
}

impl JpegIndexes {
    /// Takes no memory yet.
    pub fn new(samples: usize) -> Self {
        Self { samples, all: OnceLock::new() }
    }

    /// Every sample has an equal share, so that the last to be read fare no worse than the first.
    pub(super) fn slot(&self, sample: usize, options: &DecodeOptions) -> Option<Slot> {
        let share = usize::try_from(options.jpeg_index_bytes).unwrap_or(usize::MAX) / self.samples;
        let bytes = share.checked_sub(OVERHEAD)?;
        let all = self.all.get_or_init(|| (0..self.samples).map(|_| Index::default()).collect());
        Some(Slot { all: all.clone(), sample, bytes })
    }
}

impl Slot {
    pub fn index(&self) -> (&Index, usize) {
        (&self.all[self.sample], self.bytes)
    }
}
