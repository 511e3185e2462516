//! Reading blocks of coefficients from a scan, or passing over them. See T.81, annexes C and F.
//!
//! Each symbol's place is known only once the one before it is read, so speed is set by that chain:
//! a shift, one look-up, and a shift. All else happens beside it.

use std::hint::select_unpredictable;

use crate::idct::Block;

/// The bits that a table is indexed with. Longer codes are rare, and are searched for.
const AC_BITS: u32 = 11;
const DC_BITS: u32 = 8;
const SYMBOL_BITS: u32 = 9;
const LONGEST_CODE: u32 = 16;
/// With the longest code, two symbols then fit in what one refill guarantees.
const LONGEST_VALUE: u32 = 12;
const LAST: usize = 63;
/// The advance of the symbol that ends a block. No other reaches as far, and within a block it is
/// one step, so that its value of 0 lands on a coefficient that is still 0.
const END: usize = 2 * 64 + 1;
/// What that symbol adds to a stride, which no run of other symbols in a table reaches.
const STRIDE_END: usize = 256;

/// How many bits to drop, in the low six, where a shift reads its count; and how many
/// coefficients that passes. Strides add up.
#[derive(Clone, Copy, Default)]
struct Stride(u16);

impl Stride {
    fn new(bits: u32, advance: usize) -> Self {
        Self(bits as u16 | (advance as u16) << 6)
    }

    #[inline(always)]
    fn bits(self) -> u32 {
        u32::from(self.0) & 63
    }

    #[inline(always)]
    fn advance(self) -> usize {
        usize::from(self.0 >> 6)
    }
}

/// A code, and the value that follows it. One of no bits is too long for its table.
#[derive(Clone, Copy, Default)]
struct Symbol {
    bits: u8,
    advance: u8,
    value_mask: u16,
}

#[derive(Clone, Copy)]
struct Code {
    /// In the top of 16 bits.
    first: u32,
    len: u32,
    symbol: Symbol,
}

impl Code {
    /// The indices that start with this code, in a table of `bits`.
    fn range(&self, bits: u32) -> std::ops::Range<usize> {
        let start = (self.first >> (LONGEST_CODE - bits)) as usize;
        start..start + (1 << (bits - self.len))
    }
}

/// A table as a file gives it: how many codes there are of each length, and the symbol of each.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Definition<'a> {
    pub counts: &'a [u8; LONGEST_CODE as usize],
    pub symbols: &'a [u8],
}

impl Definition<'_> {
    /// In rising order. `meaning` gives a symbol's value bits and advance, if it is valid.
    fn codes(self, meaning: impl Fn(u8) -> Option<(u32, usize)>) -> Option<Vec<Code>> {
        let lengths =
            (1..).zip(self.counts).flat_map(|(len, &count)| std::iter::repeat_n(len, count.into()));
        let (mut codes, mut next) = (Vec::with_capacity(self.symbols.len()), 0);
        for (len, &byte) in lengths.zip(self.symbols) {
            let (value_bits, advance) = meaning(byte).filter(|&(bits, _)| bits <= LONGEST_VALUE)?;
            let symbol = Symbol {
                bits: (len + value_bits) as u8,
                advance: advance as u8,
                value_mask: (1 << value_bits) - 1,
            };
            codes.push(Code { first: next, len, symbol });
            next += 1 << (LONGEST_CODE - len);
        }
        (next <= 1 << LONGEST_CODE).then_some(codes)
    }
}

pub(crate) struct Table<const LEN: usize> {
    short: [Symbol; LEN],
    codes: Vec<Code>,
}

pub(crate) type DcTable = Table<{ 1 << DC_BITS }>;

impl<const LEN: usize> Table<LEN> {
    const BITS: u32 = LEN.ilog2();

    fn new(codes: Vec<Code>) -> Self {
        let mut short = [Symbol::default(); LEN];
        for code in codes.iter().take_while(|code| code.len <= Self::BITS) {
            short[code.range(Self::BITS)].fill(code.symbol);
        }
        Self { short, codes }
    }

    #[cold]
    fn search(&self, window: u64) -> Option<&Symbol> {
        let top = (window >> (64 - LONGEST_CODE)) as u32;
        let code = self.codes[..self.codes.partition_point(|code| code.first <= top)].last()?;
        (top - code.first < 1 << (LONGEST_CODE - code.len)).then_some(&code.symbol)
    }
}

impl DcTable {
    pub fn of(definition: Definition) -> Option<Self> {
        definition.codes(|bits| Some((bits.into(), 0))).map(Self::new)
    }
}

/// Gives each code's symbol as the file defines it, for readers that work out its meaning themselves.
pub(crate) type SymbolTable = Table<{ 1 << SYMBOL_BITS }>;

impl SymbolTable {
    pub fn of(definition: Definition) -> Option<Self> {
        definition.codes(|symbol| Some((0, symbol.into()))).map(Self::new)
    }
}

pub(crate) struct AcTable {
    symbols: Table<{ 1 << AC_BITS }>,
    /// At `1 << n | index`, the sum over all codes that lie whole in `n` bits.
    strides: [Stride; 2 << AC_BITS],
}

impl AcTable {
    pub fn of(definition: Definition) -> Option<Self> {
        let codes =
            definition.codes(|byte| match (usize::from(byte >> 4), u32::from(byte & 15)) {
                (0, 0) => Some((0, END)),
                (1..15, 0) => None,
                (zeros, bits) => Some((bits, zeros + 1)),
            })?;
        let mut strides = [Stride::default(); 2 << AC_BITS];
        for bits in 1..=AC_BITS {
            let (shorter, level) = strides.split_at_mut(1 << bits);
            for code in codes.iter().take_while(|code| code.len <= bits) {
                let (advance, part) =
                    (usize::from(code.symbol.advance), &mut level[code.range(bits)]);
                let own = Stride::new(
                    code.symbol.bits.into(),
                    if advance == END { STRIDE_END } else { advance },
                );
                if advance == END || own.bits() >= bits {
                    part.fill(own);
                    continue;
                }
                let rest = &shorter[1 << (bits - own.bits())..][..1 << (bits - own.bits())];
                for strides in part.chunks_exact_mut(rest.len()) {
                    strides
                        .iter_mut()
                        .zip(rest)
                        .for_each(|(stride, rest)| stride.0 = own.0 + rest.0);
                }
            }
        }
        // A long code looks like a stride past the block's end, which is then taken with care.
        for stride in &mut strides[1 << AC_BITS..] {
            *stride = if stride.0 == 0 { Stride::new(0, LAST) } else { *stride };
        }
        Some(Self { symbols: Table::new(codes), strides })
    }
}

/// The bits of a scan that has no stuffed bytes or markers left in it.
#[derive(Clone, Copy)]
pub(crate) struct Bits<'a> {
    bytes: &'a [u8],
    /// The first byte that is not wholly in `window`.
    next: usize,
    /// The coming bits, from the top.
    window: u64,
    held: u32,
}

impl<'a> Bits<'a> {
    /// Reads from the byte at `start`. Eight spare bytes follow the last that counts.
    pub fn new(bytes: &'a [u8], start: usize) -> Self {
        Self { bytes, next: start, window: 0, held: 0 }
    }

    /// The end of the last byte from which any bit was read.
    pub fn bytes_read(&self) -> usize {
        self.next - self.held as usize / 8
    }

    /// Leaves at least 56 bits in the window.
    #[inline(always)]
    pub fn refill(&mut self) -> Option<()> {
        let word = self.bytes.get(self.next..)?.first_chunk()?;
        self.window |= u64::from_be_bytes(*word).wrapping_shr(self.held);
        self.next += (!self.held as usize >> 3) & 7;
        self.held |= 56;
        Some(())
    }

    #[inline(always)]
    fn take(&mut self, bits: u32) {
        self.window = self.window.wrapping_shl(bits);
        self.held -= bits;
    }

    /// The next symbol's advance and value.
    #[inline(always)]
    fn symbol<const LEN: usize>(&mut self, table: &Table<LEN>) -> Option<(usize, i16)> {
        let short = &table.short[(self.window >> (64 - Table::<LEN>::BITS)) as usize];
        let &Symbol { bits, advance, value_mask } =
            if short.bits == 0 { table.search(self.window)? } else { short };
        let mask = u32::from(value_mask);
        let raw = self.window.wrapping_shr(u32::from(bits).wrapping_neg()) as u32 & mask;
        self.take(bits.into());
        Some((advance.into(), extend(raw, mask)))
    }

    #[inline(always)]
    pub fn raw_symbol(&mut self, table: &SymbolTable) -> Option<u32> {
        self.refill()?;
        self.symbol(table).map(|(symbol, _)| symbol as u32)
    }

    /// The next `count` bits, of which there are 15 at most.
    #[inline(always)]
    pub fn unsigned(&mut self, count: u32) -> Option<u32> {
        if self.held < count {
            self.refill()?;
        }
        let value = (self.window >> 1 >> (63 - count)) as u32;
        self.take(count);
        Some(value)
    }

    /// A coefficient or a difference of `size` bits.
    #[inline(always)]
    pub fn signed(&mut self, size: u32) -> Option<i16> {
        Some(extend(self.unsigned(size)?, (1 << size) - 1))
    }

    /// How a block's first coefficient differs from that of the block before it.
    #[inline(always)]
    pub fn difference(&mut self, table: &DcTable) -> Option<i16> {
        self.refill()?;
        self.symbol(table).map(|(_, value)| value)
    }

    /// Puts the other 63 into a block of zeros. It follows [`difference`](Self::difference).
    #[inline(always)]
    pub fn read(&mut self, table: &AcTable, block: &mut Block) -> Option<()> {
        let mut position = 0;
        loop {
            for needs_refill in [false, true] {
                if needs_refill {
                    self.refill()?;
                }
                let (advance, value) = self.symbol(&table.symbols)?;
                position += advance;
                block[position % 64] = value;
                if position >= LAST {
                    return is_proper_end(position).then_some(());
                }
            }
        }
    }

    /// Like [`read`](Self::read) for a block that is not needed, several symbols at a time.
    #[inline(always)]
    pub fn skip(&mut self, table: &AcTable) -> Option<()> {
        let mut position = 0;
        loop {
            let stride = 'strides: loop {
                for needs_refill in [false, true] {
                    if needs_refill {
                        self.refill()?;
                    }
                    let stride =
                        table.strides[1 << AC_BITS | (self.window >> (64 - AC_BITS)) as usize];
                    if position + stride.advance() >= LAST {
                        break 'strides stride;
                    }
                    position += stride.advance();
                    self.take(stride.bits());
                }
            };
            if (STRIDE_END..STRIDE_END + LAST).contains(&(position + stride.advance())) {
                self.take(stride.bits());
                return Some(());
            }
            position += self.symbol(&table.symbols)?.0;
            if position >= LAST {
                return is_proper_end(position).then_some(());
            }
            self.refill()?;
        }
    }
}

/// The standard's EXTEND: of the raw values up to `mask`, the lower half are the negative ones.
#[inline(always)]
fn extend(raw: u32, mask: u32) -> i16 {
    select_unpredictable(2 * raw > mask, raw, raw.wrapping_sub(mask)) as i16
}

#[inline(always)]
fn is_proper_end(position: usize) -> bool {
    !(LAST + 1..END).contains(&position)
}
