//! TIFF, through `oxiarc-tiff`, which gives a page's samples as they are stored.

mod chunks;
mod lzw;
mod photometric;
mod whole_bytes;

use std::io::{Cursor, Read, Seek};
use std::path::Path;

use oxiarc_tiff::{
    CompressionMethod, ImageInfo, Limits, PhotometricInterpretation, Rect, TiffError,
    UnsupportedError,
};

use super::orientation::Metadata;
use super::{
    ColorMode, DecodeOptions, MAX_DEFLATE_RATIO, MAX_LZW_RATIO, Opened, bad_file, check_density,
    damaged, past_limit, unsupported,
};
use crate::failure::failed_read;
use crate::image::{Buffer, Extent, Raster, Scratch};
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

pub(super) trait Stream: Read + Seek {}

impl<S: Read + Seek> Stream for S {}

type Decoder<'a> = oxiarc_tiff::Decoder<&'a mut dyn Stream>;

/// The part of each page that is wanted.
pub(super) struct Window<'a> {
    /// With none, the samples are zeros, which is enough to tell what kind of image they make.
    pub file: Option<&'a mut dyn Stream>,
    pub area: Rect,
    /// The file's bytes, if they are in memory and the area is the whole page.
    pub bytes: Option<&'a Buffer>,
}

/// What a file's directories say.
pub(super) struct Tiff {
    /// Those that are read: one, unless the pages are bands.
    pages: Vec<Page>,
    limits: Limits,
    pub orientation: Option<u32>,
    dropped_pages: Option<Error>,
}

struct Page {
    info: ImageInfo,
    /// The value in the strips and tiles that a sparse file leaves out.
    no_data: f64,
}

pub(super) fn decode(bytes: &Buffer, options: &DecodeOptions) -> Result<Opened> {
    let mut file = Cursor::new(bytes.bytes());
    let tiff = open(&mut file, bytes.bytes().len() as u64, options)?;
    tiff.read(Window { file: Some(&mut file), area: tiff.whole(), bytes: Some(bytes) }, options)
}

pub(super) fn open(file: &mut dyn Stream, len: u64, options: &DecodeOptions) -> Result<Tiff> {
    let limits = limits(len, options);
    let mut decoder = Decoder::new(file).map_err(failed)?.with_limits(limits.clone());
    if !find_full_page(&mut decoder)? {
        decoder.seek_to_image(0).map_err(failed)?;
    }
    let first = Page::of(&mut decoder)?;
    let xmp = decoder.find_tag_raw(XMP).ok().flatten();
    let orientation = number(&mut decoder, ORIENTATION)
        .map(|number| number as u32)
        .or_else(|| Metadata { exif: None, xmp: xmp.as_ref()?.as_bytes() }.orientation());
    let stated_pages = stated_pages(&mut decoder);
    let (mut further, mut dropped) = (Vec::new(), None);
    if options.pages_as_bands {
        further = further_pages(&mut decoder)?;
        if let Some(problem) = why_not_bands(&first, &further, stated_pages) {
            return Err(unsupported("TIFF", problem, "save each page as a file, or all as bands"));
        }
    } else if options.takes_notes {
        dropped = dropped_pages(&mut decoder, &first, stated_pages);
    }
    further.insert(0, first);
    Ok(Tiff { pages: further, limits, orientation, dropped_pages: dropped })
}

impl Tiff {
    pub fn whole(&self) -> Rect {
        Rect::new(0, 0, self.pages[0].info.width, self.pages[0].info.height)
    }

    /// The width and height of a strip or a tile.
    pub fn chunk_size(&self) -> (u32, u32) {
        self.pages[0].info.chunk_dimensions()
    }

    pub fn read(&self, mut window: Window, options: &DecodeOptions) -> Result<Opened> {
        let mut read = |page: &Page| photometric::read(&mut window, page, &self.limits, options);
        let mut opened = Opened::new(read(&self.pages[0])?, self.orientation);
        if options.pages_as_bands {
            let image = &opened.image;
            let shape = [image.height(), image.width(), image.channels() * self.pages.len()];
            options.check_claim(shape, image.depth())?;
            let pages = std::iter::once(Ok(image.clone())).chain(self.pages[1..].iter().map(read));
            opened.image = with_pixel!(image.depth(), P => stacked::<P>(pages, shape))?;
        }
        opened.notes.dropped.extend(self.dropped_pages.clone());

        let (bands, info) = (opened.image.channels(), &self.pages[0].info);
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
}

/// The size of the image is judged apart, by `check_claim`.
fn limits(file_len: u64, options: &DecodeOptions) -> Limits {
    // 64-bit samples take twice what they will as f32.
    let bytes = usize::try_from(options.max_bytes.saturating_mul(2)).unwrap_or(usize::MAX);
    Limits::default()
        .with_max_image_bytes(usize::MAX)
        .with_decoding_buffer_size(bytes)
        .with_intermediate_buffer_size(bytes)
        .with_ifd_value_size(usize::MAX)
        .with_max_chunks(file_len)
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

    /// Refuses a page whose strips or tiles are too short for its size, where its compression has a bound.
    fn check_density(&self) -> Result<()> {
        let (info, sizes) = (&self.info, self.info.chunks.byte_counts());
        let ratio = match info.compression {
            // A sparse file leaves chunks out.
            _ if sizes.contains(&0) => return Ok(()),
            CompressionMethod::None => 1.0,
            CompressionMethod::PackBits => 64.0,
            CompressionMethod::Deflate | CompressionMethod::AdobeDeflate8 => MAX_DEFLATE_RATIO,
            CompressionMethod::Lzw => MAX_LZW_RATIO,
            _ => return Ok(()),
        };
        // Only the first sample is sure to be there for every pixel.
        let density = ratio * 8.0 / f64::from(info.bits_per_sample[0]);
        let bytes = sizes.iter().fold(0, |sum: u64, &size| sum.saturating_add(size));
        check_density("TIFF", [info.height as usize, info.width as usize], bytes, density)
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
        // A store's own failure is no damage.
        TiffError::Io(cause) if cause.get_ref().is_some_and(|inner| inner.is::<Error>()) => {
            failed_read(Path::new(""), cause)
        }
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
