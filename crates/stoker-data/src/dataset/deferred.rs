//! Leaving a file undecoded until the last of a chain of transforms has cropped it.

use stoker_core::context::Context;
use stoker_vision::internal::{require_aligned, settle, size_of_parts};

use super::Sample;
use crate::target::Target;
use crate::{Depth, Image, Result};

/// Ends a dataset's step. After the last of a chain, the sample leaves the dataset, so this refuses a
/// target that was left behind, and does what is pending.
#[inline]
pub(super) fn finish<T: Target>(mut image: Image, mut target: T) -> Result<Sample<T>> {
    Context::with(|context| {
        if !context.defers_decoding() {
            require_aligned(&image, &mut target)?;
            settle(&mut image)?;
        }
        note_images(context, std::slice::from_ref(&image));
        context.target_bytes.set(size_of_parts(&mut target));
        Ok(Sample::new(image, target))
    })
}

/// Tells the loader what the sample will take in a batch, if these are its last images.
#[inline]
pub(super) fn note_images(context: &Context, images: &[Image]) {
    context.image_bytes.set(bytes_of(images));
}

/// What `images` take once they are rendered.
#[inline]
pub(crate) fn bytes_of(images: &[Image]) -> usize {
    let bytes = |image: &Image| {
        let value_bytes = match image.depth() {
            Depth::U8 => 1,
            Depth::U16 => 2,
            _ => 4,
        };
        image.height() * image.width() * image.channels() * value_bytes
    };
    images.iter().map(bytes).sum()
}
