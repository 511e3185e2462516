//! Antialiased bilinear resizing of bytes, the commonest work of all after decoding.
//!
//! Every output has the same number of taps, so the inner loops have no tails. On photos that
//! makes it several times as fast as the general resizer.

use super::resize::Window;
use stoker_cpu::vectorized;

const BITS: u32 = 14;
const HALF: i32 = 1 << (BITS - 1);
/// The taps that one 16-byte load holds, at up to four bytes a pixel.
const GROUP: usize = 4;
const LOAD_BYTES: usize = 16;
/// Outputs made at a time. A filter repeats its last one up to a multiple of this.
const PIXELS: usize = 4;

/// The triangle filter along one axis.
struct Filter {
    /// Each output's first source, and how many it reads.
    spans: Vec<(usize, usize)>,
    /// `taps` for each output, padded with zeros. They add up to exactly `1 << BITS`.
    weights: Vec<i16>,
    taps: usize,
}

impl Filter {
    fn new(sources: usize, outputs: usize) -> Self {
        let scale = sources as f64 / outputs as f64;
        let (reach, slope) = (scale.max(1.0), 1.0 / scale.max(1.0));
        let centre = |output: usize| (output.min(outputs - 1) as f64 + 0.5) * scale;
        let span = |output| {
            let first = (centre(output) - reach + 0.5) as usize;
            (first, ((centre(output) + reach + 0.5) as usize).min(sources) - first)
        };
        let spans: Vec<_> = (0..outputs.next_multiple_of(PIXELS)).map(span).collect();
        let taps =
            spans.iter().fold(1, |most, &(_, count)| count.max(most)).next_multiple_of(GROUP);
        let mut weights = vec![0; spans.len() * taps];
        for (output, (weights, &(first, count))) in
            weights.chunks_exact_mut(taps).zip(&spans).enumerate()
        {
            let height = |tap: usize| {
                (1.0 - ((first + tap) as f64 + 0.5 - centre(output)).abs() * slope).max(0.0)
            };
            let unit = f64::from(1 << BITS) / (0..count).map(height).sum::<f64>();
            // Rounding the running total keeps the sum exact, however many taps there are.
            let (mut total, mut given) = (0.0, 0);
            for (tap, weight) in weights[..count].iter_mut().enumerate() {
                total += height(tap) * unit;
                *weight = (total + 0.5) as i16 - given;
                given += *weight;
            }
        }
        Self { spans, weights, taps }
    }

    fn weights_of(&self, output: usize) -> &[i16] {
        &self.weights[output * self.taps..][..self.taps]
    }
}

/// Resizes a plane to a plane, or pixels of three or four bytes to pixels of four.
pub(crate) fn resize(window: &Window<u8>, [height, width]: [usize; 2], output: &mut [u8]) {
    let Window { source, rows, columns } = window;
    let (down, across) = (Filter::new(rows.len(), height), Filter::new(columns.len(), width));
    let (stride, line_len) = (source.pixel_stride, columns.len() * source.pixel_stride);
    let corner = &source.values[rows.start * source.row_stride + columns.start * stride..];
    // The padding taps read on past the line, with weights of zero.
    let mut lines = [(); 2].map(|()| vec![0; line_len + across.taps * stride + LOAD_BYTES]);
    let row_len = output.len() / height;
    let mut spare_row = vec![0; row_len];

    for (pair, rows) in output.chunks_mut(2 * row_len).enumerate() {
        for (line, y) in lines.iter_mut().zip(2 * pair..height) {
            let (first, count) = down.spans[y];
            blend_rows(
                &corner[first * source.row_stride..],
                source.row_stride,
                &down.weights_of(y)[..count],
                &mut line[..line_len],
            );
        }
        let (upper, lower) = rows.split_at_mut(row_len);
        blend_columns(
            &lines,
            stride,
            &across,
            [upper, if lower.is_empty() { &mut spare_row } else { lower }],
        );
    }
}

fn blend_rows(rows: &[u8], row_stride: usize, weights: &[i16], line: &mut [u8]) {
    #[cfg(target_arch = "x86_64")]
    if line.len() >= avx2::BLOCK && stoker_cpu::level() >= stoker_cpu::Level::Avx2 {
        // SAFETY: `level` found AVX2 on this processor.
        return unsafe { avx2::blend_rows(rows, row_stride, weights, line) };
    }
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

fn blend_columns(lines: &[Vec<u8>; 2], stride: usize, filter: &Filter, rows: [&mut [u8]; 2]) {
    #[cfg(target_arch = "x86_64")]
    if stride > 1 && stoker_cpu::level() >= stoker_cpu::Level::Avx2 {
        // SAFETY: `level` found AVX2 on this processor.
        return unsafe { avx2::blend_columns(lines, stride, filter, rows) };
    }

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

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::{BITS, Filter, GROUP, HALF, LOAD_BYTES, PIXELS};
    use stoker_cpu::prefetch;

    pub const BLOCK: usize = 32;

    #[target_feature(enable = "avx2")]
    fn narrow(low: __m256i, high: __m256i) -> __m256i {
        _mm256_packus_epi32(
            _mm256_srli_epi32::<{ BITS as i32 }>(low),
            _mm256_srli_epi32::<{ BITS as i32 }>(high),
        )
    }

    #[target_feature(enable = "avx2")]
    pub fn blend_rows(rows: &[u8], row_stride: usize, weights: &[i16], line: &mut [u8]) {
        assert!(line.len() >= BLOCK && (weights.len() - 1) * row_stride + line.len() <= rows.len());
        let zero = _mm256_setzero_si256();
        let (pairs, odd) = weights.as_chunks::<2>();
        let ahead = rows.get((weights.len() + 1) * row_stride..).unwrap_or_default();
        let mut next = 0;
        while next < line.len() {
            // The last block steps back to overlap its neighbour.
            let at = next.min(line.len() - BLOCK);
            prefetch(ahead, at);
            prefetch(ahead, at + row_stride);
            // SAFETY: the assertion keeps a whole line of each weighted row in bounds.
            let load = |tap: usize| unsafe {
                _mm256_loadu_si256(rows.as_ptr().add(tap * row_stride + at).cast())
            };
            let mut sums = [_mm256_set1_epi32(HALF); 4];
            let mut add = |upper, lower, weights: [i16; 2]| {
                let (low, high) =
                    (_mm256_unpacklo_epi8(upper, lower), _mm256_unpackhi_epi8(upper, lower));
                let words = [
                    _mm256_unpacklo_epi8(low, zero),
                    _mm256_unpackhi_epi8(low, zero),
                    _mm256_unpacklo_epi8(high, zero),
                    _mm256_unpackhi_epi8(high, zero),
                ];
                for quarter in 0..4 {
                    sums[quarter] = _mm256_add_epi32(
                        sums[quarter],
                        _mm256_madd_epi16(
                            words[quarter],
                            _mm256_set1_epi32(bytemuck::cast(weights)),
                        ),
                    );
                }
            };
            for (pair, &weights) in pairs.iter().enumerate() {
                add(load(2 * pair), load(2 * pair + 1), weights);
            }
            if let [weight] = *odd {
                add(load(weights.len() - 1), zero, [weight, 0]);
            }
            let bytes: [u8; BLOCK] = bytemuck::cast(_mm256_packus_epi16(
                narrow(sums[0], sums[1]),
                narrow(sums[2], sums[3]),
            ));
            line[at..][..BLOCK].copy_from_slice(&bytes);
            next += BLOCK;
        }
    }

    /// Each half of a vector takes one of the two rows.
    #[target_feature(enable = "avx2")]
    pub fn blend_columns(
        [upper_line, lower_line]: &[Vec<u8>; 2],
        stride: usize,
        filter: &Filter,
        [upper, lower]: [&mut [u8]; 2],
    ) {
        let furthest = filter.spans.iter().fold(0, |furthest, span| span.0.max(furthest));
        assert!(
            (furthest + filter.taps - GROUP) * stride + LOAD_BYTES
                <= upper_line.len().min(lower_line.len())
        );
        // Each channel of two neighbouring pixels side by side, as 16 bits.
        let s = stride as i8;
        let first_pair = _mm256_broadcastsi128_si256(_mm_setr_epi8(
            0,
            -1,
            s,
            -1,
            1,
            -1,
            s + 1,
            -1,
            2,
            -1,
            s + 2,
            -1,
            3,
            -1,
            s + 3,
            -1,
        ));
        let second_pair = _mm256_add_epi8(first_pair, _mm256_set1_epi16(2 * i16::from(s)));
        let weigh = |first: usize, weights: [[i16; 2]; 2]| {
            // SAFETY: `first` is at most the last group of the furthest output, which the assertion covers.
            let bytes = unsafe {
                _mm256_loadu2_m128i(
                    lower_line.as_ptr().add(first * stride).cast(),
                    upper_line.as_ptr().add(first * stride).cast(),
                )
            };
            let near = _mm256_madd_epi16(
                _mm256_shuffle_epi8(bytes, first_pair),
                _mm256_set1_epi32(bytemuck::cast(weights[0])),
            );
            _mm256_add_epi32(
                near,
                _mm256_madd_epi16(
                    _mm256_shuffle_epi8(bytes, second_pair),
                    _mm256_set1_epi32(bytemuck::cast(weights[1])),
                ),
            )
        };
        let groups: &[[[i16; 2]; 2]] = bytemuck::cast_slice(&filter.weights);
        let per_output = filter.taps / GROUP;
        let blocks = filter
            .spans
            .as_chunks::<PIXELS>()
            .0
            .iter()
            .zip(groups.chunks_exact(PIXELS * per_output));
        for (block, (spans, groups)) in blocks.enumerate() {
            let mut sums = [_mm256_set1_epi32(HALF); PIXELS];
            for group in 0..per_output {
                for pixel in 0..PIXELS {
                    sums[pixel] = _mm256_add_epi32(
                        sums[pixel],
                        weigh(spans[pixel].0 + group * GROUP, groups[pixel * per_output + group]),
                    );
                }
            }
            let halves: [[u8; 4 * PIXELS]; 2] = bytemuck::cast(_mm256_packus_epi16(
                narrow(sums[0], sums[1]),
                narrow(sums[2], sums[3]),
            ));
            for (row, half) in [&mut *upper, &mut *lower].into_iter().zip(halves) {
                match row[block * half.len()..].split_first_chunk_mut() {
                    Some((whole, _)) => *whole = half,
                    None => row[block * half.len()..]
                        .iter_mut()
                        .zip(half)
                        .for_each(|(byte, value)| *byte = value),
                }
            }
        }
    }
}
