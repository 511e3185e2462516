//! The two passes with AVX-512.

use std::arch::x86_64::*;

use super::filter::{BITS, Filter, HALF};

pub const BLOCK: usize = 64;
/// The bytes that one vector of sums makes.
const LANES: usize = 16;
/// With no more taps, an output moves on by under 3.5 sources, so the six pixels of a vector fit one load.
pub const MOST_TAPS_IN_THREES: usize = 6;

#[target_feature(enable = "avx512bw")]
fn narrow([a, b, c, d]: [__m512i; 4]) -> __m512i {
    let words = |low, high| {
        _mm512_packus_epi32(_mm512_srli_epi32::<BITS>(low), _mm512_srli_epi32::<BITS>(high))
    };
    _mm512_packus_epi16(words(a, b), words(c, d))
}

#[target_feature(enable = "avx512bw,avx512vnni")]
pub fn blend_rows(rows: &[u8], row_stride: usize, weights: &[i16], line: &mut [u8]) {
    assert!(line.len() >= BLOCK && (weights.len() - 1) * row_stride + line.len() <= rows.len());
    let zero = _mm512_setzero_si512();
    let (pairs, odd) = weights.as_chunks::<2>();
    for next in (0..line.len()).step_by(BLOCK) {
        // The last block steps back to overlap its neighbour.
        let at = next.min(line.len() - BLOCK);
        // SAFETY: the assertion keeps a whole line of each weighted row in bounds.
        let load = |tap: usize| unsafe {
            _mm512_loadu_si512(rows.as_ptr().add(tap * row_stride + at).cast())
        };
        let mut sums = [_mm512_set1_epi32(HALF); 4];
        let mut add = |upper, lower, weights: [i16; 2]| {
            let weights = _mm512_set1_epi32(bytemuck::cast(weights));
            let woven = [_mm512_unpacklo_epi8(upper, lower), _mm512_unpackhi_epi8(upper, lower)];
            for half in 0..2 {
                let words = [
                    _mm512_unpacklo_epi8(woven[half], zero),
                    _mm512_unpackhi_epi8(woven[half], zero),
                ];
                sums[2 * half] = _mm512_dpwssd_epi32(sums[2 * half], words[0], weights);
                sums[2 * half + 1] = _mm512_dpwssd_epi32(sums[2 * half + 1], words[1], weights);
            }
        };
        for (pair, &weights) in pairs.iter().enumerate() {
            add(load(2 * pair), load(2 * pair + 1), weights);
        }
        if let [weight] = *odd {
            add(load(weights.len() - 1), zero, [weight, 0]);
        }
        line[at..][..BLOCK].copy_from_slice(&bytemuck::cast::<_, [u8; BLOCK]>(narrow(sums)));
    }
}

/// The pass across, as a permutation and weights for each sixteen bytes of a row. So it suits any order of channels.
pub struct Columns {
    /// For each sixteen: where its sources start in a line, and which two of them make each byte's first pair of taps.
    picks: Vec<(usize, __m512i)>,
    /// For each sixteen, and each pair of taps.
    weights: Vec<__m512i>,
    /// The bytes from one pair of taps to the next.
    step: usize,
    /// No load reads this many bytes into a line, or more.
    reach: usize,
}

impl Columns {
    /// From pixels of `stride` bytes to a row of `len` bytes in pixels of `channels`. `None` if sixteen outputs lie
    /// too far apart for one load.
    pub fn new(filter: &Filter, [stride, channels]: [usize; 2], len: usize) -> Option<Self> {
        let (pairs, vectors) = (filter.most_taps.div_ceil(2), len.next_multiple_of(BLOCK) / LANES);
        let (mut picks, mut weights) =
            (Vec::with_capacity(vectors), vec![[[0_i16; 2]; LANES]; vectors * pairs]);
        let (last, mut x, mut channel) = (len / channels - 1, 0, 0);
        for own_weights in weights.chunks_exact_mut(pairs) {
            let (start, mut own_picks) = (filter.spans[x].0 * stride, [0_u32; LANES]);
            for lane in 0..LANES {
                let pick = filter.spans[x].0 * stride + channel - start;
                (pick + stride < BLOCK).then_some(())?;
                own_picks[lane] = (pick | (pick + stride) << 16) as u32;
                for (own, &pair) in own_weights.iter_mut().zip(filter.weights_of(x).as_chunks().0) {
                    own[lane] = pair;
                }
                (x, channel) =
                    if channel + 1 < channels { (x, channel + 1) } else { (last.min(x + 1), 0) };
            }
            picks.push((start, bytemuck::cast(own_picks)));
        }
        let (step, weights) = (2 * stride, weights.into_iter().map(bytemuck::cast).collect());
        let reach = picks[vectors - 1].0 + (pairs - 1) * step + BLOCK;
        Some(Self { picks, weights, step, reach })
    }

    #[target_feature(enable = "avx512bw,avx512vbmi,avx512vnni")]
    pub fn blend(&self, lines: &[Vec<u8>; 2], mut rows: [&mut [u8]; 2]) {
        const LOW_BYTES: u64 = 0x5555_5555_5555_5555;
        assert!(lines.iter().all(|line| line.len() >= self.reach));
        let pairs = self.weights.len() / self.picks.len();
        let in_order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
        let blocks = self.picks.as_chunks::<4>().0.iter().zip(self.weights.chunks_exact(4 * pairs));
        for (block, (picks, weights)) in blocks.enumerate() {
            let mut sums = [[_mm512_set1_epi32(HALF); 4]; 2];
            for pair in 0..pairs {
                for (quarter, &(start, picks)) in picks.iter().enumerate() {
                    let weights = weights[quarter * pairs + pair];
                    for (sums, line) in sums.iter_mut().zip(lines) {
                        // SAFETY: the starts never go back, so `reach` covers every load.
                        let bytes = unsafe {
                            _mm512_loadu_si512(line.as_ptr().add(start + pair * self.step).cast())
                        };
                        let words = _mm512_maskz_permutexvar_epi8(LOW_BYTES, picks, bytes);
                        sums[quarter] = _mm512_dpwssd_epi32(sums[quarter], words, weights);
                    }
                }
            }
            for (row, sums) in rows.iter_mut().zip(sums) {
                let (rest, bytes) =
                    (&mut row[block * BLOCK..], _mm512_permutexvar_epi32(in_order, narrow(sums)));
                let stored = u64::MAX >> BLOCK.saturating_sub(rest.len());
                // SAFETY: the mask leaves out what lies past the row.
                unsafe { _mm512_mask_storeu_epi8(rest.as_mut_ptr().cast(), stored, bytes) };
            }
        }
    }
}
