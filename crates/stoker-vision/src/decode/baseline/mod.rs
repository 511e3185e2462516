//! A decoder for the usual kind of JPEG, which gives libjpeg's pixels.
//!
//! Most of a photo's time goes to entropy decoding, and a random crop needs about half of the blocks
//! that come before its last. This decoder passes over the others without working out their values.

mod header;
mod huffman;
mod scan;

use std::ops::Range;

use self::header::{Component, Header};
use self::huffman::{AcTable, Bits, DcTable};
use self::scan::Scan;
use super::jpeg::{Decoded, Jpeg, Region};
use crate::Layout;
use crate::image::{Extent, Raster, Scratch};
use crate::kernel::cpu::vectorized;
use crate::kernel::idct::{Block, inverse_transform};
use crate::kernel::ycbcr::{self, Plane};

/// Halved chroma is interpolated from its neighbours, which lie this many pixels away at most.
const MARGIN: usize = 2;
/// libjpeg does not interpolate the chroma of an image that is this narrow.
const NARROW: usize = 4;

/// `None` for another kind of file, a reduced scale, or any sign of damage.
pub(super) fn decode(jpeg: &Jpeg, region: &Region) -> Option<Decoded> {
    let header = Header::parse(jpeg.file.bytes()).filter(|_| region.shrink == 1)?;
    let Header { height, width, ref components, .. } = header;
    if (height, width, components.len() == 1) != (jpeg.height, jpeg.width, jpeg.is_gray)
        || width <= NARROW
    {
        return None;
    }
    // A unit is the blocks of all components that cover one rectangle.
    let unit = components[0].blocks.map(|blocks| 8 * blocks);
    let units = |pixels: &Range<usize>, side: usize, unit: usize| {
        let margin = if unit > 8 { MARGIN } else { 0 };
        pixels.start.saturating_sub(margin) / unit..side.min(pixels.end + margin).div_ceil(unit)
    };
    let (rows, columns) =
        (units(&region.rows, height, unit[0]), units(&region.columns, width, unit[1]));
    let (top, left) = (rows.start * unit[0], columns.start * unit[1]);
    let covered = [height.min(rows.end * unit[0]) - top, width.min(columns.end * unit[1]) - left];

    let (mut dc_tables, mut ac_tables) = ([const { None }; 4], [const { None }; 4]);
    for &Component { dc_table, ac_table, .. } in components {
        if dc_tables[dc_table].is_none() {
            dc_tables[dc_table] = Some(DcTable::of(header.dc_tables[dc_table]?)?);
        }
        if ac_tables[ac_table].is_none() {
            ac_tables[ac_table] = Some(Box::new(AcTable::of(header.ac_tables[ac_table]?)?));
        }
    }
    let mut bands = Vec::with_capacity(components.len());
    for component in components {
        let (dc_table, ac_table) =
            (dc_tables[component.dc_table].as_ref()?, ac_tables[component.ac_table].as_deref()?);
        bands.push(Band::new(component, dc_table, ac_table, [rows.len(), columns.len()]));
    }
    let grid = [height.div_ceil(unit[0]), width.div_ceil(unit[1])];
    read_units(&header, grid, [rows, columns], &mut bands)?;

    let wanted = region.rows.start - top..region.rows.end - top;
    let extent = Extent {
        height: wanted.len(),
        width: covered[1],
        channels: if jpeg.is_gray { 1 } else { 4 },
        order: Layout::Hwc,
    };
    let planes: Vec<_> =
        bands.iter().map(|band| Plane { values: &band.pixels, stride: band.stride }).collect();
    let pixels = Raster::build(extent, |output| match planes[..] {
        [luma, cb, cr] => {
            ycbcr::to_quads(luma, [cb, cr], covered, unit.map(|side| side > 8), wanted, output)
        }
        _ => output
            .chunks_exact_mut(extent.width)
            .zip(wanted)
            .for_each(|(row, y)| row.copy_from_slice(planes[0].row(y, extent.width))),
    });
    Some((pixels, [region.rows.start, left]))
}

/// One component's coefficients in the current row of units, and its pixels so far.
struct Band<'a> {
    component: &'a Component,
    dc_table: &'a DcTable,
    ac_table: &'a AcTable,
    /// The first coefficient of the block before.
    previous: i16,
    blocks: Vec<Block>,
    pixels: Scratch<u8>,
    /// A whole number of pairs of blocks.
    stride: usize,
}

impl<'a> Band<'a> {
    fn new(
        component: &'a Component,
        dc_table: &'a DcTable,
        ac_table: &'a AcTable,
        [rows, columns]: [usize; 2],
    ) -> Self {
        let [down, across] = component.blocks;
        let stride = (8 * across * columns).next_multiple_of(16);
        let (blocks, pixels) =
            (vec![[0; 64]; down * stride / 8], Scratch::new(8 * down * rows * stride));
        Self { component, dc_table, ac_table, previous: 0, blocks, pixels, stride }
    }

    #[inline(always)]
    fn read(&mut self, bits: &mut Bits, column: usize) -> Option<()> {
        let [down, across] = self.component.blocks;
        for y in 0..down {
            for block in &mut self.blocks[y * self.stride / 8 + column * across..][..across] {
                self.previous = self.previous.wrapping_add(bits.difference(self.dc_table)?);
                block[0] = self.previous;
                bits.read(self.ac_table, block)?;
            }
        }
        Some(())
    }

    #[inline(always)]
    fn skip(&mut self, bits: &mut Bits) -> Option<()> {
        for _ in 0..self.component.blocks[0] * self.component.blocks[1] {
            self.previous = self.previous.wrapping_add(bits.difference(self.dc_table)?);
            bits.skip(self.ac_table)?;
        }
        Some(())
    }

    fn finish_row(&mut self, row: usize) {
        let pixels = self.pixels[row * 64 * self.blocks.len()..].chunks_exact_mut(8 * self.stride);
        for (blocks, pixels) in self.blocks.chunks_exact(self.stride / 8).zip(pixels) {
            inverse_transform(blocks.as_chunks().0, &self.component.steps, pixels);
        }
        self.blocks.fill([0; 64]);
    }
}

/// Decodes the units in `rows` and `columns` of a `grid` of them.
fn read_units(
    header: &Header,
    grid: [usize; 2],
    [rows, columns]: [Range<usize>; 2],
    bands: &mut [Band],
) -> Option<()> {
    let (scan, count) = (Scan::new(header.scan)?, grid[0] * grid[1]);
    let interval = if header.restart_interval == 0 { count } else { header.restart_interval };
    // Some encoders put a marker after the last interval too.
    if !(0..=1).contains(&scan.intervals().checked_sub(count.div_ceil(interval))?) {
        return None;
    }
    let needed = rows.start * grid[1] + columns.start..(rows.end - 1) * grid[1] + columns.end;
    for number in needed.start / interval..needed.end.div_ceil(interval) {
        let (mut bits, end) = scan.interval(number);
        bands.iter_mut().for_each(|band| band.previous = 0);
        let (mut unit, last) = (number * interval, needed.end.min((number + 1) * interval));
        while unit < last {
            let (row, column) = (unit / grid[1], unit % grid[1]);
            let most = last - unit;
            if rows.contains(&row) && columns.contains(&column) {
                let (first, count) = (column - columns.start, most.min(columns.end - column));
                bits = read_run(bits, bands, first..first + count)?;
                if first + count == columns.len() {
                    bands.iter_mut().for_each(|band| band.finish_row(row - rows.start));
                }
                unit += count;
            } else {
                let next_row = if column < columns.start { row } else { row + 1 };
                let count = most.min(next_row.max(rows.start) * grid[1] + columns.start - unit);
                bits = skip_run(bits, bands, count)?;
                unit += count;
            }
        }
        bits.is_within(end).then_some(())?;
    }
    Some(())
}

// The two hot loops are functions of their own, and take the reader by value, so that it stays in registers.

#[inline(never)]
fn read_run<'a>(bits: Bits<'a>, bands: &mut [Band], columns: Range<usize>) -> Option<Bits<'a>> {
    vectorized(
        #[inline(always)]
        move || {
            let mut bits = bits;
            for column in columns {
                for band in &mut *bands {
                    band.read(&mut bits, column)?;
                }
            }
            Some(bits)
        },
    )
}

#[inline(never)]
fn skip_run<'a>(bits: Bits<'a>, bands: &mut [Band], units: usize) -> Option<Bits<'a>> {
    vectorized(
        #[inline(always)]
        move || {
            let mut bits = bits;
            for _ in 0..units {
                for band in &mut *bands {
                    band.skip(&mut bits)?;
                }
            }
            Some(bits)
        },
    )
}
