//! Memory for pixels: shared, immutable buffers, and the per-thread pool that scratch comes from.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::convert::Infallible;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use crate::{Error, Pixel, Result};

/// Pixel values of any depth, aligned for that depth.
#[derive(Clone)]
pub(crate) struct Buffer(Arc<dyn Storage>);

trait Storage: Send + Sync {
    fn bytes(&self) -> &[u8];
}

struct Owner<O, P>(O, PhantomData<P>);

impl<O: AsRef<[P]> + Send + Sync, P: Pixel> Storage for Owner<O, P> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self.0.as_ref())
    }
}

/// Aligned so that two reference counts never share a cache line.
#[repr(align(128))]
struct Alias(Buffer);

impl Storage for Alias {
    fn bytes(&self) -> &[u8] {
        self.0.bytes()
    }
}

impl Buffer {
    pub fn new<P: Pixel>(owner: impl AsRef<[P]> + Send + Sync + 'static) -> Self {
        Self(Arc::new(Owner(owner, PhantomData)))
    }

    /// The same memory behind a reference count of its own.
    pub fn alias(&self) -> Self {
        Self(Arc::new(Alias(self.clone())))
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        self.0.bytes()
    }
}

/// What one thread keeps for reuse: enough for the intermediate images of a large batch.
const POOL_BYTES: usize = 128 << 20;
const POOL_BLOCKS: usize = 1024;

#[derive(Default)]
struct Pool {
    /// The most recently used block, which is the likeliest to be in the cache, comes last.
    blocks: VecDeque<Vec<u32>>,
    bytes: usize,
}

thread_local! {
    static POOL: RefCell<Pool> = RefCell::default();
}

impl Pool {
    fn take(&mut self, words: usize) -> Option<Vec<u32>> {
        let fits = |block: &Vec<u32>| (words..=2 * words).contains(&block.len());
        let block = self.blocks.remove(self.blocks.iter().rposition(fits)?)?;
        self.bytes -= size_of_val(block.as_slice());
        Some(block)
    }

    fn put(&mut self, block: Vec<u32>) {
        self.bytes += size_of_val(block.as_slice());
        self.blocks.push_back(block);
        while self.bytes > POOL_BYTES || self.blocks.len() > POOL_BLOCKS {
            let oldest = self.blocks.pop_front().unwrap_or_default();
            self.bytes -= size_of_val(oldest.as_slice());
        }
    }
}

/// Memory that holds whatever its last user left. Reuse spares the zeroing and the page faults.
pub(crate) struct Scratch<P> {
    words: Vec<u32>,
    len: usize,
    pixel: PhantomData<P>,
}

impl<P: Pixel> Scratch<P> {
    pub fn new(len: usize) -> Self {
        let Ok(scratch) = Self::allocated::<Infallible>(len, |words| Ok(vec![0; words]));
        scratch
    }

    /// For a length that a file sets, which may be past what the machine has.
    pub fn try_new(len: usize) -> Result<Self> {
        let too_large = |()| Error::out_of_memory(len * size_of::<P>());
        Self::allocated(len, |words| bytemuck::try_zeroed_vec(words).map_err(too_large))
    }

    fn allocated<E>(
        len: usize,
        zeros: impl FnOnce(usize) -> Result<Vec<u32>, E>,
    ) -> Result<Self, E> {
        let words = (len * size_of::<P>()).div_ceil(size_of::<u32>()).max(1);
        // Rounding up lets the varied sizes of random crops share a few blocks.
        let rounded = words.next_multiple_of((words.next_power_of_two() / 8).max(1));
        let reused = POOL.try_with(|pool| pool.borrow_mut().take(words)).ok().flatten();
        Ok(Self { words: reused.map_or_else(|| zeros(rounded), Ok)?, len, pixel: PhantomData })
    }
}

impl<P> Drop for Scratch<P> {
    fn drop(&mut self) {
        // When the thread is ending the pool may be gone, and the block is simply freed.
        let _ = POOL.try_with(|pool| pool.borrow_mut().put(std::mem::take(&mut self.words)));
    }
}

impl<P: Pixel> Deref for Scratch<P> {
    type Target = [P];

    #[inline]
    fn deref(&self) -> &[P] {
        &bytemuck::cast_slice(&self.words)[..self.len]
    }
}

impl<P: Pixel> DerefMut for Scratch<P> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [P] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.len]
    }
}

impl<P: Pixel> AsRef<[P]> for Scratch<P> {
    fn as_ref(&self) -> &[P] {
        self
    }
}
