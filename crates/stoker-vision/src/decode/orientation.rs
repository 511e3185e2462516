//! Which way up a file says that it is, by the rules of Pillow's `exif_transpose`.

use crate::{Image, Result};

const ORIENTATION_TAG: u32 = 0x0112;
const ENTRY_BYTES: usize = 12;

/// The blocks that can hold an orientation.
#[derive(Default)]
pub(super) struct Metadata<'a> {
    pub exif: Option<&'a [u8]>,
    pub xmp: Option<&'a [u8]>,
}

impl Metadata<'_> {
    /// EXIF's number for it. XMP counts only where EXIF has none.
    pub fn orientation(&self) -> Option<u32> {
        self.exif.and_then(in_exif).or_else(|| in_xmp(self.xmp?))
    }
}

/// The block is a TIFF header and a directory. The `image` crate's reader misses an orientation that
/// is not 16 bits wide, or that has JPEG's prefix before it.
fn in_exif(mut block: &[u8]) -> Option<u32> {
    while let Some(rest) = block.strip_prefix(b"Exif\0\0") {
        block = rest;
    }
    let number = |start: usize, len: usize| {
        let (bytes, push) =
            (block.get(start..)?.get(..len)?.iter(), |word, &byte| word << 8 | u32::from(byte));
        Some(if block.starts_with(b"MM") { bytes.fold(0, push) } else { bytes.rfold(0, push) })
    };
    let directory = number(4, 4)? as usize;
    let entry = (0..number(directory, 2)? as usize)
        .map(|position| directory + 2 + position * ENTRY_BYTES)
        .find(|&entry| number(entry, 2) == Some(ORIENTATION_TAG))?;
    match number(entry + 2, 2)? {
        // Short, then long, each unsigned or signed.
        3 | 8 => number(entry + 8, 2),
        4 | 9 => number(entry + 8, 4),
        _ => None,
    }
}

fn in_xmp(packet: &[u8]) -> Option<u32> {
    const NAME: &[u8] = b"tiff:Orientation";
    memchr::memmem::find_iter(packet, NAME).find_map(|start| match packet[start + NAME.len()..] {
        [b'=', b'"', digit, ..] | [b'>', digit, ..] => char::from(digit).to_digit(10),
        _ => None,
    })
}

pub(super) fn turn_upright(mut image: Image, orientation: u32) -> Result<Image> {
    if matches!(orientation, 5..=8) {
        image.transpose_whole()?;
    }
    Ok(match orientation {
        2 | 6 => image.flip_horizontal(),
        4 | 8 => image.flip_vertical(),
        3 | 7 => image.flip_horizontal().flip_vertical(),
        _ => image,
    })
}
