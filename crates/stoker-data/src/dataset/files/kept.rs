//! The decoded pixels of a dataset that is small enough to keep them.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

use stoker_core::budget::Budget;
use stoker_core::context::Context;
use stoker_core::cpu::prefetch;
use stoker_vision::internal::{KeptImage, compact_size};

use super::source::Files;
use crate::{DecodeOptions, Image};

/// With less than this for each sample, no dataset of images fits.
const MIN_SHARE: u64 = 1 << 10;
/// A larger image waits for its second reading, so that a single pass pays for no pixel outside its crops.
const KEPT_AT_ONCE: usize = 32 << 10;

/// A file's length and its time of modification.
type Stamp = Option<(u64, SystemTime)>;
type Slot = OnceLock<(KeptImage, Stamp)>;

/// What all the datasets of the process keep.
static BYTES_IN_PROCESS: AtomicU64 = AtomicU64::new(0);

/// It keeps images while those that have been seen are on average within their share of the budget. So data that
/// fits is kept whole, and of data that does not, next to nothing is.
pub(super) struct KeptImages {
    budget: u64,
    /// It is empty if nothing may be kept.
    is_seen: Box<[AtomicBool]>,
    /// The shares of the samples that have been seen, less their bytes.
    credit: AtomicI64,
    /// It is made for the first image that is kept.
    images: OnceLock<Box<[Slot]>>,
    /// Whether each sample has a file of its own, which its user may change.
    are_loose: bool,
    bytes: AtomicU64,
}

impl KeptImages {
    pub fn new(files: &Files, options: &DecodeOptions) -> Self {
        let (len, are_loose) = (files.len(), files.are_loose());
        let budget = options.bytes_for_pixels().min(i64::MAX as u64 / 2);
        let len = if budget / MIN_SHARE >= len as u64 { len } else { 0 };
        let is_seen = (0..len).map(|_| false.into()).collect();
        Self {
            budget,
            is_seen,
            are_loose,
            credit: 0.into(),
            images: OnceLock::new(),
            bytes: 0.into(),
        }
    }

    #[inline]
    pub fn get(&self, index: usize, context: &Context) -> Option<Image> {
        let images = self.images.get()?;
        context.later_index.get().inspect(|&later| prefetch(images, later));
        let next = context.next_index.get().and_then(|next| images.get(next)?.get());
        next.inspect(|(kept, _)| kept.prefetch());
        let (kept, stamp) = images.get(index)?.get()?;
        // A file that has been touched is read again, which refuses it if it has changed or gone.
        Some(kept.image()).filter(|image| self.stamp(image) == *stamp)
    }

    #[inline]
    fn stamp(&self, image: &Image) -> Stamp {
        let file = image.path().filter(|_| self.are_loose)?.metadata().ok()?;
        Some((file.len(), file.modified().ok()?))
    }

    /// Gives `image` back, which has just been opened, or else its kept copy.
    pub fn offer(&self, index: usize, image: Image, context: &Context) -> Image {
        let Some(is_seen) = self.is_seen.get(index) else {
            return image;
        };
        let (bytes, is_new) = (compact_size(&image), !is_seen.swap(true, Relaxed));
        if is_new {
            let share = self.budget / self.is_seen.len() as u64;
            self.credit.fetch_add(share as i64 - bytes as i64, Relaxed);
        }
        let most = self.budget.max(Budget::of_process().jpeg_index_bytes());
        let reserve = |used: u64| Some(used + bytes as u64).filter(|&used| used <= most);
        if (is_new && bytes > KEPT_AT_ONCE)
            || self.credit.load(Relaxed) < 0
            || BYTES_IN_PROCESS.fetch_update(Relaxed, Relaxed, reserve).is_err()
        {
            return image;
        }
        let slots = || self.is_seen.iter().map(|_| OnceLock::new()).collect();
        let slot = &self.images.get_or_init(slots)[index];
        // A damaged file is left to fail where it would have, or to give the crops that it still can.
        if slot.get().is_none()
            && let Ok(kept) = context.on_core(|| KeptImage::new(image.clone()))
            && let copy = kept.image()
            && slot.set((kept, self.stamp(&image))).is_ok()
        {
            self.bytes.fetch_add(bytes as u64, Relaxed);
            return copy;
        }
        BYTES_IN_PROCESS.fetch_sub(bytes as u64, Relaxed);
        image
    }
}

impl Drop for KeptImages {
    fn drop(&mut self) {
        BYTES_IN_PROCESS.fetch_sub(*self.bytes.get_mut(), Relaxed);
    }
}
