//! What a loader knows of the batch in the making.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use stoker_core::context::Context;

use super::shared::{SharedBuffer, SharedBuffers};
use crate::Error;

/// This library's batchers take it as an argument. A user's batcher, and any that it wraps, finds it through
/// the thread's [`Context`].
#[derive(Default)]
pub struct BatchContext {
    /// Each item's index in the loader's dataset. It is empty outside a loader.
    pub indices: Vec<usize>,
    /// Whether the sampler gives samples several times on purpose.
    pub has_copies: bool,
    /// For each view, the memory that its images were rendered into ahead of the batch.
    buffers: RefCell<Vec<Option<Arc<SharedBuffer>>>>,
}

/// The dataset indices of the items that a `Loader` has handed to the batcher on this thread. It is empty
/// anywhere else, burn's own loader included.
#[doc(hidden)]
pub fn current_indices() -> Vec<usize> {
    BatchContext::current().indices.clone()
}

impl BatchContext {
    /// For the items at `indices`. It takes what has been rendered into `buffers`.
    pub fn new(indices: Vec<usize>, has_copies: bool, buffers: &SharedBuffers) -> Self {
        Self { indices, has_copies, buffers: buffers.take().into() }
    }

    /// That of the loader which has called a batcher on this thread, or an empty one.
    pub fn current() -> Rc<Self> {
        Context::peek(|context| context?.provided()).unwrap_or_default()
    }

    /// The indices of `count` items, or none if a batcher that wraps the caller has added or dropped some.
    pub fn indices_of(&self, count: usize) -> Vec<usize> {
        if self.indices.len() == count { self.indices.clone() } else { Vec::new() }
    }

    /// The context of the items at `positions` among `count`, as a batch of their own.
    pub fn subset(&self, count: usize, positions: &[usize]) -> Self {
        let all = self.indices_of(count);
        let indices = positions.iter().filter_map(|&position| all.get(position).copied()).collect();
        Self { indices, has_copies: self.has_copies, buffers: RefCell::default() }
    }

    /// Makes `error` name the samples at `positions` among `count` items.
    #[cold]
    pub fn blame(&self, error: Error, count: usize, positions: &[usize]) -> Error {
        match self.indices.len() == count {
            true => {
                error.with_samples(Vec::from_iter(positions.iter().map(|&at| self.indices[at])))
            }
            false => error.with_context(format!("batch positions {positions:?}")),
        }
    }

    pub(super) fn take_buffer(&self, view: usize) -> Option<Arc<SharedBuffer>> {
        self.buffers.borrow_mut().get_mut(view)?.take()
    }
}
