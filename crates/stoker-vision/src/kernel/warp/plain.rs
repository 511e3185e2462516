//! Blending interleaved pixels on any processor.

use std::sync::LazyLock;

use crate::Pixel;

pub const WEIGHT_BITS: u32 = 14;

/// Each output is made of the source at its entry in `pixels`, that one's right neighbour, and the
/// two below. `weights` has two 16-bit weights for each of the upper pair and the lower.
pub fn blend(
    source: &[[u8; 4]],
    width: usize,
    pixels: &[u32],
    weights: [&[u32]; 2],
    output: &mut [[u8; 4]],
) {
    for (position, result) in output.iter_mut().enumerate() {
        let at = pixels[position] as usize;
        *result = std::array::from_fn(|channel| {
            let pair = |at: usize, weights: u32| {
                u32::from(source[at][channel]) * (weights & 0xffff)
                    + u32::from(source[at + 1][channel]) * (weights >> 16)
            };
            ((pair(at, weights[0][position])
                + pair(at + width, weights[1][position])
                + (1 << (WEIGHT_BITS - 1)))
                >> WEIGHT_BITS) as u8
        });
    }
}

/// How finely a cubic tells places between two pixels apart, both ends included.
pub const PHASES: usize = 1025;
pub const CUBIC_BITS: u32 = 12;
/// What a row's sum loses, to fit 16 bits.
pub const ROW_SHIFT: u32 = 6;

/// For each phase, the weights of the four taps. They add up to exactly `1 << CUBIC_BITS`.
pub static CUBIC_WEIGHTS: LazyLock<[[i16; 4]; PHASES]> = LazyLock::new(|| {
    std::array::from_fn(|phase| {
        let [a, _, c, d] = std::array::from_fn(|tap| {
            let impulse = std::array::from_fn(|at| f32::from(u16::from(at == tap) << CUBIC_BITS));
            sharp_cubic(impulse, phase as f32 / (PHASES - 1) as f32).round() as i16
        });
        [a, (1 << CUBIC_BITS) - a - c - d, c, d]
    })
});

pub fn sharp_cubic([a, b, c, d]: [f32; 4], t: f32) -> f32 {
    b + t * (c - a + t * (2.0 * (a - b) + c - d + t * (b - a + d - c)))
}

/// Each output is made of the sixteen sources that start one above and one left of its entry in `pixels`.
pub fn curve(
    source: &[[u8; 4]],
    width: usize,
    pixels: &[u32],
    phases: [&[u32]; 2],
    output: &mut [[u8; 4]],
) {
    #[inline(always)]
    fn weigh(weights: [i16; 4], value: impl Fn(usize) -> i32) -> i32 {
        (0..4).map(|tap| i32::from(weights[tap]) * value(tap)).sum()
    }

    let weights = &*CUBIC_WEIGHTS;
    for (position, result) in output.iter_mut().enumerate() {
        let corner = pixels[position] as usize - width - 1;
        let rows: [_; 4] = std::array::from_fn(|row| &source[corner + row * width..][..4]);
        let [across, down] = phases.map(|phases| weights[phases[position] as usize]);
        *result = std::array::from_fn(|channel| {
            let row = |row: usize| weigh(across, |tap| rows[row][tap][channel].into()) >> ROW_SHIFT;
            (weigh(down, row) >> (2 * CUBIC_BITS - ROW_SHIFT)).clamp(0, 255) as u8
        });
    }
}

/// Like [`blend`], for pixels of `C` wider values, and with the `fractions` across and down.
pub fn blend_wide<P: Pixel, const C: usize>(
    source: &[P],
    width: usize,
    pixels: &[u32],
    [xs, ys]: [&[f32]; 2],
    output: &mut [P],
) {
    let (source, places) = (source.as_chunks::<C>().0, pixels.iter().zip(xs.iter().zip(ys)));
    for (result, (&at, (x, y))) in output.as_chunks_mut::<C>().0.iter_mut().zip(places) {
        let (upper, lower) = (&source[at as usize..][..2], &source[at as usize + width..][..2]);
        for channel in 0..C {
            let across = |pair: &[[P; C]]| {
                pair[0][channel].to_f32() * (1.0 - x) + pair[1][channel].to_f32() * x
            };
            result[channel] = P::nearest(across(upper) * (1.0 - y) + across(lower) * y);
        }
    }
}
