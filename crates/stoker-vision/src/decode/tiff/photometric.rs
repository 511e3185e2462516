//! From a page's samples to shades and colours, as its photometric interpretation says.

use oxiarc_tiff::colour::{default_reference_black_white, ycbcr_to_rgb};
use oxiarc_tiff::{
    CompressionMethod, ImageInfo, Limits, PhotometricInterpretation as Photometric, SampleType,
    UnsupportedError,
};

use super::whole_bytes::WholeBytes;
use super::{Page, Window, chunks, failed};
use crate::decode::{ColorMode, DecodeOptions, damaged};
use crate::image::{Buffer, Extent, Raster, Scratch};
use crate::{Depth, Image, Layout, Pixel, Result};

/// Unsigned samples of up to 16 bits stay integers. All others become f32, with their values unchanged.
pub(super) fn read(
    window: &mut Window,
    page: &Page,
    limits: &Limits,
    options: &DecodeOptions,
) -> Result<Image> {
    let info = &page.info;
    let (kind, bits) = (info.sample_type().map_err(failed)?, info.bits_per_sample[0]);
    let refuse = |cause: UnsupportedError| Err(failed(cause.into()));
    if info.bits_per_sample.iter().any(|&other| other != bits) {
        return refuse(UnsupportedError::MixedBitDepths(info.bits_per_sample.clone()));
    }
    let depth = match kind {
        SampleType::U8 => Depth::U8,
        SampleType::U16 => Depth::U16,
        _ => Depth::F32,
    };
    let shape @ [height, width, channels] =
        [window.area.height as usize, window.area.width as usize, info.samples_per_pixel.into()];
    let photometric = match (info.photometric, depth, channels) {
        (Photometric::Palette, Depth::U8 | Depth::U16, _)
            if matches!(options.color, ColorMode::Rgb | ColorMode::Gray) =>
        {
            options.check_claim([height, width, 3], Depth::U8)?;
            Photometric::Palette
        }
        (Photometric::WhiteIsZero, ..) if options.color != ColorMode::ClassIds => info.photometric,
        (Photometric::YCbCr, Depth::U8 | Depth::U16, 3) => info.photometric,
        (Photometric::Separated, Depth::U8 | Depth::U16, 4..) => info.photometric,
        (Photometric::YCbCr | Photometric::Separated, _, 2..)
        | (Photometric::CieLab | Photometric::IccLab | Photometric::ItuLab, ..) => {
            return refuse(UnsupportedError::Photometric(info.photometric.to_u16()));
        }
        (other, ..) if other.is_unknown() => {
            return refuse(UnsupportedError::Photometric(other.to_u16()));
        }
        _ => Photometric::BlackIsZero,
    };
    options.check_claim(shape, depth)?;
    page.check_density()?;
    let extent = Extent { height, width, channels, order: Layout::Hwc };
    let is_as_stored = photometric == Photometric::BlackIsZero
        && matches!(kind, SampleType::U8 | SampleType::U16 | SampleType::F32);
    if let Some(pixels) =
        window.bytes.filter(|_| is_as_stored).and_then(|file| in_place(file, info, extent, depth))
    {
        return Ok(Image::from_raster(pixels));
    }
    let mut samples =
        Samples { window, page, limits, extent, photometric, white: 2f64.powi(bits.into()) - 1.0 };
    let holds_numbers =
        options.color == ColorMode::ClassIds || info.photometric == Photometric::Palette;
    let raster = match depth {
        Depth::U8 => samples.integers::<u8>(bits < 8 && !holds_numbers),
        Depth::U16 => samples.integers::<u16>(false),
        _ => samples.floats(kind),
    };
    raster.map(Image::from_raster)
}

/// The file's own memory, where its samples need no decoding and are most of it.
fn in_place(file: &Buffer, info: &ImageInfo, extent: Extent, depth: Depth) -> Option<Raster> {
    let (start, len) = (WholeBytes::of(info)?.start_in_file()?, extent.values() * depth.bytes());
    let samples = file.bytes().get(start..start.checked_add(len)?)?;
    let is_aligned = samples.as_ptr().addr().is_multiple_of(depth.bytes());
    (is_aligned && 2 * len > file.bytes().len()).then(|| Raster {
        buffer: file.part(start..start + len),
        offset: 0,
        extent,
        depth,
        is_kept: false,
    })
}

struct Samples<'a, 'file> {
    window: &'a mut Window<'file>,
    page: &'a Page,
    limits: &'a Limits,
    extent: Extent,
    /// What is left to do to them: nothing for `BlackIsZero`.
    photometric: Photometric,
    /// The largest unsigned sample.
    white: f64,
}

impl Samples<'_, '_> {
    fn read<P: Pixel>(&mut self, len: usize) -> Result<Scratch<P>> {
        let mut values = Scratch::try_new(len)?;
        chunks::read(self.window, self.page, self.limits, bytemuck::cast_slice_mut(&mut values))?;
        Ok(values)
    }

    /// `stretch` takes the samples of under eight bits to the whole range of a byte, as PNG does.
    fn integers<P: Pixel>(&mut self, stretch: bool) -> Result<Raster> {
        let (mut values, info) = (self.read::<P>(self.extent.values())?, &self.page.info);
        let mut white = self.white as f32;
        if stretch {
            values
                .iter_mut()
                .for_each(|value| *value = P::nearest(value.to_f32() * P::WHITE / white));
            white = P::WHITE;
        }
        match self.photometric {
            Photometric::Palette => {
                let colors = palette(info)?;
                return self.to_rgb(&values, |pixel| colors[pixel[0].to_i32() as usize]);
            }
            Photometric::Separated => {
                return self.to_rgb(&values, |inks| {
                    let paper = 1.0 - inks[3].to_f32() / white;
                    [0, 1, 2].map(|ink| P::truncated((white - inks[ink].to_f32()) * paper))
                });
            }
            Photometric::YCbCr => {
                let (weights, range) = (info.ycbcr_coefficients, ycbcr_range(info));
                for pixel in values.as_chunks_mut::<3>().0 {
                    let [y, cb, cr] = pixel.map(|value| value.to_f32().into());
                    let rgb = ycbcr_to_rgb(y, cb, cr, weights, range, white.into());
                    *pixel = rgb.map(|value| P::nearest(value as f32));
                }
            }
            Photometric::WhiteIsZero => {
                for shade in values.iter_mut().step_by(self.extent.channels) {
                    *shade = P::truncated(white - shade.to_f32());
                }
            }
            _ => {}
        }
        Ok(Raster::new(values, self.extent))
    }

    fn to_rgb<S, P: Pixel>(&self, values: &[S], color: impl Fn(&[S]) -> [P; 3]) -> Result<Raster> {
        let extent = Extent { channels: 3, ..self.extent };
        let mut colors = Scratch::try_new(extent.values())?;
        let pixels = values.chunks_exact(self.extent.channels);
        colors
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(pixels)
            .for_each(|(rgb, pixel)| *rgb = color(pixel));
        Ok(Raster::new(colors, extent))
    }

    fn floats(&mut self, kind: SampleType) -> Result<Raster> {
        let len = self.extent.values();
        // Signed samples have no white to count down from.
        let is_inverted = self.photometric == Photometric::WhiteIsZero && !kind.is_signed_int();
        if kind == SampleType::F32 && !is_inverted {
            return Ok(Raster::new(self.read::<f32>(len)?, self.extent));
        }
        let (white, channels) =
            (if kind.is_float() { 1.0 } else { self.white }, self.extent.channels);
        let shade = |at, value| match is_inverted && at % channels == 0 {
            true => white - value,
            false => value,
        };
        let (samples, mut values) = (self.read(len * kind.byte_width())?, Scratch::try_new(len)?);
        chunks::to_floats(&samples, kind, shade, &mut values);
        Ok(Raster::new(values, self.extent))
    }
}

/// A colour for each index that the samples can hold.
fn palette(info: &ImageInfo) -> Result<Vec<[u8; 3]>> {
    let map = info.color_map.as_deref().unwrap_or_default();
    let len = map.len() / 3;
    if len < 1 << info.bits_per_sample[0] {
        return Err(damaged("TIFF", "its palette is too short"));
    }
    // The entries should have 16 bits, but old writers put bytes there, which libtiff takes too.
    let shift = if map.iter().all(|&value| value < 256) { 0 } else { 8 };
    let mut colors: Vec<_> = (0..len)
        .map(|index| [0, 1, 2].map(|part| (map[part * len + index] >> shift) as u8))
        .collect();
    // A sparse file's filler may be any number.
    colors.resize(len.max(if len > 256 { 1 << 16 } else { 256 }), [0; 3]);
    Ok(colors)
}

/// Black and white of Y, Cb and Cr. Inside a JPEG stream they are always the whole range.
fn ycbcr_range(info: &ImageInfo) -> [f64; 6] {
    let stated = info.reference_black_white.filter(|_| info.compression != CompressionMethod::Jpeg);
    stated.map_or_else(
        || default_reference_black_white(info.photometric, info.bits_per_sample[0]),
        |range| range.map(|bound| f64::from(bound.num) / f64::from(bound.den)),
    )
}
