//! One axis of a resize, as every path takes it.

use super::Weights;

/// Its weights are without the zeros at their ends, which would spread a NaN.
pub struct Filter<A> {
    /// Each output's first source, its number of taps, and where its weights start.
    pub outputs: Vec<[u32; 3]>,
    pub weights: Vec<A>,
    pub sources: usize,
    /// No output has more, with those zeros.
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    pub most_taps: usize,
    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    pub fraction_bits: Option<i32>,
}

impl<A> Filter<A> {
    pub fn new(
        sources: usize,
        Weights { starts, weights, fraction_bits }: Weights,
        narrow: fn(f64) -> A,
    ) -> Self {
        let taps = weights.len() / starts.len();
        let output = |(number, (start, own)): (usize, (usize, &[f64]))| {
            let first = own.iter().position(|&weight| weight != 0.0).unwrap_or(0);
            let last = own.iter().rposition(|&weight| weight != 0.0).unwrap_or(0);
            assert!(start + last < sources);
            [start + first, last + 1 - first, number * taps + first].map(|own| own as u32)
        };
        let outputs =
            starts.into_iter().zip(weights.chunks_exact(taps)).enumerate().map(output).collect();
        Self {
            outputs,
            weights: weights.into_iter().map(narrow).collect(),
            sources,
            most_taps: taps,
            fraction_bits,
        }
    }

    #[inline(always)]
    pub fn of_output(&self, output: usize) -> (usize, &[A]) {
        let [first, taps, start] = self.outputs[output];
        (first as usize, &self.weights[start as usize..][..taps as usize])
    }
}
