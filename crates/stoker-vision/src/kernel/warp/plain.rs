//! Blending pixels of four bytes on any processor.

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
