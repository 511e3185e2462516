//! The fused ops that a device can do, and the host's share of the rest.

use super::{Fused, Image, ImageStack, Raster};
use crate::{Depth, Pixel};

/// What is left to do to each channel's bytes: `byte * scale + shift`, as `[scale, shift]`.
pub type Finish = Vec<[f32; 2]>;

/// `None` unless the image is bytes with a rescaling pending.
pub fn finish_of(image: &Image) -> Option<Finish> {
    let fused = &image.state.fused;
    let merged = fused
        .rescale
        .iter()
        .map(|rescale| [rescale.scale[0] * rescale.scale[1], rescale.apply(0.0)]);
    (image.state.source.depth() == Depth::U8 && fused.rescalings > 0).then(|| merged.collect())
}

/// The image before its [`finish_of`], if there is one, and a byte that becomes its fill.
pub fn unfinished(image: &Image) -> Option<Image> {
    let fused = &image.state.fused;
    let is_bytes = image.state.source.depth() == Depth::U8 && fused.rescalings > 0;
    let fused = fused.without_rescaling().filter(|_| is_bytes)?;
    let mut bytes = image.clone();
    bytes.state.fused = fused;
    Some(bytes)
}

/// Whether two images have one [`finish_of`].
pub fn finish_alike(one: &Image, other: &Image) -> bool {
    one.state.fused.rescale == other.state.fused.rescale
}

/// Makes `values` the image's source. They are what `write_to` gave for it, or if they are bytes
/// and it is not, for its [`unfinished`] form.
pub fn adopt<P: Pixel>(image: &mut Image, values: impl AsRef<[P]> + Send + Sync + 'static) {
    let Fused { rescale, rescalings, layout, .. } = image.state.fused.clone();
    let is_finished = P::DEPTH == image.depth();
    image.replace(Raster { is_kept: true, ..Raster::new(values, image.extent(layout)) });
    if !is_finished {
        (image.state.fused.rescale, image.state.fused.rescalings) = (rescale, rescalings);
    }
}

/// The image's source, if that has every pixel where the image has it, and no table is pending.
pub fn source_in_place(image: &Image) -> Option<&[u8]> {
    let (source, fused) = (image.state.source.pixels()?, &image.state.fused);
    (fused.table.is_none() && fused.shows_all_of(source, fused.layout)).then(|| source.bytes())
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
    let bytes = bytes_of(stack).zip(image.state.source.pixels());
    image.state.fused.table.is_none()
        && bytes.is_some_and(|(bytes, source)| std::ptr::eq(bytes, source.buffer.bytes()))
}

/// How to gather an f32 image from the stack, if it can be.
pub fn gathering(image: &Image, stack: &ImageStack) -> Option<Gathering> {
    let finish = finish_of(image).filter(|_| is_gatherable(image, stack))?;
    let (source, fused) = (image.pixels(), &image.state.fused);
    let (view, channels) = (fused.view::<u8>(source), 0..fused.channels);
    Some(Gathering {
        channels: channels
            .clone()
            .map(|channel| source.offset + channel * view.channel_stride)
            .collect(),
        rows: fused.rows.sources().map(|y| Some(y? * view.row_stride)).collect(),
        columns: fused.columns.sources().map(|x| Some(x? * view.pixel_stride)).collect(),
        fill: channels.map(|channel| fused.fill.get(channel).copied().unwrap_or(0.0)).collect(),
        finish,
    })
}
