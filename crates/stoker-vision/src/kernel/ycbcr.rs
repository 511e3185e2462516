//! From JPEG's planes to RGB, with the interpolation and the rounding of libjpeg.

use std::ops::Range;

use super::cpu::vectorized;

/// What red, green and blue take of Cb and of Cr, in 16-bit fixed point.
pub(super) const CHROMA_WEIGHTS: [[i32; 2]; 3] = [[0, 91881], [-22554, -46802], [116130, 0]];

#[derive(Clone, Copy)]
pub(crate) struct Plane<'a> {
    pub values: &'a [u8],
    pub stride: usize,
}

impl Plane<'_> {
    #[inline(always)]
    pub fn row(&self, y: usize, width: usize) -> &[u8] {
        &self.values[y * self.stride..][..width]
    }
}

/// Writes `rows` of an image of `[height, width]` as four bytes a pixel, the last of them spare.
/// `is_halved` says whether chroma has half the rows, and half the columns; the first needs the second.
pub(crate) fn to_quads(
    luma: Plane,
    chroma: [Plane; 2],
    [height, width]: [usize; 2],
    is_halved: [bool; 2],
    rows: Range<usize>,
    output: &mut [u8],
) {
    let half_width = width.div_ceil(2);
    let (mut sums, mut doubled) =
        (vec![0; half_width + 2], [(); 2].map(|()| vec![[0; 2]; half_width]));
    for (y, row) in rows.zip(output.as_chunks_mut::<4>().0.chunks_exact_mut(width)) {
        if !is_halved[1] {
            convert_row(
                [luma.row(y, width), chroma[0].row(y, width), chroma[1].row(y, width)],
                row,
            );
            continue;
        }
        let (near, far, rounding) = match (is_halved[0], y % 2) {
            (false, _) => (y, y, [4, 8]),
            (true, 0) => (y / 2, (y / 2).saturating_sub(1), [8, 7]),
            (true, _) => (y / 2, (y / 2 + 1).min(height.div_ceil(2) - 1), [8, 7]),
        };
        for (plane, doubled) in chroma.iter().zip(&mut doubled) {
            double_row(
                [plane.row(near, half_width), plane.row(far, half_width)],
                rounding,
                &mut sums,
                doubled,
            );
        }
        convert_row(
            [
                luma.row(y, width),
                &doubled[0].as_flattened()[..width],
                &doubled[1].as_flattened()[..width],
            ],
            row,
        );
    }
}

/// A triangle filter: three parts of the nearer value to one of the further, down and then across.
fn double_row(
    [near, far]: [&[u8]; 2],
    rounding: [u16; 2],
    sums: &mut [u16],
    output: &mut [[u8; 2]],
) {
    vectorized(
        #[inline(always)]
        move || {
            for (sum, (&near, &far)) in sums[1..].iter_mut().zip(near.iter().zip(far)) {
                *sum = 3 * u16::from(near) + u16::from(far);
            }
            (sums[0], sums[near.len() + 1]) = (sums[1], sums[near.len()]);
            for (pair, ((left, middle), right)) in
                output.iter_mut().zip(sums.iter().zip(&sums[1..]).zip(&sums[2..]))
            {
                let (first, second) = (
                    (3 * middle + left + rounding[0]) >> 4,
                    (3 * middle + right + rounding[1]) >> 4,
                );
                *pair = (first | second << 8).to_le_bytes();
            }
        },
    );
}

fn convert_row([luma, cb, cr]: [&[u8]; 3], output: &mut [[u8; 4]]) {
    #[cfg(target_arch = "x86_64")]
    if output.len() >= avx2::PIXELS && super::cpu::level() >= super::cpu::Level::Avx2 {
        // SAFETY: `level` found AVX2 on this processor.
        return unsafe { avx2::convert_row([luma, cb, cr], output) };
    }
    for (pixel, (&luma, (&cb, &cr))) in output.iter_mut().zip(luma.iter().zip(cb.iter().zip(cr))) {
        let [red, green, blue] = CHROMA_WEIGHTS.map(|[by_cb, by_cr]| {
            let offset =
                (by_cb * (i32::from(cb) - 128) + by_cr * (i32::from(cr) - 128) + (1 << 15)) >> 16;
            (i16::from(luma) + offset as i16).clamp(0, 255) as u8
        });
        *pixel = [red, green, blue, 0];
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::CHROMA_WEIGHTS;

    pub const PIXELS: usize = 16;

    #[target_feature(enable = "avx2")]
    pub fn convert_row(planes: [&[u8]; 3], output: &mut [[u8; 4]]) {
        let (zero, middle) = (_mm256_setzero_si256(), _mm256_set1_epi16(128));
        for next in (0..output.len()).step_by(PIXELS) {
            // The last block steps back to overlap its neighbour.
            let at = next.min(output.len() - PIXELS);
            let load = |plane: usize| {
                _mm256_cvtepu8_epi16(bytemuck::pod_read_unaligned(&planes[plane][at..at + PIXELS]))
            };
            let (luma, cb, cr) =
                (load(0), _mm256_sub_epi16(load(1), middle), _mm256_sub_epi16(load(2), middle));
            // A weight is a whole number, which needs no rounding, plus a fraction that fits 16 bits.
            let channel = |channel: usize| {
                let [by_cb, by_cr] = CHROMA_WEIGHTS[channel];
                let whole = |plane, weight: i32| {
                    _mm256_mullo_epi16(
                        plane,
                        _mm256_set1_epi16(((weight + (1 << 15)) >> 16) as i16),
                    )
                };
                let fraction = |woven| {
                    let products =
                        _mm256_madd_epi16(woven, _mm256_set1_epi32(by_cr << 16 | by_cb & 0xffff));
                    _mm256_srai_epi32::<16>(_mm256_add_epi32(products, _mm256_set1_epi32(1 << 15)))
                };
                let fractions = _mm256_packs_epi32(
                    fraction(_mm256_unpacklo_epi16(cb, cr)),
                    fraction(_mm256_unpackhi_epi16(cb, cr)),
                );
                _mm256_add_epi16(
                    _mm256_add_epi16(luma, fractions),
                    _mm256_add_epi16(whole(cb, by_cb), whole(cr, by_cr)),
                )
            };
            let (red_blue, green) = (
                _mm256_packus_epi16(channel(0), channel(2)),
                _mm256_packus_epi16(channel(1), zero),
            );
            let (front, back) =
                (_mm256_unpacklo_epi8(red_blue, green), _mm256_unpackhi_epi8(red_blue, green));
            let (low, high) =
                (_mm256_unpacklo_epi16(front, back), _mm256_unpackhi_epi16(front, back));
            let pixels: [[u8; 4]; PIXELS] = bytemuck::cast([
                _mm256_permute2x128_si256::<0x20>(low, high),
                _mm256_permute2x128_si256::<0x31>(low, high),
            ]);
            output[at..at + PIXELS].copy_from_slice(&pixels);
        }
    }
}
