//! The segments before the scan. See ITU-T T.81, annex B.

use super::huffman::Definition;
use crate::kernel::idct::Block;

pub(super) struct Header<'a> {
    pub height: usize,
    pub width: usize,
    /// Grey, or Y, Cb and Cr.
    pub components: Vec<Component>,
    pub dc_tables: [Option<Definition<'a>>; 4],
    pub ac_tables: [Option<Definition<'a>>; 4],
    /// The number of units between restart markers; 0 if there are none.
    pub restart_interval: usize,
    /// From the scan's first byte to the end of the file.
    pub scan: &'a [u8],
}

pub(super) struct Component {
    /// Its blocks in one unit, down and across.
    pub blocks: [usize; 2],
    pub steps: Block,
    pub dc_table: usize,
    pub ac_table: usize,
}

impl<'a> Header<'a> {
    /// `None` unless the file is sequential, 8-bit and Huffman-coded, with all components in one
    /// scan, and grey, 4:4:4, 4:2:2 or 4:2:0.
    pub fn parse(file: &'a [u8]) -> Option<Self> {
        let mut rest = file.strip_prefix(&[0xff, 0xd8])?;
        let (mut frame, mut steps, mut tables) = (None, [None; 4], [[None; 4]; 2]);
        let (mut restart_interval, mut is_ycbcr) = (0, true);
        let selectors = loop {
            let start =
                rest.windows(2).position(|pair| pair[0] == 0xff && !matches!(pair[1], 0 | 0xff))?;
            let (&[_, marker, high, low], after) = rest[start..].split_first_chunk()?;
            let mut segment;
            (segment, rest) = after.split_at_checked(number([high, low]).checked_sub(2)?)?;
            match marker {
                0xc0 | 0xc1 if frame.is_none() => frame = Some(segment),
                0xc4 => {
                    while let Some((&id, after)) = segment.split_first() {
                        let (counts, after) = after.split_first_chunk::<16>()?;
                        let meanings;
                        (meanings, segment) = after
                            .split_at_checked(counts.iter().copied().map(usize::from).sum())?;
                        let [class, slot] = nibbles(id);
                        *tables.get_mut(class)?.get_mut(slot)? =
                            Some(Definition { counts, meanings });
                    }
                }
                0xdb => {
                    while let Some((&id, after)) = segment.split_first() {
                        let ([precision @ (0 | 1), slot], values) = (nibbles(id), after) else {
                            return None;
                        };
                        let table;
                        (table, segment) = values.split_at_checked(64 << precision)?;
                        *steps.get_mut(slot)? = Some(numbers(table));
                    }
                }
                0xdd => restart_interval = number(*segment.first_chunk()?),
                0xee if segment.starts_with(b"Adobe") => is_ycbcr = segment.get(11) == Some(&1),
                0xe0..=0xef | 0xfe => {}
                0xda => break segment,
                _ => return None,
            }
        };

        let &[8, h0, h1, w0, w1, count @ (1 | 3), ref described @ ..] = frame? else { return None };
        let &[selected, ref selectors @ .., 0, 63, 0] = selectors else { return None };
        let ((described, []), (selectors, [])) =
            (described.as_chunks::<3>(), selectors.as_chunks::<2>())
        else {
            return None;
        };
        let is_rgb = !is_ycbcr || described.iter().map(|each| each[0]).eq(*b"RGB");
        if [selected.into(), described.len(), selectors.len()] != [usize::from(count); 3]
            || (count == 3 && is_rgb)
        {
            return None;
        }
        let component = |(position, (&[id, sampling, slot], &[selected, tables])): (
            usize,
            (&[u8; 3], &[u8; 2]),
        )| {
            let blocks = match (position, nibbles(sampling)) {
                // A lone component comes block by block, whatever it claims.
                _ if count == 1 => [1, 1],
                (_, [across @ 1, down @ 1]) | (0, [across @ 2, down @ (1 | 2)]) => [down, across],
                _ => return None,
            };
            let ([dc_table, ac_table], steps) =
                (nibbles(tables), (*steps.get(usize::from(slot))?)?);
            (id == selected && dc_table.max(ac_table) < 4).then_some(Component {
                blocks,
                steps,
                dc_table,
                ac_table,
            })
        };
        let [dc_tables, ac_tables] = tables;
        Some(Self {
            height: number([h0, h1]),
            width: number([w0, w1]),
            components: described
                .iter()
                .zip(selectors)
                .enumerate()
                .map(component)
                .collect::<Option<_>>()?,
            dc_tables,
            ac_tables,
            restart_interval,
            scan: rest,
        })
    }
}

fn number(bytes: [u8; 2]) -> usize {
    u16::from_be_bytes(bytes).into()
}

fn nibbles(byte: u8) -> [usize; 2] {
    [byte >> 4, byte & 15].map(usize::from)
}

/// `table` has 64 numbers of one or two bytes.
fn numbers(table: &[u8]) -> Block {
    let len = table.len() / 64;
    std::array::from_fn(|at| {
        table[at * len..][..len].iter().fold(0, |step, &byte| step << 8 | i16::from(byte))
    })
}
