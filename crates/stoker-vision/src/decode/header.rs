//! An image's size, without its pixels.

use std::io::Cursor;
use std::sync::Arc;

use image_webp::WebPDecoder;
use stoker_core::object::Object;
use stoker_jpeg::Header;

use super::format::Format;
use super::orientation::Metadata;
use super::{DecodeOptions, open_windows, png, room_for_file, webp};
use crate::{Result, Size};

/// Most JPEG files have reached their first scan within this.
const START_BYTES: u64 = 32 << 10;

/// The size that decoding `file` with `options` would give. A file whose header cannot be read is decoded, so
/// that the error is the decoder's.
pub fn size_in_header(options: &DecodeOptions, file: Arc<dyn Object>) -> Result<Size> {
    let start = file.read(0..file.size().min(START_BYTES))?;
    let whole = || {
        let mut bytes = room_for_file(options, file.size())?;
        file.read_at(0, &mut bytes).map(|()| bytes)
    };
    let stored = match Format::of(&start) {
        Some(Format::Tiff) => return Ok(open_windows(options, file)?.size()),
        Some(Format::Jpeg) => of_jpeg(&start),
        // These two may keep their orientation after their pixels.
        Some(Format::Png) if options.exif_orientation => of_png(&whole()?),
        Some(Format::Png) => of_png(&start),
        Some(Format::WebP) => of_webp(&whole()?),
        _ => None,
    };
    Ok(match stored {
        Some(([height, width], Some(5..=8))) if options.exif_orientation => {
            Size::new(width, height)
        }
        Some((sides, _)) => sides.into(),
        None => options.decode(whole()?)?.size(),
    })
}

/// The height and width as they are stored, and the orientation.
type Stored = Option<([usize; 2], Option<u32>)>;

fn of_jpeg(start: &[u8]) -> Stored {
    let Header { height, width, exif, xmp, .. } = Header::parse(start).ok()?;
    Some(([height, width], Metadata { exif, xmp }.orientation()))
}

fn of_png(file: &[u8]) -> Stored {
    let mut decoder = ::png::Decoder::new(Cursor::new(file));
    let header = decoder.read_header_info().ok()?;
    Some(([header.height as usize, header.width as usize], png::orientation(file)))
}

fn of_webp(file: &[u8]) -> Stored {
    let mut header = WebPDecoder::new(Cursor::new(file)).ok()?;
    let (width, height) = header.dimensions();
    Some(([height as usize, width as usize], webp::orientation(&mut header, file)))
}
