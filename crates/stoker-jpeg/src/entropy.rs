//! A scan's entropy-coded data, without its markers and stuffed bytes. See T.81, annex B.1.1.5.

use crate::error::CUT_SHORT;
use crate::huffman::Bits;
use crate::{Error, Flaw, Result, grow};

/// A reader holds up to eight bytes that it has not used, and loads eight more.
const SPARE: usize = 16;
/// Cameras pad an interval with up to this many bytes, to align the marker after it.
const MAX_PADDING: usize = 7;

pub(crate) struct EntropyData<'a> {
    bytes: &'a [u8],
    /// Where each restart interval starts, and where the last one ends.
    bounds: Vec<usize>,
    /// The number of MCUs in each interval but the last.
    pub interval_len: usize,
}

impl<'a> EntropyData<'a> {
    /// Copies a scan of `mcus` from the start of `rest` into `buffer`, and leaves `rest` at the
    /// marker that follows.
    pub fn unstuff(
        rest: &mut &[u8],
        mcus: usize,
        restart_interval: usize,
        buffer: &'a mut Vec<u8>,
    ) -> Result<Self> {
        grow(buffer, rest.len() + SPARE, 0)?;
        let (mut bounds, mut len) = (vec![0], 0);
        loop {
            let plain = memchr::memchr(0xff, rest).unwrap_or(rest.len());
            buffer[len..len + plain].copy_from_slice(&rest[..plain]);
            len += plain;
            let Some(fill) = rest[plain..].iter().position(|&byte| byte != 0xff) else {
                // A download that stopped early can end in zeros, which would decode as pixels.
                len -= rest[..plain].iter().rev().take_while(|&&byte| byte == 0).count();
                *rest = &[];
                break;
            };
            match rest[plain + fill] {
                0 => {
                    buffer[len] = 0xff;
                    len += 1;
                }
                restart @ 0xd0..=0xd7 if usize::from(restart - 0xd0) == (bounds.len() - 1) % 8 => {
                    bounds.push(len)
                }
                0xd0..=0xd7 => return Err(Error::Damaged("its restart markers are out of order")),
                _ => {
                    *rest = &rest[plain..];
                    break;
                }
            }
            *rest = &rest[plain + fill + 1..];
        }
        bounds.push(len);
        buffer[len..len + SPARE].fill(0);
        let interval_len = if restart_interval == 0 { mcus } else { restart_interval };
        // Some encoders put a marker after the last interval too.
        match (bounds.len() - 1).checked_sub(mcus.div_ceil(interval_len)) {
            Some(0 | 1) => Ok(Self { bytes: buffer, bounds, interval_len }),
            Some(_) => Err(Error::Damaged("it has too many restart markers")),
            None => Err(CUT_SHORT),
        }
    }

    pub fn intervals(&self) -> usize {
        self.bounds.len() - 1
    }

    /// A reader at the start of an interval.
    pub fn interval(&self, number: usize) -> Bits<'a> {
        Bits::new(&self.bytes[..self.bounds[number + 1] + SPARE], self.bounds[number])
    }

    /// Whether `bits` has read nothing from past the end of its interval.
    pub fn contains(&self, number: usize, bits: &Bits) -> bool {
        bits.bytes_read() <= self.bounds[number + 1]
    }

    /// Judges the bytes of an interval that `bits` has not read.
    pub fn left_over(&self, number: usize, bits: &Bits) -> Option<Flaw> {
        let (read, left) = self.bytes[..self.bounds[number + 1]].split_at(bits.bytes_read());
        // Zeros that were read as codes stand in the place of lost data.
        let is_zero_padding = read.last() != Some(&0) && left.iter().all(|&byte| byte == 0);
        match left.len() {
            0 => None,
            len if len <= MAX_PADDING || is_zero_padding => Some(Flaw::StrayBytes(len)),
            len => Some(Flaw::LeftOver(len)),
        }
    }
}
