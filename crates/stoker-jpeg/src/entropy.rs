//! A scan's entropy-coded data, without its markers and stuffed bytes. See T.81, annex B.1.1.5.

use crate::bits::{Bits, SPARE_BYTES};
use crate::error::CUT_SHORT;
use crate::{Error, Flaw, Result};

/// Cameras pad an interval with up to this many bytes, to align the marker after it.
const MAX_PADDING: usize = 7;

/// Where the restart intervals of a scan lie, in the data of all scans.
pub(crate) struct Intervals {
    /// Where each starts, and where the last one ends.
    bounds: Vec<usize>,
    /// The number of MCUs in each but the last.
    pub len: usize,
}

impl Intervals {
    /// Adds a scan of `mcus` from the start of `rest` to `data`, and leaves `rest` at the marker that follows.
    pub fn unstuff(
        rest: &mut &[u8],
        mcus: usize,
        restart_interval: usize,
        data: &mut Vec<u8>,
    ) -> Result<Self> {
        let mut bounds = vec![data.len()];
        loop {
            let (plain, marked) = rest.split_at(memchr::memchr(0xff, rest).unwrap_or(rest.len()));
            data.extend_from_slice(plain);
            let Some(fill) = marked.iter().position(|&byte| byte != 0xff) else {
                // A download that stopped early can end in zeros, which would decode as pixels.
                data.truncate(
                    data.len() - plain.iter().rev().take_while(|&&byte| byte == 0).count(),
                );
                *rest = &[];
                break;
            };
            match marked[fill] {
                0 => data.push(0xff),
                restart @ 0xd0..=0xd7 if usize::from(restart - 0xd0) == (bounds.len() - 1) % 8 => {
                    bounds.push(data.len())
                }
                0xd0..=0xd7 => return Err(Error::Damaged("its restart markers are out of order")),
                _ => {
                    *rest = marked;
                    break;
                }
            }
            *rest = &marked[fill + 1..];
        }
        bounds.push(data.len());
        let len = if restart_interval == 0 { mcus } else { restart_interval };
        // Some encoders put a marker after the last interval too.
        match (bounds.len() - 1).checked_sub(mcus.div_ceil(len)) {
            Some(0 | 1) => Ok(Self { bounds, len }),
            Some(_) => Err(Error::Damaged("it has too many restart markers")),
            None => Err(CUT_SHORT),
        }
    }

    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }

    /// A reader at the start of an interval.
    pub fn start<'a>(&self, number: usize, data: &'a [u8]) -> Bits<'a> {
        Bits::new(&data[..self.bounds[number + 1] + SPARE_BYTES], self.bounds[number])
    }

    /// Whether `bits` has read nothing from past the end of its interval.
    pub fn contains(&self, number: usize, bits: &Bits) -> bool {
        bits.position() <= 8 * self.bounds[number + 1]
    }

    /// Judges the bytes of an interval that `bits` has not read.
    pub fn left_over(&self, number: usize, bits: &Bits, data: &[u8]) -> Option<Flaw> {
        let (read, left) = data[..self.bounds[number + 1]].split_at(bits.position().div_ceil(8));
        // Padding is one byte over and over. Where that byte was also read as codes, it stands in the
        // place of lost data. A sound scan can end in one such byte, as a flat corner does in a zero.
        let is_padding =
            |&byte: &u8| !read.ends_with(&[byte; 2]) && left.iter().all(|&each| each == byte);
        match left.len() {
            0 => None,
            len if len <= MAX_PADDING || is_padding(&left[0]) => Some(Flaw::StrayBytes(len)),
            len => Some(Flaw::LeftOver(len)),
        }
    }
}
