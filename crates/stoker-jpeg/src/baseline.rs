//! The quick way through the usual kind of file: sequential, with all components in one scan.
//!
//! Most of a photo's time goes to entropy decoding, and a random crop needs about half of the blocks
//! that come before its last. This passes over the others without working out their values.

use std::ops::Range;

use stoker_core::cpu::vectorized;

use crate::Decoder;
use crate::entropy::EntropyData;
use crate::frame::{Frame, Scan};
use crate::huffman::{AcTable, Bits, DcTable};
use crate::idct::{Block, inverse_transform};
use crate::planes::Window;

/// Fills the decoder's planes from the scan whose data starts `rest`. `None` at anything unusual,
/// which the slower reader then judges.
pub(crate) fn decode(
    frame: &Frame,
    scan: &Scan,
    mut rest: &[u8],
    window: &Window,
    decoder: &mut Decoder,
) -> Option<()> {
    // The two chroma components usually share their tables, which take a while to build.
    let mut tables = Vec::<(_, _, _)>::with_capacity(scan.components.len());
    for (position, component) in scan.components.iter().enumerate() {
        (component.position == position).then_some(())?;
        let definitions = (component.dc_table?, component.ac_table?);
        if tables.iter().all(|(known, ..)| *known != definitions) {
            tables.push((definitions, DcTable::of(definitions.0)?, AcTable::of(definitions.1)?));
        }
    }
    let mut readers = Vec::with_capacity(scan.components.len());
    let buffers = decoder.blocks.iter_mut().zip(&mut decoder.planes);
    for (component, (blocks, plane)) in scan.components.iter().zip(buffers) {
        let definitions = (component.dc_table?, component.ac_table?);
        let (_, dc_table, ac_table) = tables.iter().find(|(known, ..)| *known == definitions)?;
        let sampling = frame.components[component.position].sampling;
        let stride = window.blocks_across(frame, component.position);
        blocks.clear();
        blocks.resize(sampling[0] * stride, [0; 64]);
        readers.push(Reader {
            sampling,
            quantisation_table: component.quantisation_table.as_ref()?,
            dc_table,
            ac_table,
            prediction: 0,
            blocks,
            stride,
            plane,
        });
    }
    let [rows, columns] = frame.mcu_grid();
    let data = EntropyData::unstuff(
        &mut rest,
        rows * columns,
        scan.restart_interval,
        &mut decoder.entropy,
    );
    read_window(&data.ok()?, columns, window, &mut readers)
}

/// One component's coefficients in the current row of MCUs, and its samples so far.
struct Reader<'a> {
    sampling: [usize; 2],
    quantisation_table: &'a Block,
    dc_table: &'a DcTable,
    ac_table: &'a AcTable,
    /// The DC coefficient of the block before.
    prediction: i16,
    blocks: &'a mut [Block],
    /// In blocks.
    stride: usize,
    plane: &'a mut [u8],
}

impl Reader<'_> {
    #[inline(always)]
    fn read(&mut self, bits: &mut Bits, column: usize) -> Option<()> {
        let [down, across] = self.sampling;
        for y in 0..down {
            for block in &mut self.blocks[y * self.stride + column * across..][..across] {
                self.prediction = self.prediction.wrapping_add(bits.difference(self.dc_table)?);
                block[0] = self.prediction;
                bits.read(self.ac_table, block)?;
            }
        }
        Some(())
    }

    #[inline(always)]
    fn skip(&mut self, bits: &mut Bits) -> Option<()> {
        for _ in 0..self.sampling[0] * self.sampling[1] {
            self.prediction = self.prediction.wrapping_add(bits.difference(self.dc_table)?);
            bits.skip(self.ac_table)?;
        }
        Some(())
    }

    fn finish_row(&mut self, row: usize) {
        let samples = self.plane[row * 64 * self.blocks.len()..].chunks_exact_mut(64 * self.stride);
        for (blocks, samples) in self.blocks.chunks_exact(self.stride).zip(samples) {
            inverse_transform(blocks.as_chunks().0, self.quantisation_table, samples);
        }
        self.blocks.fill([0; 64]);
    }
}

/// Decodes the MCUs of `window`, in a scan that is `width` of them wide.
fn read_window(
    data: &EntropyData,
    width: usize,
    window: &Window,
    readers: &mut [Reader],
) -> Option<()> {
    let (rows, columns, interval) = (&window.mcu_rows, &window.mcu_columns, data.interval_len);
    let needed = rows.start * width + columns.start..(rows.end - 1) * width + columns.end;
    for number in needed.start / interval..needed.end.div_ceil(interval) {
        let mut bits = data.interval(number);
        readers.iter_mut().for_each(|reader| reader.prediction = 0);
        let (mut mcu, last) = (number * interval, needed.end.min((number + 1) * interval));
        while mcu < last {
            let (row, column, most) = (mcu / width, mcu % width, last - mcu);
            if rows.contains(&row) && columns.contains(&column) {
                let (first, count) = (column - columns.start, most.min(columns.end - column));
                bits = read_run(bits, readers, first..first + count)?;
                if first + count == columns.len() {
                    readers.iter_mut().for_each(|reader| reader.finish_row(row - rows.start));
                }
                mcu += count;
            } else {
                let next_row = if column < columns.start { row } else { row + 1 };
                let count = most.min(next_row.max(rows.start) * width + columns.start - mcu);
                bits = skip_run(bits, readers, count)?;
                mcu += count;
            }
        }
        data.contains(number, &bits).then_some(())?;
    }
    Some(())
}

// The two hot loops are functions of their own, and take `Bits` by value, so that it stays in registers.

#[inline(never)]
fn read_run<'a>(bits: Bits<'a>, readers: &mut [Reader], columns: Range<usize>) -> Option<Bits<'a>> {
    vectorized(
        #[inline(always)]
        move || {
            let mut bits = bits;
            for column in columns {
                for reader in &mut *readers {
                    reader.read(&mut bits, column)?;
                }
            }
            Some(bits)
        },
    )
}

#[inline(never)]
fn skip_run<'a>(bits: Bits<'a>, readers: &mut [Reader], mcus: usize) -> Option<Bits<'a>> {
    vectorized(
        #[inline(always)]
        move || {
            let mut bits = bits;
            for _ in 0..mcus {
                for reader in &mut *readers {
                    reader.skip(&mut bits)?;
                }
            }
            Some(bits)
        },
    )
}
