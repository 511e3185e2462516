//! Antialiased bilinear resizing of bytes, the commonest work of all after decoding.
//!
//! Every output has the same number of taps, so the inner loops have no tails. On photos that
//! makes it several times as fast as the general resizer.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod filter;
#[cfg(target_arch = "aarch64")]
mod neon;
mod plain;
mod rows;
#[cfg(target_arch = "wasm32")]
mod simd128;

use std::rc::Rc;

#[cfg(target_arch = "x86_64")]
use self::avx2 as vector;
pub(crate) use self::filter::{Filter, UNIT};
#[cfg(target_arch = "aarch64")]
use self::neon as vector;
pub(crate) use self::rows::Band;
use self::rows::Rows;
#[cfg(target_arch = "wasm32")]
use self::simd128 as vector;

/// The widest load of any path.
const LONGEST_LOAD: usize = 64;

/// The bytes of an output pixel, for a source's of `stride`. Three become four, unless that gains nothing.
pub(crate) fn output_stride(stride: usize, across: &Filter) -> usize {
    #[cfg(target_arch = "x86_64")]
    if stoker_core::cpu::has_avx512() && across.most_taps <= avx512::MOST_TAPS_IN_THREES {
        return stride;
    }
    let _ = across;
    if stride == 1 { 1 } else { 4 }
}

/// Resizes a plane, or pixels of three or four bytes, to pixels of their [`output_stride`].
pub(crate) fn resize(
    source: &mut impl Rows,
    [down, across]: &[Rc<Filter>; 2],
    height: usize,
    output: &mut [u8],
) {
    let [row_stride, stride] = source.strides();
    let line_len = across.reads.len() * stride;
    // The padding taps read on past the line, with weights of zero.
    let mut lines = [(); 2].map(|()| vec![0; line_len + across.taps * stride + LONGEST_LOAD]);
    let row_len = output.len() / height;
    let mut spare_row = vec![0; row_len];
    #[cfg(target_arch = "x86_64")]
    let columns = stoker_core::cpu::has_avx512()
        .then(|| avx512::Columns::new(across, [stride, output_stride(stride, across)], row_len))
        .flatten();

    for (pair, rows) in output.chunks_mut(2 * row_len).enumerate() {
        for (line, y) in lines.iter_mut().zip(2 * pair..height) {
            let (first, count) = down.spans[y];
            blend_rows(
                source.rows(first..first + count),
                row_stride,
                &down.weights_of(y)[..count],
                &mut line[..line_len],
            );
        }
        let (upper, lower) = rows.split_at_mut(row_len);
        let rows = [upper, if lower.is_empty() { &mut spare_row } else { lower }];
        #[cfg(target_arch = "x86_64")]
        if let Some(columns) = &columns {
            // SAFETY: this processor has the instructions.
            unsafe { columns.blend(&lines, rows) };
            continue;
        }
        blend_columns(&lines, stride, across, rows);
    }
}

fn blend_rows(rows: &[u8], row_stride: usize, weights: &[i16], line: &mut [u8]) {
    #[cfg(target_arch = "x86_64")]
    if line.len() >= avx512::BLOCK && stoker_core::cpu::has_avx512() {
        // SAFETY: this processor has the instructions.
        return unsafe { avx512::blend_rows(rows, row_stride, weights, line) };
    }
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "wasm32"))]
    if line.len() >= vector::BLOCK && stoker_core::cpu::has_vectors() {
        // SAFETY: this processor has the instructions.
        return unsafe { vector::blend_rows(rows, row_stride, weights, line) };
    }
    plain::blend_rows(rows, row_stride, weights, line);
}

fn blend_columns(lines: &[Vec<u8>; 2], stride: usize, filter: &Filter, rows: [&mut [u8]; 2]) {
    assert!(
        stride == 1 || output_stride(stride, filter) == 4,
        "only AVX-512 writes pixels of three"
    );
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64", target_arch = "wasm32"))]
    if stride > 1 && stoker_core::cpu::has_vectors() {
        let blend = if filter.most_taps <= 2 {
            vector::blend_columns::<true>
        } else {
            vector::blend_columns::<false>
        };
        // SAFETY: this processor has the instructions.
        return unsafe { blend(lines, stride, filter, rows) };
    }
    plain::blend_columns(lines, stride, filter, rows);
}
