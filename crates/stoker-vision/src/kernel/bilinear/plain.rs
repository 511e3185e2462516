//! The two passes on any processor.

use stoker_core::cpu::vectorized;

use super::filter::{BITS, Filter, GROUP, HALF, LOAD_BYTES};

pub fn blend_rows(rows: &[u8], row_stride: usize, weights: &[i16], line: &mut [u8]) {
    for (block, line) in line.chunks_mut(256).enumerate() {
        let mut sums = [HALF; 256];
        for (tap, &weight) in weights.iter().enumerate() {
            for (sum, &byte) in
                sums.iter_mut().zip(&rows[tap * row_stride + block * 256..][..line.len()])
            {
                *sum += i32::from(byte) * i32::from(weight);
            }
        }
        line.iter_mut().zip(sums).for_each(|(byte, sum)| *byte = (sum >> BITS) as u8);
    }
}

pub fn blend_columns(lines: &[Vec<u8>; 2], stride: usize, filter: &Filter, rows: [&mut [u8]; 2]) {
    #[inline(always)]
    fn blend<const C: usize>(line: &[u8], stride: usize, filter: &Filter, row: &mut [u8]) {
        for (x, pixel) in row.as_chunks_mut::<C>().0.iter_mut().enumerate() {
            let mut sums = [HALF; C];
            for (group, weights) in filter.weights_of(x).as_chunks::<GROUP>().0.iter().enumerate() {
                let bytes = &line[(filter.spans[x].0 + group * GROUP) * stride..][..LOAD_BYTES];
                for (tap, &weight) in weights.iter().enumerate() {
                    for channel in 0..C {
                        sums[channel] +=
                            i32::from(bytes[tap * stride + channel]) * i32::from(weight);
                    }
                }
            }
            *pixel = sums.map(|sum| (sum >> BITS) as u8);
        }
    }

    for (line, row) in lines.iter().zip(rows) {
        match stride {
            1 => vectorized(
                #[inline(always)]
                || blend::<1>(line, 1, filter, row),
            ),
            3 => blend::<4>(line, 3, filter, row),
            _ => blend::<4>(line, 4, filter, row),
        }
    }
}
