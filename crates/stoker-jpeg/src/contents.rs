//! Finding every scan of a file, and judging their order.

use crate::bits::SPARE_BYTES;
use crate::entropy::Intervals;
use crate::frame::{Frame, MAX_COMPONENTS, Process, Scan};
use crate::idct::Block;
use crate::segments::Segments;
use crate::{Error, Flaw, Result};

/// Encoders write about ten. A file of endless scans would take minutes.
const MAX_SCANS: usize = 100;

pub(crate) struct Contents<'a> {
    pub frame: Frame,
    pub scans: Vec<(Scan<'a>, Intervals)>,
    /// The bytes of all scans.
    pub data: &'a [u8],
    /// Each component's, as it stood at that component's first scan.
    pub quantisation_tables: [Option<Block>; MAX_COMPONENTS],
    /// The worst outside the scans' data.
    pub flaw: Option<Flaw>,
}

impl<'a> Contents<'a> {
    pub fn of(file: &'a [u8], data: &'a mut Vec<u8>) -> Result<Self> {
        let (mut segments, frame, mut scan) = Segments::up_to_first_scan(file)?;
        let most = segments.rest.len() + SPARE_BYTES;
        data.clear();
        data.try_reserve(most).map_err(|_| Error::OutOfMemory(most))?;
        let (mut scans, mut quantisation_tables) = (Vec::new(), [None; MAX_COMPONENTS]);
        let mut progress = Progress(vec![[None; 64]; frame.components.len()]);
        while scans.len() < MAX_SCANS {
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
            let mcus = frame.scan_grid(&scan).iter().product();
            let intervals =
                Intervals::unstuff(&mut segments.rest, mcus, scan.restart_interval, data)?;
            scans.push((scan, intervals));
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
            data.extend([0; SPARE_BYTES]);
            return Ok(Self { frame, scans, data, quantisation_tables, flaw: segments.flaw });
        }
        Err(Error::Unsupported("over 100 scans"))
    }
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
