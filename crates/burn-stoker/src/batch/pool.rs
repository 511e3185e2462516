//! Host memory for batches, which comes back when the backend drops its tensor.
//!
//! A fresh buffer of this size costs a page fault for every 4 KB, which takes longer than filling it.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use burn::tensor::{AllocationProperty, Bytes};

/// A cache line, so that no vector store straddles two. It also covers the alignment burn assumes.
const ALIGNMENT: usize = 64;
/// More than are ever in flight on one loader's usual prefetch; any further ones are freed.
const MAX_IDLE: usize = 32;

type Idle = Mutex<Vec<Vec<u8>>>;

#[derive(Clone, Default)]
pub(super) struct BufferPool(Arc<Idle>);

impl BufferPool {
    /// `len` bytes that hold whatever the last batch left.
    pub fn take(&self, len: usize) -> Lease {
        let needed = len + ALIGNMENT;
        let reused = self.0.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let memory =
            reused.filter(|memory| memory.len() >= needed).unwrap_or_else(|| vec![0; needed]);
        let start = memory.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        Lease { memory, start, len, home: Arc::downgrade(&self.0) }
    }
}

pub(super) struct Lease {
    memory: Vec<u8>,
    start: usize,
    len: usize,
    home: Weak<Idle>,
}

impl Lease {
    pub fn values_mut<T: bytemuck::Pod>(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.memory[self.start..][..self.len])
    }

    /// Lends the memory to burn, which copies it only if it is to be changed in place.
    pub fn into_bytes(self) -> Bytes {
        Bytes::from_shared(bytes::Bytes::from_owner(self), AllocationProperty::Native)
    }
}

impl AsRef<[u8]> for Lease {
    fn as_ref(&self) -> &[u8] {
        &self.memory[self.start..][..self.len]
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(home) = self.home.upgrade() {
            let mut idle = home.lock().unwrap_or_else(PoisonError::into_inner);
            if idle.len() < MAX_IDLE {
                idle.push(std::mem::take(&mut self.memory));
            }
        }
    }
}
