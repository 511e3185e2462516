//! The AC coefficients of a progressive scan. See T.81, annex G.1.2.

use crate::frame::Scan;
use crate::huffman::{Bits, SymbolTable};
use crate::idct::Block;

/// The run of a symbol of size 0 that stands for sixteen zeros. Any other ends the band.
const SIXTEEN_ZEROS: u32 = 15;

/// Reads one band of coefficients from block after block.
pub(crate) struct Band {
    table: SymbolTable,
    start: usize,
    end: usize,
    low_bit: u32,
    is_first: bool,
    /// How many more blocks gain no new coefficient: the standard's end-of-band run.
    empty_run: u32,
}

impl Band {
    pub fn new(scan: &Scan, table: SymbolTable) -> Self {
        let (start, end) = scan.band.clone().into_inner();
        Self {
            table,
            start,
            end,
            low_bit: scan.low_bit,
            is_first: scan.high_bit == 0,
            empty_run: 0,
        }
    }

    pub fn restart(&mut self) {
        self.empty_run = 0;
    }

    #[inline(always)]
    pub fn read(&mut self, bits: &mut Bits, block: &mut Block) -> Option<()> {
        if self.is_first {
            self.read_first(bits, block)?
        } else {
            self.refine(bits, block)?
        }
        self.empty_run = self.empty_run.saturating_sub(1);
        Some(())
    }

    /// The next run of zeros, and the size of the coefficient after it. An end of band sets `empty_run`.
    #[inline(always)]
    fn next_symbol(&mut self, bits: &mut Bits) -> Option<(u32, u32)> {
        let symbol = bits.raw_symbol(&self.table)?;
        let (run, size) = (symbol >> 4, symbol & 15);
        if size == 0 && run != SIXTEEN_ZEROS {
            self.empty_run = (1 << run) + bits.unsigned(run)?;
        }
        Some((run, size))
    }

    #[inline(always)]
    fn read_first(&mut self, bits: &mut Bits, block: &mut Block) -> Option<()> {
        let mut position = self.start;
        while self.empty_run == 0 && position <= self.end {
            let (run, size) = self.next_symbol(bits)?;
            position += run as usize;
            if size > 0 {
                block[position.min(63)] = bits.signed(size)? << self.low_bit;
            }
            position += 1;
        }
        Some(())
    }

    /// Runs count only the coefficients that are still zero. Each other one that a run passes has a
    /// bit of its own. The sets of positions here are bit masks.
    #[inline(always)]
    fn refine(&mut self, bits: &mut Bits, block: &mut Block) -> Option<()> {
        let (nonzero, step) = (nonzero_positions(block), 1i16 << self.low_bit);
        let mut ahead = u64::MAX << self.start & u64::MAX >> (63 - self.end);
        while self.empty_run == 0 && ahead != 0 {
            let (run, size) = self.next_symbol(bits)?;
            let value = match size {
                0 if self.empty_run > 0 => break,
                0 => 0,
                1 => bits.signed(1)? * step,
                _ => return None,
            };
            let zeros = (0..run).fold(ahead & !nonzero, |zeros, _| zeros & zeros.wrapping_sub(1));
            let through_target = zeros ^ zeros.wrapping_sub(1);
            correct(bits, block, ahead & nonzero & through_target, step)?;
            if value != 0 {
                block[(zeros.trailing_zeros() as usize).min(self.end + 1).min(63)] = value;
            }
            ahead &= !through_target;
        }
        correct(bits, block, ahead & nonzero, step)
    }
}

#[inline(always)]
fn nonzero_positions(block: &Block) -> u64 {
    let flags: [u64; 8] = bytemuck::cast(block.map(|value| u8::from(value != 0)));
    // The product gathers the low bits of a word's eight bytes in its top byte.
    u64::from_le_bytes(
        flags.map(|word| (u64::from_le(word).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8),
    )
}

/// Reads a bit for each of `positions`. One that is set takes its coefficient `step` further from 0.
#[inline(always)]
fn correct(bits: &mut Bits, block: &mut Block, mut positions: u64, step: i16) -> Option<()> {
    while positions != 0 {
        let value = &mut block[positions.trailing_zeros() as usize];
        let grows = bits.unsigned(1)? as i16 & i16::from(*value & step == 0);
        *value = value.wrapping_add(grows * value.signum() * step);
        positions &= positions - 1;
    }
    Some(())
}
