//! One buffer that several threads render a batch's images into, each as soon as it is read.
//!
//! An image that has been rendered shows its slot from then on. So it is still a whole image, and a
//! batch that turns out otherwise than planned, with a sample skipped say, copies from the slots.

#![allow(unsafe_code)]

use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use stoker_core::context::Context;
use stoker_core::stopwatch::Stage;
use stoker_vision::internal::{adopt, finish_of, source_in_place, unfinished};

use super::{Allocate, BatchBuffer, Values};
use crate::{Image, Pixel, Result};

pub(super) struct SharedBuffer {
    /// Nothing reaches its memory through it while the buffer is shared.
    buffer: BatchBuffer,
    start: NonNull<u8>,
    slot_bytes: usize,
    is_taken: Box<[AtomicBool]>,
    /// Set once an image has not suited it. The batch will not use it, so no more is written.
    is_spoilt: AtomicBool,
}

// SAFETY: the memory is the buffer's, which any thread may own. Each slot is written by the one
// thread that took it, and is read only after that.
unsafe impl Send for SharedBuffer {}
// SAFETY: as above.
unsafe impl Sync for SharedBuffer {}

impl SharedBuffer {
    fn new(mut buffer: BatchBuffer) -> Self {
        let [slots, sides @ ..] = buffer.shape;
        let slot_bytes = sides.iter().product::<usize>() * buffer.values.size();
        let start = NonNull::from(&mut buffer.memory.bytes_mut()[..slots * slot_bytes]).cast();
        Self {
            buffer,
            start,
            slot_bytes,
            is_taken: (0..slots).map(|_| AtomicBool::new(false)).collect(),
            is_spoilt: AtomicBool::new(false),
        }
    }

    fn slot(&self, position: usize) -> *mut [u8] {
        assert!(position < self.is_taken.len());
        let start = self.start.as_ptr().wrapping_add(position * self.slot_bytes);
        std::ptr::slice_from_raw_parts_mut(start, self.slot_bytes)
    }

    /// Writes `values` into a slot, which then becomes the source of `image`.
    fn fill<P: Pixel>(
        self: Arc<Self>,
        position: usize,
        values: &Image,
        image: &mut Image,
    ) -> Result<()> {
        assert!(!self.is_taken[position].swap(true, Relaxed), "a slot is rendered once");
        // SAFETY: the slot lies in the buffer, and this is the one call that has taken it.
        values.write_to::<P>(bytemuck::cast_slice_mut(unsafe { &mut *self.slot(position) }))?;
        adopt::<P>(image, Filled { shared: self, position });
        Ok(())
    }

    /// Whether it is just what rendering `images` in `form` would give.
    pub fn holds(&self, images: &[Image], form: Values) -> bool {
        let is_in_slot = |(position, image): (usize, &Image)| {
            source_in_place(image).is_some_and(|source| std::ptr::eq(source, self.slot(position)))
                && finish_of(image).is_some() == (form == Values::Bytes)
        };
        (self.buffer.values, self.is_taken.len()) == (form, images.len())
            && images.iter().enumerate().all(is_in_slot)
    }

    pub fn into_inner(self) -> BatchBuffer {
        self.buffer
    }
}

struct Filled {
    shared: Arc<SharedBuffer>,
    position: usize,
}

impl<P: Pixel> AsRef<[P]> for Filled {
    fn as_ref(&self) -> &[P] {
        // SAFETY: the slot was written before this was made, and is not written again while
        // anything shares the buffer.
        bytemuck::cast_slice(unsafe { &*self.shared.slot(self.position) })
    }
}

/// The buffers of one batch: one for each view, made when its first image comes.
#[derive(Default)]
pub struct SharedBuffers(Mutex<Vec<Option<Arc<SharedBuffer>>>>);

impl SharedBuffers {
    fn lock(&self) -> MutexGuard<'_, Vec<Option<Arc<SharedBuffer>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn take(&self) -> Vec<Option<Arc<SharedBuffer>>> {
        std::mem::take(&mut self.lock())
    }
}

/// Where a sample goes in its batch.
#[derive(Clone, Copy)]
pub struct Slot<'a> {
    /// Those of its batch.
    pub buffers: &'a SharedBuffers,
    /// Among the batch's samples.
    pub position: usize,
    /// The number of those.
    pub batch_len: usize,
    /// That of the sample's read.
    pub context: &'a Context,
}

impl Slot<'_> {
    /// Leaves `image` as it is if it does not suit the buffer, and the batch then deals with that.
    pub(super) fn render(
        self,
        view: usize,
        image: &mut Image,
        form: Values,
        allocate: Allocate,
    ) -> Result<()> {
        let [a, b, c] = image.shape();
        let (shape, mut buffers) = ([self.batch_len, a, b, c], self.buffers.lock());
        if buffers.len() <= view {
            buffers.resize(view + 1, None);
        }
        if buffers[view].is_none() {
            // Its size is a guess from one image. If it is right, the batch meets the error again.
            let Ok(buffer) = BatchBuffer::new(shape, form, allocate) else { return Ok(()) };
            buffers[view] = Some(Arc::new(SharedBuffer::new(buffer)));
        }
        let shared = buffers[view].clone().expect("it was just made");
        drop(buffers);
        let suits = (shared.buffer.shape, shared.buffer.values) == (shape, form);
        let is_spoilt = shared.is_spoilt.fetch_or(!suits, Relaxed) || !suits;
        self.context.stopwatch.in_stage(Stage::Batch, || match form {
            _ if is_spoilt => Ok(()),
            Values::Floats => shared.fill::<f32>(self.position, &image.clone(), image),
            Values::Bytes => unfinished(image)
                .map_or(Ok(()), |bytes| shared.fill::<u8>(self.position, &bytes, image)),
        })
    }
}
