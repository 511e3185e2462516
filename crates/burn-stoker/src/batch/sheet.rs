//! One canvas that several threads render a batch's images into, each as soon as it is read.
//!
//! An image that has been rendered shows its slot from then on. So it is still a whole image, and a
//! batch that turns out otherwise than planned, with a sample skipped say, copies from the slots.

#![allow(unsafe_code)]

use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use burn::tensor::Device;
use stoker_core::stopwatch::{Stage, in_stage};
use stoker_vision::internal::{adopt, finish_of, source_in_place, unfinished};

use super::canvas::{Canvas, Form};
use super::pool::BufferPool;
use crate::{Image, Pixel, Result};

pub(super) struct Sheet {
    /// Nothing reaches its memory through it while the sheet is shared.
    canvas: Canvas,
    start: NonNull<u8>,
    slot_bytes: usize,
    is_taken: Box<[AtomicBool]>,
    /// Set once an image has not suited it. The batch will not use it, so no more is written.
    is_spoilt: AtomicBool,
}

// SAFETY: the memory is the canvas's, which any thread may own. Each slot is written by the one
// thread that took it, and is read only after that.
unsafe impl Send for Sheet {}
// SAFETY: as above.
unsafe impl Sync for Sheet {}

impl Sheet {
    fn new(mut canvas: Canvas) -> Self {
        let [slots, sides @ ..] = canvas.shape;
        let slot_bytes = sides.iter().product::<usize>() * canvas.form.value_bytes();
        let start = NonNull::from(&mut canvas.values_mut::<u8>()[..slots * slot_bytes]).cast();
        Self {
            canvas,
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
        // SAFETY: the slot lies in the canvas, and this is the one call that has taken it.
        values.write_to::<P>(bytemuck::cast_slice_mut(unsafe { &mut *self.slot(position) }))?;
        adopt::<P>(image, Filled { sheet: self, position });
        Ok(())
    }

    /// Whether it is just what rendering `images` in `form` would give.
    pub fn holds(&self, images: &[Image], form: Form) -> bool {
        let is_in_slot = |(position, image): (usize, &Image)| {
            source_in_place(image).is_some_and(|source| std::ptr::eq(source, self.slot(position)))
                && finish_of(image).is_some() == (form == Form::Bytes)
        };
        (self.canvas.form, self.is_taken.len()) == (form, images.len())
            && images.iter().enumerate().all(is_in_slot)
    }

    pub fn into_canvas(self) -> Canvas {
        self.canvas
    }
}

struct Filled {
    sheet: Arc<Sheet>,
    position: usize,
}

impl<P: Pixel> AsRef<[P]> for Filled {
    fn as_ref(&self) -> &[P] {
        // SAFETY: the slot was written before this was made, and is not written again while
        // anything shares the sheet.
        bytemuck::cast_slice(unsafe { &*self.sheet.slot(self.position) })
    }
}

/// The sheets of one batch: one for each view, made when its first image comes.
#[derive(Default)]
pub(crate) struct Sheets(Mutex<Vec<Option<Arc<Sheet>>>>);

impl Sheets {
    fn lock(&self) -> MutexGuard<'_, Vec<Option<Arc<Sheet>>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn take(&self) -> Vec<Option<Arc<Sheet>>> {
        std::mem::take(&mut self.lock())
    }
}

/// Where a sample goes in its batch.
#[derive(Clone, Copy)]
pub struct Slot<'a> {
    pub(crate) sheets: &'a Sheets,
    pub(crate) position: usize,
    pub(crate) batch_len: usize,
    pub(crate) device: &'a Device,
}

impl Slot<'_> {
    /// Leaves `image` as it is if it does not suit the sheet, and the batch then deals with that.
    pub(super) fn render(
        self,
        view: usize,
        image: &mut Image,
        form: Form,
        pool: &BufferPool,
    ) -> Result<()> {
        let [a, b, c] = image.shape();
        let (shape, mut sheets) = ([self.batch_len, a, b, c], self.sheets.lock());
        if sheets.len() <= view {
            sheets.resize(view + 1, None);
        }
        if sheets[view].is_none() {
            // Its size is a guess from one image. If it is right, the batch meets the error again.
            let Ok(canvas) = Canvas::new(shape, form, self.device, pool) else { return Ok(()) };
            sheets[view] = Some(Arc::new(Sheet::new(canvas)));
        }
        let sheet = sheets[view].clone().expect("it was just made");
        drop(sheets);
        let suits = (sheet.canvas.shape, sheet.canvas.form) == (shape, form);
        let is_spoilt = sheet.is_spoilt.fetch_or(!suits, Relaxed) || !suits;
        in_stage(Stage::Batch, || match form {
            _ if is_spoilt => Ok(()),
            Form::Floats(_) => sheet.fill::<f32>(self.position, &image.clone(), image),
            Form::Bytes => unfinished(image)
                .map_or(Ok(()), |bytes| sheet.fill::<u8>(self.position, &bytes, image)),
        })
    }
}
