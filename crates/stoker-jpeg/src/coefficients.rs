//! Reading every scan of a file, whatever its process and sampling, and judging it on the way.

use crate::entropy::EntropyData;
use crate::error::CUT_SHORT;
use crate::frame::{Frame, MAX_COMPONENTS, Process, Scan, ScanComponent};
use crate::huffman::{AcTable, Bits, SymbolTable};
use crate::idct::Block;
use crate::progressive::Band;
use crate::segments::Segments;
use crate::{Error, Flaw, Result, grow};

/// Encoders write about ten. A file of endless scans would take minutes.
const MAX_SCANS: usize = 100;

type Blocks = [Vec<Block>; MAX_COMPONENTS];

pub(crate) struct Read {
    /// Each component's, as it stood at that component's first scan.
    pub quantisation_tables: [Option<Block>; MAX_COMPONENTS],
    pub flaw: Option<Flaw>,
}

/// Leaves each component's coefficients in `blocks`, if `keep` is set.
pub(crate) fn read(
    file: &[u8],
    buffer: &mut Vec<u8>,
    blocks: &mut Blocks,
    keep: bool,
) -> Result<Read> {
    let (mut segments, frame, mut scan) = Segments::up_to_first_scan(file)?;
    // A progressive scan cannot be read without what the scans before it gave.
    let keep = keep || frame.process == Process::Progressive;
    blocks.iter_mut().for_each(Vec::clear);
    for (position, component) in frame.components.iter().enumerate().filter(|_| keep) {
        let rows = frame.mcu_grid()[0] * component.sampling[0];
        grow(&mut blocks[position], rows * frame.block_stride(position), [0; 64])?;
    }
    let mut quantisation_tables = [None; MAX_COMPONENTS];
    let mut progress = Progress(vec![[None; 64]; frame.components.len()]);
    for _ in 0..MAX_SCANS {
        for component in &scan.components {
            let table = &mut quantisation_tables[component.position];
            *table = table.or(component.quantisation_table);
            if table.is_none() && frame.process != Process::Lossless {
                return Err(Error::Damaged("a quantisation table is missing"));
            }
        }
        if !progress.advance(&scan) {
            segments.note(Flaw::Progression);
        }
        read_scan(&frame, &scan, &mut segments, buffer, blocks)?;
        match (segments.next_scan(&frame), progress.is_complete()) {
            (Ok(Some(next)), false) => {
                scan = next;
                continue;
            }
            (Ok(None), false) => return Err(Error::Damaged("its last scans are missing")),
            (Err(error), false) => return Err(error),
            (Ok(None), true) => {}
            (_, true) => segments.note(Flaw::InvalidEnd),
        }
        return Ok(Read { quantisation_tables, flaw: segments.flaw });
    }
    Err(Error::Unsupported("over 100 scans"))
}

/// For each coefficient of each component, how many low bits are still to come; `None` if all are.
struct Progress(Vec<[Option<u32>; 64]>);

impl Progress {
    /// Gives whether `scan` goes on from where the others left off.
    fn advance(&mut self, scan: &Scan) -> bool {
        let mut is_in_order = true;
        for component in &scan.components {
            let missing = &mut self.0[component.position];
            is_in_order &= *scan.band.start() == 0 || missing[0].is_some();
            for bits in &mut missing[scan.band.clone()] {
                is_in_order &= bits.replace(scan.low_bit).unwrap_or(0) == scan.high_bit;
            }
        }
        is_in_order
    }

    fn is_complete(&self) -> bool {
        self.0.as_flattened().iter().all(|&bits| bits == Some(0))
    }
}

fn read_scan(
    frame: &Frame,
    scan: &Scan,
    segments: &mut Segments,
    buffer: &mut Vec<u8>,
    blocks: &mut Blocks,
) -> Result<()> {
    let [rows, columns] = match &scan.components[..] {
        [only] => frame.block_grid(only.position),
        _ => frame.mcu_grid(),
    };
    let mcus = rows * columns;
    let data = EntropyData::unstuff(&mut segments.rest, mcus, scan.restart_interval, buffer)?;
    let readers = scan.components.iter().map(|component| Reader::new(frame, scan, component));
    let mut readers = readers
        .collect::<Option<Vec<_>>>()
        .ok_or(Error::Damaged("a Huffman table is missing or not valid"))?;
    for number in 0..data.intervals() {
        let mut bits = data.interval(number);
        readers.iter_mut().for_each(Reader::restart);
        let first = number * data.interval_len;
        let read = (first..mcus.min(first + data.interval_len)).try_for_each(|mcu| {
            readers.iter_mut().try_for_each(|reader| {
                reader.read_mcu(&mut bits, [mcu / columns, mcu % columns], blocks)
            })
        });
        if !data.contains(number, &bits) {
            return Err(CUT_SHORT);
        }
        read.ok_or(Error::Damaged("a scan holds an invalid code"))?;
        data.left_over(number, &bits).into_iter().for_each(|flaw| segments.note(flaw));
    }
    Ok(())
}

/// Reads one component's part of a scan.
struct Reader {
    position: usize,
    /// Its blocks in one of this scan's MCUs.
    sampling: [usize; 2],
    stride: usize,
    dc: Dc,
    ac: Ac,
    low_bit: u32,
    /// The DC coefficient of the block before.
    prediction: i16,
}

enum Dc {
    Absent,
    Differences(Box<SymbolTable>),
    NextBit,
}

enum Ac {
    Absent,
    /// With a table that is quicker for blocks that are not kept, if the codes allow one.
    Whole(Box<SymbolTable>, Option<Box<AcTable>>),
    Band(Box<Band>),
}

impl Reader {
    fn new(frame: &Frame, scan: &Scan, component: &ScanComponent) -> Option<Self> {
        let dc = match (scan.band.start(), scan.high_bit) {
            (0, 0) => Dc::Differences(SymbolTable::of(component.dc_table?)?.into()),
            (0, _) => Dc::NextBit,
            _ => Dc::Absent,
        };
        let ac = match frame.process {
            Process::Sequential => {
                let table = component.ac_table?;
                Ac::Whole(SymbolTable::of(table)?.into(), AcTable::of(table).map(Box::new))
            }
            Process::Progressive if *scan.band.start() > 0 => {
                Ac::Band(Band::new(scan, SymbolTable::of(component.ac_table?)?).into())
            }
            _ => Ac::Absent,
        };
        let position = component.position;
        let sampling =
            if scan.components.len() == 1 { [1, 1] } else { frame.components[position].sampling };
        let stride = frame.block_stride(position);
        Some(Self { position, sampling, stride, dc, ac, low_bit: scan.low_bit, prediction: 0 })
    }

    fn restart(&mut self) {
        self.prediction = 0;
        if let Ac::Band(band) = &mut self.ac {
            band.restart();
        }
    }

    /// `None` at an invalid code, or well past the end of the data.
    #[inline(always)]
    fn read_mcu(&mut self, bits: &mut Bits, mcu: [usize; 2], blocks: &mut Blocks) -> Option<()> {
        let [down, across] = self.sampling;
        for row in mcu[0] * down..(mcu[0] + 1) * down {
            for column in mcu[1] * across..(mcu[1] + 1) * across {
                self.read_block(bits, blocks[self.position].get_mut(row * self.stride + column))?;
            }
        }
        Some(())
    }

    #[inline(always)]
    fn read_block(&mut self, bits: &mut Bits, mut block: Option<&mut Block>) -> Option<()> {
        let dc = match &self.dc {
            Dc::Absent => 0,
            Dc::NextBit => bits.unsigned(1)? as i16,
            Dc::Differences(table) => {
                let difference = match bits.raw_symbol(table)? {
                    size @ ..16 => bits.signed(size)?,
                    // The largest difference of a lossless frame has no further bits.
                    16 => i16::MIN,
                    _ => return None,
                };
                self.prediction = self.prediction.wrapping_add(difference);
                self.prediction
            }
        };
        if let Some(block) = &mut block {
            block[0] |= dc << self.low_bit;
        }
        match (&mut self.ac, block) {
            (Ac::Absent, _) => Some(()),
            (Ac::Band(band), block) => band.read(bits, block?),
            (Ac::Whole(table, _), Some(block)) => read_whole(bits, table, block),
            (Ac::Whole(table, quick), None) => {
                let mut ahead = *bits;
                match quick
                    .as_ref()
                    .and_then(|quick| ahead.refill().and_then(|()| ahead.skip(quick)))
                {
                    Some(()) => *bits = ahead,
                    None => read_whole(bits, table, &mut [0; 64])?,
                }
                Some(())
            }
        }
    }
}

/// The AC coefficients of a sequential block. Like libjpeg, it takes a run past the block's end.
fn read_whole(bits: &mut Bits, table: &SymbolTable, block: &mut Block) -> Option<()> {
    let mut position = 1;
    while position < 64 {
        let symbol = bits.raw_symbol(table)?;
        position += symbol as usize >> 4;
        match symbol & 15 {
            0 if symbol != 0xf0 => break,
            0 => {}
            size => block[position.min(63)] = bits.signed(size)?,
        }
        position += 1;
    }
    Some(())
}
