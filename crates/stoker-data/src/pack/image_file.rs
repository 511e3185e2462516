//! What the bytes of an image's file show, and taking the orientation out of them.

use stoker_vision::internal::Format;

use crate::dataset::npy::sample::is_array;

const JPEG: &[u8] = b"\xff\xd8";
const WEBP: &[u8] = b"RIFF";

/// For a file that is known to decode. Its own name may have any extension, or none.
pub(super) fn extension_of(file: &[u8]) -> Option<&'static str> {
    if is_array(file) { Some("npy") } else { Format::of(file).map(Format::extension) }
}

/// Whether its first bytes tell if it [is lossy](is_lossy).
pub(super) fn is_told_by_start(start: &[u8]) -> bool {
    !start.starts_with(WEBP)
}

/// Whether it is a JPEG or a lossy WebP.
pub(super) fn is_lossy(file: &[u8]) -> bool {
    let mut chunks = file.get(12..).filter(|_| file.starts_with(WEBP));
    while let Some(&[a, b, c, d, e, f, g, h, ref rest @ ..]) = chunks {
        if [a, b, c, d] == *b"VP8 " {
            return true;
        }
        let len = u32::from_le_bytes([e, f, g, h]) as usize;
        chunks = rest.get(len.saturating_add(len % 2)..);
    }
    file.starts_with(JPEG)
}

/// A JPEG with the same pixels, but without its EXIF and XMP. `None` for any other file, or one with odd segments.
pub(super) fn without_orientation(file: &[u8]) -> Option<Vec<u8>> {
    const EXIF_OR_XMP: u8 = 0xe1;
    const START_OF_SCAN: u8 = 0xda;
    let (mut kept, mut rest) = (JPEG.to_vec(), file.strip_prefix(JPEG)?);
    loop {
        let &[0xff, marker @ 0xc0..=0xfe, high, low, ..] = rest else { return None };
        if marker == START_OF_SCAN {
            return Some([&kept, rest].concat());
        }
        let segment = rest.split_off(..2 + usize::from(u16::from_be_bytes([high, low])))?;
        if marker != EXIF_OR_XMP {
            kept.extend_from_slice(segment);
        }
    }
}
