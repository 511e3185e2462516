//! WebP, through `image-webp`, and through libwebp where that is built and faster.

use std::io::Cursor;

use image_webp::WebPDecoder;

use super::jpeg_index::Slot;
use super::orientation::Metadata;
use super::{DecodeOptions, Opened, check_density, damaged};
use crate::image::{Buffer, Extent, Raster, Scratch};
use crate::{Depth, Image, Layout, Result};

/// The modes of a lossy block of 16x16 pixels take at least a bit, since their probabilities are fixed.
/// A lossless file of one colour takes a few bytes at any size.
const MAX_LOSSY_PIXELS_PER_BYTE: f64 = 16.0 * 16.0 * 8.0;

/// Decodes the first frame. `slot` gives what a dataset remembers of the file.
#[cfg_attr(not(feature = "c-decoders"), expect(unused_variables))]
pub(super) fn open(
    file: &Buffer,
    options: &DecodeOptions,
    slot: impl FnOnce() -> Option<Slot>,
) -> Result<Opened> {
    let (bytes, failed) = (file.bytes(), |cause| damaged("WEBP", cause));
    let mut decoder = WebPDecoder::new(Cursor::new(bytes)).map_err(failed)?;
    let ((width, height), is_lossy) = (decoder.dimensions(), decoder.is_lossy());
    let shape @ [height, width, channels] =
        [height as usize, width as usize, if decoder.has_alpha() { 4 } else { 3 }];
    let is_lossy_still = is_lossy && !decoder.is_animated();
    if is_lossy_still {
        check_density("WEBP", [height, width], bytes.len() as u64, MAX_LOSSY_PIXELS_PER_BYTE)?;
    }
    options.check_claim(shape, Depth::U8)?;
    // The decoder would find this out only after decoding the frame, past any limit.
    if lossy_frames(bytes).any(|[rows, columns]| rows > height || columns > width) {
        return Err(damaged("WEBP", "a frame is larger than its canvas"));
    }
    let extent = Extent { height, width, channels, order: Layout::Hwc };
    #[cfg(feature = "c-decoders")]
    let photo =
        (is_lossy_still && channels == 3).then(|| open_photo(file, extent, slot())).flatten();
    #[cfg(not(feature = "c-decoders"))]
    let photo = None;
    let image = match photo {
        Some(image) => image,
        None => {
            let mut values = Scratch::<u8>::try_new(extent.values())?;
            decoder.read_image(&mut values).map_err(failed)?;
            Image::from_raster(Raster::new(values, extent))
        }
    };
    let mut opened = Opened::new(image, orientation(&mut decoder, bytes));
    opened.notes.is_lossy = is_lossy;
    Ok(opened)
}

/// Once a dataset has found a photo sound, it decodes only what a crop needs.
#[cfg(feature = "c-decoders")]
fn open_photo(file: &Buffer, extent: Extent, slot: Option<Slot>) -> Option<Image> {
    use crate::image::{Maker, Region};
    let (file, Extent { height, width, .. }) = (file.clone(), extent);
    let decode =
        move |region: &Region| super::libwebp::try_decode(file.bytes(), [height, width], region);
    if slot.as_ref().is_some_and(Slot::is_sound) {
        let make = move |region: &Region| {
            decode(region).ok_or_else(|| damaged("WEBP", "the decoder gave up"))
        };
        return Some(Image::pending(extent, Depth::U8, Maker::File { may_reduce: false }, make));
    }
    let (pixels, _) = decode(&Region { rows: 0..height, columns: 0..width, shrink: 1 })?;
    slot.inspect(|slot| slot.remember(true));
    Some(Image::from_raster(pixels))
}

/// The height and width of each.
fn lossy_frames(file: &[u8]) -> impl Iterator<Item = [usize; 2]> {
    let all = chunks(file, 12).flat_map(|(kind, content)| {
        let of_animation = chunks(if kind == b"ANMF" { content } else { &[] }, 16);
        of_animation.map(|(_, content)| content).chain([content])
    });
    all.filter_map(|content| match *content {
        [_, _, _, 0x9d, 0x01, 0x2a, a, b, c, d, ..] => {
            Some([[c, d], [a, b]].map(|side| usize::from(u16::from_le_bytes(side) & 0x3fff)))
        }
        _ => None,
    })
}

/// The kind and content of each chunk after a header.
fn chunks(bytes: &[u8], header_bytes: usize) -> impl Iterator<Item = (&[u8; 4], &[u8])> {
    let mut rest = bytes.get(header_bytes..).unwrap_or_default();
    std::iter::from_fn(move || {
        let (kind, after) = rest.split_first_chunk()?;
        let (&len, after) = after.split_first_chunk()?;
        let len = after.len().min(u32::from_le_bytes(len) as usize);
        rest = after.get(len.next_multiple_of(2)..).unwrap_or_default();
        Some((kind, &after[..len]))
    })
}

/// `file` is what `decoder` reads.
pub(super) fn orientation(decoder: &mut WebPDecoder<Cursor<&[u8]>>, file: &[u8]) -> Option<u32> {
    decoder.set_memory_limit(file.len());
    let [exif, xmp] = [decoder.exif_metadata(), decoder.xmp_metadata()].map(|block| block.ok()?);
    Metadata { exif: exif.as_deref(), xmp: xmp.as_deref() }.orientation()
}
