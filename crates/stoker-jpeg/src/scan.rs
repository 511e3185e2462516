//! Reading one scan, of any kind, into row after row.

use std::ops::Range;
use std::sync::Arc;

use stoker_core::cpu::vectorized;

use crate::bits::Bits;
use crate::contents::Contents;
use crate::cursor::{Cursor, Gait, Place};
use crate::frame::{Frame, MAX_COMPONENTS, Process, Scan, ScanComponent};
use crate::huffman::Table;
use crate::idct::Block;
use crate::progressive::Band;
use crate::row::Row;
use crate::sequential::{BlockTables, RecentTables};
use crate::{Error, Result};

pub(crate) struct ScanReader<'a> {
    pub cursor: Cursor<'a>,
    codes: Codes,
    /// The frame's position of its first component.
    component: usize,
    scale: [usize; 2],
    grid: [usize; 2],
}

struct Codes {
    coding: Coding,
    low_bit: u32,
    has_overrun: bool,
}

/// Each has the blocks of an MCU.
enum Coding {
    Sequential(Vec<Slot<Arc<BlockTables>>>),
    /// DC coefficients, or lossless samples.
    Differences(Vec<Slot<Arc<Table>>>),
    NextDcBit(Vec<Slot<()>>),
    BandBegins(Vec<Slot<Arc<Band>>>),
    BandRefines(Vec<Slot<Arc<Band>>>),
}

/// One of the blocks of an MCU.
struct Slot<T> {
    tables: T,
    /// Among the scan's.
    component: usize,
    /// Where it lies in a row for the first MCU, and how far on for each other.
    first: usize,
    step: usize,
    needs_ac: bool,
}

impl Coding {
    fn of(frame: &Frame, scan: &Scan, row: &Row, recent: &mut RecentTables) -> Option<Self> {
        let dc = |each: &ScanComponent| Table::of_differences(each.dc_table?).map(Arc::new);
        let band = |each: &ScanComponent| Band::new(scan, each.ac_table?).map(Arc::new);
        match (frame.process, scan.band.start(), scan.high_bit) {
            (Process::Sequential, ..) => {
                slots(frame, scan, row, |each| recent.get([each.dc_table?, each.ac_table?]))
                    .map(Self::Sequential)
            }
            (_, 0, 0) => slots(frame, scan, row, dc).map(Self::Differences),
            (_, 0, _) => slots(frame, scan, row, |_| Some(())).map(Self::NextDcBit),
            (_, _, 0) => slots(frame, scan, row, band).map(Self::BandBegins),
            _ => slots(frame, scan, row, band).map(Self::BandRefines),
        }
    }
}

fn slots<T: Clone>(
    frame: &Frame,
    scan: &Scan,
    row: &Row,
    mut tables_of: impl FnMut(&ScanComponent) -> Option<T>,
) -> Option<Vec<Slot<T>>> {
    let (scale, mut slots) = (frame.scan_scale(scan), Vec::new());
    for (component, each @ &ScanComponent { position, .. }) in scan.components.iter().enumerate() {
        let [down, step] =
            [0, 1].map(|axis| frame.components[position].sampling[axis] / scale[axis]);
        let (tables, needs_ac) = (tables_of(each)?, row.needs_ac[position]);
        let firsts = (0..down * step).map(|block| row.start(position, block / step) + block % step);
        slots.extend(firsts.map(|first| Slot {
            tables: tables.clone(),
            component,
            first,
            step,
            needs_ac,
        }));
    }
    Some(slots)
}

impl<'a> ScanReader<'a> {
    /// For the scan `number`, into `row`.
    pub fn new(
        contents: &'a Contents,
        number: usize,
        gait: Gait<'a>,
        row: &Row,
        recent: &mut RecentTables,
    ) -> Result<Self> {
        let (frame, (scan, intervals)) = (&contents.frame, &contents.scans[number]);
        let coding = Coding::of(frame, scan, row, recent)
            .ok_or(Error::Damaged("a Huffman table is missing or not valid"))?;
        let grid = frame.scan_grid(scan);
        Ok(Self {
            cursor: Cursor::new(
                contents.data,
                intervals,
                scan.components.len(),
                grid[0] * grid[1],
                gait,
            ),
            codes: Codes { coding, low_bit: scan.low_bit, has_overrun: false },
            component: scan.components[0].position,
            scale: frame.scan_scale(scan),
            grid,
        })
    }

    /// Adds this scan's part to the frame's row `number`.
    pub fn read_row(&mut self, number: usize, row: &mut Row) -> Result<()> {
        let ([down, across], [height, width]) = (self.scale, self.grid);
        for y in number * down..height.min((number + 1) * down) {
            let [start, end] =
                [row.columns.start, row.columns.end].map(|x| y * width + width.min(x * across));
            let below = row.start(self.component, y % down) - row.start(self.component, 0);
            self.cursor.leap_towards(start)?;
            self.pass_to(start)?;
            self.cursor.advance(end, |place, mcus| {
                self.codes.read(
                    place,
                    mcus.start - start..mcus.end - start,
                    &mut row.blocks[below..],
                )
            })?;
        }
        Ok(())
    }

    pub fn pass_to_end(&mut self) -> Result<()> {
        self.pass_to(self.grid[0] * self.grid[1])
    }

    fn pass_to(&mut self, mcu: usize) -> Result<()> {
        self.cursor.advance(mcu, |place, mcus| self.codes.pass(place, mcus))
    }

    /// Whether a run has gone past the end of its block.
    pub fn has_overrun(&self) -> bool {
        self.codes.has_overrun
    }
}

impl Codes {
    /// `mcus` count from the first of `blocks`.
    fn read(&mut self, place: &mut Place, mcus: Range<usize>, blocks: &mut [Block]) -> Option<()> {
        let (run, low_bit, has_overrun) =
            (Run { place, mcus }, self.low_bit, &mut self.has_overrun);
        match &self.coding {
            Coding::Sequential(slots) => run.each_block(
                slots,
                #[inline(always)]
                move |bits, slot, at, dc| {
                    let block = blocks.get_mut(at..)?.as_flattened_mut().first_chunk_mut()?;
                    block[0] = slot.tables.read_dc(bits, dc)?;
                    match slot.needs_ac {
                        true => slot.tables.read_ac(bits, Some(block), has_overrun),
                        false => slot.tables.read_ac(bits, None, has_overrun),
                    }
                },
            ),
            Coding::Differences(slots) => run.each_block(
                slots,
                #[inline(always)]
                move |bits, slot, at, dc| {
                    slot.tables.add_difference(bits, dc).map(|dc| blocks[at][0] |= dc << low_bit)
                },
            ),
            Coding::NextDcBit(slots) => run.each_block(
                slots,
                #[inline(always)]
                move |bits, _, at, _| {
                    bits.append_to(0, 1).map(|bit| blocks[at][0] |= (bit as i16) << low_bit)
                },
            ),
            Coding::BandBegins(slots) => run.each_block(
                slots,
                #[inline(always)]
                move |bits, slot, at, empty_run| {
                    slot.tables.begin(bits, &mut blocks[at], empty_run)
                },
            ),
            Coding::BandRefines(slots) => run.each_block(
                slots,
                #[inline(always)]
                move |bits, slot, at, empty_run| {
                    slot.tables.refine(bits, &mut blocks[at], empty_run)
                },
            ),
        }
    }

    /// Reads without keeping. A progressive file cannot be read so, since its later scans need the earlier.
    fn pass(&mut self, place: &mut Place, mcus: Range<usize>) -> Option<()> {
        let (run, has_overrun) = (Run { place, mcus }, &mut self.has_overrun);
        match &self.coding {
            Coding::Sequential(slots) => run.each_block(
                slots,
                #[inline(always)]
                move |bits, slot, _, dc| {
                    slot.tables.read_dc(bits, dc)?;
                    slot.tables.read_ac(bits, None, has_overrun)
                },
            ),
            Coding::Differences(slots) => run.each_block(
                slots,
                #[inline(always)]
                |bits, slot, _, dc| slot.tables.add_difference(bits, dc).map(drop),
            ),
            _ => None,
        }
    }
}

struct Run<'a, 'b> {
    place: &'a mut Place<'b>,
    mcus: Range<usize>,
}

impl Run<'_, '_> {
    /// Gives `read` each block's slot, its place in the row, and what is carried to it. Each kind of scan gets a
    /// loop of its own from this, with a copy of the bits, so that they stay in registers.
    #[inline(never)]
    fn each_block<T>(
        self,
        slots: &[Slot<T>],
        mut read: impl FnMut(&mut Bits, &Slot<T>, usize, &mut i16) -> Option<()>,
    ) -> Option<()> {
        vectorized(
            #[inline(always)]
            move || {
                let (mut bits, mut outcome) = (self.place.bits, Some(()));
                'mcus: for mcu in self.mcus {
                    for slot in slots {
                        let carried = &mut self.place.carried[slot.component % MAX_COMPONENTS];
                        outcome = read(&mut bits, slot, slot.first + mcu * slot.step, carried);
                        if outcome.is_none() {
                            break 'mcus;
                        }
                    }
                }
                self.place.bits = bits;
                outcome
            },
        )
    }
}
