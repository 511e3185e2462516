//! JPEG: the header now, and the needed pixels later.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use stoker_jpeg::{Decoder, Header, Pixels};

use super::jpeg_index::Slot;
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
pub(crate) struct Jpeg {
    file: Buffer,
    slot: Option<Slot>,
}

pub(super) fn open(file: Buffer, options: &DecodeOptions, slot: Option<Slot>) -> Result<Opened> {
    let bytes = file.bytes();
    let header @ Header { height, width, is_lossy, .. } = Header::parse(bytes).map_err(failed)?;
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

    let whole = if has_end { file.clone() } else { Buffer::new([bytes, &END_OF_IMAGE].concat()) };
    let extent =
        Extent { height, width, channels: if is_gray { 1 } else { 3 }, order: Layout::Hwc };
    let image = if header.is_decodable {
        Image::of_jpeg(Arc::new(Jpeg { file: whole, slot }), extent, options.reduced_scale)
    } else {
        Image::pending(extent, Depth::U8, Maker::File { may_reduce: false }, move |_| {
            // The library paints over some damage, and calls some valid files damaged.
            with_decoder(|decoder| decoder.verify(whole.bytes()).map_err(failed))?;
            Ok((guard(|| zune::decode(whole.bytes(), extent))?, [0, 0]))
        })
    };
    let metadata = Metadata { exif: header.exif, xmp: header.xmp };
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
    pub fn with_pixels<R>(&self, region: &Region, work: impl FnOnce(Pixels) -> R) -> Result<R> {
        let Region { rows, columns, shrink } = region;
        let region =
            stoker_jpeg::Region { rows: rows.clone(), columns: columns.clone(), shrink: *shrink };
        let index = self.slot.as_ref().map(Slot::index);
        with_decoder(|decoder| {
            decoder.decode(self.file.bytes(), &region, index).map(work).map_err(failed)
        })
    }

    pub fn cover(&self, region: &Region) -> Result<Covering> {
        self.with_pixels(region, |pixels| {
            let (height, width) = (region.rows.len(), pixels.columns.len());
            let extent = Extent { height, width, channels: pixels.channels, order: Layout::Hwc };
            let mut values = Scratch::try_new(extent.values())?;
            pixels.write(region.rows.start, &mut values);
            Ok((Raster::new(values, extent), [region.rows.start, pixels.columns.start]))
        })?
    }
}
