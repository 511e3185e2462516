//! PNG, through the `png` crate, since `image` cannot give a palette's indices.

#[cfg(feature = "c-decoders")]
mod photo;

use std::borrow::Cow;
use std::io::{Cursor, Read};

use png::{BitDepth, ColorType, Transformations};

use super::orientation::Metadata;
use super::{ColorMode, DecodeOptions, MAX_DEFLATE_RATIO, Opened, check_density, damaged};
use crate::image::{Extent, Raster, Scratch};
use crate::{Depth, Image, Layout, Result};

/// Pillow's limit for a compressed text.
const MAX_TEXT_BYTES: u64 = 1 << 20;

pub(super) fn decode(bytes: &[u8], options: &DecodeOptions) -> Result<Opened> {
    #[cfg(feature = "c-decoders")]
    if let Some(photo) = photo::Photo::of(bytes) {
        let Extent { height, width, channels, .. } = photo.extent;
        check_size(
            [height, width, channels],
            photo.depth,
            8 * channels * photo.depth.bytes(),
            bytes,
            options,
        )?;
        if let Some(pixels) = photo.try_decode() {
            return Ok(Opened::new(Image::from_raster(pixels), orientation(bytes)));
        }
    }
    let failed = |cause| damaged("PNG", cause);
    // The claim is judged below, by the caller's limits.
    let limits = png::Limits { bytes: usize::MAX };
    let mut decoder = png::Decoder::new_with_limits(Cursor::new(bytes), limits);
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let header = decoder.read_header_info().map_err(failed)?;
    let (height, width, color) = (header.height as usize, header.width as usize, header.color_type);
    let (bits, stored_bits) = (header.bit_depth, header.bits_per_pixel());
    let depth = if bits == BitDepth::Sixteen { Depth::U16 } else { Depth::U8 };
    let is_as_stored = options.color == ColorMode::ClassIds
        || (options.color == ColorMode::Unchanged && color == ColorType::Indexed);
    let channels = if color == ColorType::Indexed && !is_as_stored { 3 } else { color.samples() };
    check_size([height, width, channels], depth, stored_bits, bytes, options)?;

    decoder.set_transformations(if is_as_stored {
        Transformations::IDENTITY
    } else {
        Transformations::EXPAND
    });
    let mut reader = decoder.read_info().map_err(failed)?;
    // The crate panics at such a palette, and on wasm32 no panic can be caught.
    if reader
        .info()
        .palette
        .as_ref()
        .is_some_and(|own| color == ColorType::Indexed && own.len() % 3 != 0)
    {
        return Err(damaged("PNG", "its palette ends within a colour"));
    }
    // A transparent colour adds an alpha channel, which is dropped below.
    let stored_channels = reader.output_color_type().0.samples();
    let extent = Extent { height, width, channels: stored_channels, order: Layout::Hwc };
    let raster = if depth == Depth::U16 {
        let mut values = Scratch::<u16>::try_new(extent.values())?;
        reader.next_frame(bytemuck::cast_slice_mut(&mut values)).map_err(failed)?;
        from_big_endian(&mut values);
        Raster::new(values, extent)
    } else {
        let mut values = Scratch::<u8>::try_new(extent.values())?;
        let row_bytes = reader.next_frame(&mut values).map_err(failed)?.line_size;
        if is_as_stored && bits != BitDepth::Eight {
            Raster::build(extent, |unpacked| {
                unpack(&values, row_bytes, bits as usize, width, unpacked)
            })
        } else {
            Raster::new(values, extent)
        }
    };
    let mut image = Image::from_raster(raster);
    image.keep_channels(channels);
    Ok(Opened::new(image, orientation(bytes)))
}

fn from_big_endian(values: &mut [u16]) {
    values.iter_mut().for_each(|value| *value = u16::from_be(*value));
}

/// A pixel takes `stored_bits` in the file.
fn check_size(
    shape: [usize; 3],
    depth: Depth,
    stored_bits: usize,
    file: &[u8],
    options: &DecodeOptions,
) -> Result<()> {
    options.check_claim(shape, depth)?;
    let density = MAX_DEFLATE_RATIO * 8.0 / stored_bits as f64;
    check_density("PNG", [shape[0], shape[1]], file.len() as u64, density)
}

fn unpack(packed: &[u8], row_bytes: usize, bits: usize, width: usize, values: &mut [u8]) {
    for (row, packed) in values.chunks_exact_mut(width).zip(packed.chunks(row_bytes)) {
        for (x, value) in row.iter_mut().enumerate() {
            *value = (packed[x * bits / 8] << (x * bits % 8)) >> (8 - bits);
        }
    }
}

/// It may come after the pixels, or in a text chunk, where the decoder does not look.
pub(super) fn orientation(file: &[u8]) -> Option<u32> {
    let (mut exif, mut profile, mut xmp) = (None, None, None);
    for Chunk { kind, content, .. } in chunks(file).take_while(|own| own.kind != b"IEND") {
        match (kind, (kind != b"IDAT").then(|| split_at_zero(content)).flatten()) {
            (b"eXIf", _) => exif = Some(content),
            (_, Some((b"XML:com.adobe.xmp", rest))) => xmp = text(kind, rest),
            (_, Some((b"Raw profile type exif", rest))) => {
                profile = text(kind, rest).and_then(|text| from_imagemagick(&text))
            }
            _ => {}
        }
    }
    Metadata { exif: exif.or(profile.as_deref()), xmp: xmp.as_deref() }.orientation()
}

struct Chunk<'a> {
    kind: &'a [u8; 4],
    content: &'a [u8],
    /// The checksum, and the bytes that it is of.
    #[cfg_attr(not(feature = "c-decoders"), expect(dead_code))]
    check: (u32, &'a [u8]),
}

fn chunks(file: &[u8]) -> impl Iterator<Item = Chunk<'_>> {
    let mut rest = &file[8..];
    std::iter::from_fn(move || {
        let (&len, after) = rest.split_first_chunk()?;
        let (checked, after) =
            after.split_at_checked((u32::from_be_bytes(len) as usize).checked_add(4)?)?;
        let ((kind, content), (checksum, after)) =
            (checked.split_first_chunk()?, after.split_first_chunk()?);
        rest = after;
        Some(Chunk { kind, content, check: (u32::from_be_bytes(*checksum), checked) })
    })
}

fn split_at_zero(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    memchr::memchr(0, bytes).map(|zero| (&bytes[..zero], &bytes[zero + 1..]))
}

/// The text of a chunk, from what follows its keyword.
fn text<'a>(kind: &[u8; 4], rest: &'a [u8]) -> Option<Cow<'a, [u8]>> {
    let (is_compressed, text) = match (kind, rest) {
        (b"tEXt", text) => (false, text),
        (b"zTXt", [_, text @ ..]) => (true, text),
        // A language and a translated keyword come first.
        (b"iTXt", [flag, _, rest @ ..]) => (*flag == 1, split_at_zero(split_at_zero(rest)?.1)?.1),
        _ => return None,
    };
    if !is_compressed {
        return Some(text.into());
    }
    let mut inflated = Vec::new();
    flate2::read::ZlibDecoder::new(text).take(MAX_TEXT_BYTES).read_to_end(&mut inflated).ok()?;
    Some(inflated.into())
}

/// An empty line, a name, a length, and then lines of hexadecimal.
fn from_imagemagick(profile: &[u8]) -> Option<Vec<u8>> {
    let lines = profile.split(|&byte| byte == b'\n').skip(3);
    let digits: Vec<_> =
        lines.flatten().filter_map(|&digit| char::from(digit).to_digit(16)).collect();
    let bytes = digits.as_chunks().0.iter().map(|&[high, low]| (high << 4 | low) as u8);
    Some(bytes.collect()).filter(|bytes: &Vec<u8>| !bytes.is_empty())
}
