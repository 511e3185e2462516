//! JPEG: the header now, and the needed pixels later.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use stoker_jpeg::{Decoder, Flaw, Header, Pixels, Reach};

use super::jpeg_index::Slot;
use super::orientation::Metadata;
use super::{DecodeOptions, Opened, bad_file, check_density, damaged, unsupported};
use crate::failure::out_of_memory;
use crate::image::{Buffer, Covering, Extent, Maker, Raster, Region, Scratch};
use crate::kernel::locality::current_core;
use crate::{Depth, Error, Image, Layout, Result, Setting};

const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];
/// Every block of 8x8 takes at least one bit.
const MAX_PIXELS_PER_BYTE: f64 = 8.0 * 8.0 * 8.0;
/// A decoder of up to this size is kept for the next file.
const MAX_KEPT_BYTES: usize = 128 << 20;

/// A file whose header has been read.
struct Jpeg {
    file: Buffer,
    slot: Slot,
    verifies: bool,
}

pub(super) fn open(file: Buffer, options: &DecodeOptions, slot: Option<Slot>) -> Result<Opened> {
    let bytes = file.bytes();
    let header @ Header { height, width, is_lossy, .. } = Header::parse(bytes).map_err(failed)?;
    let is_gray = header.components == 1;
    options.check_claim([height, width, if is_gray { 1 } else { 4 }], Depth::U8)?;
    check_density("JPEG", [height, width], bytes.len() as u64, MAX_PIXELS_PER_BYTE)?;
    // Some cameras leave the marker out. Only reading every row tells that from a file cut short.
    let has_end = header.scans.windows(2).rev().any(|marker| marker == END_OF_IMAGE);
    let verifies = options.verify;
    // Whoever takes notes reads every pixel too, so one pass serves for both.
    let decodes_now =
        options.takes_notes && verifies && has_end && header.is_decodable && !options.reduced_scale;
    let judges_now = !decodes_now && (options.takes_notes || !has_end);
    let mut flaw = if judges_now { judge(bytes, verifies)? } else { None };

    let whole = if has_end { file.clone() } else { Buffer::new([bytes, &END_OF_IMAGE].concat()) };
    let extent =
        Extent { height, width, channels: if is_gray { 1 } else { 3 }, order: Layout::Hwc };
    let image = if decodes_now {
        let region = stoker_jpeg::Region { rows: 0..height, columns: 0..width, shrink: 1 };
        let pixels = with_decoder(|decoder| {
            let pixels = decoder.decode(bytes, &region, None, Reach::Whole).map_err(failed)?;
            flaw = pixels.flaw;
            covering(&pixels, 0..height)
        })?;
        // Until it is loaded, the image tells the channels of its file, without the padding.
        Image::pending(extent, Depth::U8, Maker::File { may_reduce: false }, move |_| {
            Ok(pixels.clone())
        })
    } else if header.is_decodable {
        let jpeg = Jpeg { file: whole, slot: slot.unwrap_or_else(Slot::alone), verifies };
        let maker = Maker::File { may_reduce: options.reduced_scale };
        Image::of_decoder(extent, Depth::U8, maker, Arc::new(jpeg))
    } else {
        Image::pending(extent, Depth::U8, Maker::File { may_reduce: false }, move |_| {
            // The library paints over some damage, and calls some valid files damaged.
            judge(whole.bytes(), verifies)?;
            #[cfg(feature = "formats")]
            return Ok((super::guard(|| super::zune::decode(whole.bytes(), extent))?, [0, 0]));
            #[cfg(not(feature = "formats"))]
            Err(super::left_out("lossless or fractionally sampled JPEG"))
        })
    };
    let metadata = Metadata { exif: header.exif, xmp: header.xmp };
    let mut opened = Opened::new(image, metadata.orientation());
    opened.notes.is_lossy = is_lossy;
    opened.notes.flaw = flaw.map(|flaw| match flaw.is_harmless() {
        true => bad_file(format!("{flaw}, but has all its pixels")),
        false => bad_file(format!("{flaw}, so some of its pixels are wrong")),
    });
    Ok(opened)
}

/// Reads every scan to its end, for a file whose pixels are not decoded in the same pass.
fn judge(file: &[u8], verifies: bool) -> Result<Option<Flaw>> {
    match with_decoder(|decoder| decoder.verify(file)).map_err(failed)? {
        Some(flaw) if verifies && !flaw.is_harmless() => {
            Err(failed(stoker_jpeg::Error::Flawed(flaw)))
        }
        flaw => Ok(flaw),
    }
}

fn failed(error: stoker_jpeg::Error) -> Error {
    match error {
        stoker_jpeg::Error::Damaged(cause) => damaged("JPEG", cause),
        stoker_jpeg::Error::Flawed(flaw) => bad_file(format!("this JPEG file is damaged ({flaw})"))
            .with_fix("replace or remove it, or read it as it is with {}", [Setting::NoVerify]),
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
    fn with_pixels<R>(&self, region: &Region, work: impl FnOnce(Pixels) -> R) -> Result<R> {
        let Region { rows, columns, shrink } = region;
        let region =
            stoker_jpeg::Region { rows: rows.clone(), columns: columns.clone(), shrink: *shrink };
        let reach =
            if self.verifies && !self.slot.is_sound() { Reach::Whole } else { Reach::Region };
        with_decoder(|decoder| {
            let outcome =
                decoder.decode(self.file.bytes(), &region, self.slot.index(), reach).map(work);
            if reach == Reach::Region {
                return outcome.map_err(failed);
            }
            self.slot.remember(outcome.is_ok());
            outcome.map_err(|error| self.refusal(error, decoder))
        })
    }

    /// Offers `verify(false)` only where that would give any pixels.
    #[cold]
    fn refusal(&self, error: stoker_jpeg::Error, decoder: &mut Decoder) -> Error {
        let corner = stoker_jpeg::Region { rows: 0..1, columns: 0..1, shrink: 1 };
        match error {
            stoker_jpeg::Error::Damaged(cause)
                if decoder.decode(self.file.bytes(), &corner, None, Reach::Region).is_ok() =>
            {
                let fix =
                    "replace or remove it, or read the crops that end above the damage with {}";
                bad_file(format!("this JPEG file is damaged or cut short ({cause})"))
                    .with_fix(fix, [Setting::NoVerify])
            }
            error => failed(error),
        }
    }
}

impl crate::image::Decoder for Jpeg {
    fn stream(&self, region: &Region, read: &dyn Fn(Pixels) -> Raster) -> Option<Result<Raster>> {
        Some(self.with_pixels(region, read))
    }

    fn cover(&self, region: &Region) -> Result<Covering> {
        self.with_pixels(region, |pixels| covering(&pixels, region.rows.clone()))?
    }
}

fn covering(pixels: &Pixels, rows: Range<usize>) -> Result<Covering> {
    let (height, width) = (rows.len(), pixels.columns.len());
    let extent = Extent { height, width, channels: pixels.channels, order: Layout::Hwc };
    let mut values = Scratch::try_new(extent.values())?;
    pixels.write(rows.start, &mut values);
    Ok((Raster::new(values, extent), [rows.start, pixels.columns.start]))
}
