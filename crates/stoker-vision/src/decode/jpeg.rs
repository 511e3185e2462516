//! JPEG: the header now, and the needed pixels later.

use std::sync::{Mutex, MutexGuard, PoisonError};

use stoker_jpeg::{Decoder, Header, Process};

use super::orientation::Metadata;
use super::{DecodeOptions, Opened, damaged, guard, unsupported, zune};
use crate::failure::out_of_memory;
use crate::image::{Buffer, Covering, Extent, Maker, Raster, Region, Scratch};
use crate::kernel::pages::current_core;
use crate::{Depth, Error, Image, Layout, Result};

const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];
/// Every block of 8x8 takes at least one bit.
const MAX_PIXELS_PER_BYTE: usize = 8 * 8 * 8;
/// A decoder of up to this size is kept for the next file.
const MAX_KEPT_BYTES: usize = 128 << 20;

/// A file whose header has been read.
pub(super) struct Jpeg {
    pub file: Buffer,
    pub height: usize,
    pub width: usize,
    pub is_gray: bool,
    /// Whether rows can be had without decoding the whole file first.
    pub has_one_scan: bool,
}

pub(super) fn open(file: Buffer, options: &DecodeOptions) -> Result<Opened> {
    let bytes = file.bytes();
    let header @ Header { height, width, has_one_scan, .. } =
        Header::parse(bytes).map_err(failed)?;
    let is_gray = header.components == 1;
    options.check_claim([height, width, if is_gray { 1 } else { 4 }], Depth::U8)?;
    if height * width / MAX_PIXELS_PER_BYTE > bytes.len() {
        let cause = format!("{} bytes cannot hold {height}x{width} pixels", bytes.len());
        return Err(damaged("JPEG", cause));
    }
    // Some cameras leave the marker out. Only reading every row tells that from a file cut short.
    let has_end = header.scans.windows(2).rev().any(|marker| marker == END_OF_IMAGE);
    let flaw = match options.verify || !has_end {
        true => with_decoder(|decoder| decoder.verify(bytes).map_err(failed))?,
        false => None,
    };
    if let Some(flaw) = flaw.filter(|flaw| !flaw.is_harmless()) {
        return Err(damaged("JPEG", flaw));
    }

    let is_lossy = header.process != Process::Lossless;
    let may_reduce = options.reduced_scale && is_lossy;
    let whole = if has_end { file.clone() } else { Buffer::new([bytes, &END_OF_IMAGE].concat()) };
    let jpeg = Jpeg { file: whole, height, width, is_gray, has_one_scan };
    let metadata = Metadata { exif: header.exif, xmp: header.xmp };
    let extent =
        Extent { height, width, channels: if is_gray { 1 } else { 3 }, order: Layout::Hwc };
    let decode = move |region: &Region| jpeg.decode(region);
    let image = Image::pending(extent, Depth::U8, Maker::File { may_reduce }, decode);
    let mut opened = Opened::new(image, metadata.orientation());
    opened.notes.is_lossy = is_lossy;
    opened.notes.flaw = flaw.map(|flaw| super::bad_file(format!("{flaw}, but has all its pixels")));
    Ok(opened)
}

fn failed(error: stoker_jpeg::Error) -> Error {
    match error {
        stoker_jpeg::Error::Damaged(cause) => damaged("JPEG", cause),
        stoker_jpeg::Error::Unsupported(cause) => unsupported("JPEG", cause, "convert it to TIFF"),
        stoker_jpeg::Error::OutOfMemory(bytes) => out_of_memory(bytes),
    }
}

/// Each with the core that used it last. There are as many as were ever in use at once.
fn idle_decoders() -> MutexGuard<'static, Vec<(usize, Decoder)>> {
    static IDLE: Mutex<Vec<(usize, Decoder)>> = Mutex::new(Vec::new());
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn release_decoders() {
    idle_decoders().clear();
}

fn with_decoder<R>(work: impl FnOnce(&mut Decoder) -> R) -> R {
    let (core, mut idle) = (current_core(), idle_decoders());
    let own = idle.iter().rposition(|(user, _)| *user == core);
    let mut decoder = own
        .map(|at| idle.remove(at))
        .or_else(|| idle.pop())
        .map_or_else(Decoder::default, |idle| idle.1);
    drop(idle);
    let result = work(&mut decoder);
    if decoder.capacity() <= MAX_KEPT_BYTES {
        idle_decoders().push((core, decoder));
    }
    result
}

impl Jpeg {
    /// Grey takes one byte a pixel. Colour takes four, of which the last is padding, since those
    /// resize faster than three.
    fn decode(&self, region: &Region) -> Result<Covering> {
        if region.shrink == 1
            && let Some(decoded) =
                with_decoder(|decoder| self.decode_at_full_scale(decoder, region))?
        {
            return Ok(decoded);
        }
        #[cfg(feature = "turbojpeg")]
        if region.shrink > 1
            && self.has_one_scan
            && let Some(decoded) = super::turbojpeg::decode(self, region)
        {
            return Ok(decoded);
        }
        // The libraries paint over some damage, and call some valid files damaged.
        with_decoder(|decoder| decoder.verify(self.file.bytes()).map_err(failed))?;
        #[cfg(feature = "turbojpeg")]
        if let Some(decoded) = super::turbojpeg::decode(self, region) {
            return Ok(decoded);
        }
        guard(|| zune::decode(self, region))
    }

    fn decode_at_full_scale(
        &self,
        decoder: &mut Decoder,
        region: &Region,
    ) -> Result<Option<Covering>> {
        let pixels = decoder.decode(self.file.bytes(), region.rows.clone(), region.columns.clone());
        let Some(pixels) = pixels.map_err(failed)? else { return Ok(None) };
        let [height, width, channels] = pixels.shape;
        let extent = Extent { height, width, channels, order: Layout::Hwc };
        let mut values = Scratch::try_new(extent.values())?;
        pixels.write(&mut values);
        Ok(Some((Raster::new(values, extent), pixels.origin)))
    }
}
