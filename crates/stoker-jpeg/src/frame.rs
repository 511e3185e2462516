//! The headers of a frame and of a scan. See T.81, annex B.2.

use std::ops::RangeInclusive;

use crate::huffman::Definition;
use crate::idct::Block;
use crate::{Error, Result};

pub(crate) const MAX_COMPONENTS: usize = 4;

/// The coding processes that are read, all with Huffman codes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Process {
    /// Each block comes whole, once.
    Sequential,
    /// Each scan adds some frequencies, or some bits of them.
    Progressive,
    /// Samples, not frequencies.
    Lossless,
}

/// What the components stand for. The standard leaves that open, so the rules are libjpeg's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Colors {
    Gray,
    YCbCr,
    Rgb,
    Cmyk,
    /// The first three inks as YCbCr.
    Ycck,
}

/// Pairs are `[down, across]` throughout this crate.
pub(crate) struct Frame {
    pub process: Process,
    pub height: usize,
    pub width: usize,
    pub components: Vec<Component>,
    pub colors: Colors,
}

pub(crate) struct Component {
    pub id: u8,
    /// Its blocks in one MCU, the minimum coded unit: the blocks of all components that cover one
    /// rectangle of pixels.
    pub sampling: [usize; 2],
    pub quantisation_slot: usize,
}

pub(crate) struct Scan<'a> {
    pub components: Vec<ScanComponent<'a>>,
    /// The coefficients that it holds, in zigzag order.
    pub band: RangeInclusive<usize>,
    /// The low bits that the scan before it left out; 0 in a band's first scan.
    pub high_bit: u32,
    /// The low bits that it leaves out.
    pub low_bit: u32,
    /// The number of MCUs between restart markers; 0 if there are none.
    pub restart_interval: usize,
}

pub(crate) struct ScanComponent<'a> {
    /// Among the frame's components.
    pub position: usize,
    pub dc_table: Option<Definition<'a>>,
    pub ac_table: Option<Definition<'a>>,
    pub quantisation_table: Option<Block>,
}

impl Frame {
    /// Reads a start-of-frame segment.
    pub fn parse(marker: u8, segment: &[u8]) -> Result<Self> {
        let invalid = Error::Damaged("its frame header is not valid");
        let &[precision, h0, h1, w0, w1, count, ref described @ ..] = segment else {
            return Err(invalid);
        };
        let component = |&[id, sampling, slot]: &[u8; 3]| match (nibbles(sampling), slot) {
            ([across @ 1..=4, down @ 1..=4], 0..4) => Some(Component {
                id,
                // A lone component comes block by block, whatever it claims.
                sampling: if count == 1 { [1, 1] } else { [down, across] },
                quantisation_slot: slot.into(),
            }),
            _ => None,
        };
        let components = described.as_chunks().0.iter().map(component).collect::<Option<Vec<_>>>();
        let width = number([w0, w1]);
        if count == 0 || described.len() != 3 * usize::from(count) || width == 0 {
            return Err(invalid);
        }
        let components = components.ok_or(invalid)?;
        let process = match (marker, precision) {
            (0xc9.., _) => Err(Error::Unsupported("arithmetic coding")),
            (0xc5.., _) => Err(Error::Unsupported("hierarchical coding")),
            _ if !matches!(count, 1 | 3 | 4) => Err(Error::Unsupported("2, or over 4, components")),
            (0xc3, 2..=8) => Ok(Process::Lossless),
            (0xc2, 8) => Ok(Process::Progressive),
            (_, 8) => Ok(Process::Sequential),
            (0xc3, 9..=16) | (0xc1 | 0xc2, 12) => Err(Error::Unsupported("over 8 bits a sample")),
            _ => Err(invalid),
        }?;
        let colors = match count {
            1 => Colors::Gray,
            4 => Colors::Cmyk,
            _ if components.iter().map(|component| component.id).eq(*b"RGB") => Colors::Rgb,
            _ => Colors::YCbCr,
        };
        Ok(Self { process, height: number([h0, h1]), width, components, colors })
    }

    pub fn is_whole_in(&self, scan: &Scan) -> bool {
        self.process == Process::Sequential && scan.components.len() == self.components.len()
    }

    /// A lossless frame codes single samples in the place of blocks.
    fn block_side(&self) -> usize {
        if self.process == Process::Lossless { 1 } else { 8 }
    }

    /// The pixels that an MCU covers.
    pub fn mcu_size(&self) -> [usize; 2] {
        [0, 1].map(|axis| {
            let factors = self.components.iter().map(|component| component.sampling[axis]);
            self.block_side() * factors.max().unwrap_or(1)
        })
    }

    /// The number of MCUs in a scan of several components.
    pub fn mcu_grid(&self) -> [usize; 2] {
        let [down, across] = self.mcu_size();
        [self.height.div_ceil(down), self.width.div_ceil(across)]
    }

    /// How many of the scan's own MCUs lie in one of the frame's. A scan of one component comes block by block.
    pub fn scan_scale(&self, scan: &Scan) -> [usize; 2] {
        if let [only] = &scan.components[..] {
            self.components[only.position].sampling
        } else {
            [1, 1]
        }
    }

    /// The number of the scan's own MCUs.
    pub fn scan_grid(&self, scan: &Scan) -> [usize; 2] {
        let ([down, across], mcu) = (self.scan_scale(scan), self.mcu_size());
        [(self.height * down).div_ceil(mcu[0]), (self.width * across).div_ceil(mcu[1])]
    }
}

pub(crate) fn number(bytes: [u8; 2]) -> usize {
    u16::from_be_bytes(bytes).into()
}

pub(crate) fn nibbles(byte: u8) -> [usize; 2] {
    [byte >> 4, byte & 15].map(usize::from)
}
