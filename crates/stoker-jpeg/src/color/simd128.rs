//! Colour conversion with WebAssembly's SIMD128.

use std::arch::wasm32::*;

use super::CHROMA_WEIGHTS;

pub const PIXELS: usize = 8;

#[target_feature(enable = "simd128")]
pub fn convert_row(planes: [&[u8]; 3], output: &mut [[u8; 4]]) {
    // Engines build a constant anew at each use, but keep a variable in a register.
    let (middle, half, fractions) = std::hint::black_box((
        i16x8_splat(128),
        i32x4_splat(1 << 15),
        CHROMA_WEIGHTS.map(|[by_cb, by_cr]| i32x4_splat(by_cr << 16 | by_cb & 0xffff)),
    ));
    let planes = planes.map(|plane| &plane[..output.len()]);
    for next in (0..output.len()).step_by(PIXELS) {
        // The last block steps back to overlap its neighbour.
        let at = next.min(output.len() - PIXELS);
        let load = |plane: usize| {
            let bytes = bytemuck::pod_read_unaligned(&planes[plane][at..at + PIXELS]);
            u16x8_extend_low_u8x16(u64x2_splat(bytes))
        };
        let (luma, cb, cr) = (load(0), i16x8_sub(load(1), middle), i16x8_sub(load(2), middle));
        let woven = [
            i16x8_shuffle::<0, 8, 1, 9, 2, 10, 3, 11>(cb, cr),
            i16x8_shuffle::<4, 12, 5, 13, 6, 14, 7, 15>(cb, cr),
        ];
        // A weight is a whole number, which needs no rounding, plus a fraction that fits 16 bits.
        let channel = |channel: usize| {
            let [by_cb, by_cr] = CHROMA_WEIGHTS[channel];
            let whole = |plane, weight: i32| {
                i16x8_mul(plane, i16x8_splat(((weight + (1 << 15)) >> 16) as i16))
            };
            let fraction =
                |woven| i32x4_shr(i32x4_add(i32x4_dot_i16x8(woven, fractions[channel]), half), 16);
            i16x8_add(
                i16x8_add(luma, i16x8_narrow_i32x4(fraction(woven[0]), fraction(woven[1]))),
                i16x8_add(whole(cb, by_cb), whole(cr, by_cr)),
            )
        };
        let red_blue = u8x16_narrow_i16x8(channel(0), channel(2));
        let green = u8x16_narrow_i16x8(channel(1), i16x8_splat(0));
        let (front, back) = (
            u8x16_shuffle::<0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23>(
                red_blue, green,
            ),
            u8x16_shuffle::<8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31>(
                red_blue, green,
            ),
        );
        let pixels: [[u8; 4]; PIXELS] = bytemuck::cast([
            i16x8_shuffle::<0, 8, 1, 9, 2, 10, 3, 11>(front, back),
            i16x8_shuffle::<4, 12, 5, 13, 6, 14, 7, 15>(front, back),
        ]);
        output[at..at + PIXELS].copy_from_slice(&pixels);
    }
}
