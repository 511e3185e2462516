//! TIFF, through the `tiff` crate, since `image` refuses one-channel floats and further bands.

use std::io::Cursor;

use image::ImageFormat;
use image::metadata::Orientation;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;
use tiff::{ColorType, TiffError};

use super::{DecodeOptions, common, damaged, unsupported};
use crate::{Depth, Image, Layout, Result};

pub(super) fn is_big_tiff(bytes: &[u8]) -> bool {
    bytes.starts_with(b"II+\0") || bytes.starts_with(b"MM\0+")
}

/// Decodes the first page. Types other than u8 and u16 become f32, with their values unchanged.
pub(super) fn decode(bytes: &[u8], options: &DecodeOptions) -> Result<(Image, Orientation)> {
    let failed = |error| match error {
        TiffError::UnsupportedError(cause) => unsupported("TIFF", cause),
        cause => damaged("TIFF", cause),
    };
    let mut decoder = Decoder::new(Cursor::new(bytes)).map_err(failed)?;
    let (bits, channels) = match decoder.colortype().map_err(failed)? {
        ColorType::Gray(bits @ 8..) => (bits, 1),
        ColorType::GrayA(bits @ 8..) => (bits, 2),
        ColorType::RGB(bits @ 8..) => (bits, 3),
        ColorType::RGBA(bits @ 8..) => (bits, 4),
        ColorType::Multiband { bit_depth: bits @ 8.., num_samples } => {
            (bits, usize::from(num_samples))
        }
        _ => return common::decode(bytes, ImageFormat::Tiff, options),
    };
    let depth = match bits {
        8 => Depth::U8,
        16 => Depth::U16,
        32 | 64 => Depth::F32,
        _ => return Err(unsupported("TIFF", format!("{bits} bits a sample"))),
    };
    let (width, height) = decoder.dimensions().map_err(failed)?;
    let (height, width) = (height as usize, width as usize);
    options.check_claim([height, width, channels], depth)?;
    let orientation =
        decoder.find_tag_unsigned(Tag::Orientation).ok().flatten().and_then(Orientation::from_exif);

    let mut limits = Limits::default();
    // 64-bit samples take twice what they will as f32.
    limits.decoding_buffer_size =
        usize::try_from(options.max_bytes.saturating_mul(2)).unwrap_or(usize::MAX);
    limits.intermediate_buffer_size = limits.decoding_buffer_size;
    let mut samples = DecodingResult::U8(Vec::new());
    let (shape, layout) = match decoder
        .with_limits(limits)
        .read_image_to_buffer(&mut samples)
        .map_err(failed)?
        .planes
    {
        1 => ([height, width, channels], Layout::Hwc),
        _ => ([channels, height, width], Layout::Chw),
    };
    macro_rules! as_floats {
        ($values:ident) => {
            Image::from_vec($values.into_iter().map(|value| value as f32).collect(), shape, layout)
        };
    }
    let image = match samples {
        DecodingResult::U8(values) => Image::from_vec(values, shape, layout),
        DecodingResult::U16(values) => Image::from_vec(values, shape, layout),
        DecodingResult::F32(values) => Image::from_vec(values, shape, layout),
        DecodingResult::F16(values) => {
            Image::from_vec(values.into_iter().map(f32::from).collect(), shape, layout)
        }
        DecodingResult::U32(values) => as_floats!(values),
        DecodingResult::U64(values) => as_floats!(values),
        DecodingResult::I8(values) => as_floats!(values),
        DecodingResult::I16(values) => as_floats!(values),
        DecodingResult::I32(values) => as_floats!(values),
        DecodingResult::I64(values) => as_floats!(values),
        DecodingResult::F64(values) => as_floats!(values),
    };
    let image = image.map_err(|_| unsupported("TIFF", "its samples do not fill its size"))?;
    Ok((image.with_layout(Layout::Hwc), orientation.unwrap_or(Orientation::NoTransforms)))
}
