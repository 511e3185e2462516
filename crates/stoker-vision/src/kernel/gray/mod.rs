//! Grey from interleaved bytes, whose strided loads the compiler does not vectorise well.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "aarch64")]
mod neon;

use stoker_core::cpu::{Level, level};

use super::color::pillow_luma;
use crate::pixel::Value;

/// As [`grayscale`](super::color::grayscale), for a row in which `STRIDE` bytes, 3 or 4, make a pixel.
pub(crate) fn from_interleaved<const STRIDE: usize>(rgb: &[u8], gray: &mut [u8]) {
    let done = match level() {
        Level::Plain => 0,
        #[cfg(target_arch = "wasm32")]
        Level::Simd128 => 0,
        #[cfg(target_arch = "aarch64")]
        // SAFETY: `level` found NEON on this processor.
        Level::Neon => unsafe { neon::from_interleaved::<STRIDE>(rgb, gray) },
        #[cfg(target_arch = "x86_64")]
        // SAFETY: `level` found AVX2 on this processor.
        Level::Avx2 | Level::Avx512 => unsafe { avx2::from_interleaved::<STRIDE>(rgb, gray) },
    };
    for (value, pixel) in gray[done..].iter_mut().zip(&rgb.as_chunks::<STRIDE>().0[done..]) {
        *value = u8::nearest(pillow_luma([0, 1, 2].map(|channel| pixel[channel].into())));
    }
}
