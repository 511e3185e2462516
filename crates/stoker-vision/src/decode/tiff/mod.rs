//! TIFF, through `oxiarc-tiff`, which gives a page's samples as they are stored.

mod chunks;
mod photometric;

use std::io::Cursor;

use oxiarc_tiff::{
    CompressionMethod, ImageInfo, Limits, PhotometricInterpretation, TiffError, UnsupportedError,
};

use super::orientation::Metadata;
use super::{ColorMode, DecodeOptions, Opened, bad_file, damaged, past_limit, unsupported};
use crate::image::{Extent, Raster, Scratch};
use crate::{Error, Image, Layout, Pixel, Result, Setting};

const NEW_SUBFILE_TYPE: u16 = 254;
/// The bits of that tag for a thumbnail or an overview, and for a page of transparency.
const SIDE_PAGE: u64 = 0b101;
const IMAGE_DESCRIPTION: u16 = 270;
const ORIENTATION: u16 = 274;
const XMP: u16 = 700;
const IMAGE_DEPTH: u16 = 32997;
const GDAL_NO_DATA: u16 = 42113;
const MAX_PAGES: usize = 1 << 16;

type Decoder<'a> = oxiarc_tiff::Decoder<Cursor<&'a [u8]>>;

struct Page {
    info: ImageInfo,
    /// The value in the strips and tiles that a sparse file leaves out.
    no_data: f64,
}

pub(super) fn is_big_tiff(bytes: &[u8]) -> bool {
    bytes.starts_with(b"II+\0") || bytes.starts_with(b"MM\0+")
}

pub(super) fn decode(bytes: &[u8], options: &DecodeOptions) -> Result<Opened> {
    let limits = limits(bytes, options);
    let mut decoder = Decoder::new(Cursor::new(bytes)).map_err(failed)?.with_limits(limits.clone());
    if !find_full_page(&mut decoder)? {
        decoder.seek_to_image(0).map_err(failed)?;
    }
    let first = Page::of(&mut decoder)?;
    let xmp = decoder.find_tag_raw(XMP).ok().flatten();
    let orientation = number(&mut decoder, ORIENTATION)
        .map(|number| number as u32)
        .or_else(|| Metadata { exif: None, xmp: xmp.as_ref()?.as_bytes() }.orientation());
    let stated_pages = stated_pages(&mut decoder);

    let read = |page: &Page| photometric::read(bytes, page, &limits, options);
    let mut opened = Opened::new(read(&first)?, orientation);
    if options.pages_as_bands {
        let further = further_pages(&mut decoder)?;
        if let Some(problem) = why_not_bands(&first, &further, stated_pages) {
            return Err(unsupported("TIFF", problem, "save each page as a file, or all as bands"));
        }
        let image = &opened.image;
        let shape = [image.height(), image.width(), image.channels() * (1 + further.len())];
        options.check_claim(shape, image.depth())?;
        let pages = std::iter::once(Ok(image.clone())).chain(further.iter().map(read));
        opened.image = with_pixel!(image.depth(), P => stacked::<P>(pages, shape))?;
    } else if options.verify {
        opened.notes.dropped.extend(dropped_pages(&mut decoder, &first, stated_pages));
    }

    let (bands, info) = (opened.image.channels(), &first.info);
    let is_color = info.photometric == PhotometricInterpretation::Rgb && bands >= 3;
    let kept = if is_color || bands > 2 { 3 } else { 1 };
    if matches!(options.color, ColorMode::Rgb | ColorMode::Gray) && bands > kept {
        let cause = format!("only {kept} of its {bands} bands are read");
        opened
            .notes
            .dropped
            .push(bad_file(cause).with_fix("keep all with {}", [Setting::ColorUnchanged]));
        if is_color {
            opened.image.keep_channels(kept);
        }
    }
    opened.notes.is_lossy =
        matches!(info.compression, CompressionMethod::Jpeg | CompressionMethod::OldJpeg);
    Ok(opened)
}

/// The size of the image is judged apart, by `check_claim`.
fn limits(file: &[u8], options: &DecodeOptions) -> Limits {
    // 64-bit samples take twice what they will as f32.
    let bytes = usize::try_from(options.max_bytes.saturating_mul(2)).unwrap_or(usize::MAX);
    Limits::default()
        .with_decoding_buffer_size(bytes)
        .with_intermediate_buffer_size(bytes)
        .with_ifd_value_size(usize::MAX)
        .with_max_chunks(file.len() as u64)
        .with_max_dimension(u32::MAX)
        .with_max_ifds(MAX_PAGES)
}

fn number(decoder: &mut Decoder, tag: u16) -> Option<u64> {
    decoder.find_tag_raw(tag).ok()??.first_u64()
}

fn text(decoder: &mut Decoder, tag: u16) -> Option<String> {
    decoder.find_tag_raw(tag).ok()??.as_str().map(str::to_owned)
}

/// Moves on from a thumbnail, an overview or a page of transparency, and gives whether any other
/// page was left.
fn find_full_page(decoder: &mut Decoder) -> Result<bool> {
    while number(decoder, NEW_SUBFILE_TYPE).unwrap_or(0) & SIDE_PAGE != 0 {
        if !decoder.next_image().map_err(failed)? {
            return Ok(false);
        }
    }
    Ok(true)
}

impl Page {
    fn of(decoder: &mut Decoder) -> Result<Self> {
        if number(decoder, IMAGE_DEPTH) > Some(1) {
            return Err(unsupported("TIFF", "a volume in one page", "save a page for each slice"));
        }
        let no_data = text(decoder, GDAL_NO_DATA).and_then(|text| text.trim().parse().ok());
        Ok(Self { info: decoder.info().map_err(failed)?.clone(), no_data: no_data.unwrap_or(0.0) })
    }

    fn form(&self) -> impl PartialEq {
        let ImageInfo { height, width, bits_per_sample, sample_format, photometric, .. } =
            &self.info;
        (height, width, bits_per_sample, sample_format, photometric)
    }
}

fn further_pages(decoder: &mut Decoder) -> Result<Vec<Page>> {
    let mut pages = Vec::new();
    while decoder.next_image().map_err(failed)? && find_full_page(decoder)? {
        pages.push(Page::of(decoder)?);
    }
    Ok(pages)
}

/// ImageJ counts a stack's images in the first one's description, and may list no page for the rest.
fn stated_pages(decoder: &mut Decoder) -> usize {
    let description = text(decoder, IMAGE_DESCRIPTION).filter(|text| text.starts_with("ImageJ="));
    let count =
        |text: String| text.lines().find_map(|line| line.strip_prefix("images=")?.parse().ok());
    description.and_then(count).unwrap_or(1)
}

fn why_not_bands(first: &Page, further: &[Page], stated: usize) -> Option<&'static str> {
    if further.iter().any(|page| page.form() != first.form()) {
        return Some("its pages differ in size or type");
    }
    (stated > 1 + further.len()).then_some("it has images with no page of their own")
}

fn dropped_pages(decoder: &mut Decoder, first: &Page, stated: usize) -> Option<Error> {
    let further = match further_pages(decoder) {
        Ok(further) => further,
        Err(error) => return Some(error.with_context("after the page that is read")),
    };
    let pages = stated.max(1 + further.len());
    let cause = format!("only the first of its {pages} pages is read");
    (pages > 1).then(|| match why_not_bands(first, &further, stated) {
        Some(problem) => bad_file(format!("{cause}, and {problem}; save each as a file")),
        None => bad_file(cause)
            .with_fix("keep all with {} and {}", [Setting::PagesAsBands, Setting::ColorUnchanged]),
    })
}

/// The channels of all `pages`, as one image of the given height, width and channels.
fn stacked<P: Pixel>(
    pages: impl Iterator<Item = Result<Image>>,
    [height, width, channels]: [usize; 3],
) -> Result<Image> {
    let extent = Extent { height, width, channels, order: Layout::Chw };
    let (mut values, mut start) = (Scratch::<P>::try_new(extent.values())?, 0);
    for page in pages {
        let page = page?.with_layout(Layout::Chw);
        let len = extent.pixels() * page.channels();
        page.write_to(&mut values[start..][..len])?;
        start += len;
    }
    Ok(Image::from_raster(Raster::new(values, extent)).with_layout(Layout::Hwc))
}

fn failed(error: TiffError) -> Error {
    use UnsupportedError::*;
    match error {
        TiffError::Unsupported(cause) => {
            let fix = match cause {
                Photometric(_) | InkSet(_) | Subsampling(..) | Conversion(_) => "save it as RGB",
                BitsPerSample(_) | SampleFormat(_) | MixedSampleFormats | MixedBitDepths(_) => {
                    "save it with integers or floats, the same in every band"
                }
                _ => "save it with Deflate or LZW, and no predictor",
            };
            unsupported("TIFF", cause, fix)
        }
        TiffError::Limits(
            cause @ (oxiarc_tiff::LimitError::DecodingBufferSize { .. }
            | oxiarc_tiff::LimitError::IntermediateSize { .. }),
        ) => past_limit(format!("it is past a limit ({cause})"), Setting::MaxBytes),
        TiffError::Limits(cause @ oxiarc_tiff::LimitError::IfdCount { .. }) => {
            unsupported("TIFF", cause, "split it into several files")
        }
        cause => damaged("TIFF", cause),
    }
}
