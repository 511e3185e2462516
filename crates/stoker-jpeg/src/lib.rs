//! A JPEG decoder that gives libjpeg's pixels: bytes and a region in, pixels out.
//!
//! It is a part of `burn-stoker`, and any release may change its interface. Names are those of the
//! standard, ITU-T T.81.
//!
//! A file's `contents` are its scans. Each has a `scan` reader, whose `cursor` finds its place, by an `index` if
//! there is one. The `decoder` has them all add to one `row` of coefficients, which the `idct` turns into
//! `planes`. Those are stretched and given their `color` as rows of pixels are asked for.
//!
//! The `encoder` and the `round_trip` share the way `forward`, from pixels to coefficients.

mod bits;
mod color;
mod contents;
mod cursor;
mod decoder;
mod encoder;
mod entropy;
mod error;
mod forward;
mod frame;
mod huffman;
mod idct;
mod index;
mod planes;
mod progressive;
mod round_trip;
mod row;
mod scan;
mod segments;
mod sequential;
#[cfg(test)]
mod tests;
mod upsample;

pub use decoder::{Decoder, Reach};
pub use encoder::{MAX_SIDE, encode};
pub use error::{Error, Flaw, Result};
pub use index::Index;
pub use planes::{Pixels, Region};
pub use round_trip::round_trip;

use self::frame::Process;
use self::segments::Segments;

/// What the segments before the first scan say.
#[derive(Debug, Clone, Copy)]
pub struct Header<'a> {
    /// In pixels.
    pub height: usize,
    /// In pixels.
    pub width: usize,
    /// 1 for grey, 3 for colour, 4 for inks.
    pub components: usize,
    /// Whether it holds frequencies, as nearly all files do, and not the samples themselves.
    pub is_lossy: bool,
    /// Whether [`Decoder`] gives its pixels: it is lossy, and its samples cover whole numbers of pixels.
    pub is_decodable: bool,
    /// The EXIF block, from its byte-order mark.
    pub exif: Option<&'a [u8]>,
    /// The XMP packet.
    pub xmp: Option<&'a [u8]>,
    /// The rest of the file, from the first scan's data.
    pub scans: &'a [u8],
}

impl<'a> Header<'a> {
    /// Reads up to the first scan.
    pub fn parse(file: &'a [u8]) -> Result<Self> {
        let (segments, frame, _) = Segments::up_to_first_scan(file)?;
        Ok(Self {
            height: frame.height,
            width: frame.width,
            components: frame.components.len(),
            is_lossy: frame.process != Process::Lossless,
            is_decodable: planes::is_decodable(&frame),
            exif: segments.exif,
            xmp: segments.xmp,
            scans: segments.rest,
        })
    }
}
