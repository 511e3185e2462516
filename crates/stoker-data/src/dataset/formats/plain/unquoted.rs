//! Finding the cells of CSV text that has no quotation marks, which needs no copy of them.

use stoker_core::pages::prefer_huge_pages;

use super::Lines;
use crate::dataset::table::grid::MAX_PIECE_BYTES;

const BLOCK: usize = 64;
/// Room for the bounds is reserved as if cells had so many bytes.
const USUAL_CELL_BYTES: usize = 6;

/// A bit for each byte of `block` that is `delimiter` or a line break.
#[inline]
fn separators(block: &[u8; BLOCK], delimiter: u8) -> u64 {
    // The compiler compares in vectors, and the product moves a bit from each of eight bytes into one.
    let flags = block.map(|byte| u8::from((byte == delimiter) | (byte == b'\n')));
    let gathered =
        |word: &[u8; 8]| u64::from_le_bytes(*word).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rfold(0, |bits, word| bits << 8 | gathered(word))
}

/// The bounds of a grid's piece, and each row's line. `None` if `text` needs the full parser, as it does for a row
/// that has not `width` cells. `is_header` is shown each row's text.
pub(super) fn split(
    text: &str,
    delimiter: u8,
    width: usize,
    mut line: u64,
    is_header: impl Fn(&str) -> bool,
) -> Option<(Vec<u32>, Lines)> {
    let bytes = text.as_bytes();
    let ends_line = |at: usize| bytes[at..].starts_with(b"\r\n");
    if text.len() > MAX_PIECE_BYTES
        || text.starts_with('\u{feff}')
        || !memchr::memchr2_iter(b'"', b'\r', bytes).all(ends_line)
    {
        return None;
    }
    let (mut bounds, mut lines) =
        (Vec::with_capacity(text.len() / USUAL_CELL_BYTES), Lines::default());
    prefer_huge_pages(bounds.spare_capacity_mut());
    let (blocks, rest) = bytes.as_chunks();
    let mut last = [0; BLOCK];
    last[..rest.len()].copy_from_slice(rest);
    last[rest.len()] = b'\n';
    // The row at hand starts there in the text, and in the bounds.
    let (mut start, mut first) = (0, 0);
    bounds.push(0);
    for (number, block) in blocks.iter().chain([&last]).enumerate() {
        let mut found = separators(block, delimiter);
        while found != 0 {
            let within = found.trailing_zeros() as usize;
            let at = number * BLOCK + within;
            found &= found - 1;
            if block[within] == delimiter {
                bounds.push(at as u32 + 1);
                continue;
            }
            let row = &text[start..at];
            let row = row.strip_suffix('\r').unwrap_or(row);
            if row.is_empty() || is_header(row) {
                bounds.truncate(first);
            } else if bounds.len() - first == width {
                bounds.push((start + row.len() + 1) as u32);
                lines.push(line);
            } else {
                return None;
            }
            (start, first, line) = (at + 1, bounds.len(), line + 1);
            bounds.push(start as u32);
        }
    }
    bounds.pop();
    Some((bounds, lines))
}
