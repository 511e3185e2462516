//! Host memory for batches, which comes back when the backend drops its tensor.
//!
//! A fresh buffer of this size costs a page fault for every 4 KB, which takes longer than filling it.

use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::thread::{self, ThreadId};

use stoker_core::pages::prefer_huge_pages;

use super::{Memory, Values};
use crate::{Error, ErrorKind, Result};

/// A cache line, so that no vector store straddles two. It also covers the alignment burn assumes.
const ALIGNMENT: usize = 64;
/// More than are ever in flight on one loader's usual prefetch; any further ones are freed.
const MAX_IDLE: usize = 32;

/// Each buffer, with the thread that last wrote to it.
type Idle = Mutex<Vec<(ThreadId, Vec<f32>)>>;

/// Clones share the buffers.
#[derive(Clone, Default)]
pub struct BufferPool(Arc<Idle>);

impl std::fmt::Debug for BufferPool {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("BufferPool")
    }
}

impl BufferPool {
    /// Memory for `values` of this shape.
    pub fn allocate(&self, shape: [usize; 4], values: Values) -> Result<Box<dyn Memory>> {
        Ok(Box::new(self.take(shape.iter().product::<usize>() * values.size())?))
    }

    /// `len` bytes that hold whatever the last batch left.
    pub fn take(&self, len: usize) -> Result<Lease> {
        let needed = (len + ALIGNMENT).div_ceil(size_of::<f32>());
        let (writer, mut idle) =
            (thread::current().id(), self.0.lock().unwrap_or_else(PoisonError::into_inner));
        // A buffer that this thread wrote last may still be in its core's cache.
        let rank = |&at: &usize| (idle[at].1.len() >= needed, idle[at].0 == writer);
        let position = (0..idle.len()).max_by_key(rank);
        let reused = position.map(|position| idle.remove(position).1);
        drop(idle);
        let memory =
            reused.filter(|memory| memory.len() >= needed).map_or_else(|| zeros(needed), Ok)?;
        let start = memory.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        Ok(Lease { memory, start, len, writer, home: Arc::downgrade(&self.0) })
    }
}

/// On huge pages, where the system has them.
pub fn zeros(len: usize) -> Result<Vec<f32>> {
    let mut values = untouched_zeros(len)?;
    prefer_huge_pages(&mut values);
    Ok(values)
}

/// Pages that nothing writes to take no memory.
pub(super) fn untouched_zeros<T: bytemuck::Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| {
        let bytes = len.saturating_mul(size_of::<T>());
        let message = format!(
            "there is no memory for a batch of {bytes} bytes; make the images or the batch smaller"
        );
        Error::new(ErrorKind::Io, message)
    })
}

/// A buffer that goes back to its pool when it is dropped.
pub struct Lease {
    memory: Vec<f32>,
    /// In bytes, as is `len`.
    start: usize,
    len: usize,
    writer: ThreadId,
    home: Weak<Idle>,
}

impl Lease {
    /// Shows only its first `len` bytes.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }
}

impl Memory for Lease {
    fn bytes(&self) -> &[u8] {
        self.as_ref()
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.memory)[self.start..][..self.len]
    }
}

impl AsRef<[u8]> for Lease {
    fn as_ref(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.memory)[self.start..][..self.len]
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(home) = self.home.upgrade() {
            let mut idle = home.lock().unwrap_or_else(PoisonError::into_inner);
            if idle.len() < MAX_IDLE {
                idle.push((self.writer, std::mem::take(&mut self.memory)));
            }
        }
    }
}
