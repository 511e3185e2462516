//! The two passes with AVX-512. Across, each sixteen values of a row have a permutation that finds their sources.
//!
//! Only 16-bit numbers multiply quickly. So a 16-bit value is made signed, and its weight is cut into three parts,
//! whose sums together give the exact one.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::filter::Filter;
use super::plain::weigh_rows;
use crate::kernel::Window;
use crate::kernel::scratch::Scratch;

const LANES: usize = 16;
/// So many rows share each load of the weights.
const ROWS: usize = 4;
/// A permutation reads two vectors. Outputs whose sources lie further apart take several.
const MOST_PERMUTATIONS: usize = 4;
const PART_BITS: u32 = 11;
/// With more, the sum of a part could overflow.
pub const MOST_TAPS: usize = 30;

/// The pass across.
pub struct Columns {
    /// For each sixteen outputs: where their sources start in a line, and the first of each one's.
    picks: Vec<(usize, __m512i)>,
    /// For each sixteen: of floats, each tap's weights; of words, where the lowest part's sum starts, and then the
    /// three parts of each pair of taps.
    weights: Vec<__m512i>,
    /// For each sixteen floats and each tap, the outputs that have it.
    masks: Vec<u16>,
    permutations: usize,
    /// The taps of floats, or the pairs of words, and the values from one to the next.
    steps: usize,
    step: usize,
    /// The values in a row of sources, in a line that covers every load, and in a row of outputs.
    lens: [usize; 3],
    fraction_bits: i32,
}

/// Each lane's output, and its first source among the values of a line. Lanes past the end repeat the last.
fn lanes<A>(filter: &Filter<A>, channels: usize) -> Vec<[(usize, usize); LANES]> {
    let all = filter.outputs.iter().enumerate();
    let mut lanes = Vec::with_capacity(filter.outputs.len() * channels + LANES);
    all.for_each(|(x, own)| {
        lanes.extend((0..channels).map(|channel| (x, own[0] as usize * channels + channel)))
    });
    lanes.resize(lanes.len().next_multiple_of(LANES), lanes[lanes.len() - 1]);
    lanes.as_chunks().0.to_vec()
}

/// A weight's parts, the lowest first.
fn parts(weight: f64, fraction_bits: i32) -> [i16; 3] {
    let (whole, mask) = ((weight * (1_u64 << fraction_bits) as f64) as i32, (1 << PART_BITS) - 1);
    [whole & mask, whole >> PART_BITS & mask, whole >> (2 * PART_BITS)].map(|part| part as i16)
}

/// What making the values signed takes from a sum, beside the 32,768 that the output gets back.
fn shortfall(weights: &[f64], fraction_bits: i32) -> i32 {
    (((weights.iter().sum::<f64>() - 1.0) * (1_u64 << fraction_bits) as f64) as i32) << 15
}

impl Columns {
    /// Without weights. A step takes `together` taps, and a permutation reads `window` values.
    fn new<A>(
        filter: &Filter<A>,
        lanes: &[[(usize, usize); LANES]],
        [channels, together, window]: [usize; 3],
    ) -> Option<Self> {
        let (second, mut furthest, mut last_start) = ((together - 1) * channels, 0, 0);
        let of_vector = |lanes: &[(usize, usize); LANES]| {
            let start = lanes.iter().fold(usize::MAX, |start, lane| lane.1.min(start));
            last_start = start.max(last_start);
            let picks = lanes.map(|(_, source)| {
                furthest = furthest.max(source - start + second);
                (source - start + (together - 1) * ((source - start + second) << 16)) as u32
            });
            (start, cast(picks))
        };
        let picks = lanes.iter().map(of_vector).collect();
        let taps = filter.outputs.iter().fold(0, |most, own| own[1].max(most)) as usize;
        let (permutations, steps, step) =
            (furthest / window + 1, taps.div_ceil(together), together * channels);
        let line_len =
            (last_start + steps * step + permutations * window).max(filter.sources * channels);
        let lens = [
            filter.sources * channels,
            line_len.next_multiple_of(2 * LANES),
            filter.outputs.len() * channels,
        ];
        let (weights, masks, fraction_bits) =
            (Vec::new(), Vec::new(), filter.fraction_bits.unwrap_or(0));
        (permutations <= MOST_PERMUTATIONS).then_some(Self {
            picks,
            weights,
            masks,
            permutations,
            steps,
            step,
            lens,
            fraction_bits,
        })
    }

    pub fn for_floats(filter: &Filter<f32>, channels: usize) -> Option<Self> {
        let lanes = lanes(filter, channels);
        let mut columns = Self::new(filter, &lanes, [channels, 1, 2 * LANES])?;
        columns.weights = vec![cast([0.0_f32; LANES]); lanes.len() * columns.steps];
        columns.masks = vec![0; columns.weights.len()];
        let weights: &mut [[f32; LANES]] = bytemuck::cast_slice_mut(&mut columns.weights);
        for (vector, lanes) in lanes.iter().enumerate() {
            for (lane, &(x, _)) in lanes.iter().enumerate() {
                for (at, &weight) in (vector * columns.steps..).zip(filter.of_output(x).1) {
                    weights[at][lane] = weight;
                    columns.masks[at] |= 1 << lane;
                }
            }
        }
        Some(columns)
    }

    pub fn for_words(filter: &Filter<f64>, channels: usize) -> Option<Self> {
        let lanes = (filter.most_taps <= MOST_TAPS).then(|| lanes(filter, channels))?;
        let mut columns = Self::new(filter, &lanes, [channels, 2, 4 * LANES])?;
        let (len, bits) = (1 + 3 * columns.steps, columns.fraction_bits);
        let of_output = |x: usize| pairs_of_parts(filter.of_output(x).1, bits);
        columns.weights = vec![cast([0_i32; LANES]); lanes.len() * len];
        let weights: &mut [[i32; LANES]] = bytemuck::cast_slice_mut(&mut columns.weights);
        let mut latest = (0, of_output(0));
        for (weights, lanes) in weights.chunks_exact_mut(len).zip(&lanes) {
            for (lane, &(x, _)) in lanes.iter().enumerate() {
                if latest.0 != x {
                    latest = (x, of_output(x));
                }
                weights.iter_mut().zip(&latest.1).for_each(|(vector, &own)| vector[lane] = own);
            }
        }
        Some(columns)
    }
}

/// The [`shortfall`], and then for each pair of taps each part of both.
#[inline]
fn pairs_of_parts(weights: &[f64], fraction_bits: i32) -> [i32; 1 + 3 * MOST_TAPS / 2] {
    let mut all = [0; _];
    all[0] = shortfall(weights, fraction_bits);
    for (own, pair) in all[1..].as_chunks_mut::<3>().0.iter_mut().zip(weights.chunks(2)) {
        let (first, second) = (
            parts(pair[0], fraction_bits),
            parts(pair.get(1).copied().unwrap_or(0.0), fraction_bits),
        );
        *own = std::array::from_fn(|part| cast([first[part], second[part]]));
    }
    all
}

#[target_feature(enable = "avx512bw")]
pub fn resize_floats(
    window: &Window<f32>,
    down: &Filter<f32>,
    columns: &Columns,
    output: &mut [f32],
) {
    let ([source_len, line_len, row_len], row_stride) = (columns.lens, window.source.row_stride);
    let mut lines = Scratch::<f32>::new(ROWS * line_len);
    for (group, rows) in output.chunks_mut(ROWS * row_len).enumerate() {
        for (line, y) in lines.chunks_exact_mut(line_len).zip(ROWS * group..down.outputs.len()) {
            weigh_rows(window.values(), row_stride, down.of_output(y), &mut line[..source_len]);
        }
        match columns.permutations {
            1 => floats_across::<1>(columns, &lines, rows),
            2 => floats_across::<2>(columns, &lines, rows),
            3 => floats_across::<3>(columns, &lines, rows),
            _ => floats_across::<4>(columns, &lines, rows),
        }
    }
}

#[target_feature(enable = "avx512bw")]
#[inline]
fn floats_across<const PERMUTATIONS: usize>(columns: &Columns, lines: &[f32], rows: &mut [f32]) {
    let (&Columns { steps, step, lens: [_, line_len, row_len], .. }, count) =
        (columns, rows.len() / columns.lens[2]);
    assert!(lines.len() == ROWS * line_len);
    let taps = columns.weights.chunks_exact(steps).zip(columns.masks.chunks_exact(steps));
    for (vector, (&(start, picks), (weights, masks))) in columns.picks.iter().zip(taps).enumerate()
    {
        let mut sums = [_mm512_setzero_ps(); ROWS];
        for (tap, (&weights, &mask)) in weights.iter().zip(masks).enumerate() {
            for (row, sum) in sums.iter_mut().enumerate() {
                // SAFETY: the length of a line covers every load.
                let permuted = |number: usize| unsafe {
                    let window = lines
                        .as_ptr()
                        .add(row * line_len + start + tap * step + number * 2 * LANES);
                    _mm512_permutex2var_ps(
                        _mm512_loadu_ps(window),
                        picks,
                        _mm512_loadu_ps(window.add(LANES)),
                    )
                };
                let mut values = permuted(0);
                for number in 1..PERMUTATIONS {
                    let is_later = _mm512_cmpge_epi32_mask(
                        picks,
                        _mm512_set1_epi32((number * 2 * LANES) as i32),
                    );
                    values = _mm512_mask_blend_ps(is_later, values, permuted(number));
                }
                *sum = _mm512_mask_add_ps(
                    *sum,
                    mask,
                    *sum,
                    _mm512_mul_ps(values, _mm512_castsi512_ps(weights)),
                );
            }
        }
        for (row, sum) in sums.into_iter().enumerate() {
            let mask = if row < count {
                u16::MAX >> ((vector + 1) * LANES).saturating_sub(row_len)
            } else {
                0
            };
            // SAFETY: the mask keeps it within one of the rows that there are.
            unsafe {
                _mm512_mask_storeu_ps(
                    rows.as_mut_ptr().wrapping_add(row * row_len + vector * LANES),
                    mask,
                    sum,
                )
            };
        }
    }
}

/// The three sums of sixteen outputs.
#[derive(Clone, Copy)]
struct Sums([__m512i; 3]);

impl Sums {
    #[target_feature(enable = "avx512bw")]
    #[inline]
    fn new(shortfalls: __m512i, fraction_bits: i32) -> Self {
        let half = 1 << (fraction_bits - 2 * PART_BITS as i32 - 1);
        Self([shortfalls, _mm512_setzero_si512(), _mm512_set1_epi32(half)])
    }

    #[target_feature(enable = "avx512bw,avx512vnni")]
    #[inline]
    fn add(&mut self, pairs: __m512i, weights: &[__m512i; 3]) {
        for (sum, &weights) in self.0.iter_mut().zip(weights) {
            *sum = _mm512_dpwssd_epi32(*sum, pairs, weights);
        }
    }

    /// Each is 32,768 too low, and not yet clamped.
    #[target_feature(enable = "avx512bw")]
    #[inline]
    fn rounded(self, fraction_bits: i32) -> __m512i {
        let carry = |lower, higher| _mm512_add_epi32(_mm512_srai_epi32::<PART_BITS>(lower), higher);
        let [low, middle, high] = self.0;
        _mm512_srav_epi32(
            carry(carry(low, middle), high),
            _mm512_set1_epi32(fraction_bits - 2 * PART_BITS as i32),
        )
    }
}

#[target_feature(enable = "avx512bw,avx512vnni")]
pub fn resize_words(
    window: &Window<u16>,
    down: &Filter<f64>,
    columns: &Columns,
    output: &mut [u16],
) {
    let ([source_len, line_len, row_len], bits) = (columns.lens, down.fraction_bits.unwrap_or(0));
    // It holds the rows that have been resized across, for as long as an output may need them.
    let (ring_rows, ring_len) =
        ((down.most_taps + ROWS).next_power_of_two(), row_len.next_multiple_of(4 * LANES));
    let (mut lines, mut ring) =
        (Scratch::<u16>::new(ROWS * line_len), Scratch::<u16>::new(ring_rows * ring_len));
    let (sign, mut made) = (_mm512_set1_epi16(i16::MIN), 0);
    for (y, row) in output.chunks_exact_mut(row_len).enumerate() {
        let (first, weights) = down.of_output(y);
        while made < first + weights.len() {
            for (line, source) in lines.chunks_exact_mut(line_len).zip(made..down.sources) {
                let source = &window.values()[source * window.source.row_stride..][..source_len];
                let signed = |block: &[u16; 2 * LANES]| cast(_mm512_xor_si512(cast(*block), sign));
                let (blocks, rest) = source.as_chunks();
                line.as_chunks_mut::<{ 2 * LANES }>()
                    .0
                    .iter_mut()
                    .zip(blocks)
                    .for_each(|(own, block)| *own = signed(block));
                line[source_len - rest.len()..]
                    .iter_mut()
                    .zip(rest)
                    .for_each(|(own, value)| *own = value ^ 0x8000);
            }
            let rows = &mut ring[made % ring_rows * ring_len..][..ROWS * ring_len];
            match columns.permutations {
                1 => words_across::<1>(columns, &lines, rows),
                2 => words_across::<2>(columns, &lines, rows),
                3 => words_across::<3>(columns, &lines, rows),
                _ => words_across::<4>(columns, &lines, rows),
            }
            made += ROWS;
        }
        let (parts, ring) =
            (pairs_of_parts(weights, bits), bytemuck::cast_slice::<u16, [__m512i; 2]>(&ring));
        let pairs = &parts[1..].as_chunks::<3>().0[..weights.len().div_ceil(2)];
        for (block, row) in row.chunks_mut(4 * LANES).enumerate() {
            let mut sums = [[Sums::new(_mm512_set1_epi32(parts[0]), bits); 2]; 2];
            for (pair, &[low, middle, high]) in pairs.iter().enumerate() {
                let load = |tap: usize| {
                    &ring[((first + 2 * pair + tap) & (ring_rows - 1)) * (ring_len / (4 * LANES))
                        + block]
                };
                let weights =
                    [_mm512_set1_epi32(low), _mm512_set1_epi32(middle), _mm512_set1_epi32(high)];
                for ((sums, &upper), &lower) in sums.iter_mut().zip(load(0)).zip(load(1)) {
                    sums[0].add(_mm512_unpacklo_epi16(upper, lower), &weights);
                    sums[1].add(_mm512_unpackhi_epi16(upper, lower), &weights);
                }
            }
            let values = |[low, high]: [Sums; 2]| {
                _mm512_xor_si512(_mm512_packs_epi32(low.rounded(bits), high.rounded(bits)), sign)
            };
            let values: [u16; 4 * LANES] = cast([values(sums[0]), values(sums[1])]);
            match row.first_chunk_mut() {
                Some(whole) => *whole = values,
                None => row.copy_from_slice(&values[..row.len()]),
            }
        }
    }
}

/// Both `lines` and `rows` hold signed values.
#[target_feature(enable = "avx512bw,avx512vnni")]
#[inline]
fn words_across<const PERMUTATIONS: usize>(columns: &Columns, lines: &[u16], rows: &mut [u16]) {
    let &Columns { steps, step, lens: [_, line_len, _], fraction_bits, .. } = columns;
    assert!(lines.len() == ROWS * line_len);
    let rows = rows.as_chunks_mut::<LANES>().0;
    for (vector, (&(start, picks), weights)) in
        columns.picks.iter().zip(columns.weights.chunks_exact(1 + 3 * steps)).enumerate()
    {
        let mut sums = [Sums::new(weights[0], fraction_bits); ROWS];
        for (pair, weights) in weights[1..].as_chunks().0.iter().enumerate() {
            for (row, sums) in sums.iter_mut().enumerate() {
                // SAFETY: the length of a line covers every load.
                let permuted = |number: usize| unsafe {
                    let window = lines
                        .as_ptr()
                        .add(row * line_len + start + pair * step + number * 4 * LANES);
                    _mm512_permutex2var_epi16(
                        _mm512_loadu_si512(window.cast()),
                        picks,
                        _mm512_loadu_si512(window.add(2 * LANES).cast()),
                    )
                };
                let mut pairs = permuted(0);
                for number in 1..PERMUTATIONS {
                    let is_later = _mm512_cmpge_epi16_mask(
                        picks,
                        _mm512_set1_epi16((number * 4 * LANES) as i16),
                    );
                    pairs = _mm512_mask_blend_epi16(is_later, pairs, permuted(number));
                }
                sums.add(pairs, weights);
            }
        }
        for (row, sums) in sums.into_iter().enumerate() {
            rows[row * (rows.len() / ROWS) + vector] =
                cast(_mm512_cvtsepi32_epi16(sums.rounded(fraction_bits)));
        }
    }
}
