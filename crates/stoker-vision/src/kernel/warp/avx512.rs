//! Blending interleaved 16-bit and float pixels with AVX-512, four at a time.

use std::arch::x86_64::*;

use crate::{Depth, Pixel};

const PIXELS: usize = 4;

/// For each of the first lanes of `C` channels: where its value lies among four loads of eight, and its pixel.
const fn lanes<const C: usize>() -> [[i32; 16]; 2] {
    let (mut lanes, mut at) = ([[0; 16]; 2], 0);
    while at < PIXELS * C {
        (lanes[0][at], lanes[1][at]) = ((at / C * 8 + at % C) as i32, (at / C) as i32);
        at += 1;
    }
    lanes
}

/// Does the work of the plain `blend_wide` for whole vectors, and gives the number of pixels done.
#[target_feature(enable = "avx512bw,avx512dq,avx512vl")]
pub fn blend_wide<P: Pixel, const C: usize>(
    source: &[P],
    width: usize,
    pixels: &[u32],
    fractions: [&[f32]; 2],
    output: &mut [P],
) -> usize {
    let furthest = pixels.iter().fold(0, |furthest, &at| at.max(furthest)) as usize;
    assert!((furthest + width) * C + 8 <= source.len());
    let [lefts, owners]: [__m512i; 2] = bytemuck::cast(const { lanes::<C>() });
    let rights = _mm512_add_epi32(lefts, _mm512_set1_epi32(C as i32));
    let (one, stored) = (_mm512_set1_ps(1.0), u16::MAX >> (16 - PIXELS * C));
    let [xs, ys] = fractions.map(|own| own.as_chunks::<PIXELS>().0);
    let places = pixels.as_chunks::<PIXELS>().0.iter().zip(xs.iter().zip(ys));
    for (result, (pixels, (&x, &y))) in output.chunks_exact_mut(PIXELS * C).zip(places) {
        let spread = |four: [f32; PIXELS]| {
            _mm512_permutexvar_ps(owners, _mm512_castps128_ps512(bytemuck::cast(four)))
        };
        let blend = |near, far, share| {
            _mm512_add_ps(_mm512_mul_ps(near, _mm512_sub_ps(one, share)), _mm512_mul_ps(far, share))
        };
        let across = |row: usize| {
            // SAFETY: the assertion keeps eight values from each pixel, and from the one below, in bounds.
            let two = |first: usize| unsafe {
                let start = |at: usize| source.as_ptr().add((pixels[at] as usize + row) * C);
                match P::DEPTH {
                    Depth::F32 => _mm512_insertf32x8::<1>(
                        _mm512_castps256_ps512(_mm256_loadu_ps(start(first).cast())),
                        _mm256_loadu_ps(start(first + 1).cast()),
                    ),
                    _ => _mm512_cvtepi32_ps(_mm512_cvtepu16_epi32(_mm256_loadu2_m128i(
                        start(first + 1).cast(),
                        start(first).cast(),
                    ))),
                }
            };
            let (low, high) = (two(0), two(2));
            blend(
                _mm512_permutex2var_ps(low, lefts, high),
                _mm512_permutex2var_ps(low, rights, high),
                spread(x),
            )
        };
        let values = blend(across(0), across(width), spread(y));
        // SAFETY: the mask leaves out the lanes past `result`.
        unsafe {
            if P::DEPTH == Depth::F32 {
                _mm512_mask_storeu_ps(result.as_mut_ptr().cast(), stored, values);
            } else {
                let rounded = _mm512_cvttps_epi32(_mm512_add_ps(values, _mm512_set1_ps(0.5)));
                _mm256_mask_storeu_epi16(
                    result.as_mut_ptr().cast(),
                    stored,
                    _mm512_cvtusepi32_epi16(rounded),
                );
            }
        }
    }
    pixels.len() / PIXELS * PIXELS
}
