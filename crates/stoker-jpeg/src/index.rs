//! Places in a file's scans from which reading can start, as its first reading found them.

use std::ops::Range;
use std::sync::OnceLock;

use crate::contents::Contents;
use crate::frame::{Frame, MAX_COMPONENTS, Scan};

/// More marks than this share of a file would save next to nothing.
const FILE_BYTES_PER_BYTE: usize = 32;
/// A smaller file is read in a few microseconds.
const MIN_FILE_BYTES: usize = 8 << 10;
const POSITION_BITS: usize = 28;

/// What a file's first reading leaves for the later ones, which then read no more than they need.
#[derive(Default)]
pub struct Index(pub(crate) OnceLock<Marks>);

/// It has none if the file is damaged, so that the damage is met as it would be without an index.
#[derive(Default)]
pub(crate) struct Marks {
    pub cell: Cell,
    /// The length of the scans that were indexed, so that a file which was swapped unnoticed is not read by the index.
    pub data_len: u32,
    /// Scan by scan.
    pub marks: Box<[Mark]>,
}

/// The MCUs from one mark to the next: a part of a row, or several whole rows.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cell([u16; 2]);

impl Cell {
    /// The smallest whose marks fit in `bytes`, if any is worth having.
    pub fn within(bytes: usize, Contents { frame, scans, data, .. }: &Contents) -> Option<Self> {
        let marks = bytes.min(data.len() / FILE_BYTES_PER_BYTE) / size_of::<Mark>();
        let [rows, columns] = frame.mcu_grid();
        let scan_rows: usize = scans.iter().map(|(scan, _)| frame.scan_grid(scan)[0]).sum();
        let cell = match (marks / scan_rows, marks / scans.len()) {
            _ if data.len() < MIN_FILE_BYTES => return None,
            (0, ..2) => return None,
            (0, bands) => [rows.div_ceil(bands).max(2), columns],
            (parts, _) => [1, columns.div_ceil(parts)],
        };
        Some(Self(cell.map(|side| side as u16)))
    }

    /// The MCUs that lie between the marks and the end of `area`, in a frame of `width`.
    pub fn widen(self, [rows, columns]: [Range<usize>; 2], width: usize) -> [Range<usize>; 2] {
        match self.0.map(usize::from) {
            [1, across] => [rows, columns.start / across * across..columns.end],
            [down, _] => [rows.start / down * down..rows.end, 0..width],
        }
    }

    pub fn lattice(self, frame: &Frame, scan: &Scan) -> Lattice {
        let ([down, across], scale) = (self.0.map(usize::from), frame.scan_scale(scan));
        let [height, width] = frame.scan_grid(scan);
        let apart = [if down == 1 { 1 } else { down * scale[0] }, across * scale[1]];
        let in_row = width.div_ceil(apart[1]);
        Lattice { apart, width, in_row, len: height.div_ceil(apart[0]) * in_row }
    }
}

/// Where one scan has its marks, among its own MCUs.
#[derive(Clone, Copy)]
pub(crate) struct Lattice {
    apart: [usize; 2],
    width: usize,
    in_row: usize,
    pub len: usize,
}

impl Lattice {
    pub fn mcu_of(&self, mark: usize) -> usize {
        mark / self.in_row * self.apart[0] * self.width + mark % self.in_row * self.apart[1]
    }

    pub fn mark_up_to(&self, mcu: usize) -> usize {
        mcu / self.width / self.apart[0] * self.in_row + mcu % self.width / self.apart[1]
    }
}

/// What one block hands on to the next: each component's DC coefficient, or a band's empty run.
pub(crate) type Carried = [i16; MAX_COMPONENTS];

/// A bit's position, and above it what is carried there.
#[derive(Clone, Copy)]
pub(crate) struct Mark(u64);

impl Mark {
    /// `None` if they do not fit.
    pub fn pack(position: usize, carried: Carried, components: usize) -> Option<Self> {
        let width = Self::field_width(components);
        let push =
            |fields: u64, &value: &i16| fields << width | (value as u64 & ((1 << width) - 1));
        let mark =
            Self(carried[..components].iter().rfold(0, push) << POSITION_BITS | position as u64);
        (mark.unpack(components) == (position, carried)).then_some(mark)
    }

    pub fn unpack(self, components: usize) -> (usize, Carried) {
        let (width, mut carried) = (Self::field_width(components), Carried::default());
        for (field, value) in carried[..components].iter_mut().enumerate() {
            let at_top = self.0 << (64 - POSITION_BITS - (field + 1) * width);
            *value = (at_top as i64 >> (64 - width)) as i16;
        }
        (self.0 as usize % (1 << POSITION_BITS), carried)
    }

    fn field_width(components: usize) -> usize {
        (64 - POSITION_BITS) / components
    }
}
