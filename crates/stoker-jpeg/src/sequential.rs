//! The blocks of a sequential scan, where most of a photo's time goes. See T.81, annex F.2.2.
//!
//! Each symbol's place is known only once the one before it is read, so speed is set by that chain:
//! a shift, a look-up, and a shift. One look-up therefore takes as many symbols as its index holds.

use std::sync::Arc;

use stoker_core::cpu::widen;

use crate::bits::Bits;
use crate::huffman::{Code, Definition, END, Table, extend};

/// Wider tables take more symbols at once, but are slower to make and crowd the processor's cache.
const INDEX_BITS: u32 = 10;
const STEPS_PER_REFILL: u32 = 3;
const MAX_STEP_BITS: u8 = (Bits::REFILLED / STEPS_PER_REFILL) as u8;
/// The coefficients that a step writes at once.
const LANES: usize = 8;
const LAST: usize = 63;
/// The tables that are kept for later files. Most encoders use the same two.
const MAX_RECENT: usize = 6;

/// A block, and the start of the next, which a step may write zeros over.
pub(crate) type Overhanging = [i16; 64 + LANES];

/// Some symbols that lie whole in an index, and one more whose code and sign do.
#[derive(Clone, Copy)]
struct Step {
    bits: u8,
    advance: u8,
    /// The last symbol's value, less the step's bits as a number.
    bias: u16,
}

/// It seems to pass the block's end, so the next symbol is read by itself.
const NO_STEP: Step = Step { bits: 0, advance: 64, bias: 0 };

/// One component's.
pub(crate) struct BlockTables {
    dc: Table,
    ac: Table,
    /// Those for an index of `n` bits start at `1 << n`. Narrow ones are only the makings of the widest.
    steps: [Step; 2 << INDEX_BITS],
    /// For each step, a byte for each coefficient that comes before its last symbol.
    leading: [u64; 2 << INDEX_BITS],
}

impl BlockTables {
    fn new([dc, ac]: [Definition; 2]) -> Option<Arc<Self>> {
        let codes = ac.codes(|zeros, size| match (zeros, size) {
            (..15, 0) => Some((0, END)),
            _ => Some((size, zeros as usize + 1)),
        })?;
        let (dc, ac) = (Table::of_differences(dc)?, Table::new(&codes));
        let mut shared = Arc::new(Self { dc, ac, steps: [NO_STEP; _], leading: [0; _] });
        let table = Arc::get_mut(&mut shared)?;
        let shortest =
            codes.iter().filter(|code| can_lead(code)).map(|code| code.symbol.bits).min();
        let widest_rest = INDEX_BITS.saturating_sub(shortest.unwrap_or(u8::MAX).into());
        for width in (1..=widest_rest).chain([INDEX_BITS]) {
            for code in codes.iter().take_while(|code| code.len <= width) {
                table.enter(code, width);
            }
        }
        Some(shared)
    }

    /// Makes the steps of `width` bits that start with `code`.
    fn enter(&mut self, code: &Code, width: u32) {
        let (symbol, range) = (code.symbol, code.range(width));
        let (bits, mask) = (u32::from(symbol.bits), symbol.value_mask);
        if symbol.bits > MAX_STEP_BITS || (mask > 0 && code.len == width) {
            return;
        }
        let (narrower_steps, steps) = self.steps.split_at_mut(1 << width);
        let (narrower_leading, leading) = self.leading.split_at_mut(1 << width);
        let (steps, leading) = (&mut steps[range.clone()], &mut leading[range]);

        let prefix = (code.range(code.len).start << (bits - code.len)) as u16;
        let alone =
            Step { bits: symbol.bits, advance: symbol.advance, bias: prefix.wrapping_neg() };
        let (negative, positive) = steps.split_at_mut(steps.len() / 2);
        negative.fill(Step { bias: alone.bias.wrapping_sub(mask), ..alone });
        positive.fill(alone);
        if bits >= width || !can_lead(code) {
            return;
        }

        let (count, shift) = (1 << (width - bits), 8 * u32::from(symbol.advance));
        let rests = narrower_steps[count..2 * count].iter().zip(&narrower_leading[count..]);
        let parts = steps.chunks_exact_mut(count).zip(leading.chunks_exact_mut(count));
        for (raw, (steps, leading)) in (0..).zip(parts) {
            let own = u64::from(extend(raw, mask.into()) as u8) << (shift - 8);
            for ((step, leading), (rest, later)) in steps.iter_mut().zip(leading).zip(rests.clone())
            {
                if (1..=MAX_STEP_BITS - symbol.bits).contains(&rest.bits)
                    && later >> (64 - shift) == 0
                {
                    *leading = own | later << shift;
                    *step = Step {
                        bits: symbol.bits + rest.bits,
                        advance: symbol.advance + rest.advance,
                        bias: rest
                            .bias
                            .wrapping_sub(((u32::from(prefix) | raw) << rest.bits) as u16),
                    };
                }
            }
        }
    }

    /// Moves `dc` on to the next block's first coefficient.
    #[inline(always)]
    pub fn read_dc(&self, bits: &mut Bits, dc: &mut i16) -> Option<i16> {
        self.dc.add_difference(bits, dc)
    }

    /// Puts the other 63 into a block of zeros, or passes over them. Like libjpeg it takes a run past
    /// the block's end, but that is a sign of damage, so it sets `has_overrun`.
    #[inline(always)]
    pub fn read_ac(
        &self,
        bits: &mut Bits,
        mut block: Option<&mut Overhanging>,
        has_overrun: &mut bool,
    ) -> Option<()> {
        let (steps, leading) = (&self.steps[1 << INDEX_BITS..], &self.leading[1 << INDEX_BITS..]);
        let mut position = 0;
        loop {
            let index = 'steps: loop {
                bits.refill()?;
                for _ in 0..STEPS_PER_REFILL {
                    let index = bits.peek(INDEX_BITS);
                    let step = &steps[index];
                    let next = position + usize::from(step.advance);
                    if next >= LAST {
                        break 'steps index;
                    }
                    if let Some(block) = &mut block {
                        write_after(position, leading[index], block);
                        block[next] =
                            step.bias.wrapping_add(bits.peek(step.bits.into()) as u16) as i16;
                    }
                    bits.take(step.bits.into());
                    position = next;
                }
            };
            let step = &steps[index];
            if (END..END + LAST).contains(&(position + usize::from(step.advance))) {
                block.into_iter().for_each(|block| write_after(position, leading[index], block));
                bits.take(step.bits.into());
                return Some(());
            }
            // The step may reach into the next block, whose codes are of another table.
            let symbol = self.ac.read(bits)?;
            if symbol.advance == END {
                return Some(());
            }
            position += symbol.advance;
            if let Some(block) = &mut block {
                block[position.min(LAST)] = symbol.value();
            }
            if position >= LAST {
                *has_overrun |= position > LAST;
                return Some(());
            }
        }
    }
}

#[inline(always)]
fn write_after(position: usize, leading: u64, block: &mut Overhanging) {
    block[position % 64 + 1..][..LANES].copy_from_slice(&widen(leading));
}

/// Whether its value fits a lane.
fn can_lead(code: &Code) -> bool {
    (1..128).contains(&code.symbol.value_mask) && usize::from(code.symbol.advance) < LANES
}

/// The tables that were last used, newest last, each with its counts and bytes.
#[derive(Default)]
pub(crate) struct RecentTables(Vec<(Vec<u8>, Arc<BlockTables>)>);

impl RecentTables {
    pub fn get(&mut self, definitions @ [dc, ac]: [Definition; 2]) -> Option<Arc<BlockTables>> {
        let key = [dc.counts, dc.bytes, ac.counts, ac.bytes].concat();
        let table = match self.0.iter().position(|(known, _)| *known == key) {
            Some(position) => self.0.remove(position).1,
            None => BlockTables::new(definitions)?,
        };
        self.0.drain(..self.0.len().saturating_sub(MAX_RECENT - 1));
        self.0.push((key, table.clone()));
        Some(table)
    }
}
