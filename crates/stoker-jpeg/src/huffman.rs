//! Huffman tables, and reading one symbol at a time. See T.81, annexes C and F.

use std::hint::select_unpredictable;
use std::ops::Range;

use crate::bits::Bits;

/// Nearly all codes are found by this many bits.
const SHORT_BITS: u32 = 9;
const LONGEST_CODE: u32 = 16;
/// The advance of a symbol that ends a block or a band. No others add up to as much.
pub(crate) const END: usize = 128;

/// A code, and the value that follows it. One of no bits is not valid, or is in the other table.
#[derive(Clone, Copy, Default)]
pub(crate) struct Symbol {
    /// The length of the code and the value together.
    pub bits: u8,
    /// The coefficients that it passes, its own included.
    pub advance: u8,
    pub value_mask: u16,
}

#[derive(Clone, Copy)]
pub(crate) struct Code {
    /// In the top of 16 bits.
    first: usize,
    pub len: u32,
    pub symbol: Symbol,
}

impl Code {
    /// The indices that start with this code, in a table of `bits`.
    pub fn range(&self, bits: u32) -> Range<usize> {
        let start = self.first >> (LONGEST_CODE - bits);
        start..start + (1 << (bits - self.len))
    }
}

/// A table as a file gives it: how many codes there are of each length, and the byte of each.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Definition<'a> {
    pub counts: &'a [u8; LONGEST_CODE as usize],
    pub bytes: &'a [u8],
}

impl Definition<'_> {
    /// The valid ones, in rising order. `meaning` takes a byte's two halves, and gives the bits of its value and its advance.
    pub fn codes(self, meaning: impl Fn(u32, u32) -> Option<(u32, usize)>) -> Option<Vec<Code>> {
        let lengths =
            (1..).zip(self.counts).flat_map(|(len, &count)| std::iter::repeat_n(len, count.into()));
        let (mut codes, mut next) = (Vec::with_capacity(self.bytes.len()), 0);
        for (len, &byte) in lengths.zip(self.bytes) {
            if let Some((value_bits, advance)) = meaning(u32::from(byte >> 4), u32::from(byte & 15))
            {
                let symbol = Symbol {
                    bits: (len + value_bits) as u8,
                    advance: advance as u8,
                    value_mask: (1 << value_bits) - 1,
                };
                codes.push(Code { first: next, len, symbol });
            }
            next += 1 << (LONGEST_CODE - len);
        }
        (next <= 1 << LONGEST_CODE).then_some(codes)
    }
}

pub(crate) struct Table {
    short: [Symbol; 1 << SHORT_BITS],
    /// By 16 bits, from `first_long` on. Long codes take up little of that range.
    long: Vec<Symbol>,
    first_long: usize,
}

/// A symbol as it was read.
#[derive(Clone, Copy)]
pub(crate) struct Found {
    pub advance: usize,
    raw: u32,
    mask: u32,
}

impl Table {
    pub fn new(codes: &[Code]) -> Self {
        let (short, long) = codes.split_at(codes.partition_point(|code| code.len <= SHORT_BITS));
        let first_long = long.first().map_or(0, |code| code.first);
        let len = long.last().map_or(0, |code| code.range(LONGEST_CODE).end - first_long);
        let none = Symbol::default();
        let mut table = Self { short: [none; _], long: vec![none; len], first_long };
        for code in short {
            table.short[code.range(SHORT_BITS)].fill(code.symbol);
        }
        for code in long {
            table.long[code.first - first_long..][..code.range(LONGEST_CODE).len()]
                .fill(code.symbol);
        }
        table
    }

    /// The table for how a block's first coefficient, or a lossless sample, differs from what was predicted.
    pub fn of_differences(definition: Definition) -> Option<Self> {
        // The largest difference of a lossless frame has no further bits.
        let meaning = |high, size| matches!((high, size), (0, _) | (1, 0)).then_some((size, 0));
        Some(Self::new(&definition.codes(meaning)?))
    }

    /// `None` at an invalid code, or well past the end of the data.
    #[inline(always)]
    pub fn read(&self, bits: &mut Bits) -> Option<Found> {
        bits.refill()?;
        let mut symbol = &self.short[bits.peek(SHORT_BITS)];
        if symbol.bits == 0 {
            std::hint::cold_path();
            let long = self.long.get(bits.peek(LONGEST_CODE).wrapping_sub(self.first_long));
            symbol = long.filter(|symbol| symbol.bits > 0)?;
        }
        let mask = u32::from(symbol.value_mask);
        let raw = bits.peek(symbol.bits.into()) as u32 & mask;
        bits.take(symbol.bits.into());
        Some(Found { advance: symbol.advance.into(), raw, mask })
    }

    #[inline(always)]
    pub fn add_difference(&self, bits: &mut Bits, prediction: &mut i16) -> Option<i16> {
        *prediction = prediction.wrapping_add(self.read(bits)?.value());
        Some(*prediction)
    }
}

impl Found {
    #[inline(always)]
    pub fn value(self) -> i16 {
        extend(self.raw, self.mask)
    }

    /// How many further blocks an end of band holds for.
    #[inline(always)]
    pub fn further_blocks(self) -> i16 {
        (self.raw + self.mask) as i16
    }
}

/// The standard's EXTEND: of the raw values up to `mask`, the lower half are the negative ones.
#[inline(always)]
pub(crate) fn extend(raw: u32, mask: u32) -> i16 {
    select_unpredictable(2 * raw > mask, raw, raw.wrapping_sub(mask)) as i16
}
