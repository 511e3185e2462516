//! Putting images side by side in one buffer.

use std::sync::Arc;

use stoker_vision::internal::{
    finish_alike, prepare_for_device, render_batch, require_aligned, unfinished,
};

use super::{Allocate, BatchBuffer, BatchContext, Slot, Values};
use crate::dataset::Sample;
use crate::dataset::deferred::bytes_of;
use crate::failure::{argument, incompatible};
use crate::target::Target;
use crate::{Depth, Image, Result, Setting};

/// Smaller images are rendered faster all together, when each can fetch the next into the cache.
const MIN_VALUES_AHEAD: usize = 16 << 10;

/// Decodes the `images` that a sample has in one tensor, which are a single one or a clip's frames. Each large one
/// is rendered into its slot, as the `values` that are given for it, unless a device transforms them. A sample's
/// views come in order.
#[inline]
pub fn prepare(
    view: usize,
    images: &mut [Image],
    slot: Slot,
    values: impl Fn(&Image) -> Option<Values>,
    allocate: Allocate,
) -> Result<()> {
    let bytes = &slot.context.image_bytes;
    bytes.set(bytes_of(images) + if view == 0 { 0 } else { bytes.get() });
    let (first, batch_len) = (slot.position * images.len(), slot.batch_len * images.len());
    let prepare_one = |(position, image): (usize, &mut Image)| {
        if slot.context.offload.get().is_some() {
            return prepare_for_device(image);
        }
        image.load()?;
        if image.height() * image.width() * image.channels() >= MIN_VALUES_AHEAD
            && image.depth() == Depth::F32
            && let Some(values) = values(image)
        {
            Slot { position, batch_len, ..slot }.render(view, image, values, allocate)?;
        }
        Ok(())
    };
    slot.context.finishing(|| (first..).zip(images).try_for_each(prepare_one))
}

/// The buffer of one view's `images`, which must be [alike](check_alike). For bytes, they must
/// [be bytes](are_bytes).
pub fn stack(
    images: Vec<Image>,
    view: usize,
    values: Values,
    batch: &BatchContext,
    allocate: Allocate,
) -> Result<BatchBuffer> {
    if let Some(shared) = batch.take_buffer(view).filter(|shared| shared.holds(&images, values)) {
        drop(images);
        return Ok(Arc::into_inner(shared)
            .expect("only its images shared the buffer")
            .into_inner());
    }
    let [a, b, c] = images[0].shape();
    let mut buffer = BatchBuffer::new([images.len(), a, b, c], values, allocate)?;
    let memory = buffer.memory.bytes_mut();
    let rendered = match values {
        Values::Floats => render_batch::<f32>(images.iter(), bytemuck::cast_slice_mut(memory)),
        Values::Bytes => {
            let bytes: Vec<_> = images.iter().filter_map(unfinished).collect();
            render_batch::<u8>(bytes.iter(), memory)
        }
    };
    rendered.map_err(|(position, error)| batch.blame(error, images.len(), &[position]))?;
    Ok(buffer)
}

/// A tensor of values up to 255 would train badly, and say nothing.
#[inline]
pub fn require_floats(image: &Image) -> Result<()> {
    match image.depth() {
        Depth::F32 => Ok(()),
        depth => Err(incompatible(format!(
            "a tensor is made from f32 values, but the image is {depth}; add ToTensor to the pipeline"
        ))),
    }
}

/// Whether the images are bytes that share a scale and a shift.
pub fn are_bytes(images: &[Image]) -> bool {
    images.iter().all(|image| finish_alike(image, &images[0]) && unfinished(image).is_some())
}

/// Gives the first image, if all are f32 and of its shape.
pub fn check_alike<'a>(images: &'a [Image], batch: &BatchContext) -> Result<&'a Image> {
    let first = images
        .first()
        .ok_or_else(|| argument("a batch needs at least one sample; give it some"))?;
    for (position, image) in images.iter().enumerate() {
        require_floats(image).map_err(|error| batch.blame(error, images.len(), &[position]))?;
        require_alike(first, image)
            .map_err(|error| batch.blame(error, images.len(), &[0, position]))?;
    }
    Ok(first)
}

#[inline]
fn require_alike(first: &Image, other: &Image) -> Result<()> {
    let (difference, fix, settings): (_, _, &[_]) = if first.size() != other.size() {
        (
            format!("{} and {} pixels", first.size(), other.size()),
            "add Resize with a height and a width, or a crop, to the pipeline, or set {}",
            &[Setting::PadToMultiple],
        )
    } else if first.channels() != other.channels() {
        (
            format!("{} and {} channels", first.channels(), other.channels()),
            "add Rgb or Grayscale to the pipeline",
            &[],
        )
    } else if first.layout() != other.layout() {
        (
            format!("layouts {:?} and {:?}", first.layout(), other.layout()),
            "add ToTensor to the pipeline",
            &[],
        )
    } else {
        return Ok(());
    };
    let files = first.path().zip(other.path()).map_or(String::new(), |(first, other)| {
        format!(" ({} and {})", first.display(), other.display())
    });
    Err(incompatible(format!("images of {difference} cannot share a batch{files}"))
        .with_fix(fix, settings))
}

/// Refuses a target that was left behind. A dataset's steps ask that themselves, but a closure's sample
/// and that of a user's dataset may have met none.
#[inline]
pub fn check_targets<T: Target>(samples: &mut [Sample<T>], batch: &BatchContext) -> Result<()> {
    let count = samples.len();
    samples.iter_mut().enumerate().try_for_each(|(position, Sample { image, target })| {
        require_aligned(image, target).map_err(|error| batch.blame(error, count, &[position]))
    })
}
