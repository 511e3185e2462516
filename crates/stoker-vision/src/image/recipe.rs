//! Pending work, laid open for a device to finish.

use super::{Image, ImageStack};
use crate::{Depth, Result};

/// What is left to do to each channel's bytes: `byte * scale + shift`, as `[scale, shift]`.
pub type Finish = Vec<[f32; 2]>;

impl Image {
    fn finish(&self) -> Option<Finish> {
        let merged = self
            .state
            .affine
            .iter()
            .map(|affine| [affine.scale[0] * affine.scale[1], affine.apply(0.0)]);
        (self.state.source.depth == Depth::U8 && self.state.affine_stages > 0)
            .then(|| merged.collect())
    }

    /// The image before its scale and shift, if there is a byte that becomes its fill.
    fn unfinished(&self) -> Option<Self> {
        let mut bytes = self.clone();
        (bytes.state.affine_stages, bytes.state.affine) = (0, Default::default());
        for (fill, affine) in bytes.state.fill.iter_mut().zip(&self.state.affine) {
            let byte = ((*fill / affine.scale[1] + affine.shift[1]) / affine.scale[0]
                + affine.shift[0]
                + 0.5) as u8;
            if self.has_fill() && affine.apply(byte.into()) != *fill {
                return None;
            }
            *fill = byte.into();
        }
        Some(bytes)
    }
}

/// Like `render_batch`, but stops before the scale and shift. `None` unless the images are bytes
/// that all share them.
pub fn render_batch_as_bytes<'a>(
    mut images: impl Iterator<Item = &'a Image> + Clone,
    output: &mut [u8],
) -> Result<Option<Finish>> {
    let Some((first, finish)) =
        images.clone().next().and_then(|first| Some((first, first.finish()?)))
    else {
        return Ok(None);
    };
    let len = first.extent(first.state.layout).values();
    for (slot, image) in output.chunks_exact_mut(len).zip(&mut images) {
        match image.unfinished().filter(|_| {
            image.state.source.depth == Depth::U8 && image.state.affine == first.state.affine
        }) {
            Some(bytes) => bytes.write_to(slot)?,
            None => return Ok(None),
        }
    }
    Ok(Some(finish))
}

/// An image as places in a stack's bytes: a value lies at the sum of its three offsets.
pub struct Gathering {
    /// For each channel.
    pub channels: Vec<usize>,
    /// For each row; `None` shows the fill.
    pub rows: Vec<Option<usize>>,
    /// For each column, likewise.
    pub columns: Vec<Option<usize>>,
    /// For each channel, as it is to appear in the output.
    pub fill: Vec<f32>,
    /// What to do to the bytes.
    pub finish: Finish,
}

/// The stack's values, if they are bytes.
pub fn bytes_of(stack: &ImageStack) -> Option<&[u8]> {
    (stack.depth == Depth::U8).then(|| stack.aliases[0].bytes())
}

/// Whether the image still reads the stack's own bytes, with no more pending than a gather can do.
pub fn is_gatherable(image: &Image, stack: &ImageStack) -> bool {
    image.state.table.is_none()
        && bytes_of(stack)
            .is_some_and(|bytes| std::ptr::eq(bytes, image.state.source.buffer.bytes()))
}

/// How to gather an f32 image from the stack, if it can be.
pub fn gathering(image: &Image, stack: &ImageStack) -> Option<Gathering> {
    let finish = image.finish().filter(|_| is_gatherable(image, stack))?;
    let view = image.view::<u8>();
    Some(Gathering {
        channels: (0..image.state.channels)
            .map(|channel| image.state.source.offset + channel * view.channel_stride)
            .collect(),
        rows: image.state.rows.sources().map(|y| Some(y? * view.row_stride)).collect(),
        columns: image.state.columns.sources().map(|x| Some(x? * view.pixel_stride)).collect(),
        fill: (0..image.state.channels)
            .map(|channel| image.state.fill.get(channel).copied().unwrap_or(0.0))
            .collect(),
        finish,
    })
}
