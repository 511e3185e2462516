//! The AC coefficients of a progressive scan. See T.81, annex G.1.2.
//!
//! Sets of positions in a block are bit masks here.

use crate::bits::Bits;
use crate::frame::Scan;
use crate::huffman::{Definition, END, Table};
use crate::idct::Block;

const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// For each set of eight positions: a list of them, and for the nth of them, a byte whose nth bit from the top is set.
const LISTS_AND_RANKS: [[u64; 256]; 2] = {
    let (mut tables, mut at) = ([[0; 256]; 2], 0);
    while at < 256 * 8 {
        let (set, position) = (at / 8, at % 8);
        if set >> position & 1 == 1 {
            let rank = (set & ((1usize << position) - 1)).count_ones();
            tables[0][set] |= (position as u64) << (8 * rank);
            tables[1][set] |= 0x80 >> rank << (8 * position);
        }
        at += 1;
    }
    tables
};
static LISTS: [u64; 256] = LISTS_AND_RANKS[0];
static RANKS: [u64; 256] = LISTS_AND_RANKS[1];

/// Reads one band of coefficients from block after block. `empty_run` is the number of coming blocks
/// that gain no new coefficient: the standard's end-of-band run.
pub(crate) struct Band {
    table: Table,
    start: usize,
    end: usize,
    low_bit: u32,
}

impl Band {
    pub fn new(scan: &Scan, definition: Definition) -> Option<Self> {
        let codes = definition.codes(|zeros, size| match (zeros, size) {
            (..15, 0) => Some((zeros, END)),
            (_, 2..) if scan.high_bit > 0 => None,
            _ => Some((size, zeros as usize + 1)),
        })?;
        let (start, end) = scan.band.clone().into_inner();
        Some(Self { table: Table::new(&codes), start, end, low_bit: scan.low_bit })
    }

    /// The band's first scan gives the high bits.
    #[inline(always)]
    pub fn begin(&self, bits: &mut Bits, block: &mut Block, empty_run: &mut i16) -> Option<()> {
        if *empty_run > 0 {
            *empty_run -= 1;
            return Some(());
        }
        let mut position = self.start - 1;
        while position < self.end {
            let symbol = self.table.read(bits)?;
            if symbol.advance == END {
                *empty_run = symbol.further_blocks();
                break;
            }
            position += symbol.advance;
            block[position.min(63)] |= symbol.value() << self.low_bit;
        }
        Some(())
    }

    /// Each later scan gives one more bit. Its runs count only the coefficients that are still zero, and
    /// each other one that a run passes has a correction bit. Those are gathered and applied at once,
    /// since loops over them would be mispredicted.
    #[inline(always)]
    pub fn refine(&self, bits: &mut Bits, block: &mut Block, empty_run: &mut i16) -> Option<()> {
        let band = u64::MAX << self.start & u64::MAX >> (63 - self.end);
        let nonzero = nonzero_positions(block) & band;
        let (mut corrections, mut gathered) = (0, 0);
        if *empty_run > 0 {
            *empty_run -= 1;
        } else {
            let mut zeros = [0; 64 + 8];
            let (zeros, mut passed) = (list(band & !nonzero, &mut zeros), 0);
            loop {
                let symbol = self.table.read(bits)?;
                let value = symbol.value() << self.low_bit;
                passed += symbol.advance;
                let Some(&position) = zeros.get(passed - 1) else {
                    match symbol.advance {
                        END => *empty_run = symbol.further_blocks(),
                        // libjpeg puts it there too.
                        _ => block[(self.end + 1).min(63)] |= value,
                    }
                    break;
                };
                let due = (usize::from(position) + 1 - self.start - passed) as u32;
                corrections = bits.append_to(corrections, due - gathered)?;
                gathered = due;
                block[usize::from(position) % 64] = value;
                if usize::from(position) == self.end {
                    break;
                }
            }
        }
        corrections = bits.append_to(corrections, nonzero.count_ones() - gathered)?;
        if corrections != 0 {
            correct(block, nonzero, corrections << nonzero.count_zeros(), 1 << self.low_bit);
        }
        Some(())
    }
}

#[inline(always)]
fn nonzero_positions(block: &Block) -> u64 {
    let mut flags = [0; 64];
    flags.iter_mut().zip(block).for_each(|(flag, &value)| *flag = u8::from(value != 0));
    // The product gathers the low bits of a word's eight bytes in its top byte.
    let gather = |word: u64| u64::from_le(word).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    bytemuck::cast::<_, [u64; 8]>(flags).into_iter().rfold(0, |set, word| set << 8 | gather(word))
}

#[inline(always)]
fn list(positions: u64, buffer: &mut [u8; 64 + 8]) -> &[u8] {
    let mut len = 0;
    for (eighth, set) in (0..).zip(positions.to_le_bytes()) {
        let listed = LISTS[usize::from(set)] + 8 * eighth * EACH_BYTE;
        buffer[len..len + 8].copy_from_slice(&listed.to_le_bytes());
        len += set.count_ones() as usize;
    }
    &buffer[..len]
}

/// `corrections` has a bit for each of `positions`, from its top. One that is set takes its coefficient
/// `step` further from 0.
#[inline(always)]
fn correct(block: &mut Block, positions: u64, mut corrections: u64, step: i16) {
    let mut flags = [[0; 8]; 8];
    for (flags, set) in flags.iter_mut().zip(positions.to_le_bytes()) {
        *flags = (((corrections >> 56) * EACH_BYTE) & RANKS[usize::from(set)]).to_le_bytes();
        corrections <<= set.count_ones();
    }
    for (value, &flag) in block.iter_mut().zip(flags.as_flattened()) {
        let growth = if flag == 0 { 0 } else { step & !*value };
        *value = value.wrapping_add(if *value < 0 { -growth } else { growth });
    }
}
