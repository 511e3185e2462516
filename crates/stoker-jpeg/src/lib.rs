//! A JPEG decoder that gives libjpeg's pixels: bytes and a region in, pixels out.
//!
//! It is a part of `burn-stoker`, and any release may change its interface. Names are those of the
//! standard, ITU-T T.81.
//!
//! | a file that is | is read by |
//! |---|---|
//! | sequential, in one scan | `baseline`, which passes over the blocks outside the region |
//! | anything else, or that `baseline` finds fault with | `coefficients`, which reads every scan |

mod baseline;
mod coefficients;
mod entropy;
mod error;
mod frame;
mod huffman;
mod idct;
mod planes;
mod progressive;
mod round_trip;
mod segments;
#[cfg(test)]
mod tests;
mod ycbcr;

use std::ops::Range;

pub use error::{Error, Flaw, Result};
pub use frame::Process;
pub use planes::Pixels;
pub use round_trip::round_trip;

use self::idct::Block;
use self::planes::Window;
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
    /// How the samples are coded.
    pub process: Process,
    /// Whether one scan holds the whole image, row after row.
    pub has_one_scan: bool,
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
        let (segments, frame, scan) = Segments::up_to_first_scan(file)?;
        Ok(Self {
            height: frame.height,
            width: frame.width,
            components: frame.components.len(),
            process: frame.process,
            has_one_scan: frame.is_whole_in(&scan),
            exif: segments.exif,
            xmp: segments.xmp,
            scans: segments.rest,
        })
    }
}

/// Holds the memory that one file after another is decoded in.
#[derive(Default)]
pub struct Decoder {
    entropy: Vec<u8>,
    /// For each component.
    blocks: [Vec<Block>; frame::MAX_COMPONENTS],
    planes: [Vec<u8>; 3],
}

impl Decoder {
    /// Reads every scan to its end, and gives the worst thing that libjpeg would warn of.
    ///
    /// # Errors
    /// If that thing has cost pixels, as when the file is cut short.
    pub fn verify(&mut self, file: &[u8]) -> Result<Option<Flaw>> {
        coefficients::read(file, &mut self.entropy, &mut self.blocks, false).map(|read| read.flaw)
    }

    /// Pixels that cover `rows` and `columns`, which must lie in the image. `None` unless the file
    /// is grey or YCbCr, and not lossless.
    ///
    /// # Errors
    /// As [`verify`](Self::verify), but a file of one scan is read no further than the region.
    pub fn decode(
        &mut self,
        file: &[u8],
        rows: Range<usize>,
        columns: Range<usize>,
    ) -> Result<Option<Pixels<'_>>> {
        let (segments, frame, scan) = Segments::up_to_first_scan(file)?;
        if !planes::can_show(&frame) {
            return Ok(None);
        }
        let window = Window::around(&frame, rows, columns);
        window.make_room(&frame, &mut self.planes)?;
        let is_done = frame.is_whole_in(&scan)
            && baseline::decode(&frame, &scan, segments.rest, &window, self).is_some();
        if !is_done {
            let read = coefficients::read(file, &mut self.entropy, &mut self.blocks, true)?;
            window.transform(&frame, &self.blocks, &read.quantisation_tables, &mut self.planes);
        }
        Ok(Some(Pixels::new(&frame, window, &self.planes)))
    }

    /// The bytes that are kept for the next file.
    pub fn capacity(&self) -> usize {
        let blocks = self.blocks.iter().map(|blocks| blocks.capacity() * size_of::<Block>());
        self.entropy.capacity() + blocks.chain(self.planes.iter().map(Vec::capacity)).sum::<usize>()
    }
}

/// Makes `buffer` at least `len` long. A file's header sets that length, so it may be past reach.
fn grow<T: Clone>(buffer: &mut Vec<T>, len: usize, value: T) -> Result<()> {
    if let Some(more) = len.checked_sub(buffer.len()) {
        buffer.try_reserve_exact(more).map_err(|_| Error::OutOfMemory(len * size_of::<T>()))?;
        buffer.resize(len, value);
    }
    Ok(())
}
