//! Images that the host has transformed as bytes, which leaves a device only their rescaling.

use crate::image::{Fused, Image, Raster};
use crate::{Depth, Pixel};

/// What is left to do to each channel's bytes: `byte * scale + shift`, as `[scale, shift]`.
pub type Finish = Vec<[f32; 2]>;

/// `None` unless the image is bytes with a rescaling pending.
pub fn finish_of(image: &Image) -> Option<Finish> {
    let fused = &image.state.fused;
    let merged = fused.rescale.iter().map(|rescale| rescale.merged());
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
