//! The weights that every path blends by.

use std::ops::Range;
use std::rc::Rc;

use crate::kernel::recent::Recent;

pub const BITS: u32 = 14;
/// What a weight of 1 stands for.
pub const UNIT: f32 = 1.0 / (1 << BITS) as f32;
pub const HALF: i32 = 1 << (BITS - 1);
/// The taps that one 16-byte load holds, at up to four bytes a pixel.
pub const GROUP: usize = 4;
pub const LOAD_BYTES: usize = 16;
/// Outputs made at a time. A filter repeats its last one up to a multiple of this.
pub const PIXELS: usize = 4;

/// The triangle filter along one axis.
pub struct Filter {
    /// The sources that any of its outputs reads.
    pub reads: Range<usize>,
    /// Each output's first source, counted from the first of those, and how many it reads.
    pub spans: Vec<(usize, usize)>,
    /// `taps` for each output, padded with zeros. They add up to exactly `1 << BITS`.
    pub weights: Vec<i16>,
    pub taps: usize,
    /// The most sources that an output reads.
    pub most_taps: usize,
}

impl Filter {
    /// For the `wanted` ones of all the outputs.
    pub fn new(sources: usize, outputs: usize, wanted: Range<usize>) -> Rc<Self> {
        thread_local!(static RECENT: Recent<(usize, usize, Range<usize>), Filter> = const { Recent::new() });
        let key = (sources, outputs, wanted.clone());
        RECENT.with(|recent| {
            recent.get(key, sources.max(outputs), || Self::made(sources, outputs, wanted))
        })
    }

    fn made(sources: usize, outputs: usize, wanted: Range<usize>) -> Self {
        let scale = sources as f64 / outputs as f64;
        let (reach, slope) = (scale.max(1.0), 1.0 / scale.max(1.0));
        let centre =
            |output: usize| ((wanted.start + output).min(wanted.end - 1) as f64 + 0.5) * scale;
        let span = |output| {
            let first = (centre(output) - reach + 0.5) as usize;
            (first, ((centre(output) + reach + 0.5) as usize).min(sources) - first)
        };
        let mut spans: Vec<_> = (0..wanted.len().next_multiple_of(PIXELS)).map(span).collect();
        let most = spans.iter().fold(1, |most, &(_, count)| count.max(most));
        let taps = most.next_multiple_of(GROUP);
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
        let reads = spans[0].0..spans.last().map_or(0, |(first, count)| first + count);
        spans.iter_mut().for_each(|(first, _)| *first -= reads.start);
        Self { reads, spans, weights, taps, most_taps: most }
    }

    pub fn weights_of(&self, output: usize) -> &[i16] {
        &self.weights[output * self.taps..][..self.taps]
    }
}
