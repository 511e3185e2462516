//! A scan's bytes, without their markers and stuffing.

use super::huffman::Bits;
use crate::image::Scratch;

/// A reader holds up to eight bytes that it has not used, and loads eight more.
const SPARE: usize = 16;

pub(super) struct Scan {
    bytes: Scratch<u8>,
    /// Where each restart interval starts, and where the last one ends.
    bounds: Vec<usize>,
}

impl Scan {
    /// `None` if the restart markers are out of order, or no marker ends the scan.
    pub fn new(mut rest: &[u8]) -> Option<Self> {
        let (mut bytes, mut bounds, mut len) = (Scratch::new(rest.len() + SPARE), vec![0], 0);
        loop {
            let plain = memchr::memchr(0xff, rest)?;
            bytes[len..=len + plain].copy_from_slice(&rest[..=plain]);
            len += plain;
            let marker = plain + rest[plain..].iter().position(|&byte| byte != 0xff)?;
            match rest[marker] {
                0 => len += 1,
                restart @ 0xd0..=0xd7 if usize::from(restart - 0xd0) == (bounds.len() - 1) % 8 => {
                    bounds.push(len)
                }
                0xd0..=0xd7 => return None,
                _ => break,
            }
            rest = &rest[marker + 1..];
        }
        bounds.push(len);
        bytes[len..len + SPARE].fill(0);
        Some(Self { bytes, bounds })
    }

    pub fn intervals(&self) -> usize {
        self.bounds.len() - 1
    }

    /// A reader at the start of an interval, and the byte at which that ends.
    pub fn interval(&self, number: usize) -> (Bits<'_>, usize) {
        let end = self.bounds[number + 1];
        (Bits::new(&self.bytes[..end + SPARE], self.bounds[number]), end)
    }
}
