//! The usual kind of PNG photo, in about half the time of the `png` crate.
//!
//! It takes only files in which nothing is amiss. The crate reads or refuses any other, and says why.

use super::{Chunk, chunks, from_big_endian};
use crate::decode::inflate::inflate;
use crate::image::{Extent, Raster, Scratch};
use crate::kernel::unfilter::{SPARE_BYTES, unfilter};
use crate::{Depth, Layout};

/// A file of 8 or 16 bits, with no palette, no transparent colour, no animation and no interlacing.
pub(super) struct Photo<'a> {
    pub extent: Extent,
    pub depth: Depth,
    /// The pieces of its zlib stream.
    pieces: Vec<&'a [u8]>,
}

impl<'a> Photo<'a> {
    pub fn of(file: &'a [u8]) -> Option<Self> {
        let mut all =
            chunks(file).take_while(|Chunk { check, .. }| crc32fast::hash(check.1) == check.0);
        let header = all.next().filter(|first| first.kind == b"IHDR")?.content;
        let &[a, b, c, d, e, f, g, h, bits @ (8 | 16), color @ (0 | 2 | 4 | 6), 0, 0, 0] = header
        else {
            return None;
        };
        let [width, height] =
            [[a, b, c, d], [e, f, g, h]].map(|side| u32::from_be_bytes(side) as usize);
        let channels = usize::from(1 + (color & 2) + (color >> 2));
        Extent::is_possible([height, width, channels]).then_some(())?;
        let (mut pieces, mut have_ended) = (Vec::new(), false);
        loop {
            match all.next()? {
                Chunk { kind: b"IDAT", content, .. } if !have_ended => pieces.push(content),
                Chunk { kind: b"IEND", .. } => break,
                Chunk { kind: b"tRNS" | b"acTL" | b"fcTL" | b"fdAT", .. } => return None,
                Chunk { kind: [b'a'..=b'z', ..], .. } => have_ended = !pieces.is_empty(),
                _ => return None,
            }
        }
        let extent = Extent { height, width, channels, order: Layout::Hwc };
        Some(Self { extent, depth: if bits == 8 { Depth::U8 } else { Depth::U16 }, pieces })
    }

    pub fn try_decode(&self) -> Option<Raster> {
        let pixel_bytes = self.extent.channels * self.depth.bytes();
        let len = self.extent.height * (1 + self.extent.width * pixel_bytes);
        let mut filtered = Scratch::try_new(len + SPARE_BYTES).ok()?;
        match self.pieces[..] {
            [only] => inflate(only, &mut filtered[..len])?,
            _ => inflate(&joined(&self.pieces)?, &mut filtered[..len])?,
        }
        with_pixel!(self.depth, P => {
            let mut values = Scratch::<P>::try_new(self.extent.values()).ok()?;
            unfilter(&filtered, self.extent.width, pixel_bytes, bytemuck::cast_slice_mut(&mut values))?;
            if self.depth == Depth::U16 {
                from_big_endian(bytemuck::cast_slice_mut(&mut values));
            }
            Some(Raster::new(values, self.extent))
        })
    }
}

fn joined(pieces: &[&[u8]]) -> Option<Scratch<u8>> {
    let mut all = Scratch::try_new(pieces.iter().map(|piece| piece.len()).sum()).ok()?;
    let mut rest = &mut all[..];
    for piece in pieces {
        rest.split_off_mut(..piece.len())?.copy_from_slice(piece);
    }
    Some(all)
}
