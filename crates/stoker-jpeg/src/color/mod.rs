//! From the planes of a file to grey or RGB, with the rounding of libjpeg, and for inks of Pillow.

#![allow(unsafe_code)]
#![cfg_attr(target_arch = "wasm32", allow(unused_unsafe, reason = "SIMD128 is safe to call"))]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "aarch64")]
mod neon;
mod plain;
#[cfg(target_arch = "wasm32")]
mod simd128;

#[cfg(target_arch = "x86_64")]
use self::avx2 as vector;
#[cfg(target_arch = "aarch64")]
use self::neon as vector;
#[cfg(target_arch = "wasm32")]
use self::simd128 as vector;
use crate::frame::Colors;
use crate::upsample::{Plane, Upsampler};

/// What red, green and blue take of Cb and of Cr, in 16-bit fixed point.
const CHROMA_WEIGHTS: [[i32; 2]; 3] = [[0, 91881], [-22554, -46802], [116130, 0]];

/// Fills `output` with the rows from `top` on, of an image of `[height, width]`. A coloured pixel takes four
/// bytes, the last of them spare.
pub(crate) fn write_rows(
    planes: &[Plane],
    colors: Colors,
    size: [usize; 2],
    top: usize,
    output: &mut [u8],
) {
    let mut planes = Vec::from_iter(planes.iter().map(|&plane| Upsampler::new(plane, size)));
    let row_len = if colors == Colors::Gray { size[1] } else { 4 * size[1] };
    for (y, row) in (top..).zip(output.chunks_exact_mut(row_len)) {
        let [first, second, third, black @ ..] = &mut planes[..] else {
            row.copy_from_slice(planes[0].row(y));
            continue;
        };
        let (three, pixels) = ([first.row(y), second.row(y), third.row(y)], row.as_chunks_mut().0);
        match colors {
            Colors::YCbCr | Colors::Ycck => from_ycbcr(three, pixels),
            _ => (0..pixels.len())
                .for_each(|x| pixels[x] = [three[0][x], three[1][x], three[2][x], 0]),
        }
        if let [black] = black {
            // Files store the inks inverted, as Adobe's do, and YCCK inverts three of them back.
            let inversion = if colors == Colors::Cmyk { 255 } else { 0 };
            for (pixel, &light) in pixels.iter_mut().zip(black.row(y)) {
                let absorbed =
                    |ink: u8| ((u32::from(ink ^ inversion) * u32::from(light) + 127) / 255) as u8;
                *pixel = pixel.map(|ink| light - absorbed(ink));
            }
        }
    }
}

fn from_ycbcr(planes: [&[u8]; 3], output: &mut [[u8; 4]]) {
    #[cfg(target_arch = "x86_64")]
    if output.len() >= avx512::PIXELS && stoker_core::cpu::has_avx512() {
        // SAFETY: this processor has the instructions.
        return unsafe { avx512::convert_row(planes, output) };
    }
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "wasm32"))]
    if output.len() >= vector::PIXELS && stoker_core::cpu::has_vectors() {
        // SAFETY: this processor has the instructions.
        return unsafe { vector::convert_row(planes, output) };
    }
    plain::convert_row(planes, output);
}
