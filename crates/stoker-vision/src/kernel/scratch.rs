//! Memory for a sample's intermediate pixels, which is reused to spare the zeroing and the page faults.
//!
//! Large blocks are shared by all threads, so that a hundred readers that take turns on a few cores
//! work in the same few blocks. Small ones stay with their thread, since a lock would cost more than
//! the work on them.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::convert::Infallible;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::{LazyLock, Mutex, PoisonError};

use stoker_core::budget::Budget;
use stoker_core::machine;

use crate::failure::out_of_memory;
use crate::kernel::locality::current_core;
use crate::{Pixel, Result};

const MIN_SHARED_WORDS: usize = (32 << 10) / size_of::<u32>();
const WORDS_IN_LINE: usize = 64 / size_of::<u32>();
const OWN_BYTES: usize = 16 << 20;
const MAX_BLOCKS: usize = 2048;
/// How far back a thread looks for a block that its own core used last.
const RECENT_BLOCKS: usize = 64;

struct Pool {
    /// Each with its last user. The most recently used comes last.
    blocks: VecDeque<(usize, Vec<u32>)>,
    bytes: usize,
    max_bytes: usize,
}

static SHARED: LazyLock<Mutex<Pool>> = LazyLock::new(|| {
    let bytes = Budget::of_process().scratch_bytes(machine::cores());
    Mutex::new(Pool::new(usize::try_from(bytes).unwrap_or(usize::MAX)))
});

thread_local! {
    static OWN: RefCell<Pool> = const { RefCell::new(Pool::new(OWN_BYTES)) };
}

impl Pool {
    const fn new(max_bytes: usize) -> Self {
        Self { blocks: VecDeque::new(), bytes: 0, max_bytes }
    }

    /// Runs `work` on the pool for blocks of `words`, with a number for the user: the core in the
    /// shared pool, and the thread in its own. `None` if the thread is ending.
    fn with<R>(words: usize, work: impl FnOnce(&mut Self, usize) -> R) -> Option<R> {
        let in_pool = |own: &RefCell<Self>| {
            let user = own.as_ptr().addr();
            match words {
                ..MIN_SHARED_WORDS => work(&mut own.borrow_mut(), user),
                _ => {
                    work(&mut SHARED.lock().unwrap_or_else(PoisonError::into_inner), current_core())
                }
            }
        };
        OWN.try_with(in_pool).ok()
    }

    fn take(&mut self, words: usize, user: usize) -> Option<Vec<u32>> {
        let newest_first = (0..self.blocks.len()).rev();
        let fits = |&at: &usize| (words..=2 * words).contains(&self.blocks[at].1.len());
        let own = newest_first
            .clone()
            .take(RECENT_BLOCKS)
            .find(|at| self.blocks[*at].0 == user && fits(at));
        let (_, block) = self.blocks.remove(own.or_else(|| newest_first.clone().find(fits))?)?;
        self.bytes -= size_of_val(block.as_slice());
        Some(block)
    }

    fn put(&mut self, block: Vec<u32>, user: usize) {
        self.bytes += size_of_val(block.as_slice());
        self.blocks.push_back((user, block));
        while self.bytes > self.max_bytes || self.blocks.len() > MAX_BLOCKS {
            let (_, oldest) = self.blocks.pop_front().unwrap_or_default();
            self.bytes -= size_of_val(oldest.as_slice());
        }
    }
}

/// Frees the large blocks that nothing is using.
pub(crate) fn release_scratch() {
    Pool::with(MIN_SHARED_WORDS, |pool, _| *pool = Pool::new(pool.max_bytes));
}

/// Values that hold whatever their last user left.
pub struct Scratch<P> {
    words: Vec<u32>,
    /// The first word of the values, which starts a cache line, so that no vector lies across two.
    start: usize,
    len: usize,
    /// The user that asked for it.
    maker: usize,
    pixel: PhantomData<P>,
}

impl<P: Pixel> Scratch<P> {
    pub(crate) fn new(len: usize) -> Self {
        let Ok(scratch) = Self::allocated::<Infallible>(len, |words| Ok(vec![0; words]));
        scratch
    }

    /// For a length that a file sets, which may be past what the machine has.
    pub(crate) fn try_new(len: usize) -> Result<Self> {
        let too_large = |()| out_of_memory(len * size_of::<P>());
        Self::allocated(len, |words| bytemuck::try_zeroed_vec(words).map_err(too_large))
    }

    fn allocated<E>(
        len: usize,
        zeros: impl FnOnce(usize) -> Result<Vec<u32>, E>,
    ) -> Result<Self, E> {
        let words = (len * size_of::<P>()).div_ceil(size_of::<u32>()) + WORDS_IN_LINE;
        // Rounding up lets the varied sizes of random crops share a few blocks.
        let rounded = words.next_multiple_of((words.next_power_of_two() / 8).max(1));
        let take = |pool: &mut Pool, user| (pool.take(words, user), user);
        let (reused, maker) = Pool::with(rounded, take).unwrap_or_default();
        let words = reused.map_or_else(|| zeros(rounded), Ok)?;
        let start = words.as_ptr().addr().wrapping_neg() / size_of::<u32>() % WORDS_IN_LINE;
        Ok(Self { words, start, len, maker, pixel: PhantomData })
    }
}

impl<P> Drop for Scratch<P> {
    fn drop(&mut self) {
        let block = std::mem::take(&mut self.words);
        Pool::with(block.len(), |pool, user| {
            // A thread that batches what others read would hoard small blocks that it never needs.
            if user == self.maker || block.len() >= MIN_SHARED_WORDS {
                pool.put(block, user);
            }
        });
    }
}

impl<P: Pixel> Deref for Scratch<P> {
    type Target = [P];

    #[inline]
    fn deref(&self) -> &[P] {
        &bytemuck::cast_slice(&self.words[self.start..])[..self.len]
    }
}

impl<P: Pixel> DerefMut for Scratch<P> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [P] {
        &mut bytemuck::cast_slice_mut(&mut self.words[self.start..])[..self.len]
    }
}

impl<P: Pixel> AsRef<[P]> for Scratch<P> {
    fn as_ref(&self) -> &[P] {
        self
    }
}
