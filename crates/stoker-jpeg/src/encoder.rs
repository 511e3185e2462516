//! Writing a baseline file, with the coefficients and the codes that libjpeg would write.

use std::sync::LazyLock;

use stoker_core::cpu::vectorized;

use crate::forward::{Block, CHROMA_TABLE, LUMA_TABLE, Plane, Quantizer, steps_of};
use crate::idct::ZIGZAG;
use crate::segments::{
    END_OF_IMAGE, HUFFMAN_TABLES, QUANTISATION_TABLES, RESTART_INTERVAL, START_OF_IMAGE,
    START_OF_SCAN, TYPICAL_HUFFMAN_TABLES,
};

/// libjpeg reads no longer side.
pub const MAX_SIDE: usize = 65_500;
const JFIF: u8 = 0xe0;
const BASELINE_FRAME: u8 = 0xc0;
const FIRST_RESTART: u8 = 0xd0;
/// The blocks between two restart markers: four MCUs of colour. A reader starts at the marker before its crop.
const INTERVAL_BLOCKS: usize = 24;
/// A coefficient takes up to 27 bits, and each write touches eight bytes.
const INTERVAL_BYTES: usize = INTERVAL_BLOCKS * 64 * 4;
const END_OF_BLOCK: usize = 0x00;
const SIXTEEN_ZEROS: usize = 0xf0;

/// For each symbol, its code with room for its value's bits below, and then a byte with the length of both.
type Codes = [u64; 256];

/// For luma and for chroma, those of DC and of AC.
static CODES: LazyLock<[[Codes; 2]; 2]> = LazyLock::new(|| {
    let (mut all, mut rest) = ([[[0; 256]; 2]; 2], TYPICAL_HUFFMAN_TABLES);
    for codes in all.as_flattened_mut() {
        let (counts, mut symbols) = rest[1..].split_at(16);
        let mut next = 0;
        for (len, &count) in (1..).zip(counts) {
            for &symbol in symbols.split_off(..count.into()).expect("the tables are whole") {
                let size = u64::from(symbol & 15);
                codes[usize::from(symbol)] = next << size << 8 | (len + size);
                next += 1;
            }
            next *= 2;
        }
        rest = symbols;
    }
    all
});

/// For each row of a block and each set of its columns, their places in the zigzag, as bits.
static PLACES: [[u64; 256]; 8] = {
    let (mut places, mut at) = ([[0; 256]; 8], 0);
    while at < 64 * 256 {
        let (natural, columns) = (ZIGZAG[at / 256] as usize, at % 256);
        places[natural / 8][columns] |= (columns as u64 >> (natural % 8) & 1) << (at / 256);
        at += 1;
    }
    places
};

/// The codes of one restart interval, before its bytes are stuffed.
struct Interval<'a> {
    bytes: &'a mut [u8; INTERVAL_BYTES],
    len: usize,
    /// The lowest `pending` of them do not fill a byte yet.
    bits: u64,
    pending: u64,
}

impl Interval<'_> {
    #[inline(always)]
    fn put(&mut self, bits: u64, count: u64) {
        (self.bits, self.pending) = (self.bits << count | bits, self.pending + count);
        let word = self.bits.rotate_right(self.pending as u32);
        self.bytes[self.len..][..8].copy_from_slice(&word.to_be_bytes());
        (self.len, self.pending) = (self.len + self.pending as usize / 8, self.pending % 8);
    }

    /// `run` is the upper half of the symbol, whose lower half is the size of `value`.
    #[inline(always)]
    fn put_symbol(&mut self, codes: &Codes, run: usize, value: i32) {
        let size = (2 * value.unsigned_abs() + 1).ilog2();
        let (code, raw) = (codes[(run | size as usize) % 256], value + (value >> 31));
        self.put(code >> 8 | raw as u64 & ((1 << size) - 1), code % 64);
    }

    #[inline(always)]
    fn put_block(&mut self, [dc, ac]: &[Codes; 2], block: &Block, prediction: &mut i32) {
        self.put_symbol(dc, 0, block[0][0] - std::mem::replace(prediction, block[0][0]));
        let mut places = 0;
        for (row, of_row) in block.iter().zip(&PLACES) {
            let mut columns = 0_u32;
            for (column, &value) in row.iter().enumerate() {
                columns |= if value == 0 { 0 } else { 1 << column };
            }
            places |= of_row[columns as usize % 256];
        }
        let (mut left, mut next) = (places & !1, 1);
        while left != 0 {
            let place = left.trailing_zeros() as usize;
            while place - next >= 16 {
                self.put_symbol(ac, SIXTEEN_ZEROS, 0);
                next += 16;
            }
            let value = block.as_flattened()[usize::from(ZIGZAG[place]) % 64];
            self.put_symbol(ac, 16 * (place - next), value);
            (left, next) = (left & (left - 1), place + 1);
        }
        if next < 64 {
            self.put_symbol(ac, END_OF_BLOCK, 0);
        }
    }

    /// A block past the image's edge, which only fills its MCU.
    #[inline(always)]
    fn put_filler(&mut self, [dc, ac]: &[Codes; 2]) {
        self.put_symbol(dc, 0, 0);
        self.put_symbol(ac, END_OF_BLOCK, 0);
    }

    /// Pads it with ones, and moves it to the end of `file`.
    #[inline(always)]
    fn finish(&mut self, file: &mut Vec<u8>) {
        self.put(0x7f, 7);
        stuff(&self.bytes[..self.len], file);
        (self.len, self.pending) = (0, 0);
    }
}

/// A zero after each 0xff tells that from a marker.
fn stuff(mut bytes: &[u8], file: &mut Vec<u8>) {
    while let Some(at) = memchr::memchr(0xff, bytes) {
        file.extend_from_slice(&bytes[..=at]);
        file.push(0);
        bytes = &bytes[at + 1..];
    }
    file.extend_from_slice(bytes);
}

/// All that comes before the scan's data. `tables` has the steps of luma, and of any chroma.
fn header([height, width]: [usize; 2], tables: &[Block], interval: usize) -> Vec<u8> {
    let mut file = Vec::with_capacity(height * width / 2 + (1 << 10));
    file.extend([0xff, START_OF_IMAGE]);
    let number = |number: usize| (number as u16).to_be_bytes();
    let mut put = |marker: u8, parts: &[&[u8]]| {
        let content = parts.concat();
        file.extend([0xff, marker].into_iter().chain(number(content.len() + 2)).chain(content));
    };
    put(JFIF, &[b"JFIF\0\x01\x01\0\0\x01\0\x01\0\0"]);
    for (id, steps) in (0..).zip(tables) {
        let steps = ZIGZAG.map(|at| steps.as_flattened()[usize::from(at)] as u8);
        put(QUANTISATION_TABLES, &[&[id], &steps]);
    }
    // Each component has its id, and then its sampling and its steps, or in the scan its codes.
    let (in_frame, in_scan): (&[u8], &[u8]) = match tables.len() {
        1 => (&[1, 1, 0x11, 0], &[1, 1, 0x00]),
        _ => (&[3, 1, 0x22, 0, 2, 0x11, 1, 3, 0x11, 1], &[3, 1, 0x00, 2, 0x11, 3, 0x11]),
    };
    put(BASELINE_FRAME, &[&[8], &number(height), &number(width), in_frame]);
    put(HUFFMAN_TABLES, &[TYPICAL_HUFFMAN_TABLES]);
    put(RESTART_INTERVAL, &[&number(interval)]);
    put(START_OF_SCAN, &[in_scan, &[0, 63, 0]]);
    file
}

/// The file of one plane or three at `quality`, 1 to 100, with chroma at half size both ways, and with restart
/// markers. No side may be past [`MAX_SIDE`].
pub fn encode(input: &[u8], size: [usize; 2], quality: u8) -> Vec<u8> {
    assert!(size.iter().all(|side| (1..=MAX_SIDE).contains(side)) && (1..=100).contains(&quality));
    let (luma, chroma) = Plane::all_of(input, size);
    let chroma = chroma.as_ref().map_or(&[][..], |both| both);
    let tables = [LUMA_TABLE, CHROMA_TABLE].map(|table| steps_of(&table, quality));
    // An MCU has so many blocks of luma each way.
    let side = if chroma.is_empty() { 1 } else { 2 };
    let (interval_len, [luma_codes, chroma_codes]) =
        (INTERVAL_BLOCKS / (side * side + chroma.len()), &*CODES);
    let mut file = header(size, &tables[..side], interval_len);

    let mut lumas = Vec::from_iter((0..side).map(|_| Quantizer::new(&luma, &tables[0])));
    let mut chromas = Vec::from_iter(chroma.iter().map(|plane| Quantizer::new(plane, &tables[1])));
    let (mut line, mut bytes) = (vec![0; luma.stride], [0; INTERVAL_BYTES]);
    vectorized(
        #[inline(always)]
        || {
            let mut interval = Interval { bytes: &mut bytes, len: 0, bits: 0, pending: 0 };
            let (mut predictions, mut mcus, mut restarts) = ([0; 3], 0, 0);
            for (row, bands) in luma.values.chunks(8 * side * luma.stride).enumerate() {
                for (quantizer, band) in lumas.iter_mut().zip(bands.chunks(8 * luma.stride)) {
                    quantizer.take(band, &mut line);
                }
                for (quantizer, Plane { values, stride }) in chromas.iter_mut().zip(chroma) {
                    quantizer.take(&values[8 * stride * row..][..8 * stride], &mut line);
                }
                let bands = bands.len() / (8 * luma.stride);
                for column in 0..size[1].div_ceil(8 * side) {
                    if mcus == interval_len {
                        interval.finish(&mut file);
                        file.extend([0xff, FIRST_RESTART + restarts]);
                        (predictions, mcus, restarts) = ([0; 3], 0, (restarts + 1) % 8);
                    }
                    for (band, Quantizer { blocks, .. }) in lumas.iter().enumerate() {
                        for at in side * column..side * (column + 1) {
                            match blocks.get(at).filter(|_| band < bands) {
                                Some(own) => {
                                    interval.put_block(luma_codes, own, &mut predictions[0])
                                }
                                None => interval.put_filler(luma_codes),
                            }
                        }
                    }
                    for (quantizer, prediction) in chromas.iter().zip(&mut predictions[1..]) {
                        interval.put_block(chroma_codes, &quantizer.blocks[column], prediction);
                    }
                    mcus += 1;
                }
            }
            interval.finish(&mut file);
        },
    );
    file.extend([0xff, END_OF_IMAGE]);
    file
}
