//! What a dataset remembers of its JPEG files: each one's verdict, and within a budget its index.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use stoker_jpeg::Index;

use super::DecodeOptions;

/// What an index costs beside its marks, with the allocator's own bytes.
const OVERHEAD: usize = size_of::<Index>() + 16;

/// Past so many samples, several share a byte, which has the verdict of the one that was judged last.
const MOST_VERDICTS: usize = 1 << 26;
/// The byte's other bits tell which of them that was.
const VERDICT_BITS: u32 = 2;
const MOST_SHARING: usize = 1 << (u8::BITS - VERDICT_BITS);

const UNJUDGED: u8 = 0;
const SOUND: u8 = 1;
const DAMAGED: u8 = 2;

/// One for each sample. The dataset must see to it that a sample's file never changes, unless it
/// [was damaged](Self::take_damage).
pub struct JpegIndexes {
    samples: usize,
    verdict_bytes: usize,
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
        Self::with_verdicts(samples, MOST_VERDICTS)
    }

    fn with_verdicts(samples: usize, most: usize) -> Self {
        let verdict_bytes = samples.min(most).max(samples.div_ceil(MOST_SHARING));
        Self { samples, verdict_bytes, verdicts: OnceLock::new(), indexes: OnceLock::new() }
    }

    /// Whether the sample's last reading found it damaged. It is then judged anew, so it may be repaired.
    pub fn take_damage(&self, sample: usize) -> bool {
        self.verdicts.get().is_some_and(|verdicts| {
            let (byte, tag) = place(verdicts, sample);
            byte.load(Relaxed) == tag | DAMAGED
                && byte.compare_exchange(tag | DAMAGED, UNJUDGED, Relaxed, Relaxed).is_ok()
        })
    }

    /// Every sample has an equal share, so that the last to be read fare no worse than the first.
    pub(super) fn slot(&self, sample: usize, options: &DecodeOptions) -> Slot {
        let share = usize::try_from(options.jpeg_index_bytes).unwrap_or(usize::MAX) / self.samples;
        let indexes =
            share.checked_sub(OVERHEAD).map(|bytes| (made(&self.indexes, self.samples), bytes));
        Slot { sample, verdicts: made(&self.verdicts, self.verdict_bytes), indexes }
    }
}

fn made<T: Default>(all: &OnceLock<Arc<[T]>>, len: usize) -> Arc<[T]> {
    all.get_or_init(|| (0..len).map(|_| T::default()).collect()).clone()
}

/// The byte of a sample's verdict, and the bits that show it to be that sample's.
fn place(verdicts: &[AtomicU8], sample: usize) -> (&AtomicU8, u8) {
    (&verdicts[sample % verdicts.len()], ((sample / verdicts.len()) as u8) << VERDICT_BITS)
}

impl Slot {
    /// For a file that belongs to no dataset. An index would hardly ever be followed.
    pub fn alone() -> Self {
        Self { sample: 0, verdicts: Arc::new([UNJUDGED.into()]), indexes: None }
    }

    pub fn index(&self) -> Option<(&Index, usize)> {
        self.indexes.as_ref().map(|(all, bytes)| (&all[self.sample], *bytes))
    }

    pub fn is_sound(&self) -> bool {
        let (byte, tag) = place(&self.verdicts, self.sample);
        byte.load(Relaxed) == tag | SOUND
    }

    /// Keeps the verdict of a reading of the whole file.
    pub fn remember(&self, is_sound: bool) {
        let (byte, tag) = place(&self.verdicts, self.sample);
        byte.store(tag | if is_sound { SOUND } else { DAMAGED }, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sample_never_takes_the_verdict_of_one_that_shares_its_byte() {
        let (indexes, options) = (JpegIndexes::with_verdicts(200, 2), DecodeOptions::default());
        for judged in 0..200 {
            let slot = indexes.slot(judged, &options);
            slot.remember(true);
            assert!((0..200).filter(|&own| indexes.slot(own, &options).is_sound()).eq([judged]));
            slot.remember(false);
            assert!((0..200).filter(|&own| indexes.take_damage(own)).eq([judged]));
        }
        assert_eq!(indexes.verdicts.get().unwrap().len(), 4);
    }
}
