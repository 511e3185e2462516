//! Grey from interleaved pixels. The compiler does not vectorise the strided loads of bytes well.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "aarch64")]
mod neon;

use stoker_core::cpu::{Level, level, vectorized};

use super::color::gray_of;
use crate::{Depth, Pixel};

/// As [`grayscale`](super::color::grayscale), for a row in which `STRIDE` values, 3 or 4, make a pixel.
pub(crate) fn from_interleaved<P: Pixel, const STRIDE: usize>(rgb: &[P], gray: &mut [P]) {
    let done = match P::DEPTH {
        Depth::U8 => {
            from_bytes::<STRIDE>(bytemuck::cast_slice(rgb), bytemuck::cast_slice_mut(gray))
        }
        _ => 0,
    };
    vectorized(
        #[inline(always)]
        move || {
            for (value, pixel) in gray[done..].iter_mut().zip(&rgb.as_chunks::<STRIDE>().0[done..])
            {
                *value = gray_of([pixel[0].to_f32(), pixel[1].to_f32(), pixel[2].to_f32()]);
            }
        },
    );
}

/// Gives the number of pixels done.
#[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), expect(unused_variables))]
fn from_bytes<const STRIDE: usize>(rgb: &[u8], gray: &mut [u8]) -> usize {
    match level() {
        Level::Plain => 0,
        #[cfg(target_arch = "wasm32")]
        Level::Simd128 => 0,
        #[cfg(target_arch = "aarch64")]
        // SAFETY: `level` found NEON on this processor.
        Level::Neon => unsafe { neon::from_interleaved::<STRIDE>(rgb, gray) },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `level` found AVX2 on this processor.
        Level::Avx2 | Level::Avx512 => unsafe { avx2::from_interleaved::<STRIDE>(rgb, gray) },
    }
}
